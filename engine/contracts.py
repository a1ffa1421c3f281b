"""Reads what users say of functions that have no body."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pathproof.facts.library import Contract
from pathproof.toml_tables import read_toml


def _checked(holds: Callable[[Any], object], wanted: str) -> Callable[[object], Any]:
    def read(value: object) -> object:
        if not holds(value):
            raise ValueError(wanted)
        return tuple(value) if isinstance(value, list) else value

    return read


def _is_position(value: object) -> bool:
    return type(value) is int and value >= 0


def _is_range(value: object) -> bool:
    return isinstance(value, list) and [type(each) for each in value] == [int, int] and value[0] <= value[1]


_FLAG = _checked(lambda value: isinstance(value, bool), "true or false")
_FIELDS = {
    "arguments": _checked(
        lambda value: isinstance(value, str) and re.fullmatch("[-rwk]+", value), 'letters from "-rwk", such as "-w"'
    ),
    "result": _checked(
        lambda value: value in ("fresh", "outside") or _is_position(value), '"fresh", "outside" or a position from 0'
    ),
    "format": _checked(_is_position, "a position from 0"),
    "range": _checked(_is_range, "two integers, the lower first, such as [0, 4095]"),
    "state": _FLAG,
    "callbacks": _FLAG,
    "returns": _FLAG,
}


def read_contracts(files: Iterable[Path]) -> dict[str, Contract]:
    found: dict[str, Contract] = {}
    for file in files:
        whole = read_toml(file, "bad-contract")
        whole.allow_only(["contract"])
        for table in whole.tables("contract"):
            table.allow_only(["names", *_FIELDS])
            fields = {key: table.read(key, _FIELDS[key]) for key in table.without("names").values}
            for name in table.text("names", "read_adc read_pin").replace(",", " ").split():
                if name in found:
                    raise table.error(f"`{name}` has two contracts", "keep one", "names")
                found[name] = Contract(**{"callbacks": True, **fields})
    return found
