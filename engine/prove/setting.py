"""Chooses which callers and callees a proof looks into, within a budget."""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from pathproof.facts.program import Body
from pathproof.model import PatternClass
from pathproof.prove.knowledge import Knowledge


class Budget(NamedTuple):
    """Sizes count the nodes of unrolled graphs. Nothing here is a time, so verdicts do not depend on load."""

    largest: int  # Of one function, for clingo.
    questions: int  # Its size times the legs that clingo is asked about. Single points are always asked.
    conflicts: int  # Of one call of clingo.
    largest_for_z3: int
    questions_for_z3: int
    inlined: int  # What callees may add to a scene.
    callers: int  # Of all the scenes that show a function's callers.
    small_scene: int  # Up to this many visits, a scene gets its whole budget for invariants.
    claims: int  # Guessed invariants in one scene.
    work: int  # Z3's resource units for the goals of one scene. A small scene's invariants get four times as much.


BUDGETS = {
    "low": Budget(8_000, 1_000_000, 50_000, 0, 0, 0, 0, 1, 0, 0),
    "normal": Budget(12_000, 3_000_000, 100_000, 700, 500_000, 250, 600, 120, 300, 1_500_000),
    "high": Budget(40_000, 200_000_000, 1_000_000, 3_000, 20_000_000, 800, 2_000, 600, 1_000, 8_000_000),
}
_DEEPEST_CALLERS = 6
_NEAR_SHARE = 4  # Scenes of the direct callers are tried when larger ones have failed.
_SMALL_PROGRAM = 2_000


def budget_for(effort: str, knowledge: Knowledge) -> Budget:
    """A small program has few scenes, and so can afford larger ones. They pay only if its start is known."""
    budget = BUDGETS[effort]
    if not knowledge.whole_program or sum(len(body.starts) for body in knowledge.bodies.values()) > _SMALL_PROGRAM:
        return budget
    return budget._replace(inlined=budget.inlined * 3, small_scene=budget.small_scene * 3)


class Setting(NamedTuple):
    """Whether a proof may rest on the real callers and callees. Only Z3 looks at their code."""

    solver: str
    callers: bool
    callees: bool
    is_near: bool = False  # Only direct callers are shown. That keeps scenes small, and allows for recursion.

    @property
    def kind(self) -> PatternClass:
        return list(PatternClass)[self.callers + 2 * self.callees]


CHEAP, STRONGEST = Setting("clingo", True, True), Setting("z3", True, True)
NEAR = STRONGEST._replace(is_near=True)
WEAKER = [
    *(Setting(solver, callers, False) for callers in (False, True) for solver in ("clingo", "z3")),
    NEAR._replace(callees=False),
    *(Setting(solver, False, True) for solver in ("clingo", "z3")),
]
SETTINGS = [*WEAKER, CHEAP, NEAR, STRONGEST]


@dataclass(eq=False)
class Plan:
    """How to unroll one activation. Its calls are keyed by their points."""

    body: Body
    doubled_height: int  # Loops up to this height show two rounds, and taller ones only the last.
    is_watched: bool = False  # Goals in it are asked about.
    inlined: dict[int, Plan] = field(default_factory=dict)
    detours: dict[int, list[Plan]] = field(default_factory=dict)  # Callees that are entered, but never left.
    stops: set[int] = field(default_factory=set)

    def nodes_before_detours(self, knowledge: Knowledge) -> set[int]:
        """In a caller, nothing matters from which no path leads on to a detour."""
        ends = [knowledge.program.points[call].node for call in self.detours]
        return knowledge.layout(self.body).leading_to(ends)


class Planner:
    def __init__(self, knowledge: Knowledge, budget: Budget) -> None:
        self._knowledge = knowledge
        self._budget = budget
        self._surroundings = cache(self._find_surroundings)

    def size(self, body: Body) -> int:
        return self._knowledge.layout(body).sizes[self._height(body, self._budget.largest)]

    def _height(self, body: Body, largest: int) -> int:
        return max(bisect_right(self._knowledge.layout(body).sizes, largest) - 1, 0)

    def plans(self, subject: Body, setting: Setting) -> list[Plan]:
        """Every execution of the subject has a path in one of them. None is made for a function that is too large."""
        is_z3 = setting.solver == "z3"
        largest = self._budget.largest_for_z3 if is_z3 else self._budget.largest
        if len(self._knowledge.layout(subject).reached) > largest:
            return []
        if setting.is_near:
            covered, roots = {subject.number}, self._direct_callers(subject)
        else:
            covered, roots = self._surroundings(subject) if is_z3 and setting.callers else (set(), [subject])
        builder = _Builder(self._knowledge, subject, covered, setting.callees, lambda body: self._height(body, largest))
        room = self._budget.inlined // (_NEAR_SHARE if setting.is_near else 1) if is_z3 and setting.callees else 0
        return [builder.build(root, room) for root in roots]

    def _direct_callers(self, subject: Body) -> list[Body]:
        """None if they are too large, or are what the other settings show."""
        knowledge = self._knowledge
        callers = [knowledge.program.points[call].body for call in knowledge.callers[subject.number]]
        roots = list(dict.fromkeys(callers))
        size = sum(map(self.size, roots)) + len(callers) * self.size(subject)
        is_new = subject.number not in knowledge.roots and self._surroundings(subject)[0] != {subject.number}
        return roots if is_new and size <= self._budget.callers else []

    def _find_surroundings(self, subject: Body) -> tuple[set[int], list[Body]]:
        """The functions whose every call will be shown, and those that start with a free entry."""
        knowledge = self._knowledge
        covered: set[int] = set()
        roots, tried = [subject.number], set[int]()
        while candidates := [each for each in roots if each not in knowledge.roots and each not in tried]:
            tried.add(function := candidates[0])
            callers = [knowledge.program.points[call].body.number for call in knowledge.callers[function]]
            wider = [each for each in dict.fromkeys([*roots, *callers]) if each != function and each not in covered]
            size = sum(self._spine_size(each, {*covered, function}, ()) for each in wider)
            is_recursive = any(knowledge.may_run(call, function) for call in knowledge.bodies[function].calls)
            if 0 < size <= self._budget.callers and not is_recursive:
                covered.add(function)
                roots = wider
        return covered, [knowledge.bodies[each] for each in roots]

    def _spine_size(self, function: int, covered: set[int], above: tuple[int, ...]) -> int:
        body = self._knowledge.bodies[function]
        total = self.size(body) if len(above) < _DEEPEST_CALLERS else self._budget.callers + 1
        for call in body.calls:
            for callee in covered.intersection(self._knowledge.targets.get(call, ())):
                if total <= self._budget.callers:
                    total += self._spine_size(callee, covered, (*above, function))
        return total


class _Builder:
    def __init__(
        self, knowledge: Knowledge, subject: Body, covered: set[int], callees: bool, height: Callable[[Body], int]
    ) -> None:
        self._knowledge, self._subject, self._covered = knowledge, subject, covered
        self._callees, self._height = callees, height

    def build(self, root: Body, room: int) -> Plan:
        """Callees are inlined breadth first, small ones first, and those of the subject before those of its callers."""
        top = Plan(root, self._height(root))
        # Each entry has the functions above it, how often it is copied, and whether it must surely return.
        spine: list[tuple[Plan, tuple[Body, ...], int, bool]] = [(top, (), 1, False)]
        for plan, above, _, _ in spine:
            # A subject that calls itself is first shown as its own caller.
            plan.is_watched = plan.body is self._subject and (plan is not top or not self._covered)
            for call in () if plan.is_watched else plan.body.calls:
                for target in sorted(self._covered.intersection(self._knowledge.targets.get(call, ()))):
                    body = self._knowledge.bodies[target]
                    plan.detours.setdefault(call, []).append(detour := Plan(body, self._height(body)))
                    spine.append((detour, (*above, plan.body), 1, False))
        pending = deque(sorted(spine, key=lambda each: not each[0].is_watched))
        while self._callees and pending:
            plan, above, copies, must_return = pending.popleft()
            counts = self._knowledge.layout(plan.body).copies[plan.doubled_height]
            early = _early_calls(plan.body)
            for call in sorted(plan.body.calls, key=self._callee_size):
                at = self._knowledge.program.points[call].node
                if at not in counts or plan.body.starts[at] in self._knowledge.tangled:
                    continue
                is_early = must_return or at in early
                callee = self._inlinable(call, (*above, plan.body), is_early) if room else None
                if call in self._knowledge.never_returns:
                    plan.stops |= set() if is_early else {call}
                elif callee is not None:
                    inner = Plan(callee, self._height(callee), plan.is_watched and plan.body is self._subject)
                    cost = copies * counts[at] * self._knowledge.layout(callee).sizes[inner.doubled_height]
                    if cost <= room:
                        room -= cost
                        plan.inlined[call] = inner
                        pending.append((inner, (*above, plan.body), copies * counts[at], is_early))
        return top

    def _callee_size(self, call: int) -> int:
        callee = self._knowledge.bodies.get(self._knowledge.must_call.get(call, 0))
        return len(callee.starts) if callee else 0

    def _inlinable(self, call: int, above: tuple[Body, ...], must_return: bool) -> Body | None:
        callee = self._knowledge.bodies.get(self._knowledge.must_call.get(call, 0))
        if callee is None or callee in above or callee.number in self._knowledge.has_setjmp:
            return None
        return callee if not must_return or self._knowledge.layout(callee).surely_ends else None


def _early_calls(body: Body) -> set[int]:
    """The nodes whose calls C may put off until after later nodes. Those learn nothing from their returning."""
    return {
        event
        for group in body.function.unsequenced
        for events in group.operands[:-1]
        for event in events
        if isinstance(event, int)
    }
