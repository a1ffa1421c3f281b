"""What the prover asks of clingo and of Z3."""

from collections.abc import Sequence
from typing import Protocol

from pathproof.prove.circuit import Reason

Premise = Reason | int
"""A reason, or a literal."""


class Solver(Protocol):
    """A solver that explains starts with no reason given, and one that does not starts with all of them."""

    def possible(self, literals: Sequence[int], assumed: Sequence[Premise]) -> set[int]:
        """All of the literals but those that are proved never to hold."""

    def some_possible(self, literals: Sequence[int], assumed: Sequence[Premise]) -> set[int]:
        """Like `possible`, but it may stop at any set that is not empty."""

    def conflict(self, literal: int, assumed: Sequence[Premise]) -> list[Premise] | None:
        """Some of the assumptions that rule the literal out, or None if that is not proved."""


def smallest_conflict(
    solver: Solver, literal: int, assumed: Sequence[Premise], tries: int = 60
) -> list[Premise] | None:
    """Drops one assumption at a time, and only on a definite proof without it."""
    core = solver.conflict(literal, assumed)
    if core is None:
        return None
    for candidate in core[:tries]:
        if candidate in core:
            smaller = solver.conflict(literal, [each for each in core if each != candidate])
            core = core if smaller is None else smaller
    return core
