"""The conditions that one run puts on its input, in the prover's terms.

A value that depends on the input is a term, whose number in this run is known too. Any other is a plain number.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from pathproof.facts.arithmetic import Range, fold, limits
from pathproof.facts.ir import Scalar
from pathproof.generate.solve.sketch import Part
from pathproof.prove.circuit import FALSE, TRUE, Circuit
from pathproof.prove.terms import TRUTH, Term, Terms

Number = int | Term
BYTE, INT, LONG = Scalar("int", 8), Scalar("int", 32, True), Scalar("int", 64, True)
_MOST_CONDITIONS, _MOST_VALUES = 3000, 32


class Stop(Exception):
    """The run ends: the program exits, takes too long, or does what has no model."""


class Fault(Stop):
    """The run does what C leaves undefined, and so can be no test."""


class Test(NamedTuple):
    """A literal, and whether it holds in this run."""

    literal: int
    holds: bool

    def __invert__(self) -> "Test":
        return Test(-self.literal, not self.holds)


class Algebra(Terms):
    """The terms and gates of every run. Equal conditions are one literal, whichever run met them."""

    def __init__(self) -> None:
        super().__init__()
        self.circuit = Circuit()
        self.parts: dict[Term, Part] = {}
        self.tried: dict[Hashable, set[int]] = {}  # For a pinned term, the literals that deny its values so far.
        self._applied: dict[Hashable, Term] = {}
        self._supports: dict[Term | int, int] = {}

    def unknown(self, key: Part, type: Scalar, bounds: Range | None) -> Term:
        if (term := self.named((key, type), type, bounds)) not in self.parts:
            self._supports[term] = 1 << len(self.parts)
            self.parts[term] = key
        return term

    def apply(self, op: str, operands: Sequence[Term], type: Scalar, wraps: bool = True) -> Term:
        """No input may rest on an undefined result, so two evaluations of a risky operation are one term."""
        key = op, *operands, type, wraps
        return self._applied.get(key) or self._applied.setdefault(key, super().apply(op, operands, type, wraps))

    def foreign(self, op: str, operands: Sequence[Term], type: Scalar) -> Term:
        """With an operator that the prover lacks."""
        return self._make(op, operands, type, limits(type))

    def support(self, item: Term | int) -> int:
        """The unknowns that a term or literal depends on, as a set of bits."""
        item = item if isinstance(item, Term) else abs(item)
        if (bits := self._supports.get(item)) is None:
            parts: Sequence[Term | int]
            if isinstance(item, Term):
                parts = (*item.operands, *item.detail) if item.op == "merge" else item.operands
            else:
                gate = self.circuit.gates[item]
                parts = gate.inputs if gate.term is None else [gate.term]
            bits = 0
            for part in parts:
                bits |= self.support(part)
            self._supports[item] = bits
        return bits


class Path:
    def __init__(self, algebra: Algebra, on_fork: Callable[[int, int], None]) -> None:
        """`on_fork` is told each way not taken: its literal, and its outcome, or 0 if no branch stands for it."""
        self.algebra, self.circuit = algebra, algebra.circuit
        self.conditions: list[int] = []
        self.start: dict[Term, int] = {}  # The value of each unknown.
        self._on_fork = on_fork
        self._values: dict[Term, int] = {}
        self._assumed = {TRUE}
        self._pinned: set[Term] = set()

    def unknown(self, key: Part, type: Scalar, value: int, bounds: Range | None = None) -> Term:
        term = self.algebra.unknown(key, type, bounds)
        self._values[term] = self.start[term] = value
        return term

    def value(self, number: Number) -> int:
        return number if isinstance(number, int) else self._values[number]

    def settled(self, number: Number) -> Number:
        return self._values[number] if isinstance(number, Term) and number in self._pinned else number

    def _known_as(self, term: Term, value: int) -> Number:
        if term.op == "const" or term in self._pinned or len(self.conditions) > _MOST_CONDITIONS:
            return value
        self._values[term] = value
        return term

    def _term(self, number: Number, type: Scalar) -> Term:
        return self.algebra.const(number, type) if isinstance(number, int) else number

    def apply(
        self, op: str, operands: Sequence[Number], types: Sequence[Scalar], type: Scalar, wraps: bool = True
    ) -> Number:
        values = [each if isinstance(each, int) else self._values[each] for each in operands]
        if (value := fold(op, values, type, wraps)) is None:
            # This run has overflowed already, so its neighbours may too.
            wraps, value = True, fold(op, values, type, True)
        if value is None:
            raise Fault
        if all(isinstance(each, int) or each in self._pinned for each in operands):
            return value
        terms = [self._term(self.settled(each), its) for each, its in zip(operands, types, strict=True)]
        if op == "convert":
            return self._known_as(self.algebra.convert(terms[0], type), value)
        return self._known_as(self.algebra.apply(op, terms, type, wraps or op == "<<"), value)

    def derived(self, op: str, operands: Sequence[Number], source: Scalar, type: Scalar, value: int) -> Number:
        return self._known_as(self.algebra.foreign(op, [self._term(each, source) for each in operands], type), value)

    def compute(self, op: str, left: Number, right: Number, type: Scalar) -> Number:
        return self.apply(op, (left, right), (type, type), type)

    def convert(self, number: Number, type: Scalar) -> Number:
        return self.apply("convert", [number], [type], type)

    def within(self, number: Number, low: int, high: int) -> Test:
        holds, number = low <= self.value(number) <= high, self.settled(number)
        return Test(
            (TRUE if holds else FALSE) if isinstance(number, int) else self.circuit.test(number, low, high), holds
        )

    def equal(self, left: Number, right: Number, type: Scalar) -> Test:
        if isinstance(right, int):
            return self.within(left, right, right)
        return self.within(self.apply("==", (left, right), (type, type), TRUTH), 1, 1)

    def some(self, tests: Sequence[Test]) -> Test:
        return Test(self.circuit.any(*(each.literal for each in tests)), any(each.holds for each in tests))

    def first(self, cases: Sequence[tuple[Test, Number]], otherwise: Number, type: Scalar) -> Number:
        """The number of the first case that holds."""
        value = self.value(next((number for test, number in cases if test.holds), otherwise))
        arms = []
        for (literal, _), number in (*cases, (Test(TRUE, True), otherwise)):
            if literal != FALSE:
                arms.append((literal, self._term(number, type)))
            if literal == TRUE:
                break
        return self._known_as(self.algebra.merge(arms), value)

    def assume(self, literal: int, others: Sequence[tuple[int, int]] = ()) -> None:
        """`others` has the literal and the outcome of each way that the run might have gone instead."""
        if literal not in self._assumed and len(self.conditions) <= _MOST_CONDITIONS:
            for other, outcome in others:
                if other != FALSE and -other not in self._assumed:
                    self._on_fork(other, outcome)
            self._assumed.add(literal)
            self.conditions.append(literal)

    def decide(self, test: Test) -> bool:
        literal = test.literal if test.holds else -test.literal
        self.assume(literal, [(-literal, 0)])
        return test.holds

    def pin(self, number: Number, others: Range | None = None) -> int:
        """Makes its value a condition. A later run may give it any value within `others`."""
        value = self.value(number)
        if isinstance(number, Term) and number not in self._pinned:
            same = self.circuit.test(number, value, value)
            # Without the values of earlier runs on this path, Z3 would go back and forth between two.
            tried = self.algebra.tried.setdefault((number, len(self.conditions), *self.conditions[-1:]), set())
            tried.add(-same)
            another = self.circuit.test(number, *others) if others and len(tried) < _MOST_VALUES else FALSE
            self.assume(same, [(self.circuit.all(*tried, another), 0)])
            self._pinned.add(number)
        return value
