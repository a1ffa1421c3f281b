"""The types and values of numbers, characters and strings."""

import re

from pathproof.facts.arithmetic import wrap
from pathproof.facts.c.machine import Machine
from pathproof.facts.c.nodes import CannotModel
from pathproof.facts.c.types import Array, CType, Integer, Opaque
from pathproof.facts.floats import literal_rank

_INTEGER = re.compile(r"(0x[0-9a-f]+|0b[01]+|0o?[0-7]*|[1-9][0-9]*)(u?l{0,2}|l{1,2}u)")
_FLOAT = re.compile(r"(?:0x[0-9a-f.]+p[-+]?\d+|[\d.]+(?:e[-+]?\d+)?)(\w*)")
_FLOAT_SUFFIXES = {"": "double", "f": "float", "l": "long double"}
_CHARACTER = re.compile(
    r"\\([0-7]{1,3})|\\x([0-9a-fA-F]+)|\\u([0-9a-fA-F]{4})|\\U([0-9a-fA-F]{8})|\\(.)|(.)", re.DOTALL
)
_ESCAPES = {"a": 7, "b": 8, "e": 27, "E": 27, "f": 12, "n": 10, "r": 13, "t": 9, "v": 11}


def constant(spelling: str, machine: Machine) -> tuple[CType, int | None]:
    """The value is None unless every compiler agrees on it. That of a float is its rank."""
    if spelling in ("true", "false"):
        return machine.integers["_Bool"], int(spelling == "true")
    if spelling == "nullptr":
        return machine.void_pointer, 0
    if spelling.endswith("'"):
        return _character(spelling, machine)
    plain = spelling.replace("'", "").lower()
    if integer := _INTEGER.fullmatch(plain):
        return _integer(integer[1], integer[2], machine)
    if re.fullmatch(r"\d+[ul]*", plain):
        raise CannotModel(f"{spelling} is not a number")
    if (real := _FLOAT.fullmatch(plain)) and real[1] in _FLOAT_SUFFIXES and not plain.rstrip("fl").isdigit():
        type = machine.floats[_FLOAT_SUFFIXES[real[1]]]
        return type, literal_rank(plain[: real.start(1)], type.scalar.bits) if type.is_ieee else None
    if not re.search(r"(i|j|wb|q|w|d[fdl]?|f\d+x?)[ufl]*$", plain):
        raise CannotModel(f"{spelling} is not a number")
    return Opaque(), None


def string_type(pieces: list[str], machine: Machine, utf8: bool) -> Array:
    """`utf8` says that the compiler was given no other character set."""
    element = _unit_type(max((piece.partition('"')[0] for piece in pieces), key=len), machine)
    units = [_units(piece.partition('"')[2][:-1], element) for piece in pieces]
    certain = utf8 or all(unit < 128 for each in units for unit in each)
    return Array(element, sum(map(len, units)) + 1 if certain else None)


def string_text(pieces: list[str], machine: Machine) -> str:
    units = (_units(piece.partition('"')[2][:-1], machine.integers["char"]) for piece in pieces)
    return "".join(chr(unit & 0xFF) for each in units for unit in each)


def _integer(digits: str, suffix: str, machine: Machine) -> tuple[CType, int | None]:
    if len(digits) > 130:
        return Opaque(), None
    value = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    signs = ["unsigned "] if "u" in suffix else ["", "unsigned "] if digits[0] == "0" else [""]
    names = [sign + name for name in ("int", "long", "long long")[suffix.count("l") :] for sign in signs]
    type = machine.smallest_holding(value, value, names)
    # C90 makes a large decimal constant an unsigned long, and C99 a long long.
    if type is None or (type.name == "long long" and "ll" not in suffix and machine.is_c90):
        return Opaque(), None
    return type, value


def _character(spelling: str, machine: Machine) -> tuple[CType, int | None]:
    prefix, _, rest = spelling.partition("'")
    unit = machine.integers["unsigned char"] if prefix == "u8" else _unit_type(prefix, machine)
    units = _units(rest[:-1], unit)
    if not units:
        raise CannotModel("a character constant is empty")
    certain = len(units) == 1 and (units[0] < 128 or re.match(r"\\[0-7x]", rest))
    return unit if prefix else machine.int, wrap(units[0], unit.scalar) if certain else None


def _unit_type(prefix: str, machine: Machine) -> Integer:
    return {"L": machine.wchar_t, "u": machine.char16_t, "U": machine.char32_t}.get(prefix, machine.integers["char"])


def _units(body: str, type: Integer) -> list[int]:
    units: list[int] = []
    for octal, hexadecimal, short, long, escaped, plain in _CHARACTER.findall(body):
        if octal or hexadecimal:
            units.append(int(octal, 8) if octal else int(hexadecimal, 16))
        elif escaped in _ESCAPES:
            units.append(_ESCAPES[escaped])
        else:
            character = escaped or plain or chr(min(int(short or long, 16), 0x10FFFF))
            if type.bytes == 1:
                units += character.encode(errors="surrogateescape" if escaped or plain else "surrogatepass")
            else:
                units += [ord(character)] * (2 if type.bytes == 2 and ord(character) > 0xFFFF else 1)
    return units
