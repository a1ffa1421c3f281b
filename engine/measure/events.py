"""Where routes are followed, every point is an event. One with no probe is reported by the probe before it."""

from collections.abc import Iterator

from pathproof.facts.ir import Branch, Call, Declare, Store
from pathproof.facts.program import Body, Kind
from pathproof.measure.flow import has_probe
from pathproof.measure.library_writes import has_result
from pathproof.measure.plan import Plan


def has_event(plan: Plan, number: int) -> bool:
    point = plan.program.points[number]
    node = point.body.function.nodes[point.node]
    action = node.action
    match point.kind:
        case Kind.NODE:
            return point.node == 0 or node.site is not None
        case Kind.LOAD:
            return number in plan.uses
        case Kind.ACTION if isinstance(action, Store | Declare):
            return has_probe(action)
        case Kind.ACTION:
            return isinstance(action, Call) and action.site is not None
        case Kind.RESULT:
            return isinstance(action, Call) and action.site is not None and has_result(action) is not None
    return isinstance(action, Branch) and action.site is not None


def _next_points(body: Body, plan: Plan, number: int) -> list[int]:
    point = plan.program.points[number]
    node = body.function.nodes[point.node]
    if point.kind is Kind.OUTCOME:
        return [body.starts[node.successors[point.index]]]
    if point.kind is Kind.ACTION and isinstance(node.action, Branch):
        return [body.outcome(point.node, index) for index in range(len(node.successors))]
    after = plan.program.points.get(number + 1)
    if after and after.body is body and after.node == point.node and after.kind is not Kind.DECIDED:
        return [number + 1]
    return [body.starts[each] for each in node.successors]


def trail(plan: Plan, number: int) -> list[int]:
    """The points without events that are sure to come next."""
    body, found = plan.program.points[number].body, []
    while len(after := _next_points(body, plan, number)) == 1 and not has_event(plan, number := after[0]):
        if number in found:
            break
        found.append(number)
    return found


def unseen_points(plan: Plan) -> Iterator[int]:
    """Those that may be passed with no event, as after a computed goto."""
    for number, point in plan.program.points.items():
        if point.body not in plan.flows:
            yield number
        elif point.kind is not Kind.DECIDED and len(after := _next_points(point.body, plan, number)) > 1:
            for each in after:
                if not has_event(plan, each):
                    yield from (each, *trail(plan, each), *filter(None, [point.body.decided.get(each)]))
