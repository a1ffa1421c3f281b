"""Floats in a run. One that depends on the input carries a term for its bits, on which Z3 does IEEE arithmetic."""

import math
import operator
import struct
from collections.abc import Callable, Sequence

from pathproof.facts.arithmetic import COMPARISONS, limits, wrap
from pathproof.facts.floats import nearest
from pathproof.facts.ir import Scalar
from pathproof.generate.solve.path import INT, Number, Path
from pathproof.prove.terms import Term

PREFIX = "float "  # Of the operators of these terms.
_DEEPEST = 6  # Longer chains of arithmetic are beyond the solver, and count as constants.
_ARITHMETIC: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: left / right if right else left * math.copysign(math.inf, right),
    "neg": operator.neg,
    "abs": abs,
}
_SMT = {"+": "fp.add RNE", "-": "fp.sub RNE", "*": "fp.mul RNE", "/": "fp.div RNE", "neg": "fp.neg", "abs": "fp.abs"}
_SMT_TESTS = {"<": "fp.lt", "<=": "fp.leq", ">": "fp.gt", ">=": "fp.geq", "==": "fp.eq", "!=": "fp.eq"}


class Varying(float):
    bits: Term


def bits_type(width: int) -> Scalar:
    """A long double is held as a double."""
    return Scalar("int", min(width, 64))


def bits_of(number: float, width: int) -> Number:
    if isinstance(number, Varying) and number.bits.type == bits_type(width):
        return number.bits
    return int.from_bytes(struct.pack("<f" if width == 32 else "<d", nearest(number, width)), "little")


def float_at(bits: int, width: int) -> float:
    return float(struct.unpack("<f" if width == 32 else "<d", bits.to_bytes(4 if width == 32 else 8, "little"))[0])


class Floats:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._depths: dict[Term, int] = {}

    def of_bits(self, bits: Number, width: int) -> float:
        number = float_at(self._path.value(bits), width)
        if isinstance(bits, int):
            return number
        (varying := Varying(number)).bits = bits
        return varying

    def _derived(self, op: str, operands: Sequence[Number], source: Scalar, type: Scalar, value: int) -> Number:
        depths = [self._depths.get(each, 0) for each in operands if isinstance(each, Term)]
        if not depths or max(depths) >= _DEEPEST:
            return value
        number = self._path.derived(PREFIX + op, operands, source, type, value)
        if isinstance(number, Term):
            self._depths[number] = max(depths) + 1
        return number

    def _rounded(self, op: str, operands: Sequence[Number], source: Scalar, width: int, result: float) -> float:
        bits = self._path.value(bits_of(float(result), width))
        return self.of_bits(self._derived(op, operands, source, bits_type(width), bits), width)

    def test(self, op: str, operands: Sequence[float], width: int, type: Scalar = INT) -> Number:
        value = int(COMPARISONS[op](*operands))  # type: ignore[arg-type]
        return self._derived(op, [bits_of(each, width) for each in operands], bits_type(width), type, value)

    def compute(self, op: str, operands: Sequence[float], width: int) -> float:
        result = _ARITHMETIC[op](*operands)
        return self._rounded(op, [bits_of(each, width) for each in operands], bits_type(width), width, result)

    def convert(self, number: Number | float, type: Scalar) -> Number | float:
        """To or from a float."""
        if not isinstance(number, float):
            return self._rounded("from int", [number], type, type.bits, self._path.value(number))
        bits = [number.bits] if isinstance(number, Varying) else []
        if type.kind != "float":
            if bits:
                # Out of range, Z3 may give any result.
                width = bits[0].type.bits
                fits = self.test("<", [self.compute("abs", [number], width), limits(type)[1]], width)
                self._path.decide(self._path.within(fits, 1, 1))
            return self._derived("to int", bits, type, type, wrap(int(number), type)) if math.isfinite(number) else 0
        is_same = bits and bits[0].type == bits_type(type.bits)
        return number if is_same else self._rounded("resize", bits, type, type.bits, number)


def smt_of(term: Term, names: Sequence[str]) -> str:
    def sort(type: Scalar) -> str:
        return "8 24" if type.bits == 32 else "11 53"

    op, type, source = term.op.removeprefix(PREFIX), term.type, term.operands[0].type
    floats = " ".join(f"((_ to_fp {sort(source)}) {name})" for name in names)
    if op in _SMT_TESTS:
        return (
            f"(ite ({_SMT_TESTS[op]} {floats}) (_ bv{int(op != '!=')} {type.bits}) (_ bv{int(op == '!=')} {type.bits}))"
        )
    if op == "to int":
        return f"((_ fp.to_{'s' if type.signed else 'u'}bv {type.bits}) RTZ {floats})"
    if op == "from int":
        return f"(fp.to_ieee_bv ((_ to_fp{'' if source.signed else '_unsigned'} {sort(type)}) RNE {names[0]}))"
    return f"(fp.to_ieee_bv ({_SMT.get(op, f'(_ to_fp {sort(type)}) RNE')} {floats}))"
