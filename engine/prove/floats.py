"""Operators on floats, whose terms are ranks. Comparisons and copies are exact; of arithmetic, only the sign is kept.

All of this holds in every rounding mode, and whether or not the compiler fuses a product with a sum.
"""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction

from pathproof.facts.arithmetic import COMPARISONS
from pathproof.facts.floats import INFINITY, NAN, exact_rank, number_at
from pathproof.facts.ir import Scalar
from pathproof.prove.circuit import FALSE, TRUE, Circuit
from pathproof.prove.terms import RANK, Term, Terms

_ARITHMETIC: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


class Floats:
    def __init__(self, terms: Terms, circuit: Circuit) -> None:
        self._terms, self._circuit = terms, circuit

    def apply(self, op: str, operands: Sequence[Term], source: Scalar, type: Scalar) -> Term:
        """`source` is the type of the first operand."""
        if op in COMPARISONS:
            return self._compare(op, operands[0], operands[1], type)
        if type.kind != "float":
            return self._terms.any(type)
        if op == "rank":
            return self._terms.const(operands[0].low, type)
        if op == "neg":
            return self._negated(operands[0])
        if op == "convert":
            return self._converted(operands[0], source, type)
        return self._arithmetic(op, operands[0], operands[1], type) if op in _ARITHMETIC else self._terms.any(type)

    def magnitude(self, term: Term) -> Term:
        """Of an integer too."""
        negated = self._terms.apply("neg", [term], term.type, wraps=False)
        return self._first_of([(self._circuit.test(term, term.low, -1), negated)], term)

    def _first_of(self, cases: Sequence[tuple[int, Term]], otherwise: Term) -> Term:
        arms, rest = [], TRUE
        for condition, term in (*cases, (TRUE, otherwise)):
            if (guard := self._circuit.all(rest, condition)) != FALSE:
                arms.append((guard, term))
            rest = self._circuit.all(rest, -condition)
        return self._terms.merge(arms)

    def _compare(self, op: str, left: Term, right: Term, type: Scalar) -> Term:
        if op in (">", ">=") or (op in ("==", "!=") and left.op == "const"):
            op, left, right = op.replace(">", "<"), right, left
        # A NaN is the highest rank on the left and the lowest on the right, so only != holds of it.
        lowest = self._terms.const(-NAN, RANK)
        return self._terms.apply(op, [left, self._first_of([(self._is_nan(right), lowest)], right)], type)

    def _is_nan(self, term: Term) -> int:
        return self._circuit.test(term, NAN, NAN)

    def _negated(self, term: Term) -> Term:
        return self._first_of([(self._is_nan(term), term)], self._terms.apply("neg", [term], RANK))

    def _converted(self, term: Term, source: Scalar, type: Scalar) -> Term:
        is_float = source.kind == "float"
        if is_float and source.bits <= type.bits:
            return term
        number = _finite(term) if is_float else Fraction(term.low) if term.op == "const" else None
        if number is not None and (rank := exact_rank(number, type.bits)) is not None:
            return self._terms.const(rank, type)
        if is_float:
            return self._signed(self._is_not_negative(term), self._is_not_positive(term))
        test, named = self._circuit.test, self._terms.named
        # Only a conversion that never rounds is sure to give the same twice.
        key = term.plain if source.bits < type.bits // 2 + 1 else object()
        positive, negative = named((key, 1), RANK, (1, INFINITY)), named((key, -1), RANK, (-INFINITY, -1))
        cases = [(test(term, 1, term.high), positive), (test(term, term.low, -1), negative)]
        return self._first_of(cases, self._terms.const(0, RANK))

    def _arithmetic(self, op: str, left: Term, right: Term, type: Scalar) -> Term:
        one, other = _finite(left), _finite(right)
        if one is not None and other is not None and (other or op != "/"):
            rank = exact_rank(_ARITHMETIC[op](one, other), type.bits)
            if rank is not None:
                return self._terms.const(rank, type)
        both, either = self._circuit.all, self._circuit.any
        up, down = self._is_not_negative(left), self._is_not_positive(left)
        # A divisor of rank 0 may have either sign.
        least = int(op == "/")
        right_up, right_down = self._circuit.test(right, least, NAN), self._circuit.test(right, -INFINITY, -least)
        if op == "+":
            return self._signed(both(up, right_up), both(down, right_down))
        if op == "-":
            return self._signed(both(up, right_down), both(down, right_up))
        alike = TRUE if op == "*" and left is right else either(both(up, right_up), both(down, right_down))
        return self._signed(alike, either(both(up, right_down), both(down, right_up)))

    def _is_not_negative(self, term: Term) -> int:
        return self._circuit.test(term, 0, NAN)

    def _is_not_positive(self, term: Term) -> int:
        return self._circuit.test(term, -INFINITY, 0)

    def _signed(self, not_negative: int, not_positive: int) -> Term:
        """Any float of that sign, or a NaN."""
        size = self._terms.any(RANK, (0, NAN))
        return self._first_of([(not_negative, size), (not_positive, self._negated(size))], self._terms.any(RANK))


def _finite(term: Term) -> Fraction | None:
    """The number, if it is a constant that no flushing to zero can change."""
    if term.op != "const" or abs(term.low) >= INFINITY:
        return None
    number = Fraction(number_at(term.low))
    return number if exact_rank(number, 64) is not None else None
