"""Follows a constant along a route, from the def that stores it to the condition that reads it."""

from pathproof.facts.arithmetic import fits, fold
from pathproof.facts.ir import Call, Const, Operation, Parameter, Place, Return, Store, Temp, Value
from pathproof.facts.program import Kind, Point
from pathproof.prove.knowledge import Knowledge
from pathproof.routes import Demand, Route, Waypoint


def outcomes_beside(point: Point) -> frozenset[int]:
    """All the outcomes of the same condition."""
    body, at, _, _ = point
    return frozenset(body.outcome(at, index) for index in range(len(body.branch(at).outcomes)))


def is_next_outcome(points: dict[int, Point], waypoint: Waypoint) -> bool:
    """Whether it is an outcome of the very next evaluation of its condition."""
    _, point, gap = waypoint
    is_outcome = points[point].kind is Kind.OUTCOME and gap.stays
    return is_outcome and gap.avoids >= outcomes_beside(points[point])


def constant_tested(knowledge: Knowledge, route: Route) -> int | None:
    """What the waypoint before the last must read, if the route ends in an outcome."""
    if len(route) < 3 or not route[-1].gap.avoids:
        return None
    points = knowledge.program.points
    body, at, kind, _ = points[route[0].point]
    store = body.function.nodes[at].action
    if not (
        isinstance(store, Store) and isinstance(store.value, Const) and kind is Kind.ACTION and route[0].role == "def"
    ):
        return None
    if not is_next_outcome(points, route[-1]):
        return None
    constant = store.value.value
    # Where the constant is: in memory, in a temporary, in an argument by its position, or being returned.
    holder: Place | Temp | int | Return = store.place
    for role, point, gap in route[1:-1]:
        body, at, kind, index = points[point]
        node = body.function.nodes[at]
        action = node.action
        if isinstance(holder, Place) and kind is Kind.LOAD and Demand.READS in gap.demands:
            place = node.loads[index].place
            if not _is_same_scalar(holder, place) or knowledge.is_torn(place):
                return None
            holder = node.loads[index].result
            if isinstance(action, Return) and _is_copy(action.value, holder, constant):
                holder = action
        elif isinstance(holder, Return) and isinstance(action, Call) and Demand.RETURNS in gap.demands:
            if action.result.type != holder.value.type:
                return None
            holder = action.result
        elif isinstance(holder, Temp) and kind is Kind.ACTION and point in gap.avoids and isinstance(action, Call):
            holder = next((at for at, each in enumerate(action.arguments) if _is_copy(each, holder, constant)), -1)
        elif isinstance(action, Store) and kind is Kind.ACTION and role != "def":
            value = action.value
            is_received = isinstance(value, Parameter) and value.index == holder and Demand.ENTERS in gap.demands
            if not (is_received or (point in gap.avoids and _is_copy(value, holder, constant))) or not _fits(
                constant, value
            ):
                return None
            holder = action.place
        else:
            return None
    return constant if isinstance(holder, Temp) else None


def _fits(constant: int, value: Value) -> bool:
    return value.type.is_ordered and fits((constant, constant), value.type)


def _is_copy(value: Value, holder: object, constant: int) -> bool:
    while isinstance(value, Operation) and value.op == "convert" and _fits(constant, value):
        value = value.operands[0]
    return value is holder


def _is_same_scalar(written: Place, read: Place) -> bool:
    """If two such accesses overlap at all, they coincide."""
    is_plain = not (written.volatile or read.volatile) and read.view.member != "*"
    return is_plain and written.view == read.view and written.type == read.type and read.type.is_ordered


def rules_out(points: dict[int, Point], read: int, constant: int, outcome: int) -> bool:
    """Whether the outcome cannot follow, whatever else holds, if the load or call at `read` gives the constant."""
    body, at, kind, index = points[read]
    node = body.function.nodes[at]
    source = node.action if kind is Kind.RESULT and isinstance(node.action, Call) else node.loads[index]

    def evaluate(value: Value) -> int | None:
        if isinstance(value, Operation) and value.type.is_ordered:
            operands = [number for each in value.operands if (number := evaluate(each)) is not None]
            return (
                fold(value.op, operands, value.type, body.function.wraps)
                if 0 < len(operands) == len(value.operands)
                else None
            )
        return value.value if isinstance(value, Const) else constant if value is source.result else None

    branch = body.branch(points[outcome].node)
    if (number := evaluate(branch.value)) is None:
        return False
    matches = [low is not None and high is not None and low <= number <= high for _, low, high in branch.outcomes]
    position = points[outcome].index
    return any(matches) if branch.outcomes[position].low is None else not matches[position]
