"""Turns a typed path into routes. Every execution that the words could mean runs one route of each part."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise, product
from typing import TYPE_CHECKING, NamedTuple

from pathproof.explain.typed_path import Link
from pathproof.facts.program import Body, Kind
from pathproof.routes import HIDDEN, Demand, Gap, Route, Waypoint

if TYPE_CHECKING:
    from pathproof.prove.knowledge import Knowledge

MOST_ROUTES = 400

ANY_GAP = Gap("")
SAME_CALL = Gap("typed same call", frozenset([Demand.SAME_ACTIVATION]))
ENTERS = Gap("typed enters", frozenset([Demand.ENTERS]))
_RETURNS = Gap("typed returns", frozenset([Demand.RETURNS]))
_NO_DECISION = Gap("typed next", frozenset([Demand.SAME_ACTIVATION, Demand.NO_DECISION]))


class Stop(NamedTuple):
    """A typed step, with all the points that it can mean."""

    link: Link
    points: Sequence[int]


class Reader:
    def __init__(self, knowledge: "Knowledge") -> None:
        self._knowledge, self._points = knowledge, knowledge.program.points
        self._calls_running = cache(self._find_calls_running)
        self.was_cut = False  # Some part had too many routes, and only shorter ones were made of it.

    def directions(self, before: Stop, stop: Stop) -> set[Link]:
        """What the link can be. LATER here means in one call, and none means that the steps cannot be so linked."""
        bodies = ({self._points[each].body for each in side.points} for side in (before, stop))
        return {each for one, other in product(*bodies) for each in self._directions(one, other, stop.link)}

    def parts(self, stops: Sequence[Stop]) -> Iterator[list[Route]]:
        """The path is infeasible if all the routes of any one part are.

        The prover follows a route into one call or out of one, so each crossing gets a part, as does each activation.
        """
        activations: list[list[Stop]] = []
        stack: list[list[Stop]] = []
        runs: list[list[Stop]] = []
        for at, stop in enumerate(stops):
            ways = self.directions(stops[at - 1], stop) if at else {Link.ANYTHING}
            if ways == {Link.LATER}:
                runs[-1].append(stop)
                stack[-1].append(stop)
                continue
            runs.append([stop])
            if ways == {Link.RETURNS} and len(stack) > 1 and self._is_only_way_back(stack[-2][-1], stop):
                stack.pop()
                stack[-1].append(stop._replace(link=Link.LATER))
            else:
                activations.append([stop])
                stack = [*(stack if ways == {Link.CALLS} else []), activations[-1]]
        crossings = [before + run for before, run in pairwise(runs) if run[0].link is not Link.ANYTHING]
        for each in (*activations, *crossings):
            yield from self._windows(each)

    def _is_only_way_back(self, left: Stop, resumed: Stop) -> bool:
        """Whether both lie in one function, of which only one call at a time can be under way."""
        bodies = {self._points[each].body for each in (*left.points, *resumed.points)}
        return len(bodies) == 1 and not any(self._calls_running(body, body) for body in bodies)

    def _windows(self, stops: Sequence[Stop]) -> Iterator[list[Route]]:
        """All of it if its routes are few enough, and otherwise its longest stretches of which that is so."""
        reached = 0
        for start, first in enumerate(stops):
            routes: list[Route] = [(Waypoint(HIDDEN, point, ANY_GAP),) for point in first.points]
            end = start + 1
            while end < len(stops):
                longer = [
                    route + way
                    for route, point in product(routes, stops[end].points)
                    for way in self._ways(route[-1].point, point, stops[end].link)
                ]
                if len(longer) > MOST_ROUTES:
                    self.was_cut = True
                    break
                routes, end = longer, end + 1
            if end > reached and routes:
                yield routes
            if (reached := max(reached, end)) == len(stops):
                return

    def _directions(self, one: Body, other: Body, link: Link) -> Iterator[Link]:
        if link is Link.ANYTHING:
            yield link
        elif one is other and link in (Link.LATER, Link.NEXT):
            yield Link.LATER
        else:
            if link in (Link.LATER, Link.CALLS) and self._calls_running(one, other):
                yield Link.CALLS
            if link in (Link.LATER, Link.RETURNS) and self._calls_running(other, one):
                yield Link.RETURNS

    def _ways(self, origin: int, point: int, link: Link) -> Iterator[Route]:
        """The waypoints after `origin`, up to `point`."""
        one, other = self._points[origin].body, self._points[point].body
        for direction in self._directions(one, other, link):
            if direction is Link.LATER:
                yield (self._within(origin, point, link),)
            elif direction is Link.CALLS:
                for call in self._calls_running(one, other):
                    inner = Waypoint(HIDDEN, point, ENTERS if self._runs_only_directly(call, other) else ANY_GAP)
                    yield self._within(origin, call), inner
                    if call == origin:
                        yield (inner,)
            elif direction is Link.RETURNS and other.number not in self._knowledge.has_setjmp:
                for call in self._calls_running(other, one):
                    result = Waypoint(HIDDEN, call + 1, _RETURNS if self._runs_only_directly(call, one) else ANY_GAP)
                    yield result, self._within(result.point, point)
                    if result.point == point:
                        yield (result,)
            else:
                yield (Waypoint(HIDDEN, point, ANY_GAP),)

    def _within(self, origin: int, point: int, link: Link = Link.LATER) -> Waypoint:
        first, second = self._points[origin], self._points[point]
        is_unordered = (first.node == second.node and first.kind is second.kind is Kind.LOAD) or any(
            group.first <= first.node <= group.last and group.first <= second.node <= group.last
            for group in first.body.function.unsequenced
        )
        # After a condition, the end of its own decision is not one that the user meant to rule out.
        is_next = link is Link.NEXT and first.kind is not Kind.OUTCOME
        return Waypoint(HIDDEN, point, ANY_GAP if is_unordered else _NO_DECISION if is_next else SAME_CALL)

    def _find_calls_running(self, caller: Body, callee: Body) -> list[int]:
        return [call for call in caller.calls if self._knowledge.may_run(call, callee.number)]

    def _runs_only_directly(self, call: int, callee: Body) -> bool:
        return self._knowledge.must_call.get(call) == callee.number and not self._calls_running(callee, callee)
