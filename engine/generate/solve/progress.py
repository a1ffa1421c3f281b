"""Follows one run along the routes that are wanted, to know which waypoints it could pass next.

This only steers the search, so it may err either way: the run time judges what an input covers.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pathproof.facts.ir import Store
from pathproof.facts.program import Kind, Point, Program
from pathproof.generate.solve.memory import Writer
from pathproof.routes import Demand, Gap, Route
from pathproof.walking import killers_of


@dataclass(slots=True, eq=False)
class Stage:
    """A waypoint, with all that come before it. Sets of stages are sets of bits."""

    bit: int
    before: Stage | None
    point: int
    gap: Gap
    definition: int  # The latest def before it.
    next: list[Stage] = field(default_factory=list)
    serves: set[str] = field(default_factory=set)  # The obligations that it lies on the way to.
    completes: set[str] = field(default_factory=set)
    opens: dict[Demand | None, int] = field(default_factory=lambda: defaultdict(int))  # `next`, by where they lie.


def _is_def(point: Point) -> bool:
    return point.kind is Kind.ACTION and isinstance(point.body.function.nodes[point.node].action, Store)


class Stages:
    def __init__(self, program: Program, routes: Mapping[str, Sequence[Route]]) -> None:
        self.all: list[Stage] = []
        self.first = 0
        self.at: dict[int, int] = defaultdict(int)
        self.reading: dict[tuple[int, int], int] = defaultdict(int)  # By their point, and the def that they read.
        self.kept_by: dict[int, int] = defaultdict(int)  # By the def that they need to last.
        self.killed_by: dict[int, int] = defaultdict(int)
        self._program = program
        known: dict[tuple[Stage | None, int, Gap], Stage] = {}
        for name, route in ((name, route) for name, each in routes.items() for route in each):
            stage, definition = None, 0
            for _, point, gap in route:
                if (key := (stage, point, gap)) not in known:
                    known[key] = self._add(stage, point, gap, definition)
                stage, definition = known[key], point if _is_def(program.points[point]) else definition
                stage.serves.add(name)
            if stage:
                stage.completes.add(name)
        self._add_killers()

    def _add(self, before: Stage | None, point: int, gap: Gap, definition: int) -> Stage:
        self.all.append(stage := Stage(1 << len(self.all), before, point, gap, definition))
        if before is None:
            self.first |= stage.bit
        else:
            before.next.append(stage)
            scopes = gap.demands & {Demand.SAME_ACTIVATION, Demand.ENTERS, Demand.RETURNS}
            before.opens[min(scopes, default=None)] |= stage.bit
        if before and not gap.demands.isdisjoint((Demand.READS, Demand.KEEPS)):
            self.kept_by[definition] |= stage.bit
        if before and Demand.READS in gap.demands:
            self.reading[point, definition] |= stage.bit
        else:
            self.at[point] |= stage.bit
        return stage

    def _add_killers(self) -> None:
        sharing: dict[frozenset[int], int] = defaultdict(int)
        for stage in self.all:
            sharing[self.killers(stage)] |= stage.bit
        for killers, bits in sharing.items():
            for point in killers:
                self.killed_by[point] |= bits

    def killers(self, stage: Stage) -> frozenset[int]:
        before = stage.before
        return killers_of(self._program.points, before.point, stage.gap, stage.point) if before else frozenset()

    def members(self, bits: int) -> Iterator[Stage]:
        while bits:
            yield (stage := self.all[bits.bit_length() - 1])
            bits ^= stage.bit


@dataclass(slots=True, eq=False)
class Activation:
    outer: int = 0  # The stages that its callers wait for.
    live: int = 0
    entering: int = 0
    returning: int = 0


class Progress:
    def __init__(self, stages: Stages) -> None:
        self._stages = stages
        self._anywhere = stages.first
        self._overwritten = 0  # Stages whose def has been written over, at least in part.
        self.passed = 0
        self.points = stages.at.keys() | stages.killed_by.keys() | {point for point, _ in stages.reading}

    def live(self, activation: Activation) -> int:
        return (self._anywhere | activation.live | activation.outer) & ~self._overwritten

    def is_awaited(self, use: int, definition: int) -> bool:
        return (use, definition) in self._stages.reading

    def enter(self, caller: Activation) -> Activation:
        entering, caller.entering = caller.entering, 0
        return Activation(caller.outer | caller.live, entering)

    def overwrite(self, definition: int) -> None:
        self._overwritten |= self._stages.kept_by.get(definition, 0)

    def passes(self, point: int, activation: Activation, returned: int = 0, writers: Sequence[Writer] = ()) -> None:
        stages = self._stages
        reached = stages.at.get(point, 0) & (self._anywhere | activation.live | returned)
        for definition, writer in writers:
            is_own = writer is activation
            reached |= stages.reading.get((point, definition), 0) & (activation.live if is_own else self._anywhere)
        if killed := stages.killed_by.get(point):
            activation.live &= ~killed
            self._anywhere &= ~killed
        self.passed |= reached
        for stage in stages.members(reached):
            for scope, bits in stage.opens.items():
                self._overwritten &= ~bits
                if scope is Demand.SAME_ACTIVATION:
                    activation.live |= bits
                elif scope is Demand.ENTERS:
                    activation.entering |= bits
                elif scope is Demand.RETURNS:
                    activation.returning |= bits
                else:
                    self._anywhere |= bits
