"""The 64-bit keys by which the run time records what it saw, and a report looks it up."""

import hashlib

_WORD = (1 << 64) - 1
_STEP_BITS = 39  # A tag has room for the sum of eight steps.


def key_of(*parts: object) -> int:
    """Never 0, which marks an empty slot."""
    return int.from_bytes(hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest()) or 1


def mix(value: int) -> int:
    """As in runtime.c."""
    value &= _WORD
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 & _WORD
    value = (value ^ value >> 27) * 0x94D049BB133111EB & _WORD
    return value ^ value >> 31


def step(unit: int, point: int, is_first: bool = False) -> int:
    """What passing a point adds to a tag. The load that takes a value from its definition is the first."""
    return mix(mix(unit) + 2 * point + is_first) >> (64 - _STEP_BITS)


def key_of_tag(unit: int, def_number: int, steps: int) -> int:
    return mix(mix(unit + def_number) + steps)
