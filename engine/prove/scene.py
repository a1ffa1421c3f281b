"""Unrolls a function, with the callers and callees that a proof may look at, into a graph with no cycle.

A loop shows its last round, the round before it if there was one, and one skip for all earlier rounds, after which
whatever the loop writes has any value. So every execution, of any length, has a path here up to any one moment.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pathproof.facts.ir import Branch, Call
from pathproof.facts.program import Body
from pathproof.prove.circuit import FALSE, TRUE, Circuit, Reason
from pathproof.prove.knowledge import EVERYTHING, Knowledge
from pathproof.prove.loops import Loop
from pathproof.prove.setting import Plan


@dataclass(slots=True, eq=False)
class Frame:
    """One activation."""

    body: Body
    plan: Plan
    call: Visit | None = None
    is_last: bool = True  # Every loop around its call is in its last round.
    rounds: list[Round] = field(default_factory=list)
    waiting: dict[int, list[Visit]] = field(default_factory=lambda: defaultdict(list))
    shown: set[int] | None = None  # Its nodes that matter, unless all do.


@dataclass(slots=True, eq=False)
class Round:
    loop: Loop
    is_last: bool
    again: dict[int, list[Visit]] = field(default_factory=lambda: defaultdict(list))


@dataclass(slots=True, eq=False)
class Visit:
    """A moment on a path. Several sources have guards that exclude each other."""

    number: int
    frame: Frame
    sources: Sequence[Visit]
    guard: int
    points: Sequence[int] = ()
    node: int | None = None  # The node whose loads and action happen here.
    clobbers: int = 0  # The cells that unseen code may write here.
    call: int | None = None  # The node whose call has just returned.
    callee: Frame | None = None  # Its activation, if that is shown.
    skip: Skip | None = None
    forgets: bool = False  # A setjmp returns here, so even private locals have any value.

    def path_back(self) -> Iterator[Visit]:
        """One way back to the start, which passes all that lies on every way."""
        yield (visit := self)
        while visit.sources:
            yield (visit := visit.sources[0])


@dataclass(slots=True, eq=False)
class Skip:
    """The rounds of one run of a loop that are not shown."""

    loop: Loop
    visit: Visit
    witness: Visit  # Where the round before the last one has ended, or else the last one has.
    end: Visit  # Where the last round has ended and another would start.


class Scene:
    def __init__(self, knowledge: Knowledge, plan: Plan, real_callees: bool) -> None:
        self.knowledge = knowledge
        self.real_callees = real_callees
        self.circuit = Circuit()
        self.visits: list[Visit] = []
        self.skips: list[Skip] = []
        self.branches: list[tuple[Visit, list[int]]] = []  # With the guard of each outcome.
        self.last_visits: dict[int, list[Visit]] = defaultdict(list)  # Where an execution may be cut off, by point.
        self.root = Frame(plan.body, plan)
        self._run(self.root, self._visit(self.root, [], guard=TRUE))

    def call_writes(self, call: int) -> int:
        is_stubbed = not self.real_callees and call in self.knowledge.targets
        return EVERYTHING if is_stubbed else self.knowledge.writes(call)

    def _visit(self, frame: Frame, sources: Sequence[Visit], points: Sequence[int] = (), guard: int = 0) -> Visit:
        guard = guard or (
            sources[0].guard if len(sources) == 1 else self.circuit.any(*[each.guard for each in sources])
        )
        visit = Visit(len(self.visits), frame, sources, guard, points)
        self.visits.append(visit)
        if points and frame.plan.is_watched and self._is_last(frame):
            for point in points:
                self.last_visits[point].append(visit)
        return visit

    def _is_last(self, frame: Frame) -> bool:
        return frame.is_last and (not frame.rounds or all(each.is_last for each in frame.rounds))

    def _fork(self, visit: Visit, ways: int) -> list[Visit]:
        return [self._visit(visit.frame, [visit], guard=guard) for guard in self.circuit.fork(visit.guard, ways)]

    def _run(self, frame: Frame, start: Visit) -> list[Visit]:
        """Returns the visit of the exit, if a path gets there."""
        frame.waiting[0].append(start)
        if frame.plan.detours:
            frame.shown = frame.plan.nodes_before_detours(self.knowledge)
        self._items(frame, self.knowledge.layout(frame.body).items)
        return frame.waiting.pop(len(frame.body.starts), [])

    def _items(self, frame: Frame, items: list[int | Loop]) -> None:
        for item in items:
            if isinstance(item, Loop):
                self._loop(frame, item)
            elif sources := frame.waiting.pop(item, None):
                self._node(frame, item, sources)

    def _loop(self, frame: Frame, loop: Loop) -> None:
        is_doubled = (
            loop.height <= frame.plan.doubled_height and frame.body.starts[loop.heads[0]] not in self.knowledge.tangled
        )
        firsts, skipping = {}, []
        for head in loop.heads:
            if sources := frame.waiting.pop(head, None):
                to_skip, *firsts[head] = self._fork(self._visit(frame, sources), 2 + is_doubled)
                skipping.append(to_skip)
        if not skipping:
            return
        skipped = self._visit(frame, skipping)
        ways = self._fork(skipped, len(loop.heads)) if len(loop.heads) > 1 else [skipped]
        again = {head: [way] for head, way in zip(loop.heads, ways, strict=True)}
        ends = []
        for is_last in (False, True)[not is_doubled :]:
            for head in loop.heads:
                frame.waiting[head] = [*again.get(head, ()), *([firsts[head].pop()] if head in firsts else ())]
            frame.rounds.append(Round(loop, is_last))
            self._items(frame, loop.items)
            again = {head: [self._visit(frame, sources)] for head, sources in frame.rounds.pop().again.items()}
            ends.append(self._visit(frame, [visit for [visit] in again.values()]))
        skipped.skip = Skip(loop, skipped, ends[0], ends[-1])
        self.skips.append(skipped.skip)

    def _go(self, visit: Visit, target: int) -> None:
        frame = visit.frame
        if frame.shown is not None and target not in frame.shown:
            return
        for current in reversed(frame.rounds):
            if target in current.loop.nodes:
                (current.again if target in current.loop.heads else frame.waiting)[target].append(visit)
                return
            if not current.is_last:
                return
        frame.waiting[target].append(visit)

    def _node(self, frame: Frame, at: int, sources: list[Visit]) -> None:
        body, knowledge = frame.body, self.knowledge
        node = body.function.nodes[at]
        if node.loads and knowledge.is_barrier(node):
            sources = [self._visit(frame, sources)]
            sources[0].clobbers = knowledge.outside_writes
        visit = self._visit(frame, sources, range(body.starts[at], body.action(at) + (node.action is not None)))
        visit.node = at
        successors = knowledge.layout(body).successors[at]
        if isinstance(node.action, Call):
            returned = self._call(visit, at)
            if returned is None:
                return
            visit = returned
        if isinstance(node.action, Branch):
            guards = self.circuit.fork(visit.guard, len(successors))
            self.branches.append((visit, guards))
            for index, (guard, successor) in enumerate(zip(guards, successors, strict=True)):
                outcome = body.outcome(at, index)
                points = (outcome, body.decided[outcome]) if outcome in body.decided else (outcome,)
                self._go(self._visit(frame, [visit], points, guard), successor)
        elif at == body.function.exit:
            frame.waiting[at + 1].append(visit)
        elif successors:
            ways = self._fork(visit, len(successors)) if len(successors) > 1 else [visit]
            for way, successor in zip(ways, successors, strict=True):
                self._go(way, successor)

    def _call(self, visit: Visit, at: int) -> Visit | None:
        """Returns where the call has returned, if it can."""
        frame, call = visit.frame, visit.frame.body.action(at)
        is_last = self._is_last(frame)
        if is_last and (detours := frame.plan.detours.get(call)):
            returning, *others = self._fork(visit, 1 + len(detours))
            for way, detour in zip(others, detours, strict=True):
                self._run(Frame(detour.body, detour, visit), way)
        else:
            returning = visit
        if frame.shown is not None and frame.shown.isdisjoint(self.knowledge.layout(frame.body).successors[at]):
            return None
        if plan := frame.plan.inlined.get(call):
            callee = Frame(plan.body, plan, visit, is_last)
            if not (exits := self._run(callee, returning)):
                return None
            returned = self._visit(frame, exits, (call + 1,))
            returned.callee = callee
        else:
            if call in frame.plan.stops:
                returning, _ = self._fork(returning, 2)
                self.circuit.require(returning.guard, returning.guard, FALSE, Reason("stop", call))
            returned = self._visit(frame, [returning], (call + 1,))
            returned.clobbers, returned.forgets = self.call_writes(call), call in self.knowledge.setjmps
        returned.call = at
        return returned
