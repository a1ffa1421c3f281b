"""Cells of memory as a proof sees them, and where a value came from."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from pathproof.facts.ir import FAR, Place, Scalar, Symbol
from pathproof.prove.scene import Frame
from pathproof.prove.terms import Term


class Variable(NamedTuple):
    """A local has the frame that it belongs to."""

    key: str
    frame: Frame | None


class Spot(NamedTuple):
    """`offset` bits past `base` plus `index` bytes, and within `start` to `end` of `base`."""

    base: Variable | Term
    index: Term | None  # type: ignore[assignment]
    offset: int
    size: int
    start: int
    end: int

    def is_apart_from(self, other: Spot) -> bool:
        if self.base != other.base:
            return isinstance(self.base, Variable) and isinstance(other.base, Variable)
        if self.index is other.index:
            return self.offset + self.size <= other.offset or other.offset + other.size <= self.offset
        return self.end <= other.start or other.end <= self.start

    def holds(self, other: Spot) -> bool:
        is_inside = self.offset <= other.offset and other.offset + other.size <= self.offset + self.size
        return self.base == other.base and self.index is other.index and is_inside and self.size < FAR


def size_of(place: Place) -> int:
    """In bits, and perhaps too large if the place has an index."""
    if place.index is None:
        return place.end - place.start
    return -(-place.type.bits // 8) * 8 if place.type.has_model else FAR


@dataclass(slots=True, eq=False)
class Cell:
    """A scalar at one spot."""

    spot: Spot
    type: Scalar
    changers: int
    symbol: Symbol | None  # The variable that it lies in, if that is known.
    name: str  # As the user wrote it, or "".
    is_member: bool = False
    values: dict[int, Definition] = field(default_factory=dict)  # What it holds after some visits, by their numbers.


@dataclass(slots=True, eq=False)
class Definition:
    """A value, with the store or call at `point` that gave it and the values that were read for that.

    A merge has no point, and one list of inputs for each arm.
    """

    term: Term
    point: int | None = None
    inputs: list[Definition] = field(default_factory=list)
    arms: list[list[Definition]] = field(default_factory=list)
    unset: frozenset[Term] = frozenset()  # The unknowns in it that stand for no value at all.
