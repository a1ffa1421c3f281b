"""Which way to try first: the def-clear path with the fewest predicates, since that is the likeliest to be feasible."""

from collections import defaultdict, deque
from collections.abc import Collection
from enum import StrEnum

from pathproof.analysis import Analysis
from pathproof.explain.candidates import _successors
from pathproof.facts.program import Kind
from pathproof.model import Verdict
from pathproof.prove.knowledge import Knowledge

_MOST_POINTS = 20_000


class Order(StrEnum):
    """The study compares the first with the others."""

    PREDICATES = "predicates"
    SHORTEST = "shortest"
    RANDOM = "random"


def dead_points(analysis: Analysis) -> set[int]:
    """The points that patterns rule out by themselves."""
    proved = (each for each in analysis.result.obligations if each.verdict is Verdict.INFEASIBLE)
    return {route[0].point for each in proved for route in analysis.routes[each.id] if len(route) == 1}


class Distances:
    """Searches back from a point, into callees and out to callers. No path passes a point that was proved dead."""

    def __init__(self, knowledge: Knowledge, dead: Collection[int], order: Order) -> None:
        points = knowledge.program.points
        self._dead = dead
        self._earlier: dict[int, list[int]] = defaultdict(list)
        for number in points:
            for successor in _successors(points, number):
                if number not in knowledge.never_returns:
                    self._earlier[successor].append(number)
        self._callers = dict(knowledge.callers)
        self._exits = {
            call + 1: [knowledge.bodies[each].starts[-1] for each in callees if each in knowledge.bodies]
            for call, callees in knowledge.targets.items()
        }
        counted = Kind.NODE if order is Order.SHORTEST else Kind.OUTCOME
        self._counted = {number for number, point in points.items() if point.kind is counted}
        self._known: dict[tuple[int, frozenset[int], bool], dict[int, int]] = {}

    def to(self, target: int, killers: frozenset[int], is_local: bool) -> dict[int, int]:
        """From just after each point. A local path starts in the target's activation, or in what that has called."""
        if (key := (target, killers, is_local)) not in self._known:
            self._known[key] = self._search(target, killers, is_local)
        return self._known[key]

    def _search(self, target: int, killers: frozenset[int], is_local: bool) -> dict[int, int]:
        found = {target: 0}
        seen: set[tuple[int, bool]] = set()
        pending = deque([(target, is_local, 0)])
        while pending and len(seen) < _MOST_POINTS:
            point, is_inside, distance = pending.popleft()
            ways = [(each, is_inside) for each in self._earlier.get(point, ())]
            ways += ((each, True) for each in self._exits.get(point, ()))
            # A path that has gone back into a callee leaves it only by the call that it came through.
            ways += ((each, False) for each in (() if is_inside else self._callers.get(point, ())))
            for way in ways:
                if way not in seen and (earlier := way[0]) not in self._dead:
                    seen.add(way)
                    found.setdefault(earlier, distance)
                    if earlier in self._counted and earlier not in killers:
                        pending.append((*way, distance + 1))
                    elif earlier not in killers:
                        pending.appendleft((*way, distance))
        return found
