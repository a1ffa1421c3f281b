"""Cuts routes into legs, each of which one function's scene can refute. A route is infeasible if any leg is."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from pathproof.facts.ir import Branch, Call
from pathproof.facts.program import Body, Kind
from pathproof.prove.carried import constant_tested, rules_out
from pathproof.prove.knowledge import Knowledge
from pathproof.routes import Demand, Gap, Route, Waypoint

_NEARBY = 40
_READS_ACROSS = {Demand.READS, Demand.OTHER_ACTIVATION}
_ENTERS_OR_RETURNS = {Demand.ENTERS, Demand.RETURNS}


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


@dataclass(slots=True, eq=False)
class Piece:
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
        self._piece = cache(self._new_piece)

    def pieces(self, route: Route) -> tuple[Piece, ...]:
        """Routes that share a stretch share its piece."""
        if len(route) == 1:
            return (self._piece(route[0].point, ()),)
        value = constant_tested(self._knowledge, route)
        first, read, last = route[0].point, route[-2].point, route[-1].point
        if value is not None and rules_out(self._points, read, value, last):
            return (Piece(self._points[last].body.number, Leg((last,)), first, is_refuted=True),)
        cuts = [at for at in range(1, len(route)) if not self._stays(route[at - 1].point, route[at])]
        found = []
        for start, stop in pairwise([0, *cuts, len(route)]):
            found.append(piece := self._piece(route[start].point, route[start + 1 : stop]))
            if start and self._remote_gaps and (remote := self._remote(route[start - 1], route[start], piece)):
                found.append(remote)
        if len(cuts) == 1 and not _ENTERS_OR_RETURNS.isdisjoint(route[cuts[0]].gap.demands):
            found += self._spanning(route, cuts[0])
        if value is not None and cuts[-1:] != [len(route) - 1]:
            leg = Leg((read, last), (self._way(route[-1].gap, read),), value)
            found.append(Piece(self._points[last].body.number, leg, first))
        return tuple(found)

    def _new_piece(self, first: int, rest: Route) -> Piece:
        points = first, *[each.point for each in rest]
        channels = tuple([self._way(each.gap, origin) for origin, each in zip(points, rest, strict=False)])
        return Piece(self._points[first].body.number, Leg(points, channels))

    def _remote(self, before: Waypoint, use: Waypoint, piece: Piece) -> Piece | None:
        """The piece that starts at the use, with a def in another activation before it."""
        is_far = before.role == "def" and use.gap.demands >= _READS_ACROSS
        if not is_far or (gap := self._remote_gaps.get((before.point, use.point))) is None:
            return None
        channels = self._channel(f"remote {gap.name}", gap.implies_no), *piece.leg.channels
        return Piece(piece.function, Leg((before.point, *piece.leg.points), channels, is_remote=True))

    def _stays(self, origin: int, waypoint: Waypoint) -> bool:
        """Whether a scene shows every way from one point to the next."""
        if not waypoint.gap.stays:
            return False
        first, second = self._points[origin], self._points[waypoint.point]
        body = first.body
        if body is not second.body or body.number in self._knowledge.has_setjmp:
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

    def _spanning(self, route: Route, cut: int) -> Iterator[Piece]:
        points = tuple(each.point for each in route)
        if Demand.ENTERS in route[cut].gap.demands:
            call, inner, killer = points[cut - 1], points[cut], points[cut - 1] + 1
        else:
            call, inner, killer = points[cut] - 1, points[cut - 1], points[cut] - 1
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
