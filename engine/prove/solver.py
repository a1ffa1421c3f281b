"""What the prover asks of clingo and of Z3."""

from collections.abc import Sequence
from typing import Protocol

from pathproof.prove.circuit import Reason

Premise = Reason | int
"""A reason, or a literal."""


class Solver(Protocol):
    """A solver that explains starts with no reason given, and one that does not starts with all of them."""

    def allow(self, work: int) -> None:
        """Sets how much the questions from now on may cost together."""

    def possible(self, literals: Sequence[int], assumed: Sequence[Premise]) -> set[int]:
        """All of the literals but those that are proved never to hold."""

    def some_possible(self, literals: Sequence[int], assumed: Sequence[Premise]) -> set[int]:
        """Like `possible`, but it may stop at any set that is not empty."""

    def conflict(self, literal: int, assumed: Sequence[Premise]) -> list[Premise] | None:
        """Some of the assumptions that rule the literal out, or None if that is not proved."""


def smallest_conflict(solver: Solver, literal: int, core: list[Premise]) -> list[Premise]:
    """Drops assumptions from a conflict in ever smaller runs, and only on a definite proof without them."""
    run = len(core)
    while core and run:
        run = max(min(run, len(core)) // 4, 1)
        kept = 0
        while kept < len(core):
            smaller = solver.conflict(literal, core[:kept] + core[kept + run :])
            if smaller is None:
                kept += run
            else:
                kept = len(set(core[:kept]).intersection(smaller))
                core = smaller
        run = 0 if run == 1 else run
    return core
