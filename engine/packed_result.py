"""What an analysis found, as bytes. Many obligations share a few steps and names, so each is written once."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import astuple
from itertools import count
from typing import Any

from pathproof.caches import packed, unpacked
from pathproof.model import Notice, Obligation, Pattern, PatternClass, Result, Step, Unlisted, Verdict

_FORMAT = 1


def pack_result(result: Result) -> bytes:
    """Without what tests, generated inputs and excuses add."""
    steps: dict[Step, int] = defaultdict(count().__next__)
    kinds: dict[Hashable, int] = defaultdict(count().__next__)
    number_of, obligations = steps.__getitem__, result.obligations
    columns = [
        [each.id for each in obligations],
        [kinds[each.criterion, each.function, each.variables, each.patterns] for each in obligations],
        [tuple(map(number_of, each.steps)) for each in obligations],
        [each.predicates for each in obligations],
    ]
    patterns = list(map(astuple, result.patterns.values()))
    return packed([_FORMAT, result.criteria, [*steps], [*kinds], columns, patterns, result.unlisted, result.notices])


def unpack_result(content: bytes) -> Result | None:
    """None if it is damaged, or of another format."""
    match unpacked(content):
        case [format, criteria, steps, kinds, columns, patterns, unlisted, notices] if format == _FORMAT:
            return Result(
                tuple(criteria),
                _obligations([Step(*each) for each in steps], kinds, columns),
                {each[0]: _pattern(*each) for each in patterns},
                [Unlisted(*each) for each in unlisted],
                [Notice(*each) for each in notices],
            )
    return None


def _obligations(steps: list[Step], kinds: list[Any], columns: list[Any]) -> list[Obligation]:
    shared = [
        (criterion, function, tuple(variables), Verdict.INFEASIBLE if patterns else Verdict.UNKNOWN, tuple(patterns))
        for criterion, function, variables, patterns in kinds
    ]
    ids, numbers, routes, counts = columns
    step_at = steps.__getitem__
    return [
        Obligation(name, criterion, function, variables, tuple(map(step_at, route)), predicates, verdict, patterns)
        for name, (criterion, function, variables, verdict, patterns), route, predicates in zip(
            ids, map(shared.__getitem__, numbers), routes, counts, strict=True
        )
    ]


def _pattern(
    name: str, kind: str, cause: str, solver: str, steps: list[Any], explanation: str, depends_on: list[str]
) -> Pattern:
    shown = tuple(Step(*each) for each in steps)
    return Pattern(name, PatternClass(kind), cause, solver, shown, explanation, tuple(depends_on))
