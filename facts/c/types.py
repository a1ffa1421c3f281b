"""C's types. A size or offset of None is one that the front end cannot be sure of."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from pathproof.facts.ir import OTHER, Scalar


@dataclass(frozen=True, kw_only=True)
class CType:
    const: bool = False
    volatile: bool = False  # Atomic types count as volatile.
    aligned: int | None = field(default=None, compare=False)  # Set by a typedef; 0 if the amount is not known.

    @property
    def size(self) -> int | None:
        return None

    @property
    def natural_alignment(self) -> int | None:
        return None

    @property
    def alignment(self) -> int | None:
        return self.natural_alignment if self.aligned is None else self.aligned or None

    @cached_property
    def scalar(self) -> Scalar:
        return OTHER

    @cached_property
    def alias_class(self) -> str:
        """Equal for the types that C lets alias, and in every file."""
        return type(self).__name__.lower()

    @property
    def complexity(self) -> int:
        """How many parts it has when written out, with no typedef and no record's members."""
        return 1

    def qualified(self, const: bool, volatile: bool) -> Self:
        if (const and not self.const) or (volatile and not self.volatile):
            return replace(self, const=const or self.const, volatile=volatile or self.volatile)
        return self

    def unqualified(self) -> Self:
        return replace(self, const=False, volatile=False) if self.const or self.volatile else self


@dataclass(frozen=True)
class Void(CType):
    @property
    def size(self) -> int:
        return 1  # GNU C does arithmetic on void pointers.


@dataclass(frozen=True)
class Opaque(CType):
    """Vectors, complex numbers, va_list and the like. Whatever is computed from one is unknown."""


@dataclass(frozen=True)
class Basic(CType):
    bytes: int | None
    align: int | None

    @property
    def size(self) -> int | None:
        return self.bytes

    @property
    def natural_alignment(self) -> int | None:
        return self.align


@dataclass(frozen=True)
class Integer(Basic):
    bytes: int
    name: str
    signed: bool
    rank: int
    enum: object = None

    @cached_property
    def scalar(self) -> Scalar:
        return Scalar("int", 1 if self.name == "_Bool" else 8 * self.bytes, self.signed)

    @cached_property
    def alias_class(self) -> str:
        return self.name.removeprefix("unsigned ").removeprefix("signed ")


@dataclass(frozen=True)
class Floating(Basic):
    name: str
    is_ieee: bool

    @cached_property
    def scalar(self) -> Scalar:
        return Scalar("float", 8 * (self.bytes or 0), is_ieee=self.is_ieee)

    @cached_property
    def alias_class(self) -> str:
        return self.name


@dataclass(frozen=True)
class Pointer(Basic):
    bytes: int
    target: CType

    @cached_property
    def scalar(self) -> Scalar:
        return Scalar("pointer", 8 * self.bytes)

    @cached_property
    def alias_class(self) -> str:
        return f"{self.target.alias_class}*"

    @cached_property
    def complexity(self) -> int:
        return 1 + self.target.complexity


@dataclass(frozen=True)
class Array(CType):
    element: CType
    length: int | None
    open_ended: bool = False  # Written with empty brackets.
    variable: bool = False

    @property
    def size(self) -> int | None:
        size = self.element.size
        return None if size is None or self.length is None else size * self.length

    @property
    def natural_alignment(self) -> int | None:
        return self.element.alignment

    @cached_property
    def alias_class(self) -> str:
        return self.element.alias_class

    @cached_property
    def complexity(self) -> int:
        return 1 + self.element.complexity

    def qualified(self, const: bool, volatile: bool) -> Self:
        if not const and not volatile:
            return self
        element = self.element.qualified(const, volatile)
        return replace(self, element=element, const=element.const, volatile=element.volatile)

    def unqualified(self) -> Self:
        return replace(self, element=self.element.unqualified(), const=False, volatile=False)


@dataclass(frozen=True)
class FunctionType(CType):
    result: CType
    parameters: tuple[CType, ...] | None  # None without a prototype.
    variadic: bool = False

    @property
    def size(self) -> int:
        return 1

    @cached_property
    def alias_class(self) -> str:
        return f"{self.result.alias_class}({','.join(each.alias_class for each in self.parameters or ())})"

    @cached_property
    def complexity(self) -> int:
        return 1 + self.result.complexity + sum(each.complexity for each in self.parameters or ())


class Member(NamedTuple):
    name: str | None
    type: CType
    offset: int | None  # In bits.
    width: int | None = None


@dataclass(eq=False)
class Layout:
    """Shared by every mention of one struct or union, and filled in at its definition."""

    name: str
    is_union: bool
    members: list[Member] = field(default_factory=list)
    size: int | None = None
    alignment: int | None = None
    is_flexible: bool = False  # It has an array of no length.
    depth: int = 0
    callbacks: frozenset[str] = frozenset()
    paths: dict[str, list[int]] = field(default_factory=dict)  # To each member, by positions through anonymous records.

    def define(self, members: list[Member]) -> None:
        self.members = members
        self.is_flexible = any(isinstance(each.type, Array) and not each.type.length for each in members)
        self.depth = 1 + max((record_depth(each.type) for each in members), default=0)
        self.callbacks = frozenset().union(*(callbacks_in(each.type) for each in members))
        for position, member in enumerate(members):
            if member.name is not None:
                self.paths.setdefault(member.name, [position])
            elif isinstance(member.type, Record):
                for name, rest in list(member.type.layout.paths.items()):
                    self.paths.setdefault(name, [position, *rest])


@dataclass(frozen=True)
class Record(CType):
    layout: Layout

    @property
    def size(self) -> int | None:
        return None if self.aligned == 0 else self.layout.size

    @property
    def natural_alignment(self) -> int | None:
        return self.layout.alignment

    @cached_property
    def alias_class(self) -> str:
        return self.layout.name


def parts_of(type: CType) -> Iterator[CType]:
    """The type and all that it contains by value. The members of a record come once, however often it does."""
    pending, opened = [type], set()
    while pending:
        yield (type := pending.pop())
        if isinstance(type, Array):
            pending.append(type.element)
        elif isinstance(type, Record) and type.layout not in opened:
            opened.add(type.layout)
            pending += [member.type for member in reversed(type.layout.members)]


def record_depth(type: CType) -> int:
    if isinstance(type, Array):
        return record_depth(type.element)
    return type.layout.depth if isinstance(type, Record) else 0


def callbacks_in(type: CType) -> frozenset[str]:
    """The signatures of the function pointers that it holds by value."""
    if isinstance(type, Array):
        return callbacks_in(type.element)
    if isinstance(type, Pointer) and isinstance(type.target, FunctionType):
        return frozenset([type.target.alias_class])
    return type.layout.callbacks if isinstance(type, Record) else frozenset()


def is_variably_modified(type: CType) -> bool:
    if isinstance(type, Array):
        return type.variable or is_variably_modified(type.element)
    return isinstance(type, Pointer) and is_variably_modified(type.target)


def compatible(left: CType, right: CType) -> bool | None:
    """None where the answer is not certain."""
    if isinstance(left, Opaque) or isinstance(right, Opaque):
        return None
    if type(left) is not type(right) or left.const != right.const:
        return False
    if left.volatile or right.volatile:
        return compatible(left.unqualified(), right.unqualified()) and None
    if isinstance(left, Integer) and isinstance(right, Integer):
        return left.name == right.name and (left.enum is None or right.enum is None or left.enum is right.enum)
    if isinstance(left, Pointer) and isinstance(right, Pointer):
        return compatible(left.target, right.target)
    if isinstance(left, Array) and isinstance(right, Array):
        if left.length is None or right.length is None:
            certain = left.open_ended or right.open_ended
            return compatible(left.element, right.element) and (certain or None)
        return left.length == right.length and compatible(left.element, right.element)
    if isinstance(left, FunctionType):
        return left == right or None
    return left == right
