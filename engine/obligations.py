"""Reads obligations from the rules, and merges those that are the same in the source."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from pathproof.datalog import Database
from pathproof.facts.errors import UserError
from pathproof.model import Step
from pathproof.routes import HIDDEN, Route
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
    variables: dict[tuple[str, str], tuple[str, ...]] = {}
    for criterion, key, variable in database.rows("obligation"):
        if criterion in criteria:
            known = variables.get((criterion, key), ())
            variables[criterion, key] = (
                tuple(sorted({*known, variable} - {""})) if known or not variable else (variable,)
            )
    merged: dict[tuple[str, tuple[Step, ...], tuple[str, ...]], list[str]] = defaultdict(list)
    for (criterion, key), names in variables.items():
        keys = sorted(alternatives[key]) if key in alternatives else [key]
        if missing := [each for each in keys if each not in routes]:
            raise UserError(
                "bad-criterion", f"`{missing[0]}` of {criterion} has no waypoint", "derive rows of `waypoint` for it"
            )
        shown = [steps.step(point, role) for role, point, _ in routes[keys[0]] if role != HIDDEN]
        for other in keys[1:]:
            theirs = {steps.step(point, role) for role, point, _ in routes[other] if role != HIDDEN}
            shown = [each for each in shown if each in theirs]
        if not shown:
            cause = f"`{key}` of {criterion} has no step to show"
            raise UserError(
                "bad-criterion", cause, f'give all its routes one waypoint in common, whose role is not "{HIDDEN}"'
            )
        if not functions or shown[0].function in functions:
            merged[criterion, tuple(shown), names] += keys
    order = {
        step: rank
        for rank, step in enumerate(sorted({each for _, shown, _ in merged for each in shown}, key=step_order))
    }
    return [
        Required(criterion, shown, names, digest([criterion, *names, *map(steps.name, shown)]), keys)
        for (criterion, shown, names), keys in sorted(
            merged.items(), key=lambda item: (item[0][0], [order[each] for each in item[0][1]], item[0][2])
        )
    ]


def step_order(step: Step) -> tuple[object, ...]:
    return *step[:6], step.outcome or "", step.width
