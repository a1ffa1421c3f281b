"""Which marks of the probes prove that a route was run. It goes by a route's shape, and knows no criterion."""

from collections.abc import Sequence
from typing import NamedTuple

from pathproof.facts.ir import Call, Load, Store
from pathproof.facts.program import Kind, Point, Program
from pathproof.measure import keys
from pathproof.measure.flow import is_parameter
from pathproof.measure.plan import Plan, Use
from pathproof.measure.recordings import Mark
from pathproof.measure.store import Probes
from pathproof.routes import Demand, Gap, Route

_SAME = {Demand.SAME_ACTIVATION}
_READING = {Demand.READS, Demand.KEEPS, Demand.SAME_ACTIVATION}


class Evidence(NamedTuple):
    """With no marks, the route passes something that takes no probe."""

    needs: Probes
    marks: list[Mark]


class _Stop(NamedTuple):
    """A waypoint, numbered within its unit."""

    plan: Plan
    number: int
    point: Point
    gap: Gap
    shift: int  # From the unit's numbers to the program's.

    def allows(self, demands: set[Demand], avoids: Sequence[int] = ()) -> bool:
        """Whether its gap asks for no more than this."""
        return self.gap.demands <= demands and all(each - self.shift in avoids for each in self.gap.avoids)

    @property
    def action(self) -> object:
        return self.point.body.function.nodes[self.point.node].action if self.point.kind is Kind.ACTION else None


class Witness:
    def __init__(self, program: Program, plans: Sequence[Plan]) -> None:
        self._program, self._plans = program, plans
        self._gap_keys: dict[Gap, int] = {}
        self.shifts: dict[int, int] = {}
        for body in program.bodies:
            self.shifts.setdefault(body.unit, body.number - Program.FIRST_POINT)

    def locate(self, point: int) -> tuple[Plan, int]:
        unit = self._program.points[point].body.unit
        return self._plans[unit], point - self.shifts[unit]

    def route_key(self, route: Route) -> int:
        """The same for the same route in any program."""

        def name(point: int) -> tuple[int, int]:
            plan, number = self.locate(point)
            return plan.key, number

        def gap_key(gap: Gap) -> int:
            if gap not in self._gap_keys:
                avoided = sorted(name(each) for each in gap.avoids if each in self._program.points)
                self._gap_keys[gap] = keys.key_of(sorted(map(str, gap.demands)), avoided)
            return self._gap_keys[gap]

        return keys.key_of(name(route[0].point), [(name(each.point), gap_key(each.gap)) for each in route[1:]])

    def evidence(self, route: Route) -> Evidence:
        if any(each.point not in self._program.points for each in route):
            return Evidence(Probes.BRANCHES, [])
        stops = []
        for _, point, gap in route:
            plan, number = self.locate(point)
            stops.append(_Stop(plan, number, self._program.points[point], gap, point - number))
        first = stops[0]
        if len(stops) == 1:
            is_branch = first.point.kind in (Kind.OUTCOME, Kind.DECIDED)
            return Evidence(Probes.BRANCHES if is_branch else Probes.PAIRS, _passed(first.plan, first.number))
        marks = _flow_marks(stops)
        return Evidence(Probes.ROUTES, [self.route_key(route)]) if marks is None else Evidence(Probes.PAIRS, marks)


def _passed(plan: Plan, point: int) -> list[Mark]:
    return [(plan.key, flag) for flag in plan.witnesses.get(point, ())]


def _flow_marks(stops: list[_Stop]) -> list[Mark] | None:
    """For a definition and a load that reads it, perhaps carried on by value. None for any other shape."""
    source, read, *rest = stops
    demands = read.gap.demands
    is_pair = isinstance(source.action, Store) and read.point.kind is Kind.LOAD and Demand.READS in demands
    if not is_pair or not read.allows({*_READING, Demand.OTHER_ACTIVATION}):
        return None
    outcome = rest.pop() if rest and rest[-1].point.kind is Kind.OUTCOME else None
    if not _is_carried(read, rest) or (outcome and not _decides(rest[-1] if rest else read, outcome)):
        return None
    last = rest[-1] if rest else read
    first_use, use = read.plan.uses.get(read.number), last.plan.uses.get(last.number)
    if not first_use or not use or source.number not in source.plan.def_numbers:
        return []
    if outcome and outcome.number not in use.outcomes:
        return []
    if use.register and not rest:
        is_own = source.plan.key == read.plan.key and Demand.OTHER_ACTIVATION not in demands
        return _register_marks(read.plan, use, source.number, outcome and outcome.number) if is_own else []
    if last.point.kind is Kind.LOAD and rest:
        if not any(rest[-2].number in each.receives for each in use.holders):
            return []
        use = use.proxy or use
    steps = read.plan.step(read.number, is_first=True) + sum(each.plan.step(each.number) for each in rest[:-1])
    steps += last.plan.step(use.point) if rest else 0
    outcomes = [outcome.number] if outcome else use.outcomes if use.is_last else []
    endings = [last.plan.step(each) for each in outcomes] or [0]
    same = [1] * (Demand.OTHER_ACTIVATION not in demands) + [0] * (Demand.SAME_ACTIVATION not in demands)
    number = source.plan.def_numbers[source.number]
    return [keys.key_of_tag(source.plan.key, number, steps + ending + each) for ending in endings for each in same]


def _is_carried(read: _Stop, rest: list[_Stop]) -> bool:
    """Whether these are no more than the way of one argument or one result, and then a use of it."""
    if not rest:
        return True
    if rest[0].point.kind is Kind.RESULT:
        body = read.point.body
        is_returned = getattr(body.function.nodes[read.point.node].action, "carried", None) is _load(read)
        if not (is_returned and rest[0].allows({Demand.RETURNS})):
            return False
        if len(rest) == 1:
            return True
        is_received = len(rest) == 3 and isinstance(store := rest[1].action, Store) and store.target.isidentifier()
        is_taken = is_received and rest[1].allows(_SAME, [rest[0].number, rest[1].number])
        is_taken = is_taken and rest[1].plan.receivers.get(rest[1].number) == rest[0].number
    else:
        is_taken = (
            len(rest) == 3
            and isinstance(call := rest[0].action, Call)
            and isinstance(store := rest[1].action, Store)
            and is_parameter(store)
            and call.carried.get(getattr(store.value, "index", -1)) is _load(read)
            and rest[0].allows(_SAME, [read.number, rest[0].number])
            and rest[1].allows({Demand.ENTERS})
        )
    return is_taken and rest[2].point.kind is Kind.LOAD and rest[2].allows(_READING) and rest[2].gap.demands >= _SAME


def _load(stop: _Stop) -> Load:
    return stop.point.body.function.nodes[stop.point.node].loads[stop.point.index]


def _decides(use: _Stop, outcome: _Stop) -> bool:
    """Whether the route asks for the outcome of the very evaluation that the use is in."""
    body, node = outcome.point.body, outcome.point.node
    first = body.outcome(node, 0) - outcome.shift
    outcomes = range(first, first + len(body.function.nodes[node].successors))
    action = use.point.body.function.nodes[use.point.node].action
    value = action.result if use.point.kind is Kind.RESULT and isinstance(action, Call) else _load(use).result
    is_in_condition = value in getattr(body.function.nodes[node].action, "reads", ())
    return is_in_condition and outcome.allows(_SAME, outcomes) and len(outcome.gap.avoids) >= len(outcomes) - 1


def _register_marks(plan: Plan, use: Use, source: int, outcome: int | None) -> list[Mark]:
    assert use.register
    slot, slots = use.register.slot(source), 1 + len(use.register.defs)
    if not slot:
        return []
    if outcome is None and use.pair_flags is not None:
        return [(plan.key, use.pair_flags + slot)]
    if use.outcome_flags is not None and (outcome or use.is_last):
        chosen = [outcome] if outcome else use.outcomes
        return [(plan.key, use.outcome_flags + use.outcomes.index(each) * slots + slot) for each in chosen]
    return _passed(plan, outcome or use.point) if use.only_def == source else []
