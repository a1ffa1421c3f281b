"""Stops on Ctrl-C or a request to end, and leaves no process behind."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threading import Thread

    from psutil import Process

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PR_SET_PDEATHSIG = 1
# A terminal has told the children too, so they first get time to tidy up by themselves.
_SECONDS_BEFORE = {signal.SIGTERM: 1, signal.SIGKILL: 5}


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


class _Stopper:
    def __init__(self) -> None:
        self.received = 0
        self.enders: list[Thread] = []

    def __call__(self, number: int, _: FrameType | None) -> None:
        self.received = number
        self.end_descendants()
        raise KeyboardInterrupt

    def end_descendants(self) -> None:
        """In the background, since the code that is being left may be waiting for them."""
        from threading import Thread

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


def ending_with_parent() -> Callable[[], object]:
    """For a new child to call. Linux then sends it SIGTERM if the thread that started it dies, even by `kill -9`."""
    import ctypes

    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM))


def _die_quietly() -> None:
    """A forked worker has nothing to tidy or to say."""
    for number in _SIGNALS:
        if isinstance(signal.getsignal(number), _Stopper):
            signal.signal(number, signal.SIG_DFL)


os.register_at_fork(after_in_child=_die_quietly)
