"""The jobs that an unfinished batch has done, so that it can resume."""

import json
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Any

from pathproof.caches import key_of
from pathproof.measure.store import Store
from pathproof.settings import EXCUSES_FILE, Settings
from pathproof.sources import content_digest


def fingerprint(settings: Settings) -> str:
    """Of the job's options and what it reads, headers included."""
    from pathproof.analysis import Analysis  # Only a job's own process needs it.

    key = Analysis(settings.compilations(), settings.options).key
    return key_of(key, replace(settings, jobs=1), content_digest(settings.excuses or EXCUSES_FILE))


class Journal:
    """One that is damaged, or cannot be written, only makes jobs run again."""

    def __init__(self, manifest: Path) -> None:
        name = sha256(bytes(manifest.resolve())).hexdigest()[:16]
        self._path = Store.find().folder / f"batch-{name}.jsonl"
        self._lock = Lock()
        self.done: dict[str, dict[str, Any]] = {}
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines():
                # The line that was being written when the batch was killed is cut short.
                with suppress(ValueError, TypeError):
                    self.done.update(json.loads(line))

    def add(self, fingerprint: str, record: dict[str, Any]) -> None:
        with self._lock, suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a") as out:
                out.write("\n" + json.dumps({fingerprint: record}))

    def discard(self) -> None:
        self.done.clear()
        with suppress(OSError):
            self._path.unlink()
