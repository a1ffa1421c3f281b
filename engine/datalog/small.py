"""Evaluates a stratum in Python while it is small, since DuckDB takes milliseconds over even the least statement.

It gives up at any limit or error, and leaves the stratum to DuckDB.
"""

import marshal
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

from pathproof.datalog.syntax import NUMBERS
from pathproof.datalog.values import Row

# Each is about the work that takes as long as DuckDB's fixed cost.
MOST_ROWS_READ = 10_000
_STEPS = 40_000
_STEPS_OF_RECURSION = 200_000
_STEPS_PER_ROUND = 10
_LONGEST_SYMBOL = 1000

Index = dict[Any, list[Row]]
Indexes = dict[str, dict[tuple[int, ...], Index]]
"""By relation, then by the positions of the key."""


class Loop(NamedTuple):
    """One rule. If it is recursive, this starts from the last round's rows of `newest`."""

    head: str
    newest: str | None
    needs: list[str]
    indexes: list[tuple[str, tuple[int, ...]]]
    run: Callable[..., list[Row]]


class _TooLarge(Exception):
    pass


def evaluate(
    code: bytes, given: Mapping[str, list[Row]], read: Mapping[str, list[Row]], indexes: Indexes
) -> dict[str, list[Row]] | None:
    """The rows of the relations in `given`. `indexes` keeps those that are built on `read`, for later strata."""
    run = _Run(code, given, read, indexes)
    try:
        return run.to_fixed_point()
    except _TooLarge:
        return None


class _Run:
    def __init__(
        self, code: bytes, given: Mapping[str, list[Row]], read: Mapping[str, list[Row]], indexes: Indexes
    ) -> None:
        helpers = {"spent": self._spent, "fitted": _fitted, "joined": _joined, "extreme": _extreme}
        loops = (Loop(*each) for each in eval(marshal.loads(code), helpers))
        self._loops = [loop for loop in loops if all(map(read.get, loop.needs))]
        self._steps_left = _STEPS_OF_RECURSION if any(loop.newest for loop in self._loops) else _STEPS
        self._given = given
        # A dict keeps rows in the order that they were found, whatever the hash seed.
        self._known: dict[str, dict[Row, None]] = {name: {} for name in given}
        self._rows: dict[str, Collection[Row]] = {**read, **self._known}
        self._indexes: Indexes = {name: indexes.setdefault(name, {}) for name in read}
        self._indexes |= {name: {} for name in given}

    def to_fixed_point(self) -> dict[str, list[Row]]:
        found = defaultdict(list, {name: list(rows) for name, rows in self._given.items()})
        for loop in self._loops:
            if not loop.newest:
                found[loop.head] += self._run(loop, [])
        while newest := self._add(found):
            self._steps_left -= _STEPS_PER_ROUND
            found = defaultdict(list)
            for loop in self._loops:
                if loop.newest in newest:
                    found[loop.head] += self._run(loop, newest[loop.newest])
        return {name: list(rows) for name, rows in self._known.items()}

    def _run(self, loop: Loop, newest: list[Row]) -> list[Row]:
        for name, key in loop.indexes:
            if key not in self._indexes[name]:
                self._indexes[name][key] = _extended({}, key, self._rows[name])
        return loop.run(newest, *(self._indexes[name][key] for name, key in loop.indexes))

    def _add(self, found: Mapping[str, list[Row]]) -> dict[str, list[Row]]:
        newest = {}
        for name, rows in found.items():
            known = self._known[name]
            if new := [row for row in dict.fromkeys(rows) if row not in known]:
                newest[name] = new
                known.update(dict.fromkeys(new))
                for key, index in self._indexes[name].items():
                    _extended(index, key, new)
        return newest

    def _spent(self, rows: list[Row]) -> list[Row]:
        self._steps_left -= len(rows)
        if self._steps_left < 0:
            raise _TooLarge
        return rows


def _extended(index: Index, key: tuple[int, ...], rows: Iterable[Row]) -> Index:
    key_of = itemgetter(*key) if key else itemgetter(slice(0))
    for row in rows:
        index.setdefault(key_of(row), []).append(row)
    return index


def _fitted(number: int) -> int:
    if number not in NUMBERS:
        raise _TooLarge
    return number


def _joined(*symbols: str) -> str:
    if len(whole := "".join(symbols)) > _LONGEST_SYMBOL:
        raise _TooLarge
    return whole


def _extreme(choose: Callable[[Iterable[int]], int], numbers: Collection[int]) -> tuple[int, ...]:
    return (choose(numbers),) if numbers else ()
