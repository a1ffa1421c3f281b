"""The tables from which the driver makes and changes inputs of one home. runtime/job.c describes them."""

from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from pathproof.facts.c.types import Array, CType, Floating, Pointer, Void
from pathproof.generate.leaves import MOST_BYTES, Leaf, called_type, is_character, is_stream, leaves_of
from pathproof.generate.surface import Entry, Home, Surface

TEXT, UNTYPED = 0, 1
NONE = 0xFFFFFFFF
_ALIGNMENT = 16
_MOST_ELEMENTS, _MOST_FIELDS, _MOST_PARTS_OF_VARIABLE = 32, 512, 48
_LARGEST_WHOLE_VARIABLE = 512


class _Kind(IntEnum):
    NUMBER = 0
    REAL = 1
    CHARACTERS = 2
    POINTER = 3
    CALLBACK = 4
    STREAM = 5


class Function(NamedTuple):
    symbol: int
    shape: int
    points_at: int


def argument_offsets(entry: Entry) -> list[int]:
    """Where each argument starts in the bytes of a call, and then where they end."""
    offsets = [0]
    for type in entry.parameters:
        offsets.append(offsets[-1] + -(-(type.size or 1) // _ALIGNMENT) * _ALIGNMENT)
    return offsets


class Shapes:
    def __init__(self, home: Home, surface: Surface) -> None:
        self.home = home
        self._shapes: list[tuple[int, list[Leaf]]] = [(1, []), (0, [])]
        self._numbers: dict[CType, int] = {}
        self._signatures: dict[str, int] = {}
        # The driver's symbols are these, and then a thunk for each entry.
        self.symbols = [*home.variables, *home.functions, *dict.fromkeys(home.callbacks.values())]
        self.symbol_numbers = {key: number for number, key in enumerate(self.symbols)}
        self.functions = {
            key: self._function(entry, number)
            for number, (key, entry) in enumerate(home.entries.items(), len(self.symbols))
        }
        if home.main:
            self.functions["main"] = Function(NONE, UNTYPED, NONE)
        self.variables = [part for key in home.variables for part in self._parts_of_variable(key)]
        self.stubs = {key: self._of_value(stub.result) for key, stub in surface.stubs.items()}
        self.rows: list[tuple[int, int, int]] = []
        self.fields: list[tuple[int, int, int, int]] = []
        for size, leaves in self._shapes:  # It grows on the way.
            self.rows.append((size, len(self.fields), len(leaves)))
            self.fields += map(self._field, leaves)
        fitting = [*((each.type.alias_class, key) for key, each in home.functions.items()), *home.callbacks.items()]
        self.callbacks = [
            (self.symbol_numbers[key], self._signatures[each]) for each, key in fitting if each in self._signatures
        ]

    def of_object(self, element: CType | None) -> int:
        return TEXT if element is None or is_character(element) else self._numbers.get(element, UNTYPED)

    def _add(self, size: int, leaves: list[Leaf]) -> int:
        self._shapes.append((size, leaves))
        return len(self._shapes) - 1

    def _of_value(self, type: CType) -> int:
        if isinstance(type, Void):
            return UNTYPED
        if (type := type.unqualified()) not in self._numbers:
            size = type.size if type.size and type.size <= MOST_BYTES else 0
            self._numbers[type] = self._add(
                size, list(islice(leaves_of(type, _MOST_ELEMENTS), _MOST_FIELDS)) if size else []
            )
        return self._numbers[type]

    def _behind(self, pointer: Pointer) -> int:
        target = pointer.target
        return TEXT if is_character(target) or isinstance(target, Void) else self._of_value(target)

    def _function(self, entry: Entry, symbol: int) -> Function:
        *starts, size = argument_offsets(entry)
        leaves = [
            leaf
            for type, start in zip(entry.parameters, starts, strict=True)
            for leaf in leaves_of(type, _MOST_ELEMENTS, offset=8 * start)
        ]
        points_at = self._behind(entry.result) if isinstance(entry.result, Pointer) else NONE
        return Function(symbol, self._add(size, leaves[:_MOST_FIELDS]), points_at)

    def _parts_of_variable(self, key: str) -> list[tuple[int, int, int]]:
        """A part is set alone, so that the rest keeps its initial value."""
        type, symbol = self.home.variables[key].type, self.symbol_numbers[key]
        parts = [
            (symbol, leaf.offset // 8, self._of_value(leaf.type))
            for leaf in islice(leaves_of(type, _MOST_ELEMENTS, end=8 * NONE), _MOST_PARTS_OF_VARIABLE)
            if leaf.bits <= 8 * MOST_BYTES
            and not leaf.type.const
            and leaf.type.size == -(-leaf.bits // 8)
            and not leaf.offset % 8
        ]
        is_small = (type.size or 0) <= _LARGEST_WHOLE_VARIABLE
        return [*parts, (symbol, 0, self._of_value(type))] if is_small and len(parts) != 1 else parts

    def _field(self, leaf: Leaf) -> tuple[int, int, int, int]:
        type, detail = leaf.type, 0
        if isinstance(type, Array):
            return _Kind.CHARACTERS, leaf.offset, leaf.bits, 0
        if called := called_type(type):
            kind, detail = _Kind.CALLBACK, self._signatures.setdefault(called.alias_class, len(self._signatures))
        elif isinstance(type, Pointer):
            kind, detail = (_Kind.STREAM, 0) if is_stream(type) else (_Kind.POINTER, self._behind(type))
        else:
            kind = _Kind.REAL if isinstance(type, Floating) else _Kind.NUMBER
        return kind, leaf.offset, min(leaf.bits, 64), detail
