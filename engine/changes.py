"""Keeps each run's verdicts in the store, and finds those that differ from the last run's."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pathproof.measure.store import Store, write_whole
from pathproof.model import Result, Verdict
from pathproof.options import Options
from pathproof.report.phrases import describe
from pathproof.settings import Settings
from pathproof.steps import digest

_FORMAT = 1
_RUNS_KEPT = 16


class Change(NamedTuple):
    """`before` is None for a new obligation, and `after` for one that is gone, which keeps its old place."""

    id: str
    criterion: str
    file: str
    line: int
    description: str
    before: Verdict | None
    after: Verdict | None
    patterns: tuple[str, ...] = ()


class _Kept(NamedTuple):
    verdict: Verdict
    criterion: str
    file: str
    line: int
    description: str


class History:
    """The last run of one set of sources and options. A store that cannot be read or written has none."""

    def __init__(self, settings: Settings, criteria: tuple[str, ...]) -> None:
        # Folders count by their names, so that a file added to one is a change and not another program.
        sources = sorted({each.resolve() for each in settings.sources})
        chosen = vars(replace(settings.options, criteria=criteria, jobs=1, engine=Options.engine))
        options = {name: sorted(set(value)) if isinstance(value, tuple) else value for name, value in chosen.items()}
        program = Path.cwd(), sources, settings.build and settings.build.resolve(), settings.flags, os.environ.get("CC")
        self._scope = settings.scope
        self._file = Store.find().folder / "verdicts" / f"{digest([repr((program, options, settings.exclude))])}.json"

    def changes(self, result: Result) -> list[Change] | None:
        """In the order of the source, or None if there is no earlier run."""
        if (earlier := self._read()) is None:
            return None
        found = (each for each in _differences(earlier, result) if self._scope.holds(each.file))
        return sorted(found, key=lambda each: (each.file, each.line, each.criterion, each.id))

    def keep(self, result: Result) -> None:
        content = json.dumps({"format": _FORMAT, "obligations": _summaries(result)}, separators=(",", ":"))
        with suppress(OSError):
            write_whole(self._file, content.encode())
            for old in sorted(self._file.parent.glob("*.json"), key=os.path.getmtime)[:-_RUNS_KEPT]:
                old.unlink()

    def _read(self) -> dict[str, _Kept] | None:
        with suppress(OSError, ValueError, TypeError, RecursionError):
            match json.loads(self._file.read_bytes()):
                case {"format": found, "obligations": dict(rows)} if found == _FORMAT:
                    return {name: _checked(row) for name, row in rows.items()}
        return None


def _checked(row: object) -> _Kept:
    match row:
        case [str(verdict), str(criterion), str(file), int(line), str(description)]:
            return _Kept(Verdict(verdict), criterion, file, line, description)
    raise ValueError(row)


def _summaries(result: Result) -> dict[str, _Kept]:
    return {
        each.id: _Kept(each.verdict, each.criterion, each.start.file, each.start.line, describe(each, each.start.file))
        for each in result.obligations
    }


def _differences(earlier: Mapping[str, _Kept], result: Result) -> Iterator[Change]:
    now = _summaries(result)
    for each in result.obligations:
        before = earlier[each.id].verdict if each.id in earlier else None
        if before is not each.verdict:
            yield Change(each.id, *now[each.id][1:], before, each.verdict, each.patterns)
    for name in earlier.keys() - now.keys():
        yield Change(name, *earlier[name][1:], earlier[name].verdict, None)
