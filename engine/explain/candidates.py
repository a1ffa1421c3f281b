"""Finds, for an obligation that is still open, the path with the fewest predicates that is not proved infeasible."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from pathproof.analysis import Analysis
from pathproof.explain.readings import ANY_GAP, ENTERS, SAME_CALL
from pathproof.facts.program import Kind, Point
from pathproof.model import Step
from pathproof.routes import HIDDEN, Demand, Gap, Route, Waypoint
from pathproof.walking import killers_of, successors

if TYPE_CHECKING:
    from networkx import DiGraph

PATHS_TRIED = 12
_START = -1


@dataclass(frozen=True)
class Candidate:
    """The obligation's steps, among the outcomes that lead to them from the start of each function."""

    steps: tuple[Step, ...]
    predicates: int
    refuted: int  # How many of the paths that were tried before it are infeasible.
    is_open: bool  # If not, every path that was tried is infeasible, and this is the first of them.


class _Walk(NamedTuple):
    predicates: int
    route: Route


def find_candidates(analysis: Analysis, routes: Mapping[str, Sequence[Route]]) -> dict[str, Candidate]:
    """By the id of each obligation for which the graph has a path."""
    if not routes:
        return {}
    points = analysis.program.points
    walks = {
        name: _shortest([walk for route in each for walk in _walks(points, route)]) for name, each in routes.items()
    }
    asked = {f"{name} {rank}": walk.route for name, each in walks.items() for rank, walk in enumerate(each)}
    refuted = analysis.prove(asked) if asked else {}
    found = {}
    for name, each in walks.items():
        if each:
            rank = next((at for at in range(len(each)) if f"{name} {at}" not in refuted), len(each))
            predicates, route = each[rank % len(each)]
            steps = tuple(analysis.steps.step(point, role) for role, point, _ in route if role != HIDDEN)
            found[name] = Candidate(steps, predicates, rank, is_open=rank < len(each))
    return found


def _shortest(walks: list[_Walk]) -> list[_Walk]:
    return nsmallest(PATHS_TRIED, walks, key=lambda each: (each.predicates, len(each.route)))


def _walks(points: dict[int, Point], route: Route) -> list[_Walk]:
    walks = [_Walk(0, ())]
    for at, waypoint in enumerate(route):
        entry = points[waypoint.point].body.number
        if at and Demand.SAME_ACTIVATION in waypoint.gap.demands:
            legs = list(_legs(points, route[at - 1].point, waypoint))
        else:
            gap = ENTERS if at and Demand.ENTERS in waypoint.gap.demands else ANY_GAP
            if waypoint.point == entry:
                legs = [_Walk(0, (waypoint._replace(gap=gap),))]
            else:
                inner = _legs(points, entry, waypoint._replace(gap=SAME_CALL))
                legs = [_Walk(count, (Waypoint(HIDDEN, entry, gap), *rest)) for count, rest in inner]
        walks = _shortest([_Walk(a.predicates + b.predicates, a.route + b.route) for a in walks for b in legs])
    return walks


def _legs(points: dict[int, Point], origin: int, end: Waypoint) -> Iterator[_Walk]:
    """The shortest ways between two points of one activation. Their routes leave each loop free to go round."""
    from networkx import shortest_simple_paths  # Slow to import, and a proof is explained without it.

    gap = Gap(f"towards {end.gap.name}", SAME_CALL.demands, implies_no=end.gap.avoids | end.gap.implies_no)
    graph = _graph_of_choices(points, origin, end.point, killers_of(points, origin, end.gap, end.point))
    if end.point in graph:
        ends_in_condition = points[end.point].kind is Kind.OUTCOME
        for path in islice(shortest_simple_paths(graph, _START, end.point, weight="predicates"), PATHS_TRIED):
            outcomes = [each for each in path[1:-1] if points[each].kind is Kind.OUTCOME]
            waypoints = (Waypoint(_role(points, each, end), each, gap) for each in outcomes)
            count = sum(points[each].kind is Kind.DECIDED for each in path[1:]) + ends_in_condition
            yield _Walk(count, (*waypoints, end._replace(gap=gap)))


def _role(points: dict[int, Point], outcome: int, end: Waypoint) -> str:
    """Hides what the user did not write, and a condition that is all of the decision shown next."""
    body, node, _, _ = point = points[outcome]
    is_repeated = body.decided.get(outcome) == end.point and point.span == points[end.point].span and end.role != HIDDEN
    return "branch" if body.branch(node).required and not is_repeated else HIDDEN


def _graph_of_choices(points: dict[int, Point], origin: int, end: int, killers: frozenset[int]) -> "DiGraph[int]":
    """Its vertices are the two ends, and the outcomes of conditions and decisions between them."""
    from networkx import DiGraph

    graph: DiGraph[int] = DiGraph()
    pending = [(_START, origin)]
    while pending:
        vertex, start = pending.pop()
        seen, ahead = set(), successors(points, start)
        while ahead:
            if (point := ahead.pop()) in seen or (point in killers and point != end):
                continue
            seen.add(point)
            if point == end or points[point].kind in (Kind.OUTCOME, Kind.DECIDED):
                if point not in graph and point != end:
                    pending.append((point, point))
                graph.add_edge(vertex, point, predicates=int(points[point].kind is Kind.DECIDED))
            else:
                ahead += successors(points, point)
    return graph
