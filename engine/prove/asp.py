"""Asks clingo, through rules/consistency.lp."""

from collections.abc import Iterator, Sequence
from functools import cache

import clingo

from pathproof.facts.arithmetic import COMPARISONS
from pathproof.options import RULES
from pathproof.prove.circuit import FALSE, TRUE, Circuit, Cone, Reason
from pathproof.prove.solver import Premise
from pathproof.prove.terms import Term

_MOST_ARMS = 48  # Each arm is grounded for each constant that its merge is compared with.
_MOST_PAIRS = 60
# Random signs, from a fixed seed, make each path differ widely from the last, and so dismiss many more goals.
_OPTIONS = ("--eq=0", "--heuristic=Vmtf", "--sign-def=rnd")
_FEW, _MOST_ROTATIONS = 12, 8


@cache
def _rules() -> str:
    return (RULES / "consistency.lp").read_text()


def _is_understood(term: Term) -> bool:
    return len(term.operands) <= _MOST_ARMS if term.op == "merge" else term.op in COMPARISONS


class AspSolver:
    def __init__(
        self, circuit: Circuit, literals: Sequence[int], explains: bool, conflicts: int, extra: str = ""
    ) -> None:
        # Paths that go on to the end dismiss more goals, but a user's rule could rule out every way on.
        self._goes_on = not extra and not explains
        cone = Cone(circuit, literals, _is_understood)
        self.reasons = cone.reasons() if explains else []
        self._numbers = {reason: number for number, reason in enumerate(self.reasons, 1)}
        self._control = clingo.Control([f"--solve-limit={conflicts}", *_OPTIONS], message_limit=0)
        asked = "".join(f"asked({each})." for each in literals if each > 0 and not explains)
        self._control.add("base", [], f"{_rules()}{asked}{''.join(self._facts(cone))}\n{extra}")
        self._control.ground([("base", [])])
        atoms = self._control.symbolic_atoms
        self._wanted = _literals(atoms, "wanted")
        self._hits = set(_literals(atoms, "hit"))
        self._given = _literals(atoms, "given") if explains else {}
        self._gates: dict[int, int] = {}

    def _facts(self, cone: Cone) -> Iterator[str]:
        gates = cone.circuit.gates
        tests = [gates[number] for number in cone.gates if gates[number].kind == "test"]
        constants = {each for term in cone.terms for each in (term.low, term.high, term.high + 1)}
        constants.update(each for gate in tests for each in (gate.low, gate.high + 1))
        rank = {constant: position for position, constant in enumerate(sorted(constants))}
        yield f"given(0).optional(1..{len(self.reasons)})."
        for number in cone.gates:
            kind, inputs, term, low, high = gates[number]
            if term is not None:
                yield f"test({number},{term.number},{rank[low]},{rank[high + 1]})."
            elif kind == "free":
                yield f"free({number})."
            elif kind != "exit":
                yield from (f"{kind}({number},{each})." for each in inputs)
        for guard, exits, is_closed in cone.forks():
            yield from (f"exit({guard},{each})." for each in exits)
            yield f"closed({guard})." * (is_closed and self._goes_on)
        for guard, literal, reason in cone.requirements:
            yield f"requires({self._numbers.get(reason, 0) if reason else 0},{guard},{literal})."
        sizes: dict[int, int] = {}
        for term in cone.terms:
            number, operands = term.number, [each.plain.number for each in term.operands]
            yield f"bounds({number},{rank[term.low]},{rank[term.high]},{rank[term.high + 1]})."
            if term in cone.merges:
                sizes[number] = 1 + sum(sizes.get(each, 1) for each in operands)
                for arm, (guard, operand) in enumerate(zip(term.detail, operands, strict=True)):
                    yield f"arm({self._numbers.get(Reason('arm', number, arm), 0)},{number},{guard},{operand})."
            elif term.op in COMPARISONS:
                yield f'compares({number},"{term.op}",{operands[0]},{operands[1]}).'
                left, right = (sizes.get(each, 1) for each in operands)
                yield f"traced({number})." * (left * right <= _MOST_PAIRS)

    def allow(self, work: int) -> None:
        """Each call has its own limit on conflicts instead."""

    def _literal(self, premise: Premise) -> int | None:
        """None for a gate that grounding shows to be always off."""
        if isinstance(premise, Reason):
            return self._given[self._numbers[premise]]
        gate = abs(premise)
        if gate not in self._gates:
            atom = self._control.symbolic_atoms[clingo.Function("on", [clingo.Number(gate)])]
            self._gates[gate] = 0 if atom is None else atom.literal
        return self._gates[gate] * (1 if premise > 0 else -1) or None

    def _solve(self, mode: str, assumptions: list[int], **callbacks: object) -> clingo.SolveResult:
        configuration = self._control.configuration.solve
        configuration.enum_mode, configuration.models = mode, int(mode != "brave")  # type: ignore[union-attr]
        return self._control.solve(assumptions, **callbacks)  # type: ignore[call-overload, no-any-return]

    def possible(self, literals: Sequence[int], assumed: Sequence[Premise]) -> set[int]:
        asked = {each for each in literals if each in self._hits}
        found: set[int] = {TRUE}.intersection(literals)
        for gate in asked:
            self._control.assign_external(self._wanted[gate], True)

        def read(model: clingo.Model) -> None:
            found.update(each.arguments[0].number for each in model.symbols(shown=True))

        result = self._solve("brave", [literal for each in assumed if (literal := self._literal(each))], on_last=read)
        for gate in asked:
            self._control.assign_external(self._wanted[gate], False)
        return found if result.exhausted else set(literals) - {FALSE}

    some_possible = possible

    def conflict(self, literal: int, assumed: Sequence[Premise]) -> list[Premise] | None:
        if (goal := self._literal(literal)) is None:
            return []
        named = {number: each for each in assumed if (number := self._literal(each))}
        core = self._core(goal, [*reversed(named)])
        # Often a core is only the assumptions up to the one that clashed. With that one first, it ends sooner.
        for _ in range(_MOST_ROTATIONS):
            if core is None or len(core) <= _FEW or (shorter := self._core(goal, [core[-1], *core[:-1]])) is None:
                break
            core = shorter
        kept = set(core or ())
        return None if core is None else [each for number, each in named.items() if number in kept]

    def _core(self, goal: int, assumptions: list[int]) -> list[int] | None:
        core: set[int] = set()
        result = self._solve("auto", [goal, *assumptions], on_core=core.update)
        return [each for each in assumptions if each in core] if result.unsatisfiable else None


def _literals(atoms: clingo.SymbolicAtoms, name: str) -> dict[int, int]:
    return {atom.symbol.arguments[0].number: atom.literal for atom in atoms.by_signature(name, 1)}
