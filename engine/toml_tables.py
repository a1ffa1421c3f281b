"""Reads the TOML files that users write, so that each complaint names a line."""

import re
import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from pathproof.facts.compilation import display_path
from pathproof.facts.errors import UserError
from pathproof.stray_characters import NOT_UTF8, explain_stray, is_undecoded
from pathproof.wording import did_you_mean

Value = TypeVar("Value")

_POSITION = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")
_HOW_TO_WRITE = 'write each option as key = "text", key = 12 or key = ["a", "b"]; in text, double each backslash'


@dataclass(frozen=True)
class Table:
    values: dict[str, Any]
    path: Path
    slug: str
    lines: list[str]
    start: int = 0  # The line of its header, or 0 for the whole file.

    def error(self, cause: str, remedy: str, key: str | None = None) -> UserError:
        found = self._lines_like(rf"""\[*\s*["']?{re.escape(key)}["']?\s*[=.\]]""") if key else []
        return UserError(self.slug, cause, remedy, display_path(self.path), found[0] if found else self.start or None)

    def allow_only(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                raise self.error(f"unknown key `{key}`", did_you_mean(key, keys, f"use one of {', '.join(keys)}"), key)

    def read(self, key: str, reader: Callable[[object], Value]) -> Value:
        """The reader raises a ValueError that says what it takes."""
        try:
            return reader(self.values[key])
        except ValueError as error:
            raise self.error(f"`{key}` cannot be {self.values[key]!r}", f"make it {error}", key) from None

    def text(self, key: str, example: str) -> str:
        value = self.values.get(key)
        if not isinstance(value, str) or not value.strip():
            cause = f"`{key}` is missing" if value is None else f"`{key}` must be some text, in quotes"
            raise self.error(cause, f'write {key} = "{example}"', None if value is None else key)
        return value

    def tables(self, key: str) -> list["Table"]:
        entries = self.values.get(key, [])
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            raise self.error(f"`{key}` must be a list of tables", f"start each one with [[{key}]]", key)
        headers = self._lines_like(rf"\[\[\s*{key}\s*\]\]")
        starts = headers if len(headers) == len(entries) else [self.start] * len(entries)
        return [replace(self, values=entry, start=start) for entry, start in zip(entries, starts, strict=True)]

    def can_add_table(self, key: str) -> bool:
        """A list that is written in brackets is closed."""
        return key not in self.values or bool(self._lines_like(rf"""\[\[\s*["']?{key}\b"""))

    def without(self, *keys: str) -> "Table":
        return replace(self, values={key: value for key, value in self.values.items() if key not in keys})

    def _lines_like(self, pattern: str) -> list[int]:
        numbered = enumerate(self.lines[self.start :], self.start + 1)
        return [number for number, line in numbered if re.match(pattern, line.lstrip())]


def read_toml(path: Path, slug: str) -> Table:
    """Comments may be in any encoding. What a value in another one means is not known."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
        table = Table(tomllib.loads(text), path, slug, text.split("\n"))
    except OSError as error:
        raise UserError(slug, f"cannot read it: {error.strerror}", "check the path", str(path)) from None
    except tomllib.TOMLDecodeError as error:
        found = _POSITION.search(str(error))
        place = (int(found[1]), int(found[2])) if found and found[1] else None
        otherwise = f"this is not TOML: {_POSITION.sub('', str(error))}", _HOW_TO_WRITE
        cause, remedy = (place and explain_stray(text, *place)) or otherwise
        raise UserError(slug, cause, remedy, display_path(path), *place or ()) from None
    if key := _undecoded_key(table.values):
        lines = (number for number, line in enumerate(table.lines, 1) if key in line and is_undecoded(line))
        raise UserError(slug, f"`{key}` is not UTF-8 text", NOT_UTF8[1], display_path(path), next(lines, None))
    return table


def _undecoded_key(value: object, key: str = "") -> str | None:
    if isinstance(value, dict):
        found = (_undecoded_key(each, name) for name, each in value.items())
    elif isinstance(value, list):
        found = (_undecoded_key(each, key) for each in value)
    else:
        return key if isinstance(value, str) and is_undecoded(value) else None
    return next(filter(None, found), None)
