"""Runs an input, picks the most promising turn that no run has taken, solves for it, and runs that."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from time import monotonic

from pathproof.analysis import Analysis
from pathproof.facts.recursion import make_room
from pathproof.generate.inputs import Input
from pathproof.generate.order import Distances, Order, dead_points
from pathproof.generate.solve.frontier import Frontier, Place, Run
from pathproof.generate.solve.machine import Fork, Machine
from pathproof.generate.solve.path import Algebra
from pathproof.generate.solve.progress import Stages
from pathproof.generate.solve.query import Queries
from pathproof.generate.solve.sketch import Sketch, changed, sketch_of
from pathproof.generate.solve.source import Source
from pathproof.generate.solve.starts import first_sketches
from pathproof.model import Obligation

_PATIENCE, _PATIENCE_FOR_EACH = 150, 10  # Turns in a row that may cover nothing.
_LOOSENED_TRIES, _LOOSENINGS = 3, 2
_EXACT_COUNTS = 16
_STEPS_FOR_A_TURN = 500  # What a query costs, in steps of a run.


class Search:
    def __init__(
        self, analysis: Analysis, obligations: Iterable[Obligation], seed: int = 0, order: Order = Order.PREDICATES
    ) -> None:
        make_room()
        ranked = sorted(obligations, key=lambda each: each.predicates)
        self._routes = {each.id: analysis.routes[each.id] for each in ranked}
        self.open = set(self._routes)  # Those that no run here has covered.
        self.turns = 0
        self._knowledge, self._source = analysis.knowledge, Source(analysis.compilations)
        self._stages, self._algebra = Stages(analysis.program, self._routes), Algebra()
        self.queries = Queries(self._algebra)
        searches = len({(each.point, self._stages.killers(each)) for each in self._stages.all})
        distances = Distances(analysis.knowledge, dead_points(analysis), order, searches)
        self._frontier = Frontier(self._stages, distances, order, seed)
        self._features: set[tuple[int, int]] = set()
        self._outcomes: set[int] = set()
        self._passed = self._steps = 0

    def inputs(self, deadline: float, seeds: Sequence[Input] = (), most_turns: float = inf) -> Iterator[Input]:
        """Ends when all is covered, no turn is left, time is up, or many turns in a row have covered nothing."""
        routes = (route for each in self._routes.values() for route in each)
        starts = deque([*map(sketch_of, seeds), *first_sketches(self._knowledge, routes)])
        latest = starting = turning = 0
        while self.open and monotonic() < deadline and self.turns < most_turns:
            steps, is_patient = self._steps, self.turns - latest < self._patience
            # Starts may be many and long, so they share the work with turns.
            if is_patient and (2 * turning < starting or not starts) and (taken := self._frontier.take()):
                found = self._take(*taken)
                turning += self._steps - steps + _STEPS_FOR_A_TURN
            elif starts:
                found, _ = self._run(starts.popleft(), None)
                starting += self._steps - steps + _STEPS_FOR_A_TURN
            else:
                return
            if found:
                latest = self.turns
                yield found

    def _take(self, place: Place, run: Run, fork: Fork) -> Input | None:
        self.turns += 1
        sketch = self._turn(run, fork, self._frontier.tries(place) < _LOOSENED_TRIES)
        known = self._passed, len(self._outcomes)
        found, is_new = self._run(sketch, run) if sketch else (None, False)
        if known == (self._passed, len(self._outcomes)):
            self._frontier.charge(place)
        if not is_new:
            self._frontier.was_fruitless(place)
        return found

    @property
    def _patience(self) -> int:
        return _PATIENCE + _PATIENCE_FOR_EACH * len(self.open)

    def _turn(self, run: Run, fork: Fork, may_loosen: bool) -> Sketch | None:
        """If the path forbids the turn, the conditions in the way are let go: a later turn may find the way back."""
        conditions = self.queries.related(run.conditions[: fork.depth], fork.literal)
        for attempt in range(1 + may_loosen * _LOOSENINGS):
            answer = self.queries.solve(conditions, fork.literal, run.start)
            if isinstance(answer, dict):
                parts = self._algebra.parts
                values = {parts[term]: value for term, value in answer.items() if value != run.start[term]}
                return changed(run.sketch, values, run.targets)
            if not answer:
                break
            conditions = [] if attempt else [each for each in conditions if each not in answer]
        return None

    def _run(self, sketch: Sketch, parent: Run | None) -> tuple[Input | None, bool]:
        """The input if it covers something open, and whether the run did anything new."""
        machine = Machine(self._source, self._stages, self._algebra, sketch)
        machine.run(self._knowledge.whole_program)
        self._steps += machine.steps
        features = {
            (outcome, times if times < _EXACT_COUNTS else -times.bit_length())
            for outcome, times in machine.outcomes.items()
        }
        passed = machine.progress.passed
        is_new = not features <= self._features or bool(passed & ~self._passed)
        self._features |= features
        self._outcomes.update(machine.outcomes)
        self._frontier.was_forced(machine.forced - self._outcomes)
        self._passed |= passed
        covered = {name for stage in self._stages.members(passed) for name in stage.completes} & self.open
        if covered and not machine.has_failed:
            self.open -= covered
            self._frontier.keep(self.open)
        staleness = 0 if is_new or parent is None else parent.staleness + 1
        path = machine.path
        self._frontier.add(Run(sketch, path.conditions, path.start, machine.world.targets, staleness), machine.forks)
        return machine.world.whole_input() if covered and not machine.has_failed else None, is_new
