"""The turns that no run has taken yet, the nearest to a wanted waypoint first."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from operator import itemgetter
from random import Random

from pathproof.generate.order import Distances, Order
from pathproof.generate.solve.machine import Fork
from pathproof.generate.solve.progress import Stage, Stages
from pathproof.generate.solve.sketch import Sketch, Target
from pathproof.prove.terms import Term
from pathproof.routes import Demand

_FAR = 40  # From a turn that leads to no waypoint. It may still change what a later call finds.
_RETRY = 4  # What each fruitless try adds to a distance.
_CHARGE = 2  # What a turn that passes nothing new adds to every distance to its stage.
_MOST_FORCED = 12
_NEAREST = 24
_TURNS_OF_ONE_RUN = 12  # At one place.


@dataclass(eq=False)
class Run:
    sketch: Sketch
    conditions: list[int]
    start: dict[Term, int]
    targets: dict[int, Target]
    staleness: int  # How many runs in a row, up to this one, have done nothing new.


@dataclass(eq=False)
class Place:
    """The turns at one point, with the same stages under way."""

    point: int
    ahead: list[tuple[int, Stage | None]]  # With their distances.
    turns: list[tuple[int, int, int, Run, Fork]] = field(default_factory=list)


class Frontier:
    def __init__(self, stages: Stages, distances: Distances, order: Order, seed: int) -> None:
        self._stages, self._distances, self._order, self._random = stages, distances, order, Random(seed)
        self._wanted = (1 << len(stages.all)) - 1
        self._places: dict[tuple[int, int], Place] = {}
        self._queue: list[tuple[int, int, Place]] = []
        self._tries: Counter[tuple[Stage | None, int]] = Counter()
        self._spent: Counter[Stage | None] = Counter()  # So that a stage that cannot be reached starves no other.
        self._forced: Counter[int] = Counter()
        self._by_point: dict[int, list[Stage]] = {}
        for stage in stages.all:
            self._by_point.setdefault(stage.point, []).append(stage)
        self._ways: dict[Stage, tuple[dict[int, int], int]] = {}
        self._seen: set[int] = set()
        self._numbers = ((self._random.getrandbits(8) << 48) + each for each in count())  # These break ties.

    def keep(self, obligations: Collection[str]) -> None:
        self._wanted = sum(each.bit for each in self._stages.all if not each.serves.isdisjoint(obligations))

    def _way(self, stage: Stage) -> tuple[dict[int, int], int]:
        """The distances to a stage, and from it to the end of the nearest route."""
        if stage not in self._ways:
            is_local = stage.before is not None and Demand.SAME_ACTIVATION in stage.gap.demands
            rests = (near.get(stage.point, _FAR) + rest for near, rest in map(self._way, stage.next))
            rest = 0 if stage.completes else min(rests)
            self._ways[stage] = self._distances.to(stage.point, self._stages.killers(stage), is_local), rest
        return self._ways[stage]

    def add(self, run: Run, forks: list[Fork]) -> None:
        prefixes = [hash(run.sketch.calls)]
        for literal in run.conditions:
            prefixes.append(hash((prefixes[-1], literal)))
        self._seen.update(prefixes)
        grouped: dict[Place, list[Fork]] = {}
        for fork in forks:
            if (key := hash((prefixes[fork.depth], fork.literal))) not in self._seen:
                self._seen.add(key)
                grouped.setdefault(self._place(fork), []).append(fork)
        for place, turns in grouped.items():
            if not place.turns:
                heappush(self._queue, (self._aim(place)[0], next(self._numbers), place))
            if len(turns) > _TURNS_OF_ONE_RUN:
                turns = turns[: _TURNS_OF_ONE_RUN // 2] + turns[-_TURNS_OF_ONE_RUN // 2 :]
            for fork in turns:
                heappush(place.turns, (run.staleness, fork.depth, next(self._numbers), run, fork))

    def _place(self, fork: Fork) -> Place:
        if (key := (fork.point, fork.live & self._wanted)) not in self._places:
            ahead: list[tuple[int, Stage | None]] = [(_FAR, None)]
            for stage in self._stages.members(key[1]):
                near, rest = self._way(stage)
                if fork.point in near:
                    is_random = self._order is Order.RANDOM
                    ahead.append((self._random.randrange(_FAR) if is_random else near[fork.point] + rest, stage))
            self._places[key] = Place(fork.point, sorted(ahead, key=lambda each: each[0]))
        return self._places[key]

    def _nearest(self, place: Place) -> list[tuple[int, Stage | None]]:
        place.ahead = [each for each in place.ahead if each[1] is None or each[1].bit & self._wanted]
        return place.ahead[:_NEAREST]

    def _aim(self, place: Place) -> tuple[int, Stage | None]:
        """The stage that a turn here serves best, and its cost."""
        tries, spent, point = self._tries, self._spent, place.point
        costs = ((far + _RETRY * tries[stage, point] + spent[stage], stage) for far, stage in self._nearest(place))
        return min(costs, key=itemgetter(0))

    def take(self) -> tuple[Place, Run, Fork] | None:
        while self._queue:
            known, _, place = heappop(self._queue)
            if (cost := self._aim(place)[0]) > known:
                heappush(self._queue, (cost, next(self._numbers), place))
                continue
            *_, run, fork = heappop(place.turns)
            if place.turns:
                heappush(self._queue, (cost, next(self._numbers), place))
            return place, run, fork
        return None

    def tries(self, place: Place) -> int:
        return min(self._tries[stage, place.point] for _, stage in self._nearest(place))

    def charge(self, place: Place) -> None:
        self._spent[self._aim(place)[1]] += _CHARGE

    def was_forced(self, outcomes: Iterable[int]) -> None:
        """A run came to the conditions of these outcomes, and no other input on its path would have taken them."""
        for point in outcomes:
            self._forced[point] += 1
            if self._forced[point] <= _MOST_FORCED:
                self._spent.update(self._by_point.get(point, ()))

    def was_fruitless(self, place: Place) -> None:
        self._tries.update((stage, place.point) for _, stage in self._nearest(place))
