"""Types, numbers and strings as C source."""

import math
import re
import struct
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from pathproof.facts.c.lowering import Scope
from pathproof.facts.c.types import Array, CType, Floating, Integer, Layout, Pointer, Record, Void
from pathproof.generate.leaves import called_type, is_character

_ESCAPES = {ord(letter): f"\\{name}" for letter, name in zip('\n\t\r"\\', 'ntr"\\', strict=True)}
_LONGEST_PIECE = 88


class TypeNames:
    """What types are called at the end of one file."""

    def __init__(self, scope: Scope) -> None:
        self._records: dict[Layout, str] = {
            type.layout: f"{'union' if type.layout.is_union else 'struct'} {tag}"
            for tag, type in scope.tags.items()
            if isinstance(type, Record)
        }
        for name, meaning in scope.names.items():
            if isinstance(meaning, Record) and not meaning.const and not name.startswith("_"):
                self._records[meaning.layout] = name

    def of(self, type: CType) -> str | None:
        """Without qualifiers, and fit to stand before a name. A pointer to what has no name is `void *`."""
        if isinstance(type, Pointer):
            return pointer_to(self.of(type.target) or "void")
        if isinstance(type, Record):
            return self._records.get(type.layout)
        return type.name if isinstance(type, Integer | Floating) else "void" if isinstance(type, Void) else None


def pointer_to(type: str) -> str:
    return f"{type}*" if type.endswith("*") else f"{type} *"


def declaration(type: str, name: str) -> str:
    return type + name if type.endswith("*") else f"{type} {name}"


def stand_in(type: CType, name: str) -> str | None:
    """Declares `name` with a type that is passed in the same way, and needs no header."""
    if isinstance(type, Array):
        return stand_in(type.element, f"{name}[{type.length or 0}]")
    if isinstance(type, Record):
        members = [
            stand_in(each.type, f"member{at}" if each.width is None else f"member{at} : {each.width}")
            for at, each in enumerate(type.layout.members)
            if each.width != 0
        ]
        if None in members or not type.size:
            return None
        return f"{'union' if type.layout.is_union else 'struct'} {{ {''.join(f'{each}; ' for each in members)}}} {name}"
    spelled = "void *" if isinstance(type, Pointer) else TypeNames(Scope()).of(type)
    return spelled and declaration(spelled, name)


def needs_cast(value: CType | None, place: CType) -> bool:
    """Whether a pointer to `value` cannot go into the place as it is."""
    if value is None or not isinstance(place, Pointer) or called_type(place):
        return True
    if isinstance(place.target, Pointer) or (isinstance(value, Void) and not isinstance(place.target, Void)):
        return True
    return not isinstance(place.target, Void) and place.target.unqualified() != value.unqualified()


def number_literal(type: CType, bits: int, width: int) -> str:
    """`bits` are the `width` bits of an integer or a float."""
    if isinstance(type, Floating):
        (real,) = struct.unpack("<f" if width == 32 else "<d", bits.to_bytes(width // 8, "little"))
        if math.isfinite(real):
            return repr(real)
        quiet, suffix = (1 << 22, "f") if width == 32 else (1 << 51, "")
        nan = f'__builtin_nan{"" if bits & quiet else "s"}{suffix}("{bits % quiet}")'
        return "-" * (bits >> width - 1) + (nan if math.isnan(real) else "__builtin_inf()")
    value = bits - (bits >> width - 1 << width) if type.scalar.signed else bits
    if is_character(type) and 32 <= value < 127 and chr(value) not in "'\\":
        return f"'{chr(value)}'"
    if value == -(1 << 63):
        return f"({value + 1} - 1)"
    return f"{value}{'u' * (value >= 1 << 63)}"


def string_literal(data: bytes) -> str:
    """A long one is cut into adjacent literals, a line each."""
    pieces = [""]
    for byte in data:
        if len(pieces[-1]) >= _LONGEST_PIECE:
            pieces.append("")
        is_trigraph = byte == ord("?") and pieces[-1].endswith("?")
        is_plain = 32 <= byte < 127 and not is_trigraph
        pieces[-1] += _ESCAPES.get(byte) or (chr(byte) if is_plain else f"\\{byte:03o}")
    return "\n        ".join(f'"{each}"' for each in pieces)


def comment_text(text: str) -> str:
    """It cannot end the comment that it goes into, or join lines."""
    text = re.sub(r"[^ -~]", " ", text)
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", text).rstrip("\\ ")


def identifier(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", text.replace("*", " pointer")).strip("_")


def callback_name(result: str) -> str:
    """Of the function that is made up for callbacks whose result has this alias class."""
    return f"pp_returns_{identifier(result)}"


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader("pathproof.generate"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
