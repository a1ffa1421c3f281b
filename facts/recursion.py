"""Deeply nested C, and long paths, are walked by recursion."""

import sys

_DEEPEST = 100_000


def make_room() -> None:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _DEEPEST))
