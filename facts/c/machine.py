"""The basic types of one compilation, C's conversions between them, and the layout of records."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pathproof.facts.arithmetic import fits, limits
from pathproof.facts.c.types import Array, CType, Floating, Integer, Layout, Member, Opaque, Pointer, Void
from pathproof.facts.target import Target

_RANKS = ("_Bool", "char", "short", "int", "long", "long long", "__int128")
_FLOATS = ("float", "double", "long double")
_SPELLINGS = {"bool": "_Bool", "__int128_t": "__int128", "__uint128_t": "unsigned __int128"}


class MemberDeclaration(NamedTuple):
    name: str | None
    type: CType
    width: int | None
    packed: bool
    aligned: int | None  # 1 without an attribute, and None if its amount is not known.


class Machine:
    def __init__(self, target: Target, predefined: dict[str, str], strict_floats: bool) -> None:
        self.target = target
        self.is_c90 = int(predefined.get("__STDC_VERSION__", "0").rstrip("L")) < 199901
        # Since gcc 13, one enumerator that does not fit an int changes the type of all the others.
        self.enumerators_stay_int = "__clang__" not in predefined and int(predefined.get("__GNUC__", "13")) < 13
        self.integers: dict[str, Integer] = {}
        for rank, name in enumerate(_RANKS):
            size, align = target.sizes.get(name, 16), target.alignments.get(name)
            signed = target.char_is_signed if name == "char" else name != "_Bool"
            self.integers[name] = Integer(size, align, name, signed, rank)
            self.integers[f"unsigned {name}"] = Integer(size, align, f"unsigned {name}", False, rank)
        self.integers["signed char"] = Integer(1, 1, "signed char", True, 1)
        self.floats = {
            name: Floating(target.sizes[name], target.alignments[name], name, strict_floats and name != "long double")
            for name in _FLOATS
        }
        self.int = self.integers["int"]
        self.size_t, self.ptrdiff_t, self.wchar_t, self.char16_t, self.char32_t = (
            self._integer(predefined.get(f"__{name}_TYPE__", fallback).split())
            for name, fallback in (
                ("SIZE", "unsigned long"),
                ("PTRDIFF", "long"),
                ("WCHAR", "int"),
                ("CHAR16", "unsigned short"),
                ("CHAR32", "unsigned int"),
            )
        )
        self._pointers: dict[int, Pointer] = {}  # By identity, since equal types may differ in alignment.
        self._basic: dict[tuple[str, ...], CType] = {}
        self.void_pointer = self.pointer(Void())

    def pointer(self, target: CType) -> Pointer:
        if id(target) not in self._pointers:
            self._pointers[id(target)] = Pointer(self.target.sizes["void *"], self.target.alignments["void *"], target)
        return self._pointers[id(target)]

    def basic(self, words: Sequence[str]) -> CType:
        """The type that these keywords spell."""
        if (key := tuple(words)) not in self._basic:
            self._basic[key] = self._spelled(words)
        return self._basic[key]

    def _spelled(self, words: Sequence[str]) -> CType:
        words = [part for word in words for part in _SPELLINGS.get(word, word).split()]
        if words == ["void"]:
            return Void()
        if set(words) <= {*_RANKS, "signed", "unsigned"}:
            return self._integer(words)
        return self.floats.get(" ".join(sorted(words, reverse=True)), Opaque())

    def _integer(self, words: Sequence[str]) -> Integer:
        name = next((word for word in words if word in _RANKS and word != "int"), "int")
        if words.count("long") == 2:
            name = "long long"
        if "unsigned" in words:
            return self.integers[f"unsigned {name}"]
        return self.integers["signed char" if name == "char" and "signed" in words else name]

    def smallest_holding(self, low: int, high: int, names: Iterable[str]) -> Integer | None:
        return next((type for name in names if fits((low, high), (type := self.integers[name]).scalar)), None)

    def promoted(self, type: CType) -> CType:
        if not isinstance(type, Integer):
            return type
        if type.rank >= self.int.rank:
            return self.integers[type.name]
        return self.int if fits(limits(type.scalar), self.int.scalar) else self.integers["unsigned int"]

    def common(self, left: CType, right: CType) -> CType:
        """The usual arithmetic conversions."""
        left, right = self.promoted(left), self.promoted(right)
        if isinstance(left, Integer) and isinstance(right, Integer):
            higher, lower = (left, right) if left.rank >= right.rank else (right, left)
            if not higher.signed or lower.signed or higher.bytes > lower.bytes:
                return higher
            return self.integers[f"unsigned {higher.name}"]
        if isinstance(left, Integer | Floating) and isinstance(right, Integer | Floating):
            names = [each.name for each in (left, right)]
            return self.floats[next(name for name in reversed(_FLOATS) if name in names)]
        return Opaque()

    def lay_out(
        self, layout: Layout, members: Sequence[MemberDeclaration], aligned: int | None, pack: int | None
    ) -> None:
        """By the System V rules. `aligned` is None if an attribute leaves the layout in doubt."""
        if not self.target.records_are_plain or aligned is None or not self._place(layout, members, aligned, pack):
            layout.define([Member(each.name, each.type, None, each.width) for each in members])

    def _place(self, layout: Layout, members: Sequence[MemberDeclaration], aligned: int, pack: int | None) -> bool:
        position = end = 0
        placed = []
        for member in members:
            type, width = member.type, member.width
            size = 0 if isinstance(type, Array) and type.open_ended else type.size
            if size is None or type.alignment is None or member.aligned is None:
                return False
            alignment = max(1 if member.packed else type.alignment, member.aligned)
            alignment = min(alignment, pack or alignment)
            position = 0 if layout.is_union else position
            if width is None:
                position = _round_up(position, 8 * alignment)
            elif not self.target.bit_fields_are_plain or member.aligned > 1 or type.aligned or (pack and not width):
                return False
            elif not width or (not member.packed and not pack and position % (8 * alignment) + width > 8 * size):
                position = _round_up(position, 8 * type.alignment)
            if width is None or member.name:
                aligned = max(aligned, alignment)
            elif self.target.unnamed_bit_fields_align:
                aligned = max(aligned, alignment if width else type.alignment)
            if member.packed and pack and width:
                return False
            placed.append(Member(member.name, type, position, width))
            position += 8 * size if width is None else width
            end = max(end, position)
        layout.define(placed)
        layout.size, layout.alignment = _round_up(end, 8 * aligned) // 8, aligned
        return True


def _round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit
