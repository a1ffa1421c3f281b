"""Runs the solver in a process of its own, so that it can be stopped, and can work beside mutation."""

import json
import os
import signal
import tempfile
import traceback
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

import psutil

from pathproof.analysis import Analysis
from pathproof.generate.inputs import Input, from_record, to_record
from pathproof.generate.solve import solve
from pathproof.model import Obligation

_MOST_GROWTH = 2 << 30


class Solver:
    def __init__(
        self,
        analysis: Analysis,
        obligations: Sequence[Obligation],
        seeds: Sequence[Input],
        seed: int,
        deadline: float,
        scratch: Path,
    ) -> None:
        handle, name = tempfile.mkstemp(prefix="solved", dir=scratch)
        self._file, self._read = Path(name), 0
        self._most_memory = psutil.Process().memory_info().rss + _MOST_GROWTH
        self.failure = ""

        def work() -> None:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            with open(handle, "w") as out:
                try:
                    for each in solve(analysis, obligations, deadline=deadline, seed=seed, seeds=seeds):
                        print(json.dumps(to_record(each)), file=out, flush=True)
                except Exception as error:
                    if os.environ.get("PATHPROOF_DEBUG"):
                        traceback.print_exc()
                    print(json.dumps(f"{type(error).__name__}: {error}"), file=out)

        self._process = get_context("fork").Process(target=work, daemon=True)
        self._process.start()
        os.close(handle)

    @property
    def is_running(self) -> bool:
        """It is stopped here if it has grown too large."""
        with suppress(psutil.Error):
            if self._process.is_alive() and psutil.Process(self._process.pid).memory_info().rss > self._most_memory:
                self.stop()
        return self._process.is_alive()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()

    def take(self) -> list[Input]:
        """Those that it has found since the last time."""
        text = self._file.read_bytes()[self._read :]
        self._read += text.rfind(b"\n") + 1
        records = [json.loads(line) for line in text.split(b"\n")[:-1]]
        self.failure = next((each for each in records if isinstance(each, str)), self.failure)
        return [from_record(each) for each in records if not isinstance(each, str)]
