"""What a solver is asked about: which way an execution goes, and what that requires of its values.

A literal is the number of a gate, or minus that for its negation.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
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
        self.forks[guard] = list(range(len(self.gates), len(self.gates) + ways))
        self.gates += [Gate("exit", (guard,))] * ways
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

    def __init__(
        self, circuit: Circuit, literals: Iterable[int], is_understood: Callable[[Term], bool] | None = None
    ) -> None:
        """A term that fails `is_understood`, if that is given, counts as an unknown."""
        self.circuit = circuit
        self.requirements: list[Requirement] = []
        self.merges: set[Term] = set()
        gates, terms = set[int](), set[Term]()
        pending, pending_terms = [TRUE, *literals], list[Term]()
        while pending:
            if (number := abs(pending.pop())) in gates:
                continue
            gates.add(number)
            _, inputs, tested, _, _ = circuit.gates[number]
            pending += inputs
            for each in circuit.requirements.get(number, ()):
                self.requirements.append(each)
                pending += each.guard, each.literal
            if tested is not None:
                pending_terms.append(tested)
            while pending_terms:
                if (term := pending_terms.pop()) not in terms:
                    terms.add(term)
                    if is_understood is None or is_understood(term):
                        pending_terms += term.operands if is_understood is None else (x.plain for x in term.operands)
                        if term.op == "merge":
                            self.merges.add(term)
                            pending += term.detail
        self.gates = sorted(gates)
        self.terms = sorted(terms, key=attrgetter("number"))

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
            if each in self.merges
            for arm in range(len(each.operands))
        )
        return [*arms, *sorted({each.reason for each in self.requirements if each.reason})]
