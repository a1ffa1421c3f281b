"""Runs a circuit on many inputs at once, to spare the solvers the goals that are plainly possible.

No proof rests on this: all that it can do is to leave a goal unknown, or to drop a guess.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import reduce
from random import Random

import numpy as np

from pathproof.facts.arithmetic import COMPARISONS, limits
from pathproof.prove.circuit import Circuit, Claim, Cone
from pathproof.prove.lanes import Flags, Words, evaluate, narrowed, within, word
from pathproof.prove.terms import Term

_LANES = 768
_MOST_ROUNDS, _PATIENCE = 24, 2
_HINTS = 32
_COMMON = [0, 1, 0, 1, 2, 3, -1, 4]


class Sampler:
    """Each round mutates the inputs that got somewhere new in the rounds before."""

    def __init__(self, circuit: Circuit, literals: Sequence[int], barred: Collection[int] = ()) -> None:
        """The exits in `barred` are never chosen."""
        self._circuit, self._cone = circuit, Cone(circuit, literals)
        self._choices: dict[
            int, tuple[int, int]
        ] = {}  # For an exit that no condition decides: its place among how many.
        forks = []
        for guard, _, _ in self._cone.forks():
            if not any(each in circuit.requirements for each in circuit.forks[guard]):
                allowed = [each for each in circuit.forks[guard] if each not in barred]
                self._choices |= {
                    each: (allowed.index(each) if each in allowed else -1, len(allowed))
                    for each in circuit.forks[guard]
                }
                forks.append(-guard)
        self._exits = [each for each in self._cone.gates if circuit.gates[each].kind == "exit"]
        frees = [each for each in self._cone.gates if circuit.gates[each].kind == "free"]
        unknowns = [each for each in self._cone.terms if each.op == "any"]
        self._rows: dict[Term | int, int] = {each: row for row, each in enumerate([*unknowns, *forks, *frees])}  # type: ignore[misc]
        self._unknowns = len(unknowns)
        self._random = np.random.default_rng(0)
        self._hints = self._hint_table(unknowns)
        self._inputs: Words = np.zeros((0, 0), np.int64)
        self._fixed: dict[int, bool] = {}
        self._flags: dict[int, Flags] = {}
        self._words: dict[Term, Words] = {}

    def _hint_table(self, unknowns: list[Term]) -> Words:
        """For each unknown, the numbers that would turn a condition."""
        hints: dict[Term, set[int]] = defaultdict(set)
        for gate in (self._circuit.gates[each] for each in self._cone.gates):
            if gate.term is not None:
                hints[gate.term] |= {gate.low, gate.high}
        for term in reversed(self._cone.terms):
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
        waiting, unseen = set(goals), set(self._exits)
        size = len(self._rows)
        self._inputs = self._draw(np.repeat(np.arange(size)[:, None], _LANES, axis=1))
        parents: list[Words] = []
        idle = 0
        dropped: list[Claim] = []
        for _ in range(_MOST_ROUNDS):
            self._flags, self._words = {}, {}
            self._fixed = {each.assumed: False for each in dropped} | {
                abs(each.assumed): each.assumed > 0 for each in claims
            }
            valid = np.ones(_LANES, np.bool_)
            for guard, literal, _ in (
                each for claim in claims for each in self._circuit.requirements.get(claim.assumed, ())
            ):
                valid &= ~self._flag(guard) | self._flag(literal)
            hits = self._first_lanes([*waiting, *unseen, *(each.violated for each in claims)], valid)
            waiting -= hits.keys()
            unseen -= hits.keys()
            dropped += [each for each in claims if each.violated in hits]
            claims = [each for each in claims if each.violated not in hits]
            idle = 0 if hits else idle + 1
            if not waiting or idle > _PATIENCE or not (hits or parents):
                break
            if hits:
                parents.append(self._inputs[:, sorted(set(hits.values()))])
            self._breed(parents)
        return set(goals) - waiting, claims

    def _first_lanes(self, literals: list[int], valid: Flags) -> dict[int, int]:
        if not literals:
            return {}
        table = np.array([self._flag(each) for each in literals]) & valid
        return {
            literal: lane
            for literal, lane, is_hit in zip(literals, table.argmax(1).tolist(), table.any(1).tolist(), strict=True)
            if is_hit
        }

    def _breed(self, parents: list[Words]) -> None:
        """Half of the lanes come from the newest parents, which are nearest to what is not yet reached."""
        pools = parents[-1], np.concatenate(parents, axis=1)
        self._inputs = np.concatenate(
            [each[:, self._random.integers(each.shape[1], size=_LANES // 2)] for each in pools], axis=1
        )
        size = len(self._rows)
        changes = _LANES * (1 + size // 8)
        # Squaring makes some lanes change little and others much.
        lanes = (self._random.random(changes) ** 2 * _LANES).astype(np.int64) * 7 % _LANES
        rows = self._random.integers(size, size=changes)
        self._inputs[rows, lanes] = self._draw(rows)

    def _flag(self, literal: int) -> Flags:
        flags = self._flags.get(literal)
        if flags is None:
            flags = self._flags[literal] = self._gate(literal) if literal > 0 else ~self._flag(-literal)
        return flags

    def _gate(self, number: int) -> Flags:
        kind, inputs, term, low, high = self._circuit.gates[number]
        if term is not None:
            return within(self._word(term), low, high)
        if kind == "free":
            return (
                np.full(_LANES, self._fixed[number])
                if number in self._fixed
                else self._inputs[self._rows[number]] & 48 != 0
            )  # type: ignore[no-any-return]
        if not inputs:
            return np.ones(_LANES, np.bool_)
        flags = [self._flag(each) for each in inputs]
        if number in self._choices:
            place, ways = self._choices[number]
            flags.append(self._inputs[self._rows[-inputs[0]]] % ways == place)
        elif kind == "exit":
            flags += (self._flag(each.literal) for each in self._circuit.requirements.get(number, ()))
        return reduce(np.logical_or if kind == "any" else np.logical_and, flags)

    def _word(self, term: Term) -> Words:
        words = self._words.get(term)
        if words is None:
            words = self._words[term] = self._term(term)
        return words

    def _term(self, term: Term) -> Words:
        if term.op == "const":
            return np.full(_LANES, word(term.low))
        if term.op == "any":
            words = narrowed(self._inputs[self._rows[term]], term.type)
            return (
                words
                if term.range == limits(term.type)
                else np.where(within(words, *term.range), words, word(term.high))
            )
        operands = [self._word(each) for each in term.operands]
        if term.op != "merge":
            return evaluate(term, operands)
        words = operands[-1]
        for guard, operand in zip(term.detail, operands[:-1], strict=False):
            words = np.where(self._flag(guard), operand, words)
        return words
