"""A float as its rank among the doubles, so that comparing floats is comparing integers.

Both zeros have rank 0, and every NaN has the rank after infinity's.
"""

import ctypes
import math
import struct
from fractions import Fraction


def rank_of(number: float) -> int:
    magnitude: int = struct.unpack("q", struct.pack("d", abs(number)))[0]
    return -magnitude if number < 0 else magnitude


def number_at(rank: int) -> float:
    return math.copysign(struct.unpack("d", struct.pack("q", abs(rank)))[0], rank)


INFINITY = rank_of(math.inf)
NAN = INFINITY + 1


def nearest(number: float, bits: int) -> float:
    return ctypes.c_float(number).value if bits == 32 else number


def exact_rank(number: Fraction, bits: int) -> int | None:
    """None unless the type holds the number, and so no rounding mode or flushing to zero can change it."""
    is_normal = not number or Fraction(1, 1 << 126) <= abs(number) < 1 << 127
    return rank_of(float(number)) if is_normal and nearest(float(number), bits) == number else None


def literal_rank(digits: str, bits: int) -> int | None:
    """None where rounding to a double first could give another float than the compiler's one rounding."""
    try:
        number = float.fromhex(digits) if digits.startswith("0x") else float(digits)
    except (ValueError, OverflowError):
        return None
    neighbours = {nearest(math.nextafter(number, each), bits) for each in (0, math.inf)}
    return rank_of(nearest(number, bits)) if bits == 64 or len(neighbours) == 1 else None
