"""C's integers as bit-vectors."""

from pathproof.facts.arithmetic import limits
from pathproof.facts.ir import Scalar
from pathproof.prove.smtlib import Encoding
from pathproof.prove.terms import Term

_PLAIN = {"+": "bvadd", "-": "bvsub", "*": "bvmul", "&": "bvand", "|": "bvor", "^": "bvxor", "~": "bvnot"}
_PLAIN |= {"neg": "bvneg", "<<": "bvshl", "step": "bvadd"}
_BY_SIGN = {">>": ("bvlshr", "bvashr"), "/": ("bvudiv", "bvsdiv"), "%": ("bvurem", "bvsrem")}
_OVERFLOWS = {"+": "bvsaddo", "-": "bvssubo", "*": "bvsmulo"}
_WIDEST_PRODUCT = 1 << 16


class BitVectors(Encoding):
    def sort(self, type: Scalar) -> str:
        return f"(_ BitVec {type.bits})"

    def number(self, value: int, type: Scalar) -> str:
        return f"(_ bv{value % (1 << type.bits)} {type.bits})"

    def at_most(self, type: Scalar) -> str:
        return "bvsle" if type.signed else "bvule"

    def is_opaque(self, term: Term) -> bool:
        """Products of two wide unknowns cost more than they prove, and a pointer that overflows is undefined."""
        if term.op not in ("*", "/", "%", "step") or term.operands[1].op == "const":
            return False
        return term.op == "step" or any(each.high - each.low > _WIDEST_PRODUCT for each in term.operands)

    def operation(self, term: Term) -> str:
        operands = " ".join(self._resized(each, term.type.bits) for each in term.operands)
        return (
            operands
            if term.op == "convert"
            else f"({_PLAIN.get(term.op) or _BY_SIGN[term.op][term.type.signed]} {operands})"
        )

    def _resized(self, term: Term, bits: int) -> str:
        more = bits - term.type.bits
        if more <= 0:
            return f"((_ extract {bits - 1} 0) {self.name(term)})" if more else self.name(term)
        return f"((_ {'sign' if term.type.signed else 'zero'}_extend {more}) {self.name(term)})"

    def is_undefined(self, term: Term) -> str:
        op, operands, type = term.op, term.operands, term.type
        left, right, lowest = self.name(operands[0]), self.name(operands[-1]), self.number(limits(type)[0], type)
        if op in ("/", "%"):
            overflows = f"(and (= {left} {lowest}) (= {right} {self.number(-1, type)}))" if type.signed else "false"
            return f"(or (= {right} {self.number(0, type)}) {overflows})"
        if op in ("<<", ">>"):
            restored = f"(bvashr {self.operation(term)} {self._resized(operands[1], type.bits)})"
            overflows = (
                f"(distinct {left} {restored})" if op == "<<" and type.signed and not term.detail[0] else "false"
            )
            count = operands[1].type
            return f"(or (not {self.within(right, count, 0, min(type.bits - 1, limits(count)[1]))}) {overflows})"
        if op == "neg":
            return f"(= {left} {lowest})"
        if operands[1].op == "const" or operands[0].op == "const":
            return f"(not {self._is_safe_with_constant(term)})"
        return f"({_OVERFLOWS[op]} {left} {right})"

    def _is_safe_with_constant(self, term: Term) -> str:
        """The operands for which a signed sum or product fits are a range, which is far cheaper to test."""
        (left, right), (low, high) = term.operands, limits(term.type)
        varying, constant = (left, right.low) if right.op == "const" else (right, left.low)
        if term.op == "*":
            ends = (low, high) if constant > 0 else (high, low)
            safe = -(-ends[0] // constant), ends[1] // constant
        elif term.op == "+":
            safe = low - constant, high - constant
        else:
            safe = (low + constant, high + constant) if varying is left else (constant - high, constant - low)
        return self.within(self.name(varying), term.type, max(safe[0], low), min(safe[1], high))
