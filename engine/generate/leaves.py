"""The scalars inside a C type, and where they lie."""

from collections.abc import Iterator
from typing import NamedTuple

from pathproof.facts.c.types import Array, CType, Floating, FunctionType, Integer, Pointer, Record, parts_of

MOST_BYTES = 1 << 16  # Of one input.


class Leaf(NamedTuple):
    """A scalar, or a whole array of characters. `offset` and `bits` count bits, and `path` is like `.rows[2].key`."""

    path: str
    type: CType
    offset: int
    bits: int


def leaves_of(
    type: CType, most_elements: int | None = None, path: str = "", offset: int = 0, end: int = 8 * MOST_BYTES
) -> Iterator[Leaf]:
    """Those that touch bits 0 to `end`, if the type starts at `offset`.

    The members of a union overlap. What has no known layout is left out.
    """
    if offset >= end or offset + 8 * (type.size or 0) <= 0:
        return
    if isinstance(type, Integer):
        yield Leaf(path, type, offset, type.scalar.bits)
    elif isinstance(type, Pointer) or _is_plain_float(type):
        yield Leaf(path, type, offset, 8 * (type.size or 0))
    elif isinstance(type, Array) and type.length and is_character(type.element):
        yield Leaf(path, type, offset, 8 * type.length)
    elif isinstance(type, Array) and type.length and type.element.size:
        stride = 8 * type.element.size
        for at in range(max(0, -offset // stride), min(type.length, -((offset - end) // stride)))[:most_elements]:
            yield from leaves_of(type.element, most_elements, f"{path}[{at}]", offset + at * stride, end)
    elif isinstance(type, Record):
        for member in type.layout.members:
            own, inner = f"{path}.{member.name}" if member.name else path, member.type.qualified(type.const, False)
            if member.offset is not None and member.width is None:
                yield from leaves_of(inner, most_elements, own, offset + member.offset, end)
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
