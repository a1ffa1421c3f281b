"""An input as the driver holds it. runtime/input.c describes that form."""

import struct
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from pathproof.generate.fitting import Fitted
from pathproof.generate.inputs import (
    Assignment,
    Block,
    Input,
    Invocation,
    ObjectAt,
    Pointer,
    ResultOf,
    StreamOf,
    SymbolAt,
)
from pathproof.generate.leaves import MOST_BYTES
from pathproof.generate.shapes import TEXT, UNTYPED, Shapes, argument_offsets

_HEADER, _BLOCK, _LINK = struct.Struct("=3I"), struct.Struct("=6I"), struct.Struct("=5I")
_MOST_BLOCKS, _MOST_LINKS, MOST_CALLS = 512, 1024, 16
_POINTER_SIZE = 8


class _Role(IntEnum):
    OBJECT = 0
    CALL = 1
    ASSIGNMENT = 2
    RESULTS = 3
    ARGUMENT = 4
    STDIN = 5
    NAMED_FILE = 6
    FAILURE = 7


class _Link(IntEnum):
    OBJECT = 0
    SYMBOL = 1
    RESULT = 2
    STREAM = 3


class _Part(NamedTuple):
    role: int
    shape: int
    owner: int
    detail: int
    value: Block


def packed_size(data: memoryview) -> int | None:
    """Of the input that starts there. None if it is cut short."""
    if len(data) < _HEADER.size:
        return None
    blocks, links, size = _HEADER.unpack_from(data)
    whole: int = (_HEADER.size + blocks * _BLOCK.size + links * _LINK.size + size + 7) & -8
    return whole if whole <= len(data) else None


class Packer:
    def __init__(self, shapes: Shapes, file_names: list[str]) -> None:
        self._shapes, self.file_names = shapes, list(file_names)
        self._functions, self._stubs = list(shapes.functions), list(shapes.stubs)
        self._assigned = {(at, offset, shapes.rows[shape][0]): shape for at, offset, shape in shapes.variables}

    def pack(self, fitted: Fitted) -> bytes | None:
        """None if it is too large for the driver."""
        given, parts = fitted.given, self._parts(fitted)
        links = [
            _LINK.pack(number, offset, *self._link(pointer, len(given.objects)))
            for number, part in enumerate(parts)
            for offset, pointer in sorted(part.value.pointers.items())
            if 0 <= offset <= len(part.value.data) - _POINTER_SIZE
        ]
        *starts, size = accumulate((len(each.value.data) for each in parts), initial=0)
        if len(parts) > _MOST_BLOCKS or len(links) > _MOST_LINKS or size > MOST_BYTES or len(given.calls) > MOST_CALLS:
            return None
        blocks = (_BLOCK.pack(*each[:4], at, len(each.value.data)) for each, at in zip(parts, starts, strict=True))
        data = b"".join(
            [_HEADER.pack(len(parts), len(links), size), *blocks, *links, *(each.value.data for each in parts)]
        )
        return data + bytes(-len(data) % 8)

    def _parts(self, fitted: Fitted) -> list[_Part]:
        given, shapes = fitted.given, self._shapes
        parts = [
            _Part(_Role.OBJECT, shapes.of_object(fitted.types.get(number)), 0, 0, each)
            for number, each in enumerate(given.objects)
        ]
        for key, arguments in given.calls if given.argv is None else [Invocation("main")]:
            offsets = argument_offsets(shapes.home.entries[key]) if given.argv is None else [0]
            owner = self._functions.index(key)
            parts.append(_Part(_Role.CALL, shapes.functions[key].shape, owner, 0, joined(arguments, offsets)))
        for key, offset, value in given.assignments:
            symbol = shapes.symbol_numbers[key]
            shape = self._assigned.get((symbol, offset, len(value.data)), UNTYPED)
            parts.append(_Part(_Role.ASSIGNMENT, shape, symbol, offset, value))
        for key, values in given.results.items():
            size = shapes.rows[shapes.stubs[key]][0]
            value = joined(values, [size * at for at in range(len(values) + 1)])
            parts.append(_Part(_Role.RESULTS, shapes.stubs[key], self._stubs.index(key), 0, value))
        parts += (_Part(_Role.ARGUMENT, TEXT, 0, 0, Block(each)) for each in given.argv or ())
        parts += [_Part(_Role.STDIN, TEXT, 0, 0, Block(given.stdin))] * bool(given.stdin)
        self.file_names += [name for name in given.files if name not in self.file_names]
        for name, content in given.files.items():
            parts.append(_Part(_Role.NAMED_FILE, TEXT, self.file_names.index(name), 0, Block(content)))
        return parts + [_Part(_Role.FAILURE, TEXT, each, 0, Block()) for each in given.failing_allocations]

    def _link(self, pointer: Pointer, first_call: int) -> tuple[int, int, int]:
        match pointer:
            case ObjectAt(number, offset):
                return _Link.OBJECT, number, offset
            case SymbolAt(key, offset):
                return _Link.SYMBOL, self._shapes.symbol_numbers[key], offset
            case ResultOf(call):
                return _Link.RESULT, first_call + call, 0
            case StreamOf(number):
                return _Link.STREAM, number, 0

    def unpack(self, data: bytes) -> Input | None:
        """None if it makes no sense: the user's code can spoil the memory that it came from."""
        try:
            return self._input(self._read_parts(data))
        except (LookupError, ValueError, struct.error):
            return None

    def _read_parts(self, data: bytes) -> list[_Part]:
        block_count, link_count, _ = _HEADER.unpack_from(data)
        links_at = _HEADER.size + block_count * _BLOCK.size
        bytes_at = links_at + link_count * _LINK.size
        blocks = list(_BLOCK.iter_unpack(data[_HEADER.size : links_at]))
        ranks = {role: [at for at, each in enumerate(blocks) if each[0] == role] for role in (_Role.OBJECT, _Role.CALL)}
        pointers: list[dict[int, Pointer]] = [{} for _ in blocks]
        for block, offset, kind, target, delta in _LINK.iter_unpack(data[links_at:bytes_at]):
            if kind == _Link.SYMBOL:
                pointers[block][offset] = SymbolAt(self._shapes.symbols[target], delta)
            elif kind == _Link.RESULT:
                pointers[block][offset] = ResultOf(ranks[_Role.CALL].index(target))
            else:
                number = ranks[_Role.OBJECT].index(target)
                pointers[block][offset] = StreamOf(number) if kind == _Link.STREAM else ObjectAt(number, delta)
        return [
            _Part(role, shape, owner, detail, Block(data[bytes_at + at : bytes_at + at + size], own))
            for (role, shape, owner, detail, at, size), own in zip(blocks, pointers, strict=True)
        ]

    def _input(self, parts: list[_Part]) -> Input:
        shapes = self._shapes
        of = {role: [each for each in parts if each.role == role] for role in _Role}
        keys = [self._functions[each.owner] for each in of[_Role.CALL]]
        calls = []
        for key, call in zip(keys, of[_Role.CALL], strict=True):
            if "main" not in keys:
                entry = shapes.home.entries[key]
                places = zip(argument_offsets(entry), entry.parameters, strict=False)
                calls.append(Invocation(key, tuple(_cut(call.value, at, type.size or 0) for at, type in places)))
        # Of several with one owner, the driver reads the first results and the last file.
        results = {
            self._stubs[each.owner]: tuple(_cut(each.value, at, size) for at in range(0, len(each.value.data), size))
            for each in reversed(of[_Role.RESULTS])
            if (size := shapes.rows[each.shape][0])
        }
        return Input(
            tuple(calls),
            tuple(each.value.data.partition(b"\0")[0] for each in of[_Role.ARGUMENT]) if "main" in keys else None,
            tuple(each.value for each in of[_Role.OBJECT]),
            tuple(Assignment(shapes.symbols[each.owner], each.detail, each.value) for each in of[_Role.ASSIGNMENT]),
            {key: values for key, values in sorted(results.items()) if values},
            tuple(sorted({each.owner for each in of[_Role.FAILURE]})),
            next((each.value.data for each in of[_Role.STDIN]), b""),
            {self.file_names[each.owner]: each.value.data for each in of[_Role.NAMED_FILE]},
        )


def joined(values: tuple[Block, ...], offsets: list[int]) -> Block:
    """Value i is cut or padded to lie from offset i to the next."""
    places = list(zip(values, offsets, offsets[1:], strict=False))
    return Block(
        b"".join(each.data[: end - start].ljust(end - start, b"\0") for each, start, end in places),
        {start + at: to for each, start, end in places for at, to in each.pointers.items() if start + at < end},
    )


def _cut(block: Block, start: int, size: int) -> Block:
    pointers = {at - start: to for at, to in block.pointers.items() if start <= at < start + size}
    return Block(block.data[start : start + size], pointers)
