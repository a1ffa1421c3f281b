"""Runs a circuit on many inputs at once, to spare the solvers the goals that are plainly possible.

No proof rests on this: all that it can do is to leave a goal unknown, or to drop a guess.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from random import Random

import numpy as np

from pathproof.facts.arithmetic import COMPARISONS, limits
from pathproof.prove.circuit import Circuit, Claim, Cone
from pathproof.prove.lanes import Flags, Words, evaluate, narrowed, within, word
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
        self._choices: dict[
            int, tuple[int, int]
        ] = {}  # For an exit that no condition decides: its place among how many.
        forks = []
        for guard, _, _ in self._cone.forks():
            reasons = (each.reason for gate in circuit.forks[guard] for each in circuit.requirements.get(gate, ()))
            if not any(reason and reason.kind != "contract" for reason in reasons):
                allowed = [each for each in circuit.forks[guard] if each not in barred]
                self._choices |= {
                    each: (allowed.index(each) if each in allowed else -1, len(allowed))
                    for each in circuit.forks[guard]
                }
                forks.append(-guard)
        self._contracts = [each for each in self._cone.requirements if each.reason and each.reason.kind == "contract"]
        self._exits = [each for each in self._cone.gates if circuit.gates[each].kind == "exit"]
        frees = [each for each in self._cone.gates if circuit.gates[each].kind == "free"]
        unknowns = [each for each in self._cone.terms if each.op == "any"]
        self._rows: dict[Term | int, int] = {each: row for row, each in enumerate([*unknowns, *forks, *frees])}  # type: ignore[misc]
        self._unknowns = len(unknowns)
        self._random = np.random.default_rng(0)
        self._hints = self._hint_table(unknowns)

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
        inputs = self._draw(np.repeat(np.arange(len(self._rows))[:, None], _FIRST_LANES, axis=1))
        parents: list[Words] = []
        fixed = {abs(each.assumed): each.assumed > 0 for each in claims}
        idle = 0
        for _ in range(_MOST_ROUNDS):
            run = _Run(self._circuit, inputs, self._rows, self._choices, fixed)
            valid = run.everywhere
            switched = (each for claim in claims for each in self._circuit.requirements.get(claim.assumed, ()))
            for guard, literal, _ in (*self._contracts, *switched):
                valid &= run.lanes(-guard) | run.lanes(literal)
            asked = (*waiting, *unseen, *(each.violated for each in claims))
            hits = {literal: lanes.bit_length() - 1 for literal in asked if (lanes := run.lanes(literal) & valid)}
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


class _Run:
    """The circuit on one batch of inputs. A literal's value is an integer with a bit for each lane."""

    def __init__(
        self,
        circuit: Circuit,
        inputs: Words,
        rows: dict[Term | int, int],
        choices: dict[int, tuple[int, int]],
        fixed: dict[int, bool],
    ) -> None:
        self._circuit, self._inputs, self._rows, self._choices = circuit, inputs, rows, choices
        self._width: int = inputs.shape[1]
        self.everywhere: int = (1 << self._width) - 1
        self._lanes: dict[int, int] = {gate: self.everywhere * is_on for gate, is_on in fixed.items()}
        self._words: dict[Term, Words] = {}

    def lanes(self, literal: int) -> int:
        if literal < 0:
            return self.everywhere ^ self.lanes(-literal)
        known = self._lanes
        if (lanes := known.get(literal)) is not None:
            return lanes
        kind, inputs, term, low, high = self._circuit.gates[literal]
        if kind == "any":
            lanes = 0
            for each in inputs:
                lanes |= known.get(each) or self.lanes(each)
        elif term is not None:
            lanes = _packed(within(self._word(term), low, high))
        elif kind == "free":
            lanes = _packed(self._inputs[self._rows[literal]] & 48 != 0)
        else:
            # What follows a gate that is off in every lane is never worked out.
            lanes = self.everywhere
            for each in inputs:
                lanes = lanes and lanes & (known.get(each) or self.lanes(each))
            if lanes and literal in self._choices:
                place, ways = self._choices[literal]
                lanes &= _packed(self._inputs[self._rows[-inputs[0]]] % ways == place)
            elif kind == "exit":
                for _, required, reason in self._circuit.requirements.get(literal, ()):
                    lanes = lanes and lanes & self.lanes(required) if reason and reason.kind != "contract" else lanes
        known[literal] = lanes
        return lanes

    def _word(self, term: Term) -> Words:
        words = self._words.get(term)
        if words is None:
            words = self._words[term] = self._term(term)
        return words

    def _term(self, term: Term) -> Words:
        if term.op == "const":
            return np.full(self._width, word(term.low))
        if term.op == "any":
            words = narrowed(self._inputs[self._rows[term]], term.type)
            return (
                words
                if term.range == limits(term.type)
                else np.where(within(words, *term.range), words, word(term.high))
            )
        if term.op != "merge":
            return evaluate(term, [self._word(each) for each in term.operands])
        arms = [
            (lanes, each)
            for guard, each in zip(term.detail, term.operands, strict=True)
            if (lanes := self.lanes(guard))
        ]
        words = self._word(arms[0][1] if arms else term.operands[0])
        for lanes, operand in arms[1:]:
            flags = np.unpackbits(
                np.frombuffer(lanes.to_bytes(self._width // 8, "little"), np.uint8), bitorder="little"
            )
            words = np.where(flags.view(np.bool_), self._word(operand), words)
        return words


def _packed(flags: Flags) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
