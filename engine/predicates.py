"""Counts the decisions on the shortest path through a route."""

from functools import cache
from itertools import filterfalse

from pathproof.facts.ir import Branch
from pathproof.facts.program import Body, Kind, Program
from pathproof.prove.legs import surviving_successors
from pathproof.routes import Route

_NOTHING = frozenset[int]()
_DECISIONS = (Kind.OUTCOME, Kind.DECIDED)


class _Graph:
    """A function's edges, by whether they end a decision, and without those that pass a killer."""

    def __init__(self, body: Body, killers: frozenset[int]) -> None:
        self._body, self._killers = body, killers
        self.leaving = cache(lambda at: self.leaving_from(at, body.starts[at]))

    def leaving_from(self, at: int, start: int) -> tuple[list[int], list[int]]:
        body, node = self._body, self._body.function.nodes[at]
        ways = surviving_successors(body, at, node.successors, self._killers, start)
        if not isinstance(node.action, Branch) or len(node.successors) < 2:
            return ways, []
        outcomes = reversed([*enumerate(node.successors)])
        is_decided = {each: body.outcome(at, index) in body.decided for index, each in outcomes}
        return [each for each in ways if not is_decided[each]], [each for each in ways if is_decided[each]]


class _Search:
    """Distances from one point, found only as far as they are asked for."""

    def __init__(self, graph: _Graph, origin: int, node: int) -> None:
        self._leaving = graph.leaving
        self._distances: dict[int, int] = {}
        self._distance = 0
        self._near, self._far = map(set, graph.leaving_from(node, origin + 1))

    def to(self, node: int) -> int:
        distances = self._distances
        while node not in distances and (self._near or self._far):
            if not self._near:
                self._near, self._far, self._distance = self._far, self._near, self._distance + 1
            if (at := self._near.pop()) not in distances:
                distances[at] = self._distance
                free, decided = self._leaving(at)
                self._near.update(filterfalse(distances.__contains__, free))
                self._far.update(decided)
        return distances.get(node, 0)


class Predicates:
    """The path starts at the entry of the first step's function, and again at the entry of each other activation."""

    def __init__(self, program: Program) -> None:
        self._points = program.points
        self._searches: dict[tuple[int, frozenset[int]], _Search] = {}
        self._graph = cache(_Graph)
        self._from_entry = cache(lambda point: self._between(self._points[point].body.number, point, _NOTHING))

    def count(self, route: Route) -> int:
        total = origin = 0
        for _, point, gap in route:
            if origin and gap.stays:
                total += self._between(origin, point, gap.implies_no)
            else:
                total += self._from_entry(point)
            origin = point
        return total

    def _between(self, origin: int, point: int, killers: frozenset[int]) -> int:
        start, end = self._points[origin], self._points[point]
        is_decision = end.kind in _DECISIONS
        if start.kind in _DECISIONS:
            node = start.body.function.nodes[start.node].successors[start.index]
            origin, start = start.body.starts[node], self._points[start.body.starts[node]]
        if start.node == end.node and origin <= point:
            return int(is_decision)
        if (origin, killers) not in self._searches:
            self._searches[origin, killers] = _Search(self._graph(start.body, killers), origin, start.node)
        return self._searches[origin, killers].to(end.node) + is_decision
