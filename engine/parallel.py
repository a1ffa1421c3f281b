"""Runs tasks in forked processes, which see the parent's data without its being copied to them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from typing import Any, TypeVar

Task = TypeVar("Task")
Answer = TypeVar("Answer")

_work: Callable[[int], Any]


def run_apart(work: Callable[[Task], Answer], tasks: Sequence[Task], jobs: int, lost: Answer) -> Iterator[Answer]:
    """The answers in order, with `lost` for a task that kills its process. With one job, no process is started."""
    if jobs < 2 or len(tasks) < 2:
        yield from map(work, tasks)
        return
    done = 0
    while done < len(tasks):
        try:
            for answer in _in_pool(work, tasks[done:], jobs):
                done += 1
                yield answer
        except BrokenProcessPool:
            # Any of the running tasks may be to blame, so the first is tried alone.
            try:
                yield from _in_pool(work, tasks[done : done + 1], 1)
            except BrokenProcessPool:
                yield lost
            done += 1


def _in_pool(work: Callable[[Task], Answer], tasks: Sequence[Task], jobs: int) -> Iterator[Answer]:
    pool = ProcessPoolExecutor(jobs, get_context("fork"), _adopt, (lambda position: work(tasks[position]),))
    try:
        yield from pool.map(_run, range(len(tasks)))
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(work: Callable[[int], Any]) -> None:
    global _work
    _work = work


def _run(position: int) -> Any:
    return _work(position)
