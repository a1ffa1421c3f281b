"""Cuts routes into legs, each of which one function's scene can refute. A route is infeasible if any leg is."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from pathproof.facts.ir import Branch, Call
from pathproof.facts.program import Body, Kind
from pathproof.prove.carried import constant_tested, rules_out
from pathproof.prove.knowledge import Knowledge
from pathproof.routes import Demand, Gap, Route

_NEARBY = 40
_READS_ACROSS = {Demand.READS, Demand.OTHER_ACTIVATION}


@dataclass(frozen=True, eq=False)
class Channel:
    """The way between two points of a leg. Passing a killer ends it."""

    name: str
    killers: frozenset[int]


class Leg(NamedTuple):
    points: tuple[int, ...]
    channels: tuple[Channel, ...] = ()
    value: int | None = None  # What the first point is known to read.
    through: int = 0  # A call that the leg enters or leaves. Only a scene that shows its callee can refute it.
    is_remote: bool = False  # The first point is in another activation, at any time before.


class Piece(NamedTuple):
    """A leg of a route, with the function that it is proved in, and the def that gives its value."""

    function: int
    leg: Leg
    source: int = 0
    is_refuted: bool = False  # That value alone rules it out.


class Cutter:
    def __init__(self, knowledge: Knowledge, remote_gaps: dict[tuple[int, int], Gap]) -> None:
        """`remote_gaps` has, for some defs and uses in different activations, what cannot come between them."""
        self._knowledge, self._points = knowledge, knowledge.program.points
        self._remote_gaps = remote_gaps
        self._channels: dict[str, Channel] = {}
        self._ways: dict[tuple[Gap, int], Channel] = {}
        self._unordered: dict[Body, dict[int, set[int]]] = {}

    def pieces(self, route: Route) -> Iterator[Piece]:
        points = tuple(each.point for each in route)
        if len(points) == 1:
            yield Piece(self._points[points[0]].body.number, Leg(points))
            return
        value = constant_tested(self._knowledge, route)
        if value is not None and rules_out(self._points, points[-2], value, points[-1]):
            yield Piece(self._points[points[-1]].body.number, Leg(points[-1:]), points[0], is_refuted=True)
            return
        cuts = [
            at for at in range(1, len(route)) if not self._stays(route[at - 1].point, route[at].point, route[at].gap)
        ]
        for start, stop in pairwise([0, *cuts, len(route)]):
            function = self._points[points[start]].body.number
            channels = tuple(self._way(route[at].gap, points[at - 1]) for at in range(start + 1, stop))
            yield Piece(function, Leg(points[start:stop], channels))
            is_far = start and route[start - 1].role == "def" and route[start].gap.demands >= _READS_ACROSS
            if is_far and (gap := self._remote_gaps.get((points[start - 1], points[start]))):
                remote = self._channel(f"remote {gap.name}", gap.implies_no)
                yield Piece(function, Leg(points[start - 1 : stop], (remote, *channels), is_remote=True))
        if len(cuts) == 1:
            yield from self._spanning(route, points, cuts[0])
        if value is not None and cuts[-1:] != [len(route) - 1]:
            leg = Leg(points[-2:], (self._way(route[-1].gap, points[-2]),), value)
            yield Piece(self._points[points[-1]].body.number, leg, points[0])

    def _stays(self, one: int, other: int, gap: Gap) -> bool:
        """Whether a scene shows every way from one point to the other."""
        first, second = self._points[one], self._points[other]
        body = first.body
        if (
            Demand.SAME_ACTIVATION not in gap.demands
            or body is not second.body
            or body.number in self._knowledge.has_setjmp
        ):
            return False
        if first.kind is Kind.LOAD or not body.function.unsequenced:
            return True
        if body not in self._unordered:
            groups = self._unordered[body] = {}
            for number, group in enumerate(body.function.unsequenced):
                for node in range(group.first, group.last + 1):
                    groups.setdefault(node, set()).add(number)
        groups = self._unordered[body]
        return first.node not in groups or groups[first.node].isdisjoint(groups.get(second.node, ()))

    def _channel(self, name: str, killers: frozenset[int]) -> Channel:
        return self._channels.get(name) or self._channels.setdefault(name, Channel(name, killers))

    def _way(self, gap: Gap, origin: int) -> Channel:
        if (gap, origin) not in self._ways:
            body = self._points[origin].body
            stops_at_decisions = Demand.NO_DECISION in gap.demands and origin not in body.decided
            key = f"{body.number} {stops_at_decisions} {gap.name}"
            if key not in self._channels:
                decisions = body.decided.values() if stops_at_decisions else ()
                self._channel(key, gap.avoids.union(gap.implies_no, decisions, [body.number]))
            channel = self._channels[key]
            if gap.avoids and self._ends_before_repeating(origin, channel):
                # Then the search back from the next point can stop here, instead of at the function's entry.
                channel = Channel(f"{origin} {key}", channel.killers | {origin})
            self._ways[gap, origin] = channel
        return self._ways[gap, origin]

    def _ends_before_repeating(self, origin: int, channel: Channel) -> bool:
        body, first, _, _ = self._points[origin]
        successors = self._knowledge.layout(body).successors
        seen, pending = {first}, [(first, origin + 1)]
        while pending and len(seen) < _NEARBY:
            at, start = pending.pop()
            for successor in surviving_successors(body, at, successors[at], channel.killers, start):
                if successor == first:
                    return False
                if successor not in seen:
                    seen.add(successor)
                    pending.append((successor, body.starts[successor]))
        return not pending and self._points[origin].kind in (Kind.LOAD, Kind.RESULT)

    def _spanning(self, route: Route, points: tuple[int, ...], cut: int) -> Iterator[Piece]:
        demands = route[cut].gap.demands
        if Demand.ENTERS in demands:
            call, inner, killer = points[cut - 1], points[cut], points[cut - 1] + 1
        elif Demand.RETURNS in demands:
            call, inner, killer = points[cut] - 1, points[cut - 1], points[cut] - 1
        else:
            return
        if self._knowledge.must_call.get(call) == self._points[inner].body.number:
            channels = [self._way(route[at].gap, points[at - 1]) for at in range(1, len(route)) if at != cut]
            channels.insert(cut - 1, self._channel(f"until {killer}", frozenset([killer])))
            if (owner := self._points[call].body.number) not in self._knowledge.has_setjmp:
                yield Piece(owner, Leg(points, tuple(channels), through=call))


def surviving_successors(body: Body, at: int, successors: list[int], killers: frozenset[int], start: int) -> list[int]:
    """Where a path can go from the point `start` of a node without passing a killer."""
    action = body.function.nodes[at].action
    if not killers.isdisjoint(range(start, body.action(at) + (action is not None) + isinstance(action, Call))):
        return []
    if not isinstance(action, Branch):
        return successors
    outcomes = (body.outcome(at, index) for index in range(len(successors)))
    return [
        each
        for each, point in zip(successors, outcomes, strict=True)
        if killers.isdisjoint((point, body.decided.get(point)))
    ]
