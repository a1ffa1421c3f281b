"""C's operators on many samples at once. A sample is a 64-bit word, extended by its type's sign."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from pathproof.facts.arithmetic import COMPARISONS
from pathproof.facts.ir import Scalar
from pathproof.prove.terms import Term

Words = NDArray[np.int64]
Flags = NDArray[np.bool_]

_WRAPPING: dict[str, Callable[..., Words]] = {
    "+": np.add,
    "step": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "^": np.bitwise_xor,
    "~": np.invert,
    "neg": np.negative,
    "convert": lambda word: word,
    "<<": lambda word, count: word << (count & 63),
}


def word(number: int) -> int:
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)


def narrowed(words: Words, type: Scalar) -> Words:
    if type.bits >= 64:
        return words
    return (words << 64 - type.bits) >> 64 - type.bits if type.signed else words & (1 << type.bits) - 1


def within(words: Words, low: int, high: int) -> Flags:
    if low == high:
        return np.equal(words, word(low))
    return (words - word(low)).view(np.uint64) <= min(high - low, (1 << 64) - 1)


def evaluate(term: Term, operands: Sequence[Words]) -> Words:
    """What C leaves undefined gets the value that the machine happens to give."""
    op, type = term.op, term.operands[0].type
    if op in _WRAPPING:
        return narrowed(_WRAPPING[op](*operands), term.type)
    if op == "wavering":
        return operands[0]
    if op == "table":
        result = np.zeros_like(operands[0])
        for position, value in zip(term.detail[::2], term.detail[1::2], strict=True):
            result[operands[0] == word(position)] = word(value)
        return result
    left, right = (each if type.signed or type.bits < 64 else each.view(np.uint64) for each in operands)
    if op in COMPARISONS:
        return np.asarray(COMPARISONS[op](left, right), dtype=np.int64)  # type: ignore[arg-type]
    if op == ">>":
        return np.asarray(left >> (right & 63)).view(np.int64)
    with np.errstate(all="ignore"):
        remainder = np.fmod(left, right)
        result = np.asarray(remainder if op == "%" else (left - remainder) // right)
    return narrowed(result.view(np.int64), term.type)
