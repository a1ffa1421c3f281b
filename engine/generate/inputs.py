"""One generated input: all that is given to the program in one run, from a fresh start.

Memory is untyped bytes in the target's byte order, as in the IR. Functions and variables go by `Symbol.key`.
Whatever an input leaves out keeps its initial value, or is zero or empty.

Mutation and the solver both produce this type, and only a native replay decides what one covers. The solver is

    pathproof.generate.solve.solve(analysis, obligations, deadline=..., seed=...) -> Iterator[Input]

with the obligations that mutation left unknown, and a `time.monotonic()` deadline. It runs in a forked process that
may be killed at any moment, so it should yield each input as it finds it. A wrong guess costs only its replay.
"""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class ObjectAt(NamedTuple):
    """Points `offset` bytes into `Input.objects[number]`. Pointers alias by sharing the number."""

    number: int
    offset: int = 0


class SymbolAt(NamedTuple):
    """Points at a function, or into a variable of file scope."""

    key: str
    offset: int = 0


class ResultOf(NamedTuple):
    """The pointer that an earlier one of `Input.calls` returned. Only an argument can hold one."""

    call: int


class StreamOf(NamedTuple):
    """A `FILE *` that reads the bytes of `Input.objects[number]`."""

    number: int


Pointer = ObjectAt | SymbolAt | ResultOf | StreamOf


@dataclass(frozen=True)
class Block:
    """A value of any type. `pointers` go by byte offset, and replace the bytes there. A null pointer is zero bytes.

    Where the type is larger than `data`, as for an argument, the rest is zero.
    """

    data: bytes = b""
    pointers: Mapping[int, Pointer] = field(default_factory=dict)

    @classmethod
    def of_number(cls, value: int, size: int) -> "Block":
        """`size` counts bytes. A float is given by its bits."""
        return cls((value % (1 << 8 * size)).to_bytes(size, sys.byteorder))

    @classmethod
    def of_pointer(cls, pointer: Pointer | None, size: int = 8) -> "Block":
        return cls(bytes(size), {} if pointer is None else {0: pointer})


class Invocation(NamedTuple):
    """A call of an entry other than `main`."""

    function: str
    arguments: tuple[Block, ...] = ()


class Assignment(NamedTuple):
    """Written `offset` bytes into a variable of file scope, before the first call. Never under `--entry main` alone."""

    variable: str
    offset: int
    value: Block


@dataclass(frozen=True)
class Input:
    """It runs `main` if it has `argv`, and otherwise makes its calls in order.

    All that it names must be visible at the end of one file: the one that defines `main`, or the last function called.
    """

    calls: tuple[Invocation, ...] = ()
    argv: tuple[bytes, ...] | None = None  # Without the program's name, and without null bytes.
    objects: tuple[Block, ...] = ()  # Each is allocated with exactly its size, so a string needs its null byte.
    assignments: tuple[Assignment, ...] = ()
    results: Mapping[str, tuple[Block, ...]] = field(default_factory=dict)  # Of a function with no body, call by call.
    failing_allocations: tuple[int, ...] = ()  # Counts the program's malloc, calloc, realloc and strdup calls from 0.
    stdin: bytes = b""
    files: Mapping[str, bytes] = field(default_factory=dict)  # In the working folder: `FILE_NAME`, or a literal name.

    def blocks(self) -> Iterator[Block]:
        yield from (argument for call in self.calls for argument in call.arguments)
        yield from self.objects
        yield from (each.value for each in self.assignments)
        yield from (value for values in self.results.values() for value in values)


FILE_NAME = "input.txt"
_POINTERS: dict[str, Any] = {"object": ObjectAt, "symbol": SymbolAt, "result": ResultOf, "stream": StreamOf}
_POINTER_NAMES = {kind: name for name, kind in _POINTERS.items()}


def to_record(given: Input) -> dict[str, Any]:
    """For JSON. Bytes are Latin-1 text."""

    def block(each: Block) -> list[Any]:
        pointers = [[offset, _POINTER_NAMES[type(to)], *to] for offset, to in sorted(each.pointers.items())]
        return [each.data.decode("latin-1"), *pointers]

    return {
        "calls": [[each.function, *map(block, each.arguments)] for each in given.calls],
        "argv": None if given.argv is None else [each.decode("latin-1") for each in given.argv],
        "objects": list(map(block, given.objects)),
        "assignments": [[each.variable, each.offset, block(each.value)] for each in given.assignments],
        "results": {name: list(map(block, values)) for name, values in given.results.items()},
        "failing_allocations": list(given.failing_allocations),
        "stdin": given.stdin.decode("latin-1"),
        "files": {name: content.decode("latin-1") for name, content in given.files.items()},
    }


def from_record(record: Mapping[str, Any]) -> Input:
    def block(each: list[Any]) -> Block:
        data, *pointers = each
        return Block(data.encode("latin-1"), {offset: _POINTERS[kind](*rest) for offset, kind, *rest in pointers})

    return Input(
        tuple(Invocation(function, tuple(map(block, arguments))) for function, *arguments in record["calls"]),
        None if record["argv"] is None else tuple(each.encode("latin-1") for each in record["argv"]),
        tuple(map(block, record["objects"])),
        tuple(Assignment(variable, offset, block(value)) for variable, offset, value in record["assignments"]),
        {name: tuple(map(block, values)) for name, values in record["results"].items()},
        tuple(record["failing_allocations"]),
        record["stdin"].encode("latin-1"),
        {name: content.encode("latin-1") for name, content in record["files"].items()},
    )
