"""Keeps the rows that queries have needed, for as long as the program and the options stay the same."""

import os
from contextlib import suppress
from pathlib import Path

from pathproof import caches
from pathproof.datalog import Program
from pathproof.datalog.values import Row
from pathproof.generate.stored import folder_of
from pathproof.measure.store import Store

_KEPT = 4
_OF_RUNS = frozenset(("verdict", "covered_by"))


class Snapshot:
    def __init__(self, key: str, rules: Program, measured: Store | None) -> None:
        """`key` is that of the analysis."""
        self._folder = Store.find().folder / "query" / key
        recordings = measured and (measured.builds(), _stamps(measured.runs))
        self._runs = caches.key_of(recordings, _stamps(folder_of(measured or Store.find())))
        self._rules = rules
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
        caches.prefer(self._folder, "[0-9a-f]" * 32, _KEPT)

    def has(self, name: str) -> bool:
        return os.path.exists(self._file(name))

    def read(self, name: str) -> list[Row] | None:
        stamp, rows = caches.unpacked(caches.recall(self._file(name))) or (None, ())
        return list(map(tuple, rows)) if stamp == self._stamp(name) else None

    def write(self, name: str, rows: list[Row]) -> None:
        caches.keep(self._file(name), caches.packed([self._stamp(name), rows]))

    def _file(self, name: str) -> Path:
        return self._folder / f"{name}.json.gz"

    def _stamp(self, name: str) -> str:
        """A test or a generated input changes only the verdicts."""
        return f"{name} {self._runs}" if self._reads_runs(name) else name

    def _reads_runs(self, name: str) -> bool:
        return name in self._rules.relations and not _OF_RUNS.isdisjoint(self._rules.inputs_behind([name]))


def _stamps(folder: Path) -> list[tuple[Path, int, int]]:
    found = []
    for file in sorted(folder.rglob("*")):
        with suppress(FileNotFoundError):  # Another run may be replacing it.
            found.append((file, (status := file.stat()).st_size, status.st_mtime_ns))
    return found
