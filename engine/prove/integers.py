"""C's integers as linear arithmetic, in which counters and bounds are far cheaper than in bits."""

from pathproof.facts.arithmetic import Range, fits, limits
from pathproof.facts.ir import Scalar
from pathproof.prove.smtlib import Encoding
from pathproof.prove.terms import TRUTH, Term

_BY_CONSTANT = {"*", "/", "%", "<<", ">>", "step", "&"}
_LOGICAL = {"&": "and", "|": "or", "^": "xor"}


class Integers(Encoding):
    def sort(self, type: Scalar) -> str:
        return "Int"

    def number(self, value: int, type: Scalar) -> str:
        return _number(value)

    def at_most(self, type: Scalar) -> str:
        return "<="

    def is_opaque(self, term: Term) -> bool:
        if _is_logical(term) or _is_low_mask(term):
            return False
        if term.op not in _BY_CONSTANT:
            return term.op in ("|", "^", "~")
        right = term.operands[1]
        if right.op != "const":
            return True
        if term.op in ("<<", ">>"):
            return not 0 <= right.low < term.type.bits
        return term.op == "&" or (term.op in ("/", "%") and right.low <= 0)

    def _exact(self, term: Term) -> tuple[str, Range]:
        """The result before it wraps, with its bounds."""
        op, left, right = term.op, term.operands[0], term.operands[-1]
        one, other = self.name(left), self.name(right)
        if op == "convert":
            return one, left.range
        if _is_logical(term):
            return f"(ite ({_LOGICAL[op]} (= {one} 1) (= {other} 1)) 1 0)", (0, 1)
        if op == "&":
            return f"(mod {one} {right.low + 1})", (0, right.low)
        if op == "neg":
            return f"(- {one})", (-left.high, -left.low)
        if op in ("+", "step"):
            return f"(+ {one} {other})", (left.low + right.low, left.high + right.high)
        if op == "-":
            return f"(- {one} {other})", (left.low - right.high, left.high - right.low)
        factor = 1 << right.low if op in ("<<", ">>") else right.low
        if op in ("*", "<<"):
            ends = left.low * factor, left.high * factor
            return f"(* {_number(factor)} {one})", (min(ends), max(ends))
        floored = "mod" if op == "%" else "div"
        if op == ">>" or left.low >= 0:
            return f"({floored} {one} {factor})", term.range
        return f"(ite (< {one} 0) (- ({floored} (- {one}) {factor})) ({floored} {one} {factor}))", term.range

    def operation(self, term: Term) -> str:
        exact, (least, most) = self._exact(term)
        if term.may_be_undefined or fits((least, most), term.type):
            return exact
        (low, high), size = limits(term.type), 1 << term.type.bits
        if low - size <= least and most <= high + size:
            above = f"(ite (> e {_number(high)}) (- e {size}) e)" if most > high else "e"
            return f"(let ((e {exact})) {f'(ite (< e {_number(low)}) (+ e {size}) {above})' if least < low else above})"
        return f"(+ (mod (- {exact} {_number(low)}) {size}) {_number(low)})"

    def is_undefined(self, term: Term) -> str:
        return f"(not {self.within(self._exact(term)[0], term.type, *limits(term.type))})"


def _is_logical(term: Term) -> bool:
    return term.op in _LOGICAL and all(fits(each.range, TRUTH) for each in term.operands)


def _is_low_mask(term: Term) -> bool:
    """Only of the lowest bit: wider masks are cheaper as bits."""
    return term.op == "&" and term.operands[1].range == (1, 1)


def _number(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"
