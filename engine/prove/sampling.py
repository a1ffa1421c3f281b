"""Searches for inputs to a circuit, to spare the solvers the goals that are plainly possible.

No proof rests on this: all that it can do is to leave a goal unknown, or to drop a guess.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from random import Random

import numpy as np

from pathproof.facts.arithmetic import COMPARISONS
from pathproof.prove.circuit import Circuit, Claim, Cone
from pathproof.prove.lanes import Words, word
from pathproof.prove.simulation import Run, Wiring
from pathproof.prove.terms import Term

_FIRST_LANES, _LANES = 256, 512
_MOST_ROUNDS, _PATIENCE = 40, 2
_HINTS = 32
_COMMON = [0, 1, 0, 1, 2, 3, -1, 4]


class Sampler:
    """Each round mutates the inputs that got somewhere new in the rounds before."""

    def __init__(self, circuit: Circuit, literals: Sequence[int], barred: Collection[int] = ()) -> None:
        """The exits in `barred` are never chosen."""
        self._circuit, self._cone = circuit, Cone(circuit, literals)
        self._wiring = Wiring(self._cone, barred)
        self._contracts = [each for each in self._cone.requirements if each.reason and each.reason.kind == "contract"]
        self._rows, unknowns = self._wiring.rows, self._wiring.unknowns
        self._unknowns = len(unknowns)
        self._random = np.random.default_rng(0)
        self._hints = self._hint_table(unknowns)

    def _hint_table(self, unknowns: list[Term]) -> Words:
        """For each unknown, the numbers that would turn a condition."""
        hints: dict[Term, set[int]] = defaultdict(set)
        for term, low, high in self._wiring.tests.values():
            hints[term] |= {low, high}
        for term in (each for each in reversed(self._cone.terms) if each.operands):
            own = sorted(hints.get(term, ()))[:_HINTS] if term.op not in COMPARISONS else []
            constants = [each.low for each in term.operands if each.op == "const"]
            if term.op in ("+", "-") and constants:
                own = [each + constants[0] * (1 if term.op == "-" else -1) for each in own]
            elif term.op in COMPARISONS:
                own = [each + step for each in constants for step in ((0,) if term.op in ("==", "!=") else (-1, 0, 1))]
            elif term.op == "&":
                own += constants
            for operand in term.operands:
                hints[operand].update(own)
        shuffle = Random(0).shuffle
        table = []
        for term in unknowns:
            shuffle(own := [word(each) for each in sorted(hints[term])])
            table.append((own * _HINTS or _COMMON * _HINTS)[:_HINTS] + _COMMON * (_HINTS // len(_COMMON) // 2))
        return np.array(table, np.int64).reshape(len(unknowns), _HINTS + _HINTS // 2)

    def _draw(self, rows: Words) -> Words:
        bits = self._random.integers(1 << 63, size=rows.shape, dtype=np.int64)
        if not self._unknowns:
            return bits
        hinted = self._hints[np.minimum(rows, self._unknowns - 1), (bits >> 8) % self._hints.shape[1]]
        return np.where(rows >= self._unknowns, bits, np.where(bits & 7 < 6, hinted, (bits << 1) >> (bits >> 20 & 63)))

    def search(self, goals: Collection[int], claims: list[Claim]) -> tuple[set[int], list[Claim]]:
        """The goals that it reached, and the claims that it could not break."""
        waiting, unseen = set(goals), set(self._wiring.exits)
        inputs = self._draw(np.repeat(np.arange(len(self._rows))[:, None], _FIRST_LANES, axis=1))
        parents: list[Words] = []
        fixed = {abs(each.assumed): each.assumed > 0 for each in claims}
        idle = 0
        for _ in range(_MOST_ROUNDS):
            run = Run(self._wiring, inputs, fixed)
            valid = run.everywhere
            switched = (each for claim in claims for each in self._circuit.requirements.get(claim.assumed, ()))
            for guard, literal, _ in (*self._contracts, *switched):
                valid &= run[-guard] | run[literal]
            asked = (*waiting, *unseen, *(each.violated for each in claims))
            hits = {literal: -(lanes & -lanes).bit_length() for literal in asked if (lanes := run[literal] & valid)}
            waiting -= hits.keys()
            unseen -= hits.keys()
            for claim in (each for each in claims if each.violated in hits):
                if claim.assumed > 0:
                    fixed[claim.assumed] = False
                else:
                    del fixed[-claim.assumed]
            claims = [each for each in claims if each.violated not in hits]
            idle = 0 if hits else idle + 1
            if not waiting or idle > _PATIENCE or not (hits or parents) or not self._rows:
                break
            if hits:
                parents.append(inputs[:, sorted(set(hits.values()))])
            inputs = self._breed(parents)
        return set(goals) - waiting, claims

    def _breed(self, parents: list[Words]) -> Words:
        """Half of the lanes come from the newest parents, which are nearest to what is not yet reached."""
        everyone = np.concatenate(parents, axis=1)
        count, newest = everyone.shape[1], parents[-1].shape[1]
        chosen = self._random.integers([[count - newest], [0]], count, size=(2, _LANES // 2))
        inputs = everyone.take(chosen.T.ravel(), axis=1)
        changes = _LANES * (2 + len(self._rows) // 16)
        # Squaring makes some lanes change little and others much.
        lanes = (self._random.random(changes) ** 2 * _LANES).astype(np.int64)
        rows = self._random.integers(len(self._rows), size=changes)
        inputs[rows, lanes] = self._draw(rows)
        return inputs
