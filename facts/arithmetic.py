"""C's integer arithmetic, on constants and on ranges."""

import operator
from collections.abc import Callable, Sequence

from pathproof.facts.ir import Scalar

Range = tuple[int, int]

COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OVERFLOWING: dict[str, Callable[..., int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "neg": operator.neg,
}
_TOTAL: dict[str, Callable[..., int]] = {
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "~": operator.invert,
    "convert": int,
    "member": operator.add,
    "step": operator.add,
    **COMPARISONS,
}


def limits(type: Scalar) -> Range:
    if type.signed:
        return -(1 << type.bits - 1), (1 << type.bits - 1) - 1
    return 0, (1 << type.bits) - 1


def fits(values: Range, type: Scalar) -> bool:
    low, high = limits(type)
    return low <= values[0] and values[1] <= high


def wrap(value: int, type: Scalar) -> int:
    low, _ = limits(type)
    return (value - low) % (1 << type.bits) + low


def fold(op: str, operands: Sequence[int], type: Scalar, wraps: bool) -> int | None:
    """The result, or None where C leaves it undefined."""
    if op in _TOTAL:
        return wrap(_TOTAL[op](*operands), type)
    if op in _OVERFLOWING:
        exact = _OVERFLOWING[op](*operands)
        return wrap(exact, type) if wraps or not type.signed or fits((exact, exact), type) else None
    if op in ("<<", ">>") and 0 <= operands[1] < type.bits:
        left, count = operands
        return wrap(left << count if op == "<<" else left >> count, type)
    if op in ("/", "%") and operands[1]:
        left, right = operands
        quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
        if fits((quotient, quotient), type):
            return quotient if op == "/" else left - quotient * right
    return None


def result_range(op: str, operands: Sequence[Range], type: Scalar, wraps: bool) -> Range | None:
    """Bounds on the result, or None if it is undefined for some operands in their ranges."""
    whole = limits(type)
    if op in COMPARISONS:
        return 0, 1
    if op == "convert":
        return operands[0] if fits(operands[0], type) else whole
    if op == "&":
        return min(((0, high) for low, high in operands if low >= 0), default=whole)
    if op in _TOTAL:
        return whole
    if op == "neg":
        return result_range("-", [(0, 0), *operands], type, wraps)
    if op in _OVERFLOWING:
        exact = _corners(_OVERFLOWING[op], operands)
        return exact if fits(exact, type) else whole if wraps or not type.signed else None
    if op in ("<<", ">>") and operands[1][0] >= 0 and operands[1][1] < type.bits:
        exact = _corners(operator.lshift if op == "<<" else operator.rshift, operands)
        return exact if fits(exact, type) else None if type.signed else whole
    if op in ("/", "%") and operands[1][0] > 0:
        (low, high), (_, divisor) = operands
        if op == "/":
            return _corners(lambda left, right: fold("/", (left, right), type, wraps) or 0, operands)
        return max(min(low, 0), 1 - divisor), min(max(high, 0), divisor - 1)
    return None


def _corners(apply: Callable[[int, int], int], operands: Sequence[Range]) -> Range:
    results = [apply(left, right) for left in operands[0] for right in operands[1]]
    return min(results), max(results)
