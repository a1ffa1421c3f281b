"""Runs an analysis while standard error shows how far it has come. A short run shows nothing."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event, Thread
from time import monotonic
from typing import TYPE_CHECKING

from pathproof.facts.compilation import Compilation
from pathproof.settings import Settings
from pathproof.wording import printable

if TYPE_CHECKING:
    from pathproof.analysis import Analysis, Progress

_ERASE_LINE = "\r\x1b[K"
_SECONDS_BETWEEN_REDRAWS = 0.5
_SECONDS_BETWEEN_LOG_LINES = 10


@contextmanager
def show_progress() -> Iterator["Progress"]:
    """A terminal gets one line, redrawn and at last erased. A log gets a new line now and then."""
    on_terminal = sys.stderr.isatty()
    started, finished, state = monotonic(), Event(), "starting"

    def update(phase: str, done: int, total: int) -> None:
        nonlocal state
        state = printable(f"{phase}, {done:,} of {total:,}" if total > 1 else phase)

    def draw() -> None:
        while not finished.wait(_SECONDS_BETWEEN_REDRAWS if on_terminal else _SECONDS_BETWEEN_LOG_LINES):
            line = f"pathproof: {state} ({monotonic() - started:.0f} s)"
            # Not through sys.stderr: a worker forked while this thread held its lock would hang.
            os.write(2, (_ERASE_LINE + line if on_terminal else line + "\n").encode())

    thread = Thread(target=draw, daemon=True)
    thread.start()
    try:
        yield update
    finally:
        finished.set()
        thread.join()
        if on_terminal:
            os.write(2, _ERASE_LINE.encode())


@contextmanager
def analysing(
    settings: Settings, compilations: Sequence[Compilation] | None = None, scheduler: str | None = None
) -> Iterator["Analysis"]:
    """Read what you need of the analysis inside the block, and print after it."""
    from pathproof.analysis import Analysis
    from pathproof.batch.cluster import proof_executor
    from pathproof.measure.store import Store

    compilations = settings.compilations() if compilations is None else compilations
    with proof_executor(scheduler) as executor, show_progress() as progress:
        yield Analysis(compilations, settings.options, progress, executor, Store.find().folder)
