"""All that a user can set, whether on the command line, in pathproof.toml or in a batch job."""

import os
import shlex
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from pathproof.facts.compilation import Compilation, display_path, find_compilations
from pathproof.facts.errors import UserError
from pathproof.options import EFFORTS, ENGINES, Options
from pathproof.settings_scope import Scope
from pathproof.toml_tables import Table, read_toml

PROJECT_FILE = Path("pathproof.toml")
EXCUSES_FILE = Path("pathproof-excuses.toml")
FORMATS = ("text", "json", "csv", "html", "sarif", "lcov", "cobertura")
LINE_FORMATS = ("lcov", "cobertura")
LINE_CRITERIA = ("all-nodes", "all-conditions")  # All that those formats can hold.
_FORMAT_OF_SUFFIX = {
    ".json": "json",
    ".csv": "csv",
    ".sarif": "sarif",
    ".info": "lcov",
    ".lcov": "lcov",
    ".xml": "cobertura",
}


@dataclass(frozen=True)
class Settings:
    sources: tuple[Path, ...] = ()
    build: Path | None = None
    flags: tuple[str, ...] = ()

    criteria: tuple[str, ...] = Options.criteria
    entries: tuple[str, ...] = Options.entries
    unit: bool = Options.unit
    stubs: tuple[str, ...] = Options.stubs
    functions: tuple[str, ...] = Options.functions
    rules: tuple[Path, ...] = Options.rules
    engine: str = Options.engine
    effort: str = Options.effort
    limit: int = Options.limit
    jobs: int = field(default_factory=lambda: os.cpu_count() or 1)

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    excuses: Path | None = None
    format: str | None = None
    output: Path | None = None
    fail_under: float | None = None
    all: bool = False
    flag_unreachable: bool = False

    @property
    def options(self) -> Options:
        names = {each.name for each in fields(Options)}
        options = Options(**{name: value for name, value in vars(self).items() if name in names})
        if self.report_format in LINE_FORMATS and not self.criteria:
            return replace(options, criteria=LINE_CRITERIA)
        return options

    @property
    def scope(self) -> Scope:
        return Scope(self.include, self.exclude)

    @property
    def report_format(self) -> str:
        return self.format or _FORMAT_OF_SUFFIX.get(self.output.suffix if self.output else "", "text")

    def compilations(self) -> list[Compilation]:
        found = find_compilations(self.sources, self.build, self.flags)
        kept = [each for each in found if not self.scope.excludes(display_path(each.file))]
        if not kept:
            raise UserError("no-sources", "`exclude` leaves no source file", "narrow its patterns")
        return kept


def positive(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise ValueError("a whole number, 1 or more")
    return value


def percentage(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 100:
        raise ValueError("a number from 0 to 100")
    return value


def switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false, without quotes")
    return value


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("some text, in quotes")
    return value


def _texts(value: object) -> tuple[str, ...]:
    values: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in values):
        raise ValueError('a list of texts, such as ["a", "b"]')
    return tuple(values)


def _words(value: object) -> tuple[str, ...]:
    try:
        return _texts(shlex.split(value) if isinstance(value, str) else value)
    except ValueError:
        raise ValueError('a list of flags, such as ["-Iinclude", "-DNDEBUG"]') from None


def _one_of(choices: Collection[str]) -> Callable[[object], str]:
    def read(value: object) -> str:
        if not isinstance(value, str) or value not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return value

    return read


def read_options(table: Table, more: Mapping[str, Callable[[object], object]] | None = None) -> dict[str, Any]:
    """Fields of Settings. A key is the name of a command-line option, and paths start at the file's folder."""

    def path(value: object) -> Path:
        return table.path.parent / Path(_text(value)).expanduser()

    def paths(value: object) -> tuple[Path, ...]:
        return tuple(map(path, _texts(value)))

    readers: dict[str, Callable[[object], object]] = {
        **dict.fromkeys(("sources", "rules"), paths),
        **dict.fromkeys(("build", "excuses", "output"), path),
        **dict.fromkeys(("criteria", "entries", "stubs", "functions", "include", "exclude"), _texts),
        **dict.fromkeys(("unit", "all", "flag-unreachable"), switch),
        **dict.fromkeys(("limit", "jobs"), positive),
        "flags": _words,
        "engine": _one_of(ENGINES),
        "effort": _one_of(EFFORTS),
        "format": _one_of(FORMATS),
        "fail-under": percentage,
        **(more or {}),
    }
    spellings = {"criterion": "criteria", "entry": "entries", "stub": "stubs", "function": "functions"}
    spellings |= {key.replace("-", "_"): key for key in readers if "-" in key}
    table.allow_only([*readers, *spellings])
    found: dict[str, Any] = {}
    for key in table.values:
        name = spellings.get(key, key)
        if name.replace("-", "_") in found:
            raise table.error(f"`{key}` is given twice, in two spellings", f"keep only `{name}`", key)
        found[name.replace("-", "_")] = table.read(key, readers[name])
    return found


def load_settings(given: dict[str, Any], project_file: Path | None = None) -> Settings:
    """What is given wins over the project's file, key by key."""
    if project_file is None and PROJECT_FILE.exists():
        project_file = PROJECT_FILE
    defaults = read_options(read_toml(project_file, "bad-settings")) if project_file else {}
    if given.keys() & {"format", "output"}:
        # Half of the pair would write one format over the project's file of another.
        defaults.pop("format", None)
        defaults.pop("output", None)
    return Settings(**defaults | given)
