"""Keeps each run's verdicts in the store, and finds those that differ from the last run's."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pathproof import caches
from pathproof.measure.store import Store
from pathproof.model import Obligation, Result, Verdict
from pathproof.options import Options
from pathproof.packed_result import unpack_result
from pathproof.report.phrases import describe
from pathproof.settings import Settings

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


class History:
    """The last run of one set of sources and options. A store that cannot be read or written has none."""

    def __init__(self, settings: Settings, criteria: tuple[str, ...]) -> None:
        # Folders count by their names, so that a file added to one is a change and not another program.
        sources = sorted({each.resolve() for each in settings.sources})
        chosen = vars(replace(settings.options, criteria=criteria, jobs=1, engine=Options.engine))
        options = {name: sorted(set(value)) if isinstance(value, tuple) else value for name, value in chosen.items()}
        program = Path.cwd(), sources, settings.build and settings.build.resolve(), settings.flags, os.environ.get("CC")
        self._scope = settings.scope
        self._file = Store.find().folder / "verdicts" / caches.key_of(program, options, settings.exclude)

    def changes(self, result: Result) -> list[Change] | None:
        """In the order of the source, or None if there is no earlier run."""
        if (earlier := unpack_result(caches.recall(self._file))) is None:
            return None
        found = (each for each in _differences(earlier, result) if self._scope.holds(each.file))
        return sorted(found, key=lambda each: (each.file, each.line, each.criterion, each.id))

    def keep(self, packed_result: bytes) -> None:
        caches.keep(self._file, packed_result)
        caches.prefer(self._file, "[0-9a-f]*", _RUNS_KEPT)


def _differences(earlier: Result, result: Result) -> Iterator[Change]:
    gone = {each.id: each for each in earlier.obligations}
    for each in result.obligations:
        before = gone.pop(each.id).verdict if each.id in gone else None
        if before is not each.verdict:
            yield Change(*_outline(each), before, each.verdict, each.patterns)
    yield from (Change(*_outline(each), each.verdict, None) for each in gone.values())


def _outline(obligation: Obligation) -> tuple[str, str, str, int, str]:
    file, line = obligation.start[:2]
    return obligation.id, obligation.criterion, file, line, describe(obligation, file)
