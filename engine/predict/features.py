"""What may tell of an obligation's feasibility. All of it is read from the result, and none of it from tests."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from math import log, log1p

from pathproof.model import NOWHERE, Obligation, Step

Feature = Callable[[Sequence[Obligation]], list[float]]
"""Gives a number for each obligation of one program."""

_ASSIGNS_LITERAL = re.compile(r"[^=]*[^-+*/%&|^<>=]=[\s(]*(-?\d|'|\(void \*\) ?0)")


def _end(obligation: Obligation) -> Step:
    return obligation.steps[-1] if obligation.steps else NOWHERE


def _own(measure: Callable[[Obligation], float]) -> Feature:
    return lambda obligations: [float(measure(each)) for each in obligations]


def _company(group: Callable[[Obligation], Hashable]) -> Feature:
    """How many of its criterion are in its group."""

    def feature(obligations: Sequence[Obligation]) -> list[float]:
        keys = [(each.criterion, group(each)) for each in obligations]
        sizes = Counter(keys)
        return [log(sizes[key]) for key in keys]

    return feature


def _proved_share(group: Callable[[Obligation], Hashable]) -> Feature:
    """What share of its criterion in its group is proved infeasible."""

    def feature(obligations: Sequence[Obligation]) -> list[float]:
        keys = [(each.criterion, group(each)) for each in obligations]
        sizes, proved = (
            Counter(keys),
            Counter(key for key, each in zip(keys, obligations, strict=True) if each.patterns),
        )
        return [proved[key] / sizes[key] for key in keys]

    return feature


def _tests_literal(obligation: Obligation) -> bool:
    start = obligation.start
    return start.role == "def" and _end(obligation).outcome is not None and bool(_ASSIGNS_LITERAL.match(start.text))


FEATURES: dict[str, Feature] = {
    "predicates": _own(lambda each: log1p(each.predicates)),
    "steps": _own(lambda each: log1p(len(each.steps))),
    "crosses_functions": _own(lambda each: len({step.function for step in each.steps}) > 1),
    "ends_in_condition": _own(lambda each: _end(each).outcome is not None),
    "tests_literal": _own(_tests_literal),
    "through_memory": _own(lambda each: not all(name.isidentifier() for name in each.variables)),
    "sharing_start": _company(lambda each: each.start),
    "sharing_end": _company(_end),
    "sharing_both_ends": _company(lambda each: (each.start, _end(each))),
    "proved_at_start": _proved_share(lambda each: each.start),
    "proved_at_end": _proved_share(_end),
    "proved_in_function": _proved_share(lambda each: each.function),
}
