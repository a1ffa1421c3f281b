"""pathproof as a process of its own, and the things that can happen to one."""

import os
import resource
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from command_line import Outcome, write

PATHPROOF = [sys.executable, "-c", "import sys; from pathproof.cli.main import main; sys.exit(main())"]
WAIT = "touch waiting; while [ ! -e resume ]; do sleep 0.05; done"


def eventually(holds):
    """The deadline only keeps a failure from hanging."""
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def waiting_compiler(word):
    """A gcc that, given this word, waits until there is a file `resume`."""
    path = write(
        "tools/gcc", f'#!/bin/sh\ncase " $* " in *" {word} "*) {WAIT};; esac\nexec {shutil.which("gcc")} "$@"\n'
    )
    path.chmod(0o755)
    return str(path.absolute())


class Started:
    """In a process group of its own, as a terminal would start it."""

    def __init__(self, *words, largest_file=None, **variables):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

        self.process = subprocess.Popen(
            [*PATHPROOF, *map(str, words)],
            env={**os.environ, **variables, "PYTHONDONTWRITEBYTECODE": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=None if largest_file is None else limit,
        )

    def once_waiting(self):
        eventually(lambda: Path("waiting").exists() or self.process.poll() is not None)
        assert self.process.poll() is None, self.outcome()
        Path("waiting").unlink()
        return self

    def survivors(self):
        found = []
        for each in psutil.process_iter():
            with suppress(psutil.Error, ProcessLookupError):
                if os.getsid(each.pid) == self.process.pid and each.status() != psutil.STATUS_ZOMBIE:
                    found.append(each)
        return found

    def outcome(self):
        out, err = self.process.communicate(timeout=120)
        assert "Traceback" not in err and "internal-error" not in err, err
        return Outcome(self.process.returncode, out, err)


@contextmanager
def filled(folder):
    """Leaves no room on a small disk."""
    with suppress(OSError), (folder / "filler").open("wb", buffering=0) as out:
        while True:
            out.write(bytes(4096))
    yield
    (folder / "filler").unlink()
