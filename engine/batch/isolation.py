"""Calls a function in a new process, so that no crash, hang or appetite of its own reaches the caller."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event, Thread
from time import monotonic
from typing import NamedTuple, TypeVar, cast

import psutil

from pathproof.facts.errors import UserError

Value = TypeVar("Value")

_SECONDS_BETWEEN_CHECKS = 0.1


class Limits(NamedTuple):
    seconds: float | None = None
    megabytes: int | None = None


def isolated(task: Callable[[], Value], limits: Limits, folder: Path | None = None, stop: Event | None = None) -> Value:
    """`task` must pickle. Whatever goes wrong with it is raised as a UserError."""
    with TemporaryFile() as request, TemporaryFile() as reply:
        pickle.dump(task, request)
        request.seek(0)
        files = request.fileno(), reply.fileno()
        command = [sys.executable, "-P", "-m", __name__, *map(str, files)]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, cwd=folder, pass_fds=files, process_group=0
        ) as process:
            try:
                _watch(process, limits, stop or Event())
            finally:
                # Its compilers and workers go with it.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            code = process.returncode
            cause = f"the job was ended by signal {-code}" if code < 0 else f"the job died with status {code}"
            raise UserError("job-killed", cause, "if memory ran out, lower -j; then run the batch again")
        reply.seek(0)
        value = pickle.load(reply)
    if isinstance(value, UserError):
        raise value
    return cast(Value, value)


def _watch(process: subprocess.Popen[bytes], limits: Limits, stop: Event) -> None:
    started = monotonic()
    while not stop.is_set():
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_BETWEEN_CHECKS)
            return
        if limits.seconds and monotonic() - started > limits.seconds:
            raise UserError("job-timeout", f"the job ran for over {limits.seconds:g} s", "raise its `timeout`")
        if limits.megabytes and _resident_bytes(process.pid) > limits.megabytes << 20:
            raise UserError("job-too-large", f"the job took over {limits.megabytes} MB", "raise its `memory-mb`")


def _resident_bytes(pid: int) -> int:
    try:
        root = psutil.Process(pid)
        return sum(each.memory_info().rss for each in (root, *root.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0


def _die_with_caller() -> None:
    """Nothing is ever written to standard input. It closes when the caller ends, however that happens."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def _serve(request: int, reply: int) -> None:
    Thread(target=_die_with_caller, daemon=True).start()
    with open(request, "rb") as given, open(reply, "wb") as out:
        try:
            value = pickle.load(given)()
        except Exception as error:
            from pathproof.report.diagnostics import as_user_error

            value = as_user_error(error)
        pickle.dump(value, out)


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))
