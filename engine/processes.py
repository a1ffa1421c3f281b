"""Stops on Ctrl-C or a request to end, and leaves no process behind."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from threading import Thread, get_ident
from types import FrameType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
# A terminal has told the children too, so they first get time to tidy up by themselves.
_SECONDS_BEFORE = {signal.SIGTERM: 1, signal.SIGKILL: 5}


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


class _Stopper:
    def __init__(self) -> None:
        self.received = 0
        self.thread = get_ident()
        self.enders: list[Thread] = []

    def __call__(self, number: int, _: FrameType | None) -> None:
        self.received = number
        self.end_descendants()
        raise KeyboardInterrupt

    def end_descendants(self) -> None:
        """In the background, since the code that is being left may be waiting for them."""
        import psutil

        self.enders.append(Thread(target=_end, args=[psutil.Process().children(recursive=True)]))
        self.enders[-1].start()


@contextmanager
def stoppable() -> Iterator[None]:
    """After a signal it raises Stopped, even if a library has made some other error of the interruption."""
    stopper = _Stopper()
    before = {each: signal.signal(each, stopper) for each in _SIGNALS if signal.getsignal(each) != signal.SIG_IGN}
    try:
        yield
    except KeyboardInterrupt:
        stopper.received = stopper.received or signal.SIGINT
    finally:
        if stopper.received:
            for number in before:
                signal.signal(number, signal.SIG_IGN)
            stopper.end_descendants()
            for ender in stopper.enders:
                ender.join()
        for number, handler in before.items():
            signal.signal(number, handler)
        if stopper.received:
            raise Stopped(stopper.received)


def _end(processes: list["Process"]) -> None:
    import psutil

    def is_alive(process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    for number, seconds in _SECONDS_BEFORE.items():
        deadline = time.monotonic() + seconds
        while (processes := list(filter(is_alive, processes))) and time.monotonic() < deadline:
            time.sleep(0.02)
        for process in list(processes):
            with suppress(psutil.Error):
                processes += [each for each in process.children(recursive=True) if each not in processes]
        for process in processes:
            with suppress(psutil.Error):
                process.send_signal(number)


def call(words: Sequence[str], environment: Mapping[str, str] | None = None, stdout: int | None = None) -> int:
    """Like subprocess.call, but the command is not killed on Ctrl-C, before make can remove a half-written target.

    It is told to end if this process dies, even by `kill -9`. What it leaves running is adopted, to be found later.
    """
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    child = subprocess.Popen(
        words,
        env=environment,
        stdout=stdout,
        close_fds=False,  # make's job server is among the open files.
        preexec_fn=_end_with_parent,
    )
    while (ended := os.wait())[0] != child.pid:
        pass
    _prctl(_PR_SET_CHILD_SUBREAPER, 0)
    child.returncode = os.waitstatus_to_exitcode(ended[1])
    return child.returncode


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value))


def _end_with_parent() -> None:
    """More exactly, with the thread that started this process."""
    _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _become_worker() -> None:
    """A forked worker has nothing to tidy or to say, and no reason to outlive the command."""
    for number in _SIGNALS:
        if isinstance(stopper := signal.getsignal(number), _Stopper):
            signal.signal(number, signal.SIG_DFL)
            if stopper.thread == get_ident():
                _end_with_parent()


os.register_at_fork(after_in_child=_become_worker)
