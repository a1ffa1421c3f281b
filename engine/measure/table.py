"""Writes the table of the routes that only runtime_routes.c can follow. That file describes its parts."""

import struct
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pathproof.facts.compilation import Compilation
from pathproof.facts.ir import Call, Declare
from pathproof.facts.ir import Store as StoreAction
from pathproof.facts.program import Kind, Point, Program
from pathproof.files import write_whole
from pathproof.measure import keys
from pathproof.measure.events import unseen_points
from pathproof.measure.evidence import Witness
from pathproof.measure.library_writes import is_allocation
from pathproof.measure.plan import Plan
from pathproof.measure.store import Probes, Store
from pathproof.routes import Demand, Route

CROWDED = keys.key_of("crowded")
_BITS = {demand: 1 << position for position, demand in enumerate(Demand)}
_OF_INSTANCE = _BITS[Demand.READS] | _BITS[Demand.KEEPS]
_OF_FRAME = _BITS[Demand.SAME_ACTIVATION] | _BITS[Demand.ENTERS] | _BITS[Demand.RETURNS]
_IS_STORE, _IS_CALL, _IS_ALLOCATION, _IS_AVOIDED, _IS_DEF = (1 << bit for bit in range(5))


def criterion_key(name: str) -> int:
    """Recorded by each process that follows the criterion's routes."""
    return keys.key_of("criterion", name)


def plans_of(program: Program, compilations: Sequence[Compilation], store: Store) -> list[Plan]:
    return [Plan(unit, store.name_of(each.file)) for unit, each in zip(program.units, compilations, strict=True)]


@dataclass(eq=False)
class _Waypoint:
    before: "_Waypoint | None"
    point: int
    demands: int
    avoids: frozenset[int]
    depth: int
    key: int = 0
    filings: int = 0
    next_demands: int = 0
    following: dict[tuple[int, int, frozenset[int]], "_Waypoint"] = field(default_factory=dict)

    @property
    def filing(self) -> int:
        choices = ((_BITS[Demand.READS], 2), (_BITS[Demand.SAME_OBJECT], 3), (_OF_FRAME, 1))
        return next((filing for demands, filing in choices if self.demands & demands), 0)


class _Tree:
    """Copies of one unit share their probes' keys, so the points of the first stand for all."""

    def __init__(self, program: Program, plans: Sequence[Plan]) -> None:
        self.program, self.witness = program, Witness(program, plans)
        self.shifts = {plans[unit].key: shift for unit, shift in reversed(self.witness.shifts.items())}
        self.unseen = {
            point + self.shifts[plan.key] for plan in plans if plan.key in self.shifts for point in unseen_points(plan)
        }
        self.root = _Waypoint(None, 0, 0, frozenset(), 0)
        self.waypoints: list[_Waypoint] = []
        self._avoids: dict[frozenset[int], frozenset[int]] = {}

    def _first_copy(self, point: int) -> int:
        plan, number = self.witness.locate(point)
        return number + self.shifts[plan.key]

    def _avoided(self, points: frozenset[int]) -> frozenset[int]:
        if points not in self._avoids:
            self._avoids[points] = frozenset(self._first_copy(each) for each in points if each in self.program.points)
        return self._avoids[points]

    def add(self, route: Route) -> None:
        if any(not self.unseen.isdisjoint(self._avoided(each.gap.avoids)) for each in route[1:]):
            return
        at = self.root
        for _, point, gap in route:
            demands = 0 if at is self.root else sum(_BITS[each] for each in gap.demands)
            step = self._first_copy(point), demands, self._avoided(frozenset() if at is self.root else gap.avoids)
            if step not in at.following:
                at.following[step] = new = _Waypoint(at, *step, at.depth + 1)
                self.waypoints.append(new)
                at.filings |= 1 << new.filing
                at.next_demands |= demands
                self._pass_back_instance(at)
            at = at.following[step]
        at.key = self.witness.route_key(route)

    def _pass_back_instance(self, waypoint: _Waypoint) -> None:
        """Tokens must carry a definition from where it is made to where it is asked about."""
        while waypoint.next_demands & _OF_INSTANCE and waypoint.before and not self._traits(waypoint.point) & _IS_DEF:
            waypoint = waypoint.before
            waypoint.next_demands |= _BITS[Demand.KEEPS]

    def _traits(self, number: int) -> int:
        point: Point | None = self.program.points.get(number)
        action = point and point.body.function.nodes[point.node].action
        if point is None or point.kind not in (Kind.ACTION, Kind.RESULT):
            return 0
        if isinstance(action, Call):
            return _IS_CALL if point.kind is Kind.ACTION else _IS_ALLOCATION * is_allocation(action, point.body.hosted)
        is_def = isinstance(action, StoreAction) and action.span is not None
        return _IS_STORE * isinstance(action, StoreAction | Declare) | _IS_DEF * is_def

    def pack(self, criteria: Iterable[str]) -> bytes:
        ordered = [self.root, *sorted(self.waypoints, key=lambda each: (each.point, -each.depth))]
        numbers = {waypoint: number for number, waypoint in enumerate(ordered)}
        avoided: list[int] = []
        places: dict[frozenset[int], int] = {}
        at_point: dict[int, int] = defaultdict(int)
        waypoints = []
        for each in ordered:
            if each.avoids not in places:
                places[each.avoids] = len(avoided)
                avoided += sorted(each.avoids)
            at_point[each.point] += 1
            gap = (
                numbers[each.before or each],
                each.demands,
                places[each.avoids],
                places[each.avoids] + len(each.avoids),
            )
            onward = each.filing, each.filings, each.next_demands, each.depth
            waypoints.append(struct.pack("=Q8I", each.key, *gap, *onward))
        decided = {point: whole for body in self.program.bodies for point, whole in body.decided.items()}
        points, first, is_avoided = [], 0, set(avoided)
        for point in range(Program.FIRST_POINT + len(self.program.points) + 1):
            traits = self._traits(point) | _IS_AVOIDED * (point in is_avoided)
            points.append(struct.pack("=3I", first, traits, decided.get(point, 0)))
            first += at_point[point]
        names = [struct.pack("=Q", criterion_key(name)) for name in criteria]
        units = [struct.pack("=2Q", key, shift) for key, shift in self.shifts.items()]
        header = struct.pack("=Q4I", CROWDED, len(names), len(units), len(waypoints), len(points))
        return b"".join([header, *names, *units, *waypoints, *points, struct.pack(f"={len(avoided)}I", *avoided)])


def write_table(
    program: Program, routes: Iterable[Route], criteria: Iterable[str], plans: Sequence[Plan], store: Store
) -> None:
    tree = _Tree(program, plans)
    for route in routes:
        if tree.witness.evidence(route).needs is Probes.ROUTES:
            tree.add(route)
    table = tree.pack(criteria)
    write_whole(store.table, table + struct.pack("=I", (1 + sum(array("I", table))) % (1 << 32)))


if __name__ == "__main__":  # The scripts in older stores name this module.
    from pathproof.measure.table_script import main

    main()
