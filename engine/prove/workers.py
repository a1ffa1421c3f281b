"""Shares out the functions among processes. No verdict depends on how."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pathproof import collector
from pathproof.facts.recursion import make_room
from pathproof.model import Notice
from pathproof.parallel import run_apart
from pathproof.prove.explain import Proof
from pathproof.prove.function import FunctionProver, Proofs
from pathproof.prove.knowledge import Knowledge
from pathproof.prove.legs import Leg
from pathproof.prove.reuse import ProofStore
from pathproof.prove.setting import Budget
from pathproof.prove.user_rules import UserRules

Task = tuple[int, list[Leg]]
Answer = dict[int, tuple[Proof, ...]] | str
"""The proofs by the position of their legs, or why there are none."""

_WORTH_A_PROCESS = 1500
_REMOTE_SHARES = 16


@dataclass
class Prover:
    """All that a process needs to answer tasks."""

    knowledge: Knowledge
    budget: Budget
    user_rules: UserRules | None
    store: Path | None

    @cached_property
    def _stored(self) -> ProofStore | None:
        if self.store is None:
            return None
        return ProofStore(self.store / "proofs", self.knowledge, self.budget, self.user_rules)

    def is_too_large(self, function: int) -> bool:
        """The first test spares the parent process from laying out every function before the workers start."""
        body, largest = self.knowledge.bodies[function], self.budget.largest
        return len(body.starts) > largest and len(self.knowledge.layout(body).reached) > largest

    def answer(self, task: Task) -> Answer:
        function, legs = task

        def prove() -> dict[int, tuple[Proof, ...]]:
            proofs = FunctionProver(self.knowledge, self.budget, function, self.user_rules).prove(legs)
            return {position: proofs[leg] for position, leg in enumerate(legs) if leg in proofs}

        try:
            return self._stored.recall(function, legs, prove) if self._stored else prove()
        except Exception as error:
            if os.environ.get("PATHPROOF_DEBUG"):
                raise
            return f"the prover failed ({type(error).__name__}: {str(error)[:200]})"
        finally:
            collector.collect_new()  # Scenes are all cycles, and are cheapest to free now.

    def answer_all(self, tasks: Sequence[Task]) -> list[Answer]:
        make_room()
        with collector.only_new_objects():
            return [self.answer(task) for task in tasks]


@collector.only_new_objects()
def prove_functions(
    prover: Prover,
    legs: dict[int, list[Leg]],
    jobs: int,
    executor: Executor | None,
    progress: Callable[[int, int], None],
    notices: list[Notice],
    mishaps: list[Notice],
) -> dict[int, Proofs]:
    """Functions that are too large get `notices`, and those whose prover failed get `mishaps`."""

    def failure(function: int, reason: str) -> Notice:
        body = prover.knowledge.bodies[function]
        return Notice("prover-failed", f"nothing was proved in {body.name}: {reason}", *body.function.span[:2])

    too_large = set(filter(prover.is_too_large, legs))
    advice = f"it has more than {prover.budget.largest:,} nodes; try a higher --effort"
    notices += [failure(each, advice) for each in too_large]
    tasks = sorted((each for each in legs.items() if each[0] not in too_large), key=lambda task: -len(task[1]))
    answers: Iterator[tuple[Task, Answer]]
    if executor is None:
        jobs = jobs if sum(len(each) for _, each in tasks) > _WORTH_A_PROCESS else 1
        answered: Iterator[Answer] = run_apart(prover.answer, tasks, jobs, "its process died")
        answers = zip(tasks, answered, strict=True)
    else:
        shares = [tasks[start::_REMOTE_SHARES] for start in range(min(_REMOTE_SHARES, len(tasks)))]
        done = executor.map(replace(prover, store=None).answer_all, shares)
        answers = (pair for share, each in zip(shares, done, strict=True) for pair in zip(share, each, strict=True))
    proofs = {}
    for number, ((function, asked), answer) in enumerate(answers, 1):
        progress(number, len(tasks))
        if isinstance(answer, str):
            mishaps.append(failure(function, answer))
        else:
            proofs[function] = {asked[position]: each for position, each in answer.items()}
    return proofs
