"""Keeps each function's proofs in the store, under a hash of everything that they read."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.metadata import version
from itertools import accumulate, count
from pathlib import Path
from typing import Any

from pathproof import caches
from pathproof.facts.program import Body
from pathproof.model import PatternClass
from pathproof.options import RULES, SCHEMA
from pathproof.prove.explain import Proof
from pathproof.prove.knowledge import ANY_STUB, Knowledge
from pathproof.prove.legs import Channel, Leg
from pathproof.prove.setting import SETTINGS, Budget, Plan, Planner
from pathproof.prove.shapes import Shape
from pathproof.prove.user_rules import UserRules

Answer = dict[int, tuple[Proof, ...]]


@cache
def _prover_version() -> str:
    """The code and rules that turn a task into its proofs."""
    files = [*sorted(Path(__file__).parent.glob("*.py")), RULES / "consistency.lp"]
    files += map(SCHEMA.with_name, ("arithmetic.py", "floats.py"))
    return caches.key_of(
        [each.read_bytes() for each in files], [version(each) for each in ("pathproof", "clingo", "z3-solver", "numpy")]
    )


class ProofStore:
    """A point is stored as the position of its function among those that the task reads, and its offset there."""

    def __init__(self, folder: Path, knowledge: Knowledge, budget: Budget, user_rules: UserRules | None) -> None:
        self._user_rules = user_rules
        self._folder, self._knowledge, self._budget = folder / _prover_version(), knowledge, budget
        caches.prefer(self._folder, "[0-9a-f]*", 1)
        self._planner = Planner(knowledge, budget)
        self._shape = cache(lambda body: Shape(knowledge, body))

    def recall(self, function: int, legs: list[Leg], prove: Callable[[], Answer]) -> Answer:
        key, bodies = self._key(self._knowledge.bodies[function], legs)
        file = self._folder / key[:2] / key
        stored_key, records = caches.unpacked(caches.recall(file)) or (None, {})
        if stored_key == key:
            return {int(leg): tuple(_proof(each, bodies) for each in proofs) for leg, proofs in records.items()}
        answer = prove()
        positions = {body: position for position, body in enumerate(bodies)}
        records = {leg: [self._record(each, positions) for each in proofs] for leg, proofs in answer.items()}
        caches.keep(file, caches.packed([key, records]))
        return answer

    def _relative(self, number: int, positions: dict[Body, int]) -> tuple[int, int]:
        body = self._knowledge.program.points[number].body
        return positions.setdefault(body, len(positions)), number - body.number

    def _record(self, proof: Proof, positions: dict[Body, int]) -> Proof:
        points = [self._relative(each, positions) for each in proof.points]
        invariants = [(text, self._relative(head, positions)) for text, head in proof.invariants]
        return proof._replace(points=points, invariants=invariants)  # type: ignore[arg-type]

    def _key(self, subject: Body, legs: list[Leg]) -> tuple[str, list[Body]]:
        knowledge, positions = self._knowledge, {subject: 0}
        plans = [
            [self._plan(each, positions) for each in self._planner.plans(subject, setting)] for setting in SETTINGS
        ]
        shown = list(positions)
        shapes = [self._shape(body) for body in shown]
        relative = cache(lambda number: self._relative(number, positions))
        channels: dict[Channel, int] = defaultdict(count().__next__)
        questions = [
            (
                [*map(relative, leg.points)],
                [*map(channels.__getitem__, leg.channels)],
                leg.value,
                leg.through and relative(leg.through),
                leg.is_remote,
            )
            for leg in legs
        ]
        points = knowledge.program.points
        # A large function has many long sets of killers, so each is written as one number.
        offsets = dict(zip(shown, accumulate((each.size for each in shown), initial=0), strict=False))
        bit = cache(lambda at: 1 << offsets[body] + at - body.number if (body := points[at].body) in offsets else 0)
        killers = [hex(sum(map(bit, each.killers))) for each in channels]
        remote = sorted({leg.points[0] for leg in legs if leg.is_remote})
        origins = dict.fromkeys(points[each].body.number for each in remote)
        runs = [[knowledge.may_run(call, each) for body in shown for call in body.calls] for each in origins]
        texts = [(span := points[each].span) and span.text for each in remote]
        order = [
            (body.name, rank) for body, rank in zip(positions, _ranks(each.number for each in positions), strict=True)
        ]
        scene = plans, [each.digest for each in shapes], self._memory(shapes), knowledge.whole_program
        return caches.key_of(self._budget, self._user_rules, scene, questions, killers, runs, texts, order), [
            *positions
        ]

    def _plan(self, plan: Plan, positions: dict[Body, int]) -> object:
        start = plan.body.number
        own = positions.setdefault(plan.body, len(positions)), plan.doubled_height, plan.is_watched
        inlined = [(call - start, self._plan(each, positions)) for call, each in plan.inlined.items()]
        detours = [
            (call - start, [self._plan(each, positions) for each in group]) for call, group in plan.detours.items()
        ]
        return own, inlined, detours, sorted(call - start for call in plan.stops)

    def _memory(self, shapes: list[Shape]) -> object:
        """Which names are one variable, and which writes may change which reads."""
        changers = [each for shape in shapes for each in shape.changers]
        writes = [self._knowledge.outside_writes, *(each for shape in shapes for each in shape.writes)]
        clashes = [
            [bool(one & other) for other in (ANY_STUB, ~ANY_STUB, *dict.fromkeys(writes))]
            for one in dict.fromkeys(changers)
        ]
        return (
            [*_firsts(each for shape in shapes for each in shape.keys)],
            [*_firsts(changers)],
            [*_firsts(writes)],
            clashes,
        )


def _firsts(items: Iterable[object]) -> Iterator[int]:
    """Numbers the items in the order that they first appear."""
    numbers: dict[object, int] = {}
    return (numbers.setdefault(each, len(numbers)) for each in items)


def _ranks(numbers: Iterable[int]) -> list[int]:
    listed = list(numbers)
    return list(map(sorted(listed).index, listed))


def _proof(record: list[Any], bodies: list[Body]) -> Proof:
    proof = Proof(*record)
    return proof._replace(
        kind=PatternClass(proof.kind),
        points=tuple(bodies[position].number + offset for position, offset in record[3]),
        invariants=tuple((text, bodies[position].number + offset) for text, (position, offset) in record[4]),
        depends_on=tuple(proof.depends_on),
    )
