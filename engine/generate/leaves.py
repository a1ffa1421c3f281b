"""The scalars inside a C type, and where they lie."""

from collections.abc import Iterator
from typing import NamedTuple

from pathproof.facts.c.types import Array, CType, Floating, FunctionType, Integer, Pointer, Record, parts_of


class Leaf(NamedTuple):
    """A scalar, or a whole array of characters. `offset` and `bits` count bits, and `path` is like `.rows[2].key`."""

    path: str
    type: CType
    offset: int
    bits: int


def leaves_of(type: CType, most_elements: int | None = None, path: str = "", offset: int = 0) -> Iterator[Leaf]:
    """The members of a union overlap. What has no known layout is left out."""
    if isinstance(type, Integer):
        yield Leaf(path, type, offset, type.scalar.bits)
    elif isinstance(type, Pointer) or _is_plain_float(type):
        yield Leaf(path, type, offset, 8 * (type.size or 0))
    elif isinstance(type, Array) and type.length and type.element.size:
        if is_character(type.element):
            yield Leaf(path, type, offset, 8 * type.length)
            return
        for at in range(min(type.length, most_elements or type.length)):
            yield from leaves_of(type.element, most_elements, f"{path}[{at}]", offset + 8 * at * type.element.size)
    elif isinstance(type, Record):
        for member in type.layout.members:
            own, inner = f"{path}.{member.name}" if member.name else path, member.type.qualified(type.const, False)
            if member.offset is not None and member.width is None:
                yield from leaves_of(inner, most_elements, own, offset + member.offset)
            elif member.offset is not None and member.width and member.name:
                yield Leaf(own, inner, offset + member.offset, member.width)


def is_all_leaves(type: CType) -> bool:
    """Whether what `leaves_of` leaves out is only padding."""
    return all(isinstance(each, Integer | Pointer | Array | Record) or _is_plain_float(each) for each in parts_of(type))


def _is_plain_float(type: CType) -> bool:
    return isinstance(type, Floating) and type.name in ("float", "double")


def is_character(type: CType) -> bool:
    return isinstance(type, Integer) and type.alias_class == "char"


def is_stream(type: CType) -> bool:
    return isinstance(type, Pointer) and type.target.alias_class == "struct _IO_FILE"


def called_type(type: CType) -> FunctionType | None:
    return type.target if isinstance(type, Pointer) and isinstance(type.target, FunctionType) else None
