"""What a solver is asked about: which way an execution goes, and what that requires of its values.

A literal is the number of a gate, or minus that for its negation.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pathproof.prove.terms import Term

TRUE, FALSE = 1, -1


class Gate(NamedTuple):
    """free: any value. exit: one way on from the fork at its input. test: `term` lies from `low` to `high`."""

    kind: Literal["free", "exit", "all", "any", "test"]
    inputs: tuple[int, ...] = ()
    term: Term | None = None
    low: int = 0
    high: int = 0


class Reason(NamedTuple):
    """Something that a proof may rest on: the outcome or call at a point, or one arm of a merged term."""

    kind: Literal["outcome", "stop", "contract", "arm"]
    number: int
    arm: int = 0


class Requirement(NamedTuple):
    guard: int
    literal: int
    reason: Reason | None


@dataclass(eq=False)
class Claim:
    """A guess about every round of a loop. `assumed` applies it to the rounds that are skipped over.

    All claims hold, by induction, if no `violated` is possible while all are assumed.
    """

    assumed: int
    violated: int
    text: str = ""  # In C, if it is about values.
    point: int = 0  # The head of the loop.


class Circuit:
    def __init__(self) -> None:
        self.gates: list[Gate] = [Gate("free"), Gate("all")]
        self.forks: dict[int, list[int]] = {}  # From a guard to its exits. If it holds, exactly one of them does.
        self.requirements: dict[int, list[Requirement]] = {}  # By the gate whose use brings them in.
        self._numbers: dict[Gate, int] = {}

    def _add(self, gate: Gate) -> int:
        self.gates.append(gate)
        return len(self.gates) - 1

    def _shared(self, gate: Gate) -> int:
        return self._numbers.get(gate) or self._numbers.setdefault(gate, self._add(gate))

    def free(self) -> int:
        return self._add(Gate("free"))

    def fork(self, guard: int, ways: int) -> list[int]:
        self.forks[guard] = [self._add(Gate("exit", (guard,))) for _ in range(ways)]
        return self.forks[guard]

    def all(self, *literals: int) -> int:
        return self._join("all", literals, TRUE)

    def any(self, *literals: int) -> int:
        return self._join("any", literals, FALSE)

    def _join(self, kind: Literal["all", "any"], literals: Iterable[int], neutral: int) -> int:
        inputs = set(literals) - {neutral}
        if -neutral in inputs:
            return -neutral
        if len(inputs) < 2:
            return inputs.pop() if inputs else neutral
        return self._shared(Gate(kind, tuple(sorted(inputs))))

    def test(self, term: Term, low: int, high: int) -> int:
        term = term.plain
        low, high = max(low, term.low), min(high, term.high)
        if low > high:
            return FALSE
        return TRUE if (low, high) == term.range else self._shared(Gate("test", (), term, low, high))

    def require(self, owner: int, guard: int, literal: int, reason: Reason | None = None) -> None:
        if literal != TRUE:
            self.requirements.setdefault(owner, []).append(Requirement(guard, literal, reason))


class Cone:
    """The part of a circuit that some literals depend on. Gates and terms come after their inputs."""

    def __init__(self, circuit: Circuit, literals: Iterable[int], looks_inside: frozenset[str] | None = None) -> None:
        """A term whose operator is not in `looks_inside`, if that is given, counts as an unknown."""
        self.circuit = circuit
        self.requirements: list[Requirement] = []
        gates, terms = set[int](), set[Term]()
        pending: list[int | Term] = [TRUE, *literals]
        while pending:
            item = pending.pop()
            if isinstance(item, Term):
                if item not in terms:
                    terms.add(item)
                    if looks_inside is None:
                        pending += item.operands
                    elif item.op in looks_inside:
                        pending += (each.plain for each in item.operands)
                    pending += item.detail if item.op == "merge" else ()
            elif (number := abs(item)) not in gates:
                gates.add(number)
                gate = circuit.gates[number]
                pending += gate.inputs if gate.term is None else [gate.term]
                for each in circuit.requirements.get(number, ()):
                    self.requirements.append(each)
                    pending += each.guard, each.literal
        self.gates = sorted(gates)
        self.terms = sorted(terms, key=lambda term: term.number)

    def forks(self) -> Iterator[tuple[int, list[int], bool]]:
        """Each guard with the exits that matter, and whether it has no other."""
        present = set(self.gates)
        for guard in dict.fromkeys(
            gate.inputs[0] for each in self.gates if (gate := self.circuit.gates[each]).kind == "exit"
        ):
            exits = [each for each in self.circuit.forks[guard] if each in present]
            yield guard, exits, len(exits) == len(self.circuit.forks[guard])

    def reasons(self) -> list[Reason]:
        arms = (
            Reason("arm", each.number, arm)
            for each in self.terms
            if each.op == "merge"
            for arm in range(len(each.operands))
        )
        return [*arms, *sorted({each.reason for each in self.requirements if each.reason})]
