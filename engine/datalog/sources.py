"""Reads rule files and follows their includes, so that both engines see the same text."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pathproof.datalog.syntax import Place
from pathproof.facts.errors import UserError

COMMENT = r"//[^\n]*|/\*(?s:.*?)\*/"
STRING = r'"(?:\\.|[^"\\\n])*"'

_MAX_INCLUDE_DEPTH = 50
_MAX_INCLUDES = 10_000
# A comment or a string with no end is skipped whole, or each of its characters would start a new search.
_DIRECTIVE = re.compile(
    rf"""{COMMENT} | {STRING}
    | (?:\#[ \t]*|\.)include[ \t]*(?P<path>"[^"\n]*"|<[^>\n]*>)
    | (?P<once>\.once\b|\#[ \t]*pragma[ \t]+once\b)
    | /\*(?s:.*) | ".*""",
    re.VERBOSE,
)


class Passage(NamedTuple):
    """A stretch of one file, with no include in it."""

    start: Place
    text: str


def read_passages(files: Sequence[Path | Passage], include_dirs: Sequence[Path]) -> list[Passage]:
    reader = _Reader(include_dirs)
    return [passage for file in files for passage in reader.read(file, depth=0)]


def without_comments(text: str) -> str:
    """All else keeps its line and column."""
    return re.sub(f"({COMMENT})|{STRING}", lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)


class _Reader:
    def __init__(self, include_dirs: Sequence[Path]) -> None:
        self._include_dirs = include_dirs
        self._read_once: set[Path] = set()
        self._includes = 0

    def read(self, source: Path | Passage, depth: int) -> Iterator[Passage]:
        start, text = source if isinstance(source, Passage) else (Place(str(source), 1, 1), _text_of(source))
        file, position = Path(start.file), 0
        for match in _DIRECTIVE.finditer(text):
            if not match.lastgroup:
                continue
            if match["once"] and file.resolve() in self._read_once:
                return
            yield Passage(_place(start, text, position), text[position : match.start()])
            position = match.end()
            if match["once"]:
                self._read_once.add(file.resolve())
            else:
                found = self._find(match["path"], file, _place(start, text, match.start()), depth)
                if found.resolve() not in self._read_once:
                    yield from self.read(found, depth + 1)
        yield Passage(_place(start, text, position), text[position:])

    def _find(self, quoted: str, includer: Path, place: Place, depth: int) -> Path:
        if depth >= _MAX_INCLUDE_DEPTH:
            raise place.error("datalog-include", f"{quoted} includes itself", "start the file with '#pragma once'")
        self._includes += 1
        if self._includes > _MAX_INCLUDES:
            cause = f"the rules include files over {_MAX_INCLUDES:,} times"
            raise place.error("datalog-limit", cause, "start each included file with '#pragma once'")
        folders = [includer.parent, *self._include_dirs]
        for folder in folders:
            if os.path.isfile(found := folder / quoted[1:-1]):
                return found
        searched = ", ".join(str(folder) for folder in folders)
        raise place.error("datalog-include", f"cannot find {quoted}", f"check its name; looked in {searched}")


def _place(start: Place, text: str, position: int) -> Place:
    return Place(start.file, start.line + text.count("\n", 0, position), position - text.rfind("\n", 0, position))


def _text_of(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        cause = f"cannot read this rule file: {error.strerror}"
        raise UserError("datalog-include", cause, "check its path and permissions", str(file)) from None
