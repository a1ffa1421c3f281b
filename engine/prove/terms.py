"""Values as terms over unknowns. Equal terms are one object, and each has bounds."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import count

from pathproof.facts.arithmetic import COMPARISONS, Range, fits, fold, limits, result_range
from pathproof.facts.floats import INFINITY, NAN
from pathproof.facts.ir import Scalar

TRUTH = Scalar("int", 1)
RANK = Scalar("float", 64, True, True)  # Of the terms for floats and doubles alike.
_COMMUTING = {"+", "*", "&", "|", "^", "==", "!="}
_MIRRORED = {">": "<", ">=": "<="}


@dataclass(slots=True, eq=False)
class Term:
    """`op` is an operator of the IR, or one of these.

    const: `low`. any: an unknown. merge: the operand whose guard, in `detail`, holds. table: the value that `detail`
    gives for the operand, or zero. wavering: the first operand, or any value if one of the others is undefined.
    """

    number: int
    op: str
    operands: tuple[Term, ...]
    type: Scalar
    low: int
    high: int
    detail: tuple[int, ...] = ()
    may_be_undefined: bool = False  # It then has any value.

    @property
    def range(self) -> Range:
        return self.low, self.high

    @property
    def plain(self) -> Term:
        """The same number, without the conversions that keep it."""
        term = self
        while term.op == "convert" and fits(term.operands[0].range, term.type):
            term = term.operands[0]
        return term


class Terms:
    def __init__(self) -> None:
        self._numbers = count(1)
        self._known: dict[Hashable, Term] = {}

    def _make(
        self, op: str, operands: Sequence[Term], type: Scalar, bounds: Range, detail: tuple[int, ...] = ()
    ) -> Term:
        if bounds[0] == bounds[1] and op != "const":
            return self.const(bounds[0], type)
        key = op, *operands, type, bounds, detail
        if key not in self._known:
            self._known[key] = Term(next(self._numbers), op, tuple(operands), type, *bounds, detail)
        return self._known[key]

    def const(self, value: int, type: Scalar) -> Term:
        return self._make("const", (), RANK if type.is_ieee else type, (value, value))

    def any(self, type: Scalar, bounds: Range | None = None) -> Term:
        """A type with no model gives a stand-in, which must be no operand."""
        if type.is_ieee:
            return Term(next(self._numbers), "any", (), RANK, *bounds or (-INFINITY, NAN))
        type = type if type.is_ordered else TRUTH
        return Term(next(self._numbers), "any", (), type, *bounds or limits(type))

    def named(self, key: Hashable, type: Scalar, bounds: Range | None = None) -> Term:
        """One unknown for each key."""
        if key not in self._known:
            self._known[key] = self.any(type, bounds)
        return self._known[key]

    def merge(self, arms: Sequence[tuple[int, Term]]) -> Term:
        guards, values = zip(*arms, strict=True)
        if len(arms) == 1:
            return arms[0][1]
        bounds = min(each.low for each in values), max(each.high for each in values)
        return self._make("merge", values, values[0].type, bounds, guards)

    def table(self, position: Term, entries: dict[int, int], type: Scalar) -> Term:
        bounds = min(0, *entries.values(), 0), max(0, *entries.values(), 0)
        return self._make("table", [position], type, bounds, tuple(each for entry in entries.items() for each in entry))

    def wavering(self, comparison: Term, risky: Sequence[Term]) -> Term:
        return Term(next(self._numbers), "wavering", (comparison, *risky), comparison.type, 0, 1)

    def convert(self, term: Term, type: Scalar) -> Term:
        term = term.plain
        return (
            term if term.type == type or (term.type == RANK and type.is_ieee) else self.apply("convert", [term], type)
        )

    def apply(self, op: str, operands: Sequence[Term], type: Scalar, wraps: bool = True) -> Term:
        if all(each.op == "const" for each in operands):
            value = fold(op, [each.low for each in operands], type, wraps)
            return self.any(type) if value is None else self.const(value, type)
        if op in COMPARISONS:
            return self._compare(op, operands[0], operands[1], type)
        if op in ("member", "step"):
            return self._move(operands[0], operands[1], type)
        bounds = result_range(op, [each.range for each in operands], type, wraps)
        operands = sorted(operands, key=_rank) if op in _COMMUTING else operands
        if bounds is None:
            # Each evaluation may go wrong in its own way, so no two are one term.
            return Term(next(self._numbers), op, tuple(operands), type, *limits(type), (int(wraps),), True)
        return self._make(op, operands, type, bounds)

    def _compare(self, op: str, left: Term, right: Term, type: Scalar) -> Term:
        if op in _MIRRORED or (op in _COMMUTING and _rank(left) > _rank(right)):
            op, left, right = _MIRRORED.get(op, op), right, left
        if left.plain is right.plain:
            return self.const(int(COMPARISONS[op](0, 0)), type)
        corners = {COMPARISONS[op](left.low, right.high), COMPARISONS[op](left.high, right.low)}
        is_apart = left.high < right.low or right.high < left.low
        if len(corners) == 1 and (op not in _COMMUTING or is_apart):
            return self.const(int(corners.pop()), type)
        return self._make(op, (left, right), type, (0, 1))

    def _move(self, pointer: Term, amount: Term, type: Scalar) -> Term:
        if pointer.op == "step" and amount.op == pointer.operands[1].op == "const":
            pointer, amount = pointer.operands[0], self.apply("+", [pointer.operands[1], amount], amount.type)
        if amount.range == (0, 0):
            return pointer
        return self._make("step", (pointer, amount), type, limits(type))


def _rank(term: Term) -> tuple[bool, int]:
    return term.op == "const", term.number
