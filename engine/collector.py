"""Keeps Python's garbage collector from searching a large heap again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused() -> Iterator[None]:
    """For work whose objects nearly all stay. They then count as old, without having been searched."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()
        gc.enable()


@contextmanager
def only_new_objects() -> Iterator[None]:
    """In this block, `collect_new` searches only what was made since it last ran."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def collect_new() -> None:
    gc.collect()
    gc.freeze()
