"""The common form of an obligation, as read from the rules. rules/obligation.dl says what each part means."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from typing import NamedTuple

from pathproof.datalog import Database
from pathproof.facts.errors import UserError

HIDDEN = "via"
RELATIONS = ("waypoint", "gap_demands", "gap_avoids", "gap_implies_no")


class Demand(StrEnum):
    SAME_ACTIVATION = "same-activation"
    OTHER_ACTIVATION = "other-activation"
    ENTERS = "enters"
    RETURNS = "returns"
    READS = "reads"
    KEEPS = "keeps"
    NO_DECISION = "no-decision"
    SAME_OBJECT = "same-object"


@dataclass(frozen=True, eq=False)
class Gap:
    name: str
    demands: frozenset[Demand] = frozenset()
    avoids: frozenset[int] = frozenset()
    implies_no: frozenset[int] = frozenset()

    @cached_property
    def stays(self) -> bool:
        return Demand.SAME_ACTIVATION in self.demands


class Waypoint(NamedTuple):
    role: str
    point: int
    gap: Gap  # The way here from the waypoint before.


Route = tuple[Waypoint, ...]


def read_routes(database: Database) -> dict[str, Route]:
    parts: dict[str, tuple[set[Demand], set[int], set[int]]] = defaultdict(lambda: (set(), set(), set()))
    for name, demand in database.rows("gap_demands"):
        if demand not in tuple(Demand):
            raise UserError("bad-criterion", f"the gap `{name}` demands `{demand}`", f"use one of {', '.join(Demand)}")
        parts[name][0].add(Demand(demand))
    for position, relation in enumerate(("gap_avoids", "gap_implies_no"), 1):
        for name, point in database.rows(relation):
            parts[name][position].add(point)
    gaps = {name: Gap(name, frozenset(a), frozenset(b), frozenset(c)) for name, (a, b, c) in parts.items()}
    # Routes are many and their waypoints few, so each waypoint is made once.
    waypoint = cache(lambda role, point, gap: Waypoint(role, point, gaps.setdefault(gap, Gap(gap))))
    layers: dict[int, dict[str, Waypoint]] = defaultdict(dict)
    for route, index, role, point, gap in database.stream("waypoint"):
        if route in (layer := layers[index]):
            remedy = "give each alternative a route of its own, and list them in `route`"
            raise UserError("bad-criterion", f"the route `{route}` has two waypoints numbered {index}", remedy)
        layer[route] = waypoint(role, point, gap)
    found: dict[str, Route] = {}
    for index in sorted(layers):
        for route, each in layers.pop(index).items():
            found[route] = (*found.get(route, ()), each)
    return found
