"""One input as the statements of a C test. templates/harness.h declares what they call."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pathproof.facts.c.lowering import Named
from pathproof.facts.c.types import Array, CType, Integer, Pointer, Record, Void
from pathproof.generate.c_text import (
    declaration,
    identifier,
    needs_cast,
    number_literal,
    pointer_to,
    string_literal,
)
from pathproof.generate.fitting import Fitted
from pathproof.generate.inputs import Block, Invocation, ObjectAt, ResultOf, StreamOf, SymbolAt
from pathproof.generate.inputs import Pointer as Target
from pathproof.generate.leaves import Leaf, is_all_leaves, is_character, leaves_of
from pathproof.generate.packing import joined
from pathproof.generate.surface import Surface

_POINTER_BITS = 64


class Expected(NamedTuple):
    """What the replays saw. None is not checked."""

    results: Sequence[int | None] = ()
    has_exited: bool = False
    status: int | None = None


class _Memory(NamedTuple):
    address: str
    leaves: list[Leaf]  # Their paths are whole lvalues.
    start: int = 0  # The byte from which the leaves' offsets count.
    has_only_padding_else: bool = False


def statements(fitted: Fitted, surface: Surface, expected: Expected) -> list[str]:
    return _Writer(fitted, surface).write(expected)


class _Writer:
    def __init__(self, fitted: Fitted, surface: Surface) -> None:
        self._given, self._home, self._types = fitted
        self._stubs = surface.stubs
        self._lines: list[str] = []
        self._objects: dict[int, tuple[str, CType | None]] = {}
        self._results: dict[int, str] = {}
        self._names: Counter[str] = Counter()
        self._pointers = [to for block in self._given.blocks() for to in block.pointers.values()]

    def write(self, expected: Expected) -> list[str]:
        given = self._given
        self._write_objects()
        for key, offset, value in given.assignments:
            self._assign(self._home.variables[key], offset, value)
        for key, values in given.results.items():
            stub = self._stubs[key]
            block = joined(values, [(stub.result.size or 0) * at for at in range(len(values) + 1)])
            name, memory = self._allocate("results", stub.result, len(block.data))
            self._fill(memory, block)
            self._lines.append(f'pp_will_return("{stub.name}", {name}, {len(block.data)});')
        self._lines += (f"pp_fail_allocation({each});" for each in given.failing_allocations)
        self._lines += [f"pp_stdin({_sized(given.stdin)});"] * bool(given.stdin)
        self._lines += (
            f"pp_file({string_literal(name.encode())}, {_sized(data)});" for name, data in given.files.items()
        )
        if given.argv is not None:
            has_status = bool(self._home.main and isinstance(self._home.main.result, Integer))
            self._expect_exit(expected, has_status)
            self._lines.append(
                f"pp_run_main((void *)main, {''.join(f'{string_literal(each)}, ' for each in given.argv)}PP_END);"
            )
        for number, call in enumerate(given.calls):
            if number == len(expected.results):
                self._expect_exit(expected, True)
            self._call(number, call, expected.results[number] if number < len(expected.results) else None)
        return self._lines

    def _assign(self, variable: Named, start: int, value: Block) -> None:
        name, end = variable.symbol.name, 8 * len(value.data)
        touched = list(leaves_of(variable.type, path=name, offset=-8 * start, end=end))
        inside = [each for each in touched if 0 <= each.offset <= end - each.bits]
        memory = _Memory(f"&{name}", inside, start, is_all_leaves(variable.type) and inside == touched)
        self._fill(memory, value, is_zeroed=False)

    def _expect_exit(self, expected: Expected, has_status: bool) -> None:
        if expected.has_exited:
            status = expected.status if has_status and expected.status is not None else "PP_ANY"
            self._lines.append(f"pp_expect_exit({status});")

    def _new_name(self, stem: str) -> str:
        self._names[stem] += 1
        name = f"{stem}{self._names[stem]}"
        return self._new_name(stem) if name in self._home.taken_names else name

    def _write_objects(self) -> None:
        unfilled = []
        for number in sorted({to.number for to in self._pointers if isinstance(to, ObjectAt)}):
            block, type = self._given.objects[number], self._types.get(number)
            if (type is None or is_character(type)) and not block.pointers:
                name, data = self._new_name("text"), block.data
                is_string = data.find(b"\0") == len(data) - 1 >= 0
                made = f"pp_string({string_literal(data[:-1])})" if is_string else f"pp_bytes({_sized(data)})"
                self._lines.append(f"{type.name if isinstance(type, Integer) else 'char'} *{name} = {made};")
            else:
                name, memory = self._allocate(self._stem(type), type, len(block.data))
                unfilled.append((memory, block))
            self._objects[number] = name, type if type and self._home.type_names.of(type) else None
        for memory, block in unfilled:
            self._fill(memory, block)

    def _stem(self, type: CType | None) -> str:
        spelled = self._home.type_names.of(type) if isinstance(type, Record) else None
        return identifier(spelled.split()[-1]).lower().removesuffix("_t") or "item" if spelled else "values"

    def _allocate(self, stem: str, type: CType | None, size: int) -> tuple[str, _Memory]:
        name, spelled = self._new_name(stem), type and self._home.type_names.of(type)
        if not type or not spelled or not type.size or isinstance(type, Void):
            self._lines.append(f"char *{name} = pp_zeroed({size});")
            return name, _Memory(name, [])
        count = size // type.size
        amount = f"sizeof *{name}" if count == 1 else f"{count} * sizeof *{name}"
        self._lines.append(f"{declaration(pointer_to(spelled), name)} = pp_zeroed({amount});")
        leaves = [
            leaf._replace(path=leaf.path.replace("[0].", "->", 1) if count == 1 else leaf.path)
            for at in range(count)
            for leaf in leaves_of(type.unqualified(), path=f"{name}[{at}]", offset=8 * at * type.size)
        ]
        return name, _Memory(name, leaves)

    def _fill(self, memory: _Memory, block: Block, is_zeroed: bool = True) -> None:
        """By assignments to members, and by bytes for what those cannot give."""
        pointers = {8 * offset: to for offset, to in block.pointers.items()}
        value = int.from_bytes(block.data, "little")
        inside = _mask(0, 8 * len(block.data))
        plain = inside & ~sum(_mask(offset, _POINTER_BITS) for offset in pointers)
        unset, padding = plain & value if is_zeroed else plain, plain
        lines, last = [], []
        for leaf in memory.leaves:
            mask = _mask(leaf.offset, leaf.bits)
            padding &= ~mask
            if leaf.type.const:
                continue
            if isinstance(leaf.type, Pointer) and leaf.offset in pointers:
                last.append(f"{leaf.path} = {self._pointer(pointers.pop(leaf.offset), leaf.type)};")
            elif (
                mask & unset
                and not mask & ~plain
                and (line := _assignment(leaf, (value & mask) >> leaf.offset, is_zeroed))
            ):
                lines.append(line)
                unset &= ~mask
        self._lines += _byte_runs(memory, value, unset & ~(padding & ~value) if memory.has_only_padding_else else unset)
        self._lines += [*lines, *last]
        for offset, to in pointers.items():
            self._lines.append(
                f"pp_set_pointer({memory.address}, {memory.start + offset // 8}, {self._pointer(to, None)});"
            )

    def _pointer(self, target: Target, place: CType | None) -> str:
        type: CType | None = None
        match target:
            case StreamOf(number):
                return f"pp_stream({_sized(self._given.objects[number].data)})"
            case ResultOf(call):
                text, offset = self._results[call], 0
                result = self._home.entries[self._given.calls[call].function].result
                type = result.target if isinstance(result, Pointer) else None
            case ObjectAt(number, offset):
                text, type = self._objects[number]
                type = type or Void()
            case SymbolAt(key, offset):
                named = self._home.variables.get(key) or self._home.functions.get(key)
                text = "&" * (key in self._home.variables) + (named.symbol.name if named else key)
        if offset:
            return f"(void *)((char *){text} + {offset})"
        return f"(void *){text}" if place is None or needs_cast(type, place) else text

    def _argument(self, type: CType, block: Block) -> str:
        leaves = list(leaves_of(type))
        if isinstance(type, Pointer) and 0 in block.pointers:
            return self._pointer(block.pointers[0], type)
        if not isinstance(type, Record) and len(leaves) == 1 and not block.pointers:
            bits = int.from_bytes(block.data, "little")
            if isinstance(type, Pointer):
                return f"(void *){bits}" if bits else "0"
            if leaves[0].bits <= 64:
                return number_literal(type, bits & _mask(0, leaves[0].bits), leaves[0].bits)
        name, memory = self._allocate(self._stem(type), type, type.size or 0)
        self._fill(memory, block)
        return f"*{name}"

    def _call(self, number: int, call: Invocation, result: int | None) -> None:
        entry = self._home.entries[call.function]
        arguments = [self._argument(*each) for each in zip(entry.parameters, call.arguments, strict=True)]
        text, type = f"{entry.name}({', '.join(arguments)})", entry.result
        if ResultOf(number) in self._pointers:
            name = self._results[number] = self._new_name("result")
            spelled = self._home.type_names.of(type) or "void *"
            cast = "(void *)" * (isinstance(type, Pointer) and (type.target.const or spelled == "void *"))
            self._lines.append(f"{declaration(spelled, name)} = {cast}{text};")
        elif isinstance(type, Integer) and type.bytes <= 8 and result is not None:
            bits = type.scalar.bits
            self._lines.append(f"pp_expect({text} == {number_literal(type, result & _mask(0, bits), bits)});")
        elif isinstance(type, Pointer) and result == 0:
            self._lines.append(f"pp_expect({text} == 0);")
        else:
            self._lines.append(f"{text};")


def _mask(offset: int, bits: int) -> int:
    return (1 << bits) - 1 << offset


def _sized(data: bytes) -> str:
    return f"{string_literal(data)}, {len(data)}"


def _assignment(leaf: Leaf, bits: int, is_zeroed: bool) -> str | None:
    if isinstance(leaf.type, Array):
        data = bits.to_bytes(leaf.bits // 8, "little")
        return f"pp_set_bytes({leaf.path}, 0, {_sized(data.rstrip(bytes(1)) if is_zeroed else data)});"
    if isinstance(leaf.type, Pointer):
        return None if bits else f"{leaf.path} = 0;"
    return f"{leaf.path} = {number_literal(leaf.type, bits, leaf.bits)};" if leaf.bits <= 64 else None


def _byte_runs(memory: _Memory, value: int, unset: int) -> Iterator[str]:
    while unset:
        first = last = ((unset & -unset).bit_length() - 1) // 8
        while unset >> 8 * (last + 1) & 0xFF:
            last += 1
        mask = _mask(8 * first, 8 * (last + 1 - first))
        data = ((value & mask) >> 8 * first).to_bytes(last + 1 - first, "little")
        yield f"pp_set_bytes({memory.address}, {memory.start + first}, {_sized(data)});"
        unset &= ~mask
