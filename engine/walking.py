"""Ways through a program, for those who search for a path. No verdict rests on them."""

from typing import TYPE_CHECKING

from pathproof.facts.ir import Branch
from pathproof.facts.program import Kind, Point
from pathproof.routes import Demand, Gap

if TYPE_CHECKING:
    from pathproof.prove.knowledge import Knowledge


def successors(points: dict[int, Point], number: int) -> list[int]:
    """Within the point's function."""
    body, at, kind, index = points[number]
    node = body.function.nodes[at]
    if number in body.decided:
        return [body.decided[number]]
    if kind in (Kind.OUTCOME, Kind.DECIDED):
        return [body.starts[node.successors[index]]]
    if kind is Kind.ACTION and isinstance(node.action, Branch):
        return [body.outcome(at, each) for each in range(len(node.successors))]
    following = points.get(number + 1)
    if following and following.kind in (Kind.LOAD, Kind.ACTION, Kind.RESULT):
        return [number + 1]
    return [body.starts[each] for each in node.successors]


def killers_of(points: dict[int, Point], origin: int, gap: Gap, end: int) -> frozenset[int]:
    """The points that the way from `origin` to `end` must not pass."""
    found, decided = gap.avoids | gap.implies_no, points[end].body.decided
    return found | set(decided.values()) - {decided.get(origin)} if Demand.NO_DECISION in gap.demands else found


def nearest_callers(knowledge: "Knowledge", function: int) -> list[int]:
    """The function itself, and then all from which it may be called, nearest first."""
    points, found, seen = knowledge.program.points, [function], {function}
    for each in found:
        for caller in (points[call].body.number for call in knowledge.callers.get(each, ())):
            if caller not in seen:
                seen.add(caller)
                found.append(caller)
    return found
