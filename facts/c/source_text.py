"""The tokens of a file as the user wrote it, before preprocessing."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from pathproof.facts.c.tokens import TOKEN

_COMMENT = r"/\*[^*]*+\*++(?:[^/*][^*]*+\*++)*+/|//(?:\\\n|.)*+"
_DIRECTIVE = rf"""^[ \t]*+\#(?:[^/"\\\n]++|{_COMMENT}|"(?:[^"\\\n]|\\.)*"|\\\n|.)*+"""
_split_around_tokens = re.compile(
    rf"((?:{_DIRECTIVE} | [ \t]++ | \s | {_COMMENT} | \\\n)*+) ({TOKEN} | \Z)", re.VERBOSE | re.MULTILINE
).split
_LINE_DIRECTIVE = re.compile(r'\#[ \t]*(?:line[ \t]+)?(\d{1,10})(?:[ \t]+"((?:[^"\\\n]|\\.)*)")?')


class LineDirective(NamedTuple):
    """It gives the number `line`, and perhaps an escaped name, to the real line `next_line`."""

    next_line: int
    line: int
    name: str | None


class SourceText:
    def __init__(self, text: str) -> None:
        self.text = text
        self.line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        parts = _split_around_tokens(text)  # For each token: nothing, the gap before it, and itself.
        self.words: list[str] = list(filter(None, parts[2::3]))
        self.starts = list(islice(accumulate(map(len, parts)), 1, 3 * len(self.words), 3))

    def line_of(self, token: int) -> int:
        return bisect_right(self.line_starts, self.starts[token])

    def first_token_after(self, line: int) -> int:
        return bisect_left(self.starts, self.line_starts[line]) if line < len(self.line_starts) else len(self.words)

    def last_joined_line(self, line: int) -> int:
        """A compiler may put on one line all that backslashes join."""
        while line < len(self.line_starts) and self.text.endswith("\\\n", 0, self.line_starts[line]):
            line += 1
        return line

    def line_directives(self) -> Iterator[LineDirective]:
        for found in _LINE_DIRECTIVE.finditer(self.text):
            line = bisect_right(self.line_starts, found.start())
            if not self.text[self.line_starts[line - 1] : found.start()].strip():
                yield LineDirective(line + 1, int(found[1]), found[2])
