"""Gives each leg a literal that holds on just the paths of a scene that run it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from operator import or_

from pathproof.facts.ir import Call
from pathproof.facts.program import Kind, Point
from pathproof.prove.cells import Definition
from pathproof.prove.circuit import FALSE, TRUE, Claim
from pathproof.prove.legs import Channel, Leg, surviving_successors
from pathproof.prove.loops import Loop
from pathproof.prove.scene import Skip, Visit
from pathproof.prove.values import Values


@dataclass(slots=True, eq=False)
class Stage:
    """A leg has been run as far as `point`, and is under way in `channel`."""

    before: Stage | None
    point: int
    channel: Channel
    bit: int
    value: int | None
    is_remote: bool


@dataclass(slots=True, eq=False)
class _Mark:
    """The stages that may be under way in one channel, from here until the next mark."""

    stages: int
    earlier: list[tuple[int, _Mark]]  # Each with the guard under which its stages get here.
    started: int = 0
    visit: Visit | None = None
    position: int = -1  # Of the point that starts them, if one does.
    literals: dict[Stage, int] = field(default_factory=dict)


@dataclass(slots=True)
class _Traffic:
    starts: dict[int, int] = field(default_factory=lambda: defaultdict(int))  # The stages that each point starts.
    remote: dict[int, int] = field(default_factory=lambda: defaultdict(int))  # Those that each function may start.
    count: int = 0
    marks: dict[int, _Mark] = field(default_factory=dict)  # After a visit, or before it if its number is negative.
    points: frozenset[int] = frozenset()


_EMPTY = _Mark(0, [])


class Tracker:
    def __init__(self, values: Values, legs: Iterable[Leg], for_invariants: bool) -> None:
        self._for_invariants = for_invariants
        self._values, self._scene, self._circuit = values, values.scene, values.scene.circuit
        self._knowledge = self._scene.knowledge
        self._points = self._knowledge.program.points
        self._stages: dict[tuple[object, ...], Stage] = {}
        self._traffic: dict[Channel, _Traffic] = defaultdict(_Traffic)
        self._passable: dict[tuple[Channel, Loop], bool] = {}
        self._unproved: list[tuple[int, Stage, Skip]] = []
        self.claims: list[Claim] = []
        self.skipped: dict[Skip, list[tuple[Stage, int]]] = defaultdict(list)  # What may be under way after each skip.
        lasts = {leg: self._last_stage(leg) for leg in legs}
        for channel, traffic in self._traffic.items():
            traffic.points = channel.killers.union(traffic.starts)
        self.goals = {leg: self._goal(leg, last) for leg, last in lasts.items()}
        self.settle()

    def settle(self) -> None:
        """A stage starts in the skipped rounds only if it can still be under way a round later."""
        while self._unproved:
            started, stage, skip = self._unproved.pop()
            violated = self._circuit.all(skip.witness.guard, skip.end.guard, self.after(stage, skip.witness))
            self.claims.append(Claim(-started, violated))

    def _last_stage(self, leg: Leg) -> Stage | None:
        stage = None
        for point, channel in zip(leg.points, leg.channels, strict=False):
            value, is_remote = (None, False) if stage else (leg.value, leg.is_remote)
            key = stage, point, channel, value, is_remote
            if key not in self._stages:
                traffic = self._traffic[channel]
                self._stages[key] = Stage(stage, point, channel, bit := 1 << traffic.count, value, is_remote)
                traffic.count += 1
                traffic.starts[point] |= bit
                if is_remote:
                    traffic.remote[self._points[point].body.number] |= bit
            stage = self._stages[key]
        return stage

    def _goal(self, leg: Leg, last: Stage | None) -> int:
        point = leg.points[-1]
        visits = self._scene.last_visits.get(point, ())
        return self._circuit.any(
            *(self._circuit.all(each.guard, self._at(last, each, each.points.index(point))) for each in visits)
        )

    def _at(self, stage: Stage | None, visit: Visit, position: int) -> int:
        if stage is None:
            return TRUE
        return self._holds(self._pass(stage.channel, visit, self._before(stage.channel, visit), position), stage)

    def after(self, stage: Stage, visit: Visit) -> int:
        return self._holds(self._after(stage.channel, visit), stage)

    def _holds(self, mark: _Mark, stage: Stage) -> int:
        while not mark.started & stage.bit and len(mark.earlier) == 1 and mark.earlier[0][0] == TRUE:
            mark = mark.earlier[0][1]
        if not mark.stages & stage.bit:
            return FALSE
        if stage not in mark.literals:
            arms = [(guard, self._holds(each, stage)) for guard, each in mark.earlier]
            if len({literal for _, literal in arms}) == 1:
                literal = arms[0][1]
            else:
                literal = self._circuit.any(*(self._circuit.all(*arm) for arm in arms))
            if self._for_invariants and mark.visit and mark.visit.skip and literal != FALSE:
                # The skipped rounds may have ended it. Otherwise an invariant of the stage would bind every path.
                literal = self._circuit.all(literal, self._circuit.free())
            if mark.started & stage.bit:
                literal = self._circuit.any(literal, self._start(mark, stage))
            mark.literals[stage] = literal
            if mark.visit and mark.visit.skip:
                self.skipped[mark.visit.skip].append((stage, literal))
        return mark.literals[stage]

    def _start(self, mark: _Mark, stage: Stage) -> int:
        visit = mark.visit
        if visit is None:
            return TRUE
        if visit.skip is not None:
            self._unproved.append((started := self._circuit.free(), stage, visit.skip))
            return started
        if stage.value is not None:
            return self._circuit.test(self._read(stage.point, visit).term, stage.value, stage.value)
        return self._at(stage.before, visit, mark.position)

    def _read(self, point: int, visit: Visit) -> Definition:
        body, at, kind, index = self._points[point]
        node = body.function.nodes[at]
        source = node.loads[index] if kind is Kind.LOAD or not isinstance(node.action, Call) else node.action
        return self._values.temp(source.result, visit)

    def _before(self, channel: Channel, visit: Visit) -> _Mark:
        if len(visit.sources) == 1:
            return self._after(channel, visit.sources[0])
        traffic = self._traffic[channel]
        if ~visit.number not in traffic.marks:
            arms = [(source.guard, self._after(channel, source)) for source in visit.sources]
            if not arms:
                is_first = self._knowledge.starts_program(visit.frame.body) if traffic.remote else True
                mark = _EMPTY if is_first else _Mark(bits := sum(traffic.remote.values()), [], bits)
            elif all(each is arms[0][1] for _, each in arms):
                mark = arms[0][1]
            else:
                mark = _Mark(_union(each.stages for _, each in arms), arms)
            traffic.marks[~visit.number] = mark
        return traffic.marks[~visit.number]

    def _after(self, channel: Channel, visit: Visit) -> _Mark:
        traffic, start = self._traffic[channel], visit
        marks, points = traffic.marks, traffic.points
        while (mark := marks.get(visit.number)) is None:
            if (
                len(visit.sources) != 1
                or visit.skip
                or not points.isdisjoint(visit.points)
                or (traffic.remote and visit.call)
            ):
                mark = marks[visit.number] = self._change(channel, visit)
                break
            visit = visit.sources[0]
        marks[start.number] = mark
        return mark

    def _change(self, channel: Channel, visit: Visit) -> _Mark:
        traffic = self._traffic[channel]
        if visit.skip is not None:
            return self._after_skip(channel, visit, visit.skip.loop)
        if traffic.remote and visit.callee is not None:
            # What the callee did has been seen. A kill at the result would undo a def in it.
            return self._before(channel, visit)
        is_killed = not channel.killers.isdisjoint(visit.points)
        mark = self._pass(channel, visit, _EMPTY if is_killed else self._before(channel, visit), len(visit.points))
        if visit.call is not None and (started := self._started_by(traffic, visit.points[0] - 1)):
            return _Mark(mark.stages | started, [(TRUE, mark)], started)
        return mark

    def _pass(self, channel: Channel, visit: Visit, mark: _Mark, stop: int) -> _Mark:
        starts = self._traffic[channel].starts
        for position, point in enumerate(visit.points[:stop]):
            mark = _EMPTY if point in channel.killers else mark
            if point in starts:
                mark = _Mark(mark.stages | starts[point], [(TRUE, mark)], starts[point], visit, position)
        return mark

    def _started_by(self, traffic: _Traffic, call: int) -> int:
        return _union(bits for function, bits in traffic.remote.items() if self._knowledge.may_run(call, function))

    def _after_skip(self, channel: Channel, visit: Visit, loop: Loop) -> _Mark:
        traffic, body = self._traffic[channel], visit.frame.body
        points = self._points
        started = _union(
            bits
            for point, bits in traffic.starts.items()
            if points[point].body is body and _may_lie_in(points[point], loop)
        )
        if traffic.remote:
            calls = (body.action(at) for at in loop.nodes if isinstance(body.function.nodes[at].action, Call))
            started |= _union(self._started_by(traffic, call) for call in calls)
        if (channel, loop) not in self._passable:
            self._passable[channel, loop] = self._has_clear_round(channel, visit, loop)
        earlier = self._before(channel, visit) if self._passable[channel, loop] else _EMPTY
        return _Mark(earlier.stages | started, [(TRUE, earlier)] * 2, started, visit)

    def _has_clear_round(self, channel: Channel, visit: Visit, loop: Loop) -> bool:
        body = visit.frame.body
        successors = self._knowledge.layout(body).successors
        seen, pending = set(loop.heads), list(loop.heads)
        while pending:
            at = pending.pop()
            for successor in surviving_successors(body, at, successors[at], channel.killers, body.starts[at]):
                if successor in loop.heads:
                    return True
                if successor in loop.nodes and successor not in seen:
                    seen.add(successor)
                    pending.append(successor)
        return False


def _may_lie_in(point: Point, loop: Loop) -> bool:
    """A decided point is passed at any of several conditions."""
    if point.kind is not Kind.DECIDED:
        return point.node in loop.nodes
    decision = point.body.branch(point.node).decision
    return any(getattr(point.body.function.nodes[at].action, "decision", None) is decision for at in loop.nodes)


def _union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)
