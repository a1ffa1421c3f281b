"""The exclusion comments of lcov and gcovr."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pathproof.facts.c.source_map import read_source
from pathproof.model import Notice

_MARKER = re.compile(r"\b((?:LCOV|GCOVR|GCOV)_(EXCL(?:_BR)?|(?<=LCOV_)UNREACHABLE)_(LINE|START|STOP))\b(.*)")


class Marker(NamedTuple):
    reason: str
    lines: range
    only_branches: bool


def read_markers(file: str) -> Iterator[Marker | Notice]:
    """A region that is not closed excuses nothing, since it could hide the rest of the file."""
    text = read_source(file)
    if "COV" not in text:
        return
    opened: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        for found in _MARKER.finditer(line):
            name, kind, ending, rest = found.groups()
            remark = rest.partition("*/")[0].strip(" \t:-")
            reason = f"{remark} ({name})" if remark else name
            if ending == "LINE":
                yield Marker(reason, range(number, number + 1), kind == "EXCL_BR")
            elif ending == "START":
                opened.setdefault(kind, (number, reason))
            elif kind in opened:
                start, reason = opened.pop(kind)
                yield Marker(reason, range(start, number), kind == "EXCL_BR")
            else:
                yield Notice("unmatched-marker", f"{name} closes nothing", file, number)
    for kind, (start, _) in opened.items():
        yield Notice("unmatched-marker", f"no LCOV_{kind}_STOP closes this region, so it excuses nothing", file, start)
