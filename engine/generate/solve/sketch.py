"""An input as the search keeps it. It may leave things out, which a run then chooses as it comes to them."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from pathproof.generate.inputs import Block, Input, ObjectAt, Pointer, ResultOf, StreamOf, SymbolAt


@dataclass(frozen=True, slots=True)
class Home:
    """A stretch of bytes in an input. `depth` counts the pointers that lead to it."""

    kind: Literal["argument", "variable", "result", "object", "argv", "stdin", "file"]
    name: tuple[object, ...] = ()
    depth: int = 0


Slot = tuple[Home, int]
Target = Slot | SymbolAt | ResultOf | None
STDIN = Home("stdin")


@dataclass
class Sketch:
    calls: tuple[str, ...] | None  # None runs main.
    argc: int = 1
    data: dict[Home, bytes] = field(default_factory=dict)
    pointers: dict[Slot, Target] = field(default_factory=dict)
    failing: frozenset[int] = frozenset()
    assigned: frozenset[Slot] = frozenset()  # The bytes of variables that do not keep their initial values.

    def copy(self) -> Sketch:
        return replace(self, data=dict(self.data), pointers=dict(self.pointers))

    def read(self, home: Home, offset: int, size: int) -> bytes:
        return self.data.get(home, b"")[offset : offset + size].ljust(size, filler(home))

    def splice(self, home: Home, start: int, end: int, content: bytes) -> None:
        self.data[home] = self.read(home, 0, start) + content + self.data.get(home, b"")[end:]


def filler(home: Home) -> bytes:
    return b"\n" if home.kind in ("stdin", "file") else b"\0"


def sketch_of(given: Input) -> Sketch:
    sketch = Sketch(None if given.argv is not None else tuple(each.function for each in given.calls))
    sketch.argc, sketch.failing = 1 + len(given.argv or ()), frozenset(given.failing_allocations)
    sketch.data[STDIN] = given.stdin
    sketch.data |= {Home("argv", (at,)): text for at, text in enumerate(given.argv or (), 1)}
    sketch.data |= {Home("file", (name,)): content for name, content in given.files.items()}
    for (home, start), block in _blocks_of(given):
        sketch.splice(home, start, start + len(block.data), block.data)
        sketch.pointers |= {(home, start + offset): _target(to) for offset, to in block.pointers.items()}
        if home.kind == "variable":
            sketch.assigned |= {(home, at) for at in range(start, start + len(block.data))}
    return sketch


def _blocks_of(given: Input) -> Iterator[tuple[Slot, Block]]:
    for number, call in enumerate(given.calls):
        yield from (((Home("argument", (number, at)), 0), each) for at, each in enumerate(call.arguments))
    yield from (((Home("object", (number,), 1), 0), each) for number, each in enumerate(given.objects))
    yield from (((Home("variable", (key,)), offset), each) for key, offset, each in given.assignments)
    for key, values in given.results.items():
        yield from (((Home("result", (key, number)), 0), each) for number, each in enumerate(values))


def _target(pointer: Pointer) -> Target:
    if isinstance(pointer, ObjectAt | StreamOf):
        return Home("object", (pointer.number,), 1), pointer.offset if isinstance(pointer, ObjectAt) else 0
    return pointer


@dataclass(frozen=True, slots=True)
class Part:
    """What an unknown stands for.

    bytes, pointer: what lies from `start` to `end`. length: of a stream. argc. fails: allocation number `start`.
    number: the one written there as text, in `base`. real: likewise, the bits of a double.
    numeral: whether a number is written there at all.
    """

    kind: Literal["bytes", "pointer", "length", "argc", "fails", "number", "real", "numeral"]
    home: Home = STDIN
    start: int = 0
    end: int = 0
    base: int = 10


def changed(sketch: Sketch, values: Mapping[Part, int], targets: Mapping[int, Target]) -> Sketch:
    """`targets` says what each address pointed at, in the run that the values were found for."""
    sketch = sketch.copy()
    # Numbers change the length of a text, so they go last, and from its end.
    for part in sorted(values, key=lambda each: (each.kind != "bytes", each.kind != "length", -each.start)):
        home, value, size = part.home, values[part], part.end - part.start
        if part.kind == "bytes":
            sketch.splice(home, part.start, part.end, Block.of_number(value, size).data)
            sketch.assigned |= {(home, at) for at in range(part.start, part.end) if home.kind == "variable"}
        elif part.kind == "pointer":
            sketch.pointers[home, part.start] = targets.get(value)
        elif part.kind == "length":
            sketch.data[home] = sketch.read(home, 0, value)
        elif part.kind == "argc":
            sketch.argc = value
        elif part.kind == "fails":
            sketch.failing ^= {part.start}
        elif part.kind == "number":
            sketch.splice(home, part.start, part.end, format(value, {16: "x", 8: "o"}.get(part.base, "d")).encode())
        elif part.kind == "real":
            text = repr(struct.unpack("<d", value.to_bytes(8, "little"))[0])
            sketch.splice(home, part.start, part.end, text.encode())
        else:
            sketch.splice(home, part.start, part.start, b" 0 " if value else b" ? ")
    return sketch
