"""Reads obligations from the rules, and merges those that are the same in the source."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from itertools import filterfalse
from operator import itemgetter
from typing import NamedTuple

from pathproof.datalog import Database
from pathproof.facts.errors import UserError
from pathproof.model import Step
from pathproof.routes import HIDDEN, Route, Waypoint
from pathproof.steps import Steps, digest

RELATIONS = ("obligation", "route", "unlisted", "criterion")


class Required(NamedTuple):
    criterion: str
    steps: tuple[Step, ...]
    variables: tuple[str, ...]
    id: str
    routes: list[str]


def read_obligations(
    database: Database, routes: Mapping[str, Route], steps: Steps, criteria: Collection[str], functions: Collection[str]
) -> list[Required]:
    """Sorted. Source that is compiled twice, or expanded twice, gives one obligation with the routes of both."""
    alternatives: dict[str, list[str]] = defaultdict(list)
    for key, route in database.rows("route"):
        alternatives[key].append(route)
    numbered = _NumberedSteps(steps)
    merged: dict[tuple[str, tuple[int, ...], tuple[str, ...]], list[str]] = defaultdict(list)
    for criterion, own in _variables(database, criteria).items():
        for key, names in own.items():
            keys = sorted(alternatives[key]) if key in alternatives else [key]
            for missing in filterfalse(routes.__contains__, keys):
                remedy = "derive rows of `waypoint` for it"
                raise UserError("bad-criterion", f"`{missing}` of {criterion} has no waypoint", remedy)
            shown = numbered.of(routes[keys[0]])
            for other in keys[1:]:
                shown = tuple(filter(set(numbered.of(routes[other])).__contains__, shown))
            if not shown:
                remedy = f'give all its routes one waypoint in common, whose role is not "{HIDDEN}"'
                raise UserError("bad-criterion", f"`{key}` of {criterion} has no step to show", remedy)
            if not functions or numbered.steps[shown[0]].function in functions:
                merged[criterion, shown, names] += keys
    step_of = numbered.steps.__getitem__
    name_of = {number: steps.name(step) for number, step in numbered.steps.items()}.__getitem__
    in_order = sorted(numbered.steps, key=lambda number: step_order(step_of(number)))
    # As characters, lists of steps compare many times faster.
    letter_of = {number: f"{chr(rank >> 8)}{chr(rank & 255)}" for rank, number in enumerate(in_order)}.__getitem__
    ordered = sorted(merged, key=itemgetter(2))
    ordered.sort(key=lambda each: f"{each[0]}\0{''.join(map(letter_of, each[1]))}")
    return [
        Required(criterion, tuple(map(step_of, shown)), names, digest([criterion, *names, *map(name_of, shown)]), keys)
        for (criterion, shown, names), keys in zip(ordered, map(merged.__getitem__, ordered), strict=True)
    ]


def _variables(database: Database, criteria: Collection[str]) -> dict[str, dict[str, tuple[str, ...]]]:
    """By criterion, and then by the key of each obligation."""
    found: dict[str, dict[str, tuple[str, ...]]] = {each: {} for each in criteria}
    joined = cache(lambda known, variable: tuple(sorted({*known, variable} - {""})))
    for criterion, key, variable in database.stream("obligation"):
        if (own := found.get(criterion)) is not None:
            own[key] = joined(own.get(key, ()), variable)
    return found


class _NumberedSteps(dict[Waypoint, int]):
    """The number of the step that each waypoint shows, or 0 if it shows none."""

    def __init__(self, steps: Steps) -> None:
        self._source = steps
        self._numbers: dict[Step, int] = {}
        self.steps: dict[int, Step] = {}

    def __missing__(self, waypoint: Waypoint) -> int:
        number = 0
        if waypoint.role != HIDDEN:
            step = self._source.step(waypoint.point, waypoint.role)
            number = self._numbers.setdefault(step, len(self._numbers) + 1)
            self.steps[number] = step
        self[waypoint] = number
        return number

    def of(self, route: Route) -> tuple[int, ...]:
        return tuple(filter(None, map(self.__getitem__, route)))


def step_order(step: Step) -> tuple[object, ...]:
    return *step[:6], step.outcome or "", step.width
