"""Which way to try first: the def-clear path with the fewest predicates, since that is the likeliest to be feasible."""

from collections import defaultdict
from collections.abc import Collection
from enum import StrEnum
from functools import cache

from pathproof.analysis import Analysis
from pathproof.facts.program import Kind
from pathproof.model import Verdict
from pathproof.prove.knowledge import Knowledge
from pathproof.walking import successors

_POINTS_IN_ALL, _FEWEST_POINTS, _MOST_POINTS = 3_000_000, 200, 20_000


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

    def __init__(self, knowledge: Knowledge, dead: Collection[int], order: Order, searches: int = 1) -> None:
        """The more `searches` there will be, the less far each goes."""
        self._reach = min(max(_POINTS_IN_ALL // max(searches, 1), _FEWEST_POINTS), _MOST_POINTS)
        points = knowledge.program.points
        self._dead = dead
        self._earlier: dict[int, list[int]] = defaultdict(list)
        for number in points:
            for successor in successors(points, number):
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
        self._known_ways = cache(self._ways_back)

    def to(self, target: int, killers: frozenset[int], is_local: bool) -> dict[int, int]:
        """From just after each point. A local path starts in the target's activation, or in what that has called."""
        if (key := (target, killers, is_local)) not in self._known:
            self._known[key] = self._search(target, killers, is_local)
        return self._known[key]

    def _ways_back(self, state: int) -> list[tuple[int, int, bool]]:
        """A state is twice a point, plus one inside a callee. Gives states, their points, and whether those count."""
        point, is_inside = divmod(state, 2)
        ways = [(each, is_inside) for each in self._earlier.get(point, ())]
        ways += ((each, 1) for each in self._exits.get(point, ()))
        # A path that has gone back into a callee leaves it only by the call that it came through.
        ways += ((each, 0) for each in (() if is_inside else self._callers.get(point, ())))
        return [(2 * each + inside, each, each in self._counted) for each, inside in ways if each not in self._dead]

    def _search(self, target: int, killers: frozenset[int], is_local: bool) -> dict[int, int]:
        found, seen, ways_back = {target: 0}, set[int](), self._known_ways
        level, distance = [2 * target + is_local], int(target in self._counted)
        while level and len(seen) < self._reach:
            farther: list[int] = []
            for state in level:
                for way, earlier, counts in ways_back(state):
                    if way not in seen:
                        seen.add(way)
                        if earlier not in found:
                            found[earlier] = distance
                        if earlier not in killers:
                            (farther if counts else level).append(way)
            level, distance = farther, distance + 1
        return found
