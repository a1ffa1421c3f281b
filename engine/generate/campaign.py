"""The search, in rounds: mutation first, and then the solver beside it. Every find goes to the judge."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count, cycle, islice
from pathlib import Path
from random import Random
from time import monotonic, sleep
from typing import NamedTuple

from pathproof.analysis import Progress
from pathproof.facts.errors import UserError
from pathproof.generate.faults import Fault
from pathproof.generate.fitting import Fitted, fit
from pathproof.generate.goals import Goals
from pathproof.generate.inputs import Input
from pathproof.generate.judge import Passed, replay
from pathproof.generate.native import Driver
from pathproof.generate.solving import Solver
from pathproof.generate.station import Station
from pathproof.generate.surface import Surface
from pathproof.generate.wire import Job, Outcome, Run
from pathproof.model import Notice

# Work counts basic blocks, so that a seed gives the same search under any load.
_FIRST_WORK, _MOST_WORK, _LEAST_PATIENCE = 4_000_000, 64_000_000, 40_000_000
_FIRST_STEP_LIMIT, _MOST_STEP_LIMIT = 100_000, 25_000_000
_MILLISECONDS_FOR_A_RUN, _STEPS_IN_A_MILLISECOND = 200, 10_000
_SECONDS_FOR_A_NEW_SOLVER, _SECONDS_FOR_LAST_REPLAYS, _SECONDS_BETWEEN_LOOKS = 4, 3, 0.005
_FIRST_SECONDS_OF_SOLVING = 8
_MOST_SEEDS, _MOST_SLOW_RUNS = 30, 4


class Limits(NamedTuple):
    deadline: float  # By `time.monotonic()`.
    seed: int = 0
    gives_up: bool = True  # It ends early once neither mutation nor the solver finds anything.
    is_interrupted: Callable[[], bool] = lambda: False


class Test(NamedTuple):
    passed: Passed
    covers: frozenset[str]


class Campaign:
    def __init__(
        self, surface: Surface, stations: Sequence[Station], goals: Goals, limits: Limits, progress: Progress
    ) -> None:
        self._surface, self._goals, self._limits, self._progress = surface, goals, limits, progress
        self._stations = {each.home: each for each in stations}
        self._jobs, self._random = surface.analysis.options.jobs, Random(limits.seed)
        self._wanted = len(goals.open)
        self._drivers: list[Driver] = []
        self._solver: Solver | None = None
        self._solver_runs, self._open_at_last_solver = 0, -1
        self._step_limits = dict.fromkeys(stations, _FIRST_STEP_LIMIT)
        self._fruitless_slow_runs = 0
        self._time_up_at: float | None = None
        self.tests: list[Test] = []
        self.faults: dict[Notice, Fault] = {}
        self.notices: set[Notice] = set()

    def run(self, earlier: Iterable[tuple[int, Input]], scratch: Path) -> None:
        try:
            self._judge_given([fit(given, self._surface, home) for home, given in earlier], keeps_all=True)
            self._search(scratch)
        finally:
            for driver in self._drivers:
                driver.stop()
            if self._solver:
                self._solver.stop()

    @property
    def _is_time_up(self) -> bool:
        if self._time_up_at is None and (monotonic() >= self._limits.deadline or self._limits.is_interrupted()):
            self._time_up_at = monotonic()
        return self._time_up_at is not None

    def _search(self, scratch: Path) -> None:
        done = fruitless = 0
        has_slowed = False
        for number in count():
            before = len(self._goals.open)
            self._progress("finding inputs", self._wanted - before, self._wanted)
            is_solving = bool(self._solver and self._solver.is_running)
            is_solver_due = has_slowed and not is_solving and (before != self._open_at_last_solver or self._persists)
            has_stalled = fruitless >= max(_LEAST_PATIENCE, done // 2) and not (is_solving or is_solver_due)
            if not before or self._is_time_up or (has_stalled and self._limits.gives_up):
                break
            if is_solver_due:
                self._start_solver(scratch)
            work = min(_FIRST_WORK << number, _MOST_WORK)
            started = monotonic()
            if not self._mutate(work, max(1, self._jobs - (is_solving or is_solver_due))):
                break
            if is_solver_due and self._solver_runs == 1:
                # A small program's solver ends by then, and what it found comes in at the same place on every run.
                self._wait([], started + _SECONDS_FOR_A_NEW_SOLVER, self._solver)
            self._judge_solved()
            found = before - len(self._goals.open)
            done, fruitless = done + work, 0 if found else fruitless + work
            has_slowed |= number > 0 and 8 * found < before
        self._judge_solved()

    @property
    def _persists(self) -> bool:
        """With time to spend, a solver that found nothing gets other seeds now and then."""
        return not self._limits.gives_up and self._random.random() < 1 / (1 + self._solver_runs)

    def _mutate(self, work: int, lanes: int) -> bool:
        """Whether any entry can reach what is open."""
        wanted, frontier = self._goals.functions_that_reach(), self._goals.frontier()
        stations = [each for each in self._stations.values() if each.can_run(wanted)]
        turns = list(islice(cycle(stations), -(-len(stations) // lanes) * lanes))
        for first in range(0, len(turns), lanes):
            if self._is_time_up:
                break
            drivers = []
            for station in turns[first : first + lanes]:
                job = Job(
                    list(station.corpus),
                    self._step_limits[station],
                    _MILLISECONDS_FOR_A_RUN + self._step_limits[station] // _STEPS_IN_A_MILLISECOND,
                    work=max(work * lanes // len(turns), _FIRST_WORK // 2),
                    seed=self._random.getrandbits(64),
                    is_reusable=station.is_reusable,
                    wanted=wanted,
                    frontier=frontier,
                    known_faults=sorted(station.known_faults),
                )
                drivers.append(station.start(job))
            self._wait(drivers)
            for station, runs in zip(turns[first:], [each.finish() for each in drivers], strict=False):
                self._take_mutants(station, runs)
        return bool(stations)

    def _take_mutants(self, station: Station, runs: Iterable[Run]) -> None:
        candidates = []
        failed: dict[Outcome, list[bytes]] = defaultdict(list)
        claimed: set[str] = set()
        for run in runs:
            if run.outcome is not Outcome.FINISHED:
                if (place := run.trace[0] if run.trace else 0) not in station.known_faults:
                    failed[run.outcome].append(run.packed)
                station.known_faults.add(place)
            elif self._goals.is_news(names := self._goals.shown_by(run.marks) - claimed):
                candidates.append(run.packed)
                claimed |= names
            else:
                station.corpus[run.packed] = None
        self._judge(station, candidates)
        if not self._is_time_up:
            self._judge_cut_short(station, failed.pop(Outcome.TOO_LARGE, []), failed.pop(Outcome.TOO_SLOW, []))
            self._judge(station, [each for own in failed.values() for each in own])

    def _judge_cut_short(self, station: Station, large: list[bytes], slow: list[bytes]) -> None:
        """If a run only needed more room, the search gets more too. A hang is dear to confirm, so few are."""
        slow = slow[: self._fruitless_slow_runs < _MOST_SLOW_RUNS or not station.corpus]
        known = len(self.tests)
        self._judge(station, [*large, *slow])
        if len(self.tests) > known:
            self._step_limits[station] = min(4 * self._step_limits[station], _MOST_STEP_LIMIT)
        else:
            self._fruitless_slow_runs += len(slow)

    def _judge_given(self, inputs: Iterable[Fitted | None], keeps_all: bool = False) -> None:
        packed: dict[Station, list[bytes]] = defaultdict(list)
        for fitted in filter(None, inputs):
            if each := (station := self._stations[fitted.home]).pack(fitted):
                packed[station].append(each)
        for station, own in packed.items():
            self._judge(station, own, keeps_all)

    def _judge(self, station: Station, inputs: Sequence[bytes], keeps_all: bool = False) -> None:
        judgement = replay(station, inputs, self._wait_for_all if keeps_all else self._wait_for_replays)
        if keeps_all and not judgement.is_whole:
            cause = "the replay of the stored inputs was cut short, so they and the suite are left as they were"
            raise UserError("no-driver", cause, "check the free memory, and the free space for temporary files")
        # One that covers nothing new may still make a smaller suite, so long as it was found for something.
        tests = [Test(each, self._goals.shown_by(each.marks)) for each in judgement.passed]
        tests = [each for each in tests if keeps_all or self._goals.is_news(each.covers)]
        for test in tests:
            self._goals.settle(test.covers)
        self.tests += tests
        station.corpus |= dict.fromkeys(each.packed for each in judgement.passed)
        for fault in judgement.faults:
            self.faults.setdefault(fault.notice, fault)

    def _start_solver(self, scratch: Path) -> None:
        self._judge_solved()
        left = list(self._goals.open.values())
        deadline = min(self._limits.deadline, monotonic() + _FIRST_SECONDS_OF_SOLVING * (1 + self._solver_runs))
        seed = self._random.getrandbits(32)
        self._solver = Solver(self._surface.analysis, left, self._seeds(), seed, deadline, scratch)
        self._solver_runs, self._open_at_last_solver = self._solver_runs + 1, len(left)

    def _seeds(self) -> list[Input]:
        """Inputs that between them come near all that is open."""
        near, usable = set(self._goals.frontier()), [each.passed for each in self.tests]
        self._random.shuffle(usable)
        seeds: list[Input] = []
        while usable and len(seeds) < _MOST_SEEDS:
            best = max(usable, key=lambda each: len(near & each.marks) / (200 + len(each.packed)))
            if near.isdisjoint(best.marks):
                break
            seeds.append(best.fitted.given)
            near -= best.marks
        return seeds

    def _judge_solved(self) -> None:
        if self._solver:
            self._judge_given([fit(each, self._surface) for each in self._solver.take()])
            if self._solver.failure:
                message = f"the solver stopped early, and mutation went on without it: {self._solver.failure}"
                self.notices.add(Notice("solver-failed", message))

    def _wait(self, drivers: Sequence[Driver], until: float = float("inf"), solver: Solver | None = None) -> None:
        self._wait_while([*drivers, *filter(None, [solver])], lambda: not self._is_time_up and monotonic() < until)

    def _wait_for_replays(self, drivers: Sequence[Driver]) -> None:
        def has_time() -> bool:
            return not self._is_time_up or monotonic() < (self._time_up_at or 0) + _SECONDS_FOR_LAST_REPLAYS

        self._wait_while(drivers, has_time)

    def _wait_for_all(self, drivers: Sequence[Driver]) -> None:
        """What an earlier run found is never lost for lack of time."""
        self._wait_while(drivers, lambda: True)

    def _wait_while(self, processes: Sequence[Driver | Solver], has_time: Callable[[], bool]) -> None:
        self._drivers = [each for each in (*self._drivers, *processes) if isinstance(each, Driver) and each.is_running]
        while any(each.is_running for each in processes) and has_time():
            _ = self._solver and self._solver.is_running  # This also watches its memory.
            sleep(_SECONDS_BETWEEN_LOOKS)
