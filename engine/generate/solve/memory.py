"""The memory of one run: little-endian bytes, the terms that they stand for, and who wrote them last."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from pathproof.facts.arithmetic import limits, wrap
from pathproof.facts.ir import Scalar
from pathproof.generate.solve.floats import Floats, bits_of, bits_type
from pathproof.generate.solve.path import BYTE, Fault, Number, Path, Stop
from pathproof.generate.solve.sketch import Home, Slot
from pathproof.prove.terms import Term

LARGEST_BLOCK = 1 << 22
_SHIFT = 24
_MARGIN = 1 << 20  # A pointer a little before a block still belongs to it.
_LONGEST_TABLE, _CASES_IN_A_RUN = 1024, 3000
_LONGEST_INPUT, _REACH, _SLACK = 1 << 14, 256, 24
_OFFSET = Scalar("int", 16)

Writer = tuple[int, object]
"""The point of a store, and its activation."""


class Bytes(NamedTuple):
    """A struct or array. `terms` has, by offset, a term and which of its bytes lies there."""

    data: bytes
    terms: dict[int, tuple[Term, int]]
    holes: dict[int, Slot]


Datum = Number | float | Bytes | Home
"""A home stands for all that the input has there."""


@dataclass(slots=True, eq=False)
class Block:
    address: int
    data: bytearray
    grows: bool  # Its size is not known.
    home: Home | None = None  # Where the input has it, and whatever it grows by.
    holes: dict[int, Slot] = field(default_factory=dict)  # Bytes of the input that nothing has read yet.
    terms: dict[int, tuple[Term, int]] = field(default_factory=dict)
    writers: dict[int, Writer | None] = field(default_factory=dict)


def size_of(type: Scalar) -> int:
    return (type.bits + 7) // 8


class Memory:
    def __init__(self, path: Path, pointer: Scalar, fill: Callable[[Slot, Scalar, str], Datum]) -> None:
        """The input has no types. `fill` gives what lies in a slot, as the type that it is first read by."""
        self.path, self.pointer, self._fill = path, pointer, fill
        self.floats = Floats(path)
        self._blocks: dict[int, Block] = {}
        self._count = 0
        self._cases_left = _CASES_IN_A_RUN

    def allocate(self, size: int | None, content: bytes = b"") -> Block:
        self._count += 1
        address = (self._count << _SHIFT) + _MARGIN
        if (size or 0) > LARGEST_BLOCK or address > limits(self.pointer)[1]:
            raise Stop
        block = self._blocks[self._count] = Block(address, bytearray(content.ljust(size or 0, b"\0")), size is None)
        return block

    def free(self, address: int) -> None:
        self._blocks.pop(address >> _SHIFT, None)

    def find(self, address: int, size: int) -> tuple[Block, int]:
        """Stops the run at an access out of bounds."""
        if (block := self._blocks.get(address >> _SHIFT)) is None or (offset := address - block.address) < 0:
            raise Fault
        if (missing := offset + size - len(block.data)) > 0:
            if not block.grows or missing > LARGEST_BLOCK:
                raise Fault
            if block.home is not None:
                if missing > _LONGEST_INPUT:
                    raise Fault
                block.holes.update((at, (block.home, at)) for at in range(len(block.data), offset + size))
            block.data += bytes(missing)
        return block, offset

    def make_room(self, address: int, size: int) -> None:
        """An object of the input holds a whole record, even if the run reads only its first member."""
        if (block := self._blocks.get(address >> _SHIFT)) and block.home and address >= block.address:
            self.find(address, size)

    def fix(self, address: Number, size: int) -> int:
        """The address that this run uses. Another run may use another in the same block, or another pointer."""
        if isinstance(address, int):
            return address
        base = _base_of(address)
        if base.op != "const":
            self.path.pin(base, (1, limits(self.pointer)[1]))
        start = base.low if base.op == "const" else self.path.value(base)
        if (block := self._blocks.get(start >> _SHIFT)) is None:
            return self.path.pin(address)
        return self.path.pin(address, (block.address, block.address + len(block.data) + _REACH * block.grows - size))

    def look_up(self, address: Term, type: Scalar) -> Number | None:
        """The element at an address that depends on the input, if its array is small enough to choose among."""
        size, value = size_of(type), self.path.value(address)
        block = self._blocks.get(value >> _SHIFT)
        if block is None or block.grows or _base_of(address).op != "const" or self._cases_left <= 0:
            return None
        offsets = range((value - block.address) % size, len(block.data) - size + 1, size)
        if len(offsets) > _LONGEST_TABLE or value - block.address not in offsets:
            return None
        path = self.path
        path.assume(path.within(address, block.address + offsets[0], block.address + offsets[-1]).literal)
        position = path.convert(path.compute("-", address, block.address, self.pointer), _OFFSET)
        if block.terms or block.holes:
            runs = _runs(offsets, lambda offset: self.read(block, offset, type))
        else:
            runs = _constant_runs(bytes(block.data), offsets, type)
        cases = [(path.within(position, first, last), number) for first, last, number in runs]
        self._cases_left -= len(cases) + len(offsets) // 16
        return path.first(cases[:-1], cases[-1][1], type)

    def _fill_holes(self, block: Block, offset: int, type: Scalar, view: str) -> None:
        slots = [block.holes.get(at) for at in range(offset, offset + size_of(type))]
        if (first := slots[0]) and all(slots):
            self._put(block, offset, len(slots), self._fill(first, type, view))
            return
        for at, slot in enumerate(slots, offset):
            if slot:
                self._put(block, at, 1, self._fill(slot, BYTE, ""))

    def read(self, block: Block, offset: int, type: Scalar, view: str = "") -> Number:
        size = (type.bits + 7) // 8
        if block.holes:
            self._fill_holes(block, offset, type, view)
        if terms := block.terms:
            parts = [terms.get(offset + at) for at in range(size)]
            if (
                (first := parts[0])
                and size_of(first[0].type) == size
                and parts == [(first[0], at) for at in range(size)]
            ):
                return self.path.settled(first[0]) if first[0].type == type else self.path.convert(first[0], type)
            if any(parts):
                return self._join(block, offset, type)
        value = int.from_bytes(block.data[offset : offset + size], "little", signed=type.signed)
        return wrap(value, type) if type.bits % 8 else value

    def _join(self, block: Block, offset: int, type: Scalar) -> Number:
        path, whole = self.path, Scalar("int", 8 * size_of(type))
        total: Number = 0
        for at in range(size_of(type)):
            byte: Number = block.data[offset + at]
            if part := block.terms.get(offset + at):
                term, position = part
                byte = path.convert(path.compute(">>", term, 8 * position, term.type) if position else term, BYTE)
            byte = path.convert(byte, whole)
            total = path.compute("|", total, path.compute("<<", byte, 8 * at, whole), whole) if at else byte
        return path.convert(total, type)

    def read_float(self, block: Block, offset: int, type: Scalar) -> float:
        return self.floats.of_bits(self.read(block, offset, bits_type(type.bits)), type.bits)

    def read_bytes(self, block: Block, offset: int, size: int) -> Bytes:
        terms = {at - offset: part for at, part in block.terms.items() if offset <= at < offset + size}
        holes = {at - offset: slot for at, slot in block.holes.items() if offset <= at < offset + size}
        return Bytes(bytes(block.data[offset : offset + size]), terms, holes)

    def write(self, block: Block, offset: int, size: int, datum: Datum, writer: Writer | None = None) -> None:
        self._put(block, offset, size, datum)
        if writer or block.writers:
            block.writers.update(dict.fromkeys(range(offset, offset + size), writer))

    def _put(self, block: Block, offset: int, size: int, datum: Datum) -> None:
        end = offset + size
        for marks in (block.terms, block.holes):
            if marks:
                for at in range(offset, end) if size < 64 else [at for at in marks if offset <= at < end]:
                    marks.pop(at, None)
        if isinstance(datum, Home):
            data = bytes(size)
            block.holes.update((offset + at, (datum, at)) for at in range(size))
        elif isinstance(datum, Bytes):
            data = datum.data[:size].ljust(size, b"\0")
            block.terms.update((offset + at, part) for at, part in datum.terms.items() if at < size)
            block.holes.update((offset + at, slot) for at, slot in datum.holes.items() if at < size)
        else:
            datum = bits_of(datum, 8 * size) if isinstance(datum, float) else datum
            data = (self.path.value(datum) % (1 << 8 * size)).to_bytes(size, "little")
            if isinstance(datum, Term):
                block.terms.update((offset + at, (datum, at)) for at in range(min(size, size_of(datum.type))))
        block.data[offset:end] = data

    def read_field(self, block: Block, offset: int, shift: int, type: Scalar) -> Number:
        """A bit-field that starts `shift` bits into a byte."""
        whole = Scalar("int", 8 * ((shift + type.bits + 7) // 8))
        return self.path.convert(self.path.compute(">>", self.read(block, offset, whole), shift, whole), type)

    def with_field(self, block: Block, offset: int, shift: int, type: Scalar, number: Number) -> Number:
        """The bytes around a bit-field, with a new value in it."""
        path, whole = self.path, Scalar("int", 8 * ((shift + type.bits + 7) // 8))
        others = path.compute(
            "&", self.read(block, offset, whole), wrap(~((1 << type.bits) - 1 << shift), whole), whole
        )
        bits = path.convert(path.convert(number, Scalar("int", type.bits)), whole)
        return path.compute("|", others, path.compute("<<", bits, shift, whole), whole)

    def store(self, address: Number, size: int, datum: Datum) -> None:
        self.write(*self.find(self.fix(address, size), size), size, datum)

    def put(self, address: Number, content: list[Number]) -> None:
        terms = {at: (each, 0) for at, each in enumerate(content) if isinstance(each, Term)}
        self.store(address, len(content), Bytes(bytes(self.path.value(each) & 255 for each in content), terms, {}))

    def bytes_from(self, address: Number, most: int, is_text: bool) -> list[Number]:
        """Up to the end of the block or, for text, as far as the first byte that is null whatever the input."""
        block, offset = self.find(start := self.fix(address, 1), 0)
        found: list[Number] = []
        slack = _SLACK if is_text else most
        while len(found) < most and slack and (offset + len(found) < len(block.data) or block.grows):
            found.append(byte := self.read(*self.find(start + len(found), 1), BYTE))
            if is_text and byte == 0:
                break
            # Text of the input may get longer in another run, so it is followed a little past its end.
            slack -= is_text and (slack < _SLACK or self.path.value(byte) == 0)
        return found


def _runs(offsets: range, read: Callable[[int], Number]) -> list[tuple[int, int, Number]]:
    """The first and last offset of each stretch of equal elements, and their value."""
    groups = ((list(group), number) for number, group in groupby(offsets, read))
    return [(alike[0], alike[-1], number) for alike, number in groups]


@lru_cache(64)
def _constant_runs(data: bytes, offsets: range, type: Scalar) -> list[tuple[int, int, Number]]:
    return _runs(offsets, lambda at: wrap(int.from_bytes(data[at : at + offsets.step], "little"), type))


def _base_of(address: Term) -> Term:
    while address.op == "step":
        address = address.operands[0]
    return address
