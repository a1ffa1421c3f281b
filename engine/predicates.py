"""Counts the decisions on the shortest path through a route."""

from collections import deque
from itertools import pairwise

from pathproof.facts.program import Body, Kind, Program
from pathproof.prove.legs import surviving_successors
from pathproof.routes import Demand, Route

_NOTHING = frozenset[int]()


class _Search:
    """Distances from one point, found only as far as they are asked for."""

    def __init__(self, body: Body, origin: int, node: int, killers: frozenset[int]) -> None:
        self._body, self._killers = body, killers
        self._distances: dict[int, int] = {}
        self._pending: deque[tuple[int, int]] = deque()
        self._leave(node, origin + 1, 0)

    def _leave(self, at: int, start: int, distance: int) -> None:
        body = self._body
        successors = body.function.nodes[at].successors
        for successor in (
            surviving_successors(body, at, successors, self._killers, start) if self._killers else successors
        ):
            if len(successors) > 1 and body.outcome(at, successors.index(successor)) in body.decided:
                self._pending.append((successor, distance + 1))
            else:
                self._pending.appendleft((successor, distance))

    def to(self, node: int) -> int:
        while node not in self._distances and self._pending:
            at, distance = self._pending.popleft()
            if at not in self._distances:
                self._distances[at] = distance
                self._leave(at, self._body.starts[at], distance)
        return self._distances.get(node, 0)


class Predicates:
    """The path starts at the entry of the first step's function, and again at the entry of each other activation."""

    def __init__(self, program: Program) -> None:
        self._points = program.points
        self._searches: dict[tuple[int, frozenset[int]], _Search] = {}

    def count(self, route: Route) -> int:
        total = self._between(self._points[route[0].point].body.number, route[0].point, _NOTHING)
        for (_, origin, _), (_, point, gap) in pairwise(route):
            if Demand.SAME_ACTIVATION in gap.demands:
                total += self._between(origin, point, gap.implies_no)
            else:
                total += self._between(self._points[point].body.number, point, _NOTHING)
        return total

    def _between(self, origin: int, point: int, killers: frozenset[int]) -> int:
        start, end = self._points[origin], self._points[point]
        is_decision = end.kind in (Kind.OUTCOME, Kind.DECIDED)
        if start.kind in (Kind.OUTCOME, Kind.DECIDED):
            node = start.body.function.nodes[start.node].successors[start.index]
            origin, start = start.body.starts[node], self._points[start.body.starts[node]]
        if start.node == end.node and origin <= point:
            return int(is_decision)
        if (origin, killers) not in self._searches:
            self._searches[origin, killers] = _Search(start.body, origin, start.node, killers)
        return self._searches[origin, killers].to(end.node) + is_decision
