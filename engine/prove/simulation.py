"""Runs a circuit on many inputs at once. Each input is a lane."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np

from pathproof.facts.arithmetic import limits
from pathproof.prove.circuit import Cone
from pathproof.prove.lanes import Flags, Words, evaluate, narrowed, within, word
from pathproof.prove.terms import Term


class Wiring:
    """A cone, in the form that runs look it up. Each unknown, free gate and fork with no condition has a row."""

    def __init__(self, cone: Cone, barred: Collection[int]) -> None:
        """The exits in `barred` are never chosen."""
        circuit = cone.circuit
        self.conjunctions: dict[int, Sequence[int]] = {}
        self.disjunctions: dict[int, Sequence[int]] = {}
        self.tests: dict[int, tuple[Term, int, int]] = {}
        self.exits: list[int] = []
        frees, forks = [], {}
        for number in cone.gates:
            kind, inputs, term, low, high = circuit.gates[number]
            if kind == "exit":
                self.exits.append(number)
                self.conjunctions[number] = [*inputs, *_conditions(cone, number)]
                forks[inputs[0]] = circuit.forks[inputs[0]]
            elif term is not None:
                self.tests[number] = term, low, high
            elif kind == "free":
                frees.append(number)
            else:
                (self.conjunctions if kind == "all" else self.disjunctions)[number] = inputs
        self.unknowns = [each for each in cone.terms if each.op == "any"]
        chosen = [guard for guard, exits in forks.items() if not any(_conditions(cone, each) for each in exits)]
        keys: list[Term | int] = [*self.unknowns, *(-each for each in chosen), *frees]
        self.rows = {key: row for row, key in enumerate(keys)}
        self.choices: dict[int, tuple[int, int, int]] = {}  # The row of an exit's fork, and its place among how many.
        for guard in chosen:
            allowed = [each for each in forks[guard] if each not in barred]
            for each in forks[guard]:
                self.choices[each] = self.rows[-guard], allowed.index(each) if each in allowed else -1, len(allowed)


def _conditions(cone: Cone, exit: int) -> list[int]:
    requirements = cone.circuit.requirements.get(exit, ())
    return [literal for _, literal, reason in requirements if reason and reason.kind != "contract"]


class Run(dict[int, int]):
    """Each literal's value, as an integer with a bit for each lane. It is worked out when it is first looked up."""

    def __init__(self, wiring: Wiring, inputs: Words, fixed: dict[int, bool]) -> None:
        self._wiring, self._inputs = wiring, inputs
        self._width: int = inputs.shape[1]
        self.everywhere: int = (1 << self._width) - 1
        super().__init__({gate: self.everywhere * is_on for gate, is_on in fixed.items()})
        self._words: dict[Term, Words] = {}
        self._flags: dict[int, Flags] = {}

    def __missing__(self, literal: int) -> int:
        wiring = self._wiring
        if literal < 0:
            lanes = self.everywhere ^ self[-literal]
        elif literal in wiring.conjunctions:
            lanes = self.everywhere
            for each in wiring.conjunctions[literal]:
                # What follows a gate that is off in every lane is never worked out.
                if not (lanes := lanes & self[each]):
                    break
            if lanes and literal in wiring.choices:
                row, place, ways = wiring.choices[literal]
                lanes &= _packed(self._inputs[row] % ways == place)
        elif literal in wiring.disjunctions:
            lanes = 0
            for each in wiring.disjunctions[literal]:
                lanes |= self[each]
        elif literal in wiring.tests:
            lanes = self._test(*wiring.tests[literal])
        else:
            lanes = _packed(self._inputs[wiring.rows[literal]] & 48 != 0)
        self[literal] = lanes
        return lanes

    def _test(self, term: Term, low: int, high: int) -> int:
        if term.op in ("==", "!=") and term.operands[1].op == "const" and low == high:
            # Most conditions are of this shape, and need no word of their own.
            equal = _packed(self._word(term.operands[0]) == word(term.operands[1].low))
            return equal if (term.op == "==") == bool(low) else self.everywhere ^ equal
        return _packed(within(self._word(term), low, high))

    def _word(self, term: Term) -> Words:
        words = self._words.get(term)
        if words is None:
            words = self._words[term] = self._term(term)
        return words

    def _term(self, term: Term) -> Words:
        if term.op == "const":
            return _filled(word(term.low), self._width)
        if term.op == "any":
            words = narrowed(self._inputs[self._wiring.rows[term]], term.type)
            if term.range == limits(term.type):
                return words
            return np.where(within(words, *term.range), words, word(term.high))
        if term.op != "merge":
            return evaluate(term, [self._word(each) for each in term.operands])
        arms = [(guard, each) for guard, each in zip(term.detail, term.operands, strict=True) if self[guard]]
        words = self._word(arms[0][1] if arms else term.operands[0])
        for guard, operand in arms[1:]:
            if guard not in self._flags:
                packed = np.frombuffer(self[guard].to_bytes(self._width // 8), np.uint8)
                self._flags[guard] = np.unpackbits(packed).view(np.bool_)
            words = np.where(self._flags[guard], self._word(operand), words)
        return words


@lru_cache(256)
def _filled(value: int, width: int) -> Words:
    return np.full(width, value)


def _packed(flags: Flags) -> int:
    """The first lane is the highest bit."""
    return int.from_bytes(np.packbits(flags).tobytes())
