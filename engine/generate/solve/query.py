"""Asks Z3 for an input that follows a path and then turns another way."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial
from itertools import count

import z3

from pathproof.facts.arithmetic import wrap
from pathproof.generate.solve import floats
from pathproof.generate.solve.path import Algebra
from pathproof.prove.bitvectors import BitVectors
from pathproof.prove.circuit import Cone
from pathproof.prove.smtlib import gate_name
from pathproof.prove.terms import Term

Model = dict[Term, int]
_WORK = 3_000_000  # Z3's resource units for one check, which do not depend on load.
_GENTLE_ROUNDS = 4
_NEAR = 16


class _Exact(BitVectors):
    def is_opaque(self, term: Term) -> bool:
        return False

    def operation(self, term: Term) -> str:
        if term.op.startswith(floats.PREFIX):
            return floats.smt_of(term, [self.name(each) for each in term.operands])
        return super().operation(term)


class Queries:
    """A dead end is a set of conditions that contradict each other. No later path that holds one is asked about.

    It says nothing of other paths, nor of longer runs of a loop, and so is never a verdict.
    """

    def __init__(self, algebra: Algebra) -> None:
        self.asked = self.skipped = 0
        self._algebra, self._encoding, self._context = algebra, _Exact(), z3.Context()
        self._dead_ends: dict[int, list[frozenset[int]]] = defaultdict(list)  # By their last conditions.
        self._label = cache(partial(z3.Bool, ctx=self._context))

    def related(self, conditions: Sequence[int], turn: int) -> list[int]:
        """The conditions that share unknowns with the turn, directly or not. The others stay true by themselves."""
        support, known = self._algebra.support, 0
        unknowns, supports = support(turn), [support(each) for each in conditions]
        while unknowns != known:
            known = unknowns
            for bits in reversed(supports):
                unknowns |= bits if bits & unknowns else 0
        return [each for each, bits in zip(conditions, supports, strict=True) if bits & unknowns]

    def solve(self, conditions: Sequence[int], turn: int, start: Mapping[Term, int]) -> Model | frozenset[int]:
        """New values for some unknowns, near those of `start`, or else the conditions that are in the way."""
        held = set(conditions)
        if (known := next((each for each in self._dead_ends[turn] if each <= held), None)) is not None:
            self.skipped += 1
            return known
        self.asked += 1
        cone = Cone(self._algebra.circuit, [*conditions, turn])
        unknowns = [each for each in cone.terms if each.op == "any"]
        if any(each.op.startswith(floats.PREFIX) for each in cone.terms):
            # Z3 is many times faster on floats when it need not say what is in the way.
            solver, _ = self._solver("QF_FPBV", cone, turn, {})
            solver.from_string("".join(f"(assert {gate_name(each)})" for each in conditions))
            return self._model(solver, unknowns) if self._check(solver, [])[0] else frozenset(conditions)
        solver, wishes = self._solver("QF_BV", cone, turn, {each: start[each] for each in unknowns if each in start})
        assumed = {f"c{at}": each for at, each in enumerate(conditions)}
        solver.from_string("".join(_labelled(name, gate_name(each)) for name, each in assumed.items()))
        for rounds in count():
            answer, core = self._check(solver, [*assumed, *wishes])
            if answer:
                return self._model(solver, unknowns)
            if answer is None:
                return frozenset(conditions)
            if core.isdisjoint(wishes):
                self._dead_ends[turn].append(dead_end := frozenset(assumed[each] for each in core))
                return dead_end
            # Of the wishes in the way, the strictest go first: to keep a value, and only then to stay near it.
            strictest = min(each[0] for each in core.intersection(wishes))
            wishes = [each for each in wishes if each[0] != strictest or (each not in core and rounds < _GENTLE_ROUNDS)]
        raise AssertionError

    def _solver(self, logic: str, cone: Cone, turn: int, start: Mapping[Term, int]) -> tuple[z3.Solver, list[str]]:
        encoding, support, wishes = self._encoding, self._algebra.support, {}
        for term, value in start.items():
            name, type = encoding.name(term), term.type
            if not support(term) & support(turn):
                wishes[f"k{term.number}"] = encoding.within(name, type, value, value)
            if type.kind == "int" and type.bits > 8:
                wishes[f"n{term.number}"] = encoding.within(
                    name, type, max(value - _NEAR, term.low), min(value + _NEAR, term.high)
                )
            elif (term.low, term.high) == (0, 255):
                wishes[f"n{term.number}"] = encoding.within(name, type, ord(" "), ord("~"))
        text = [*encoding.write(cone, {}), f"(assert {gate_name(turn)})"]
        text += (f"(assert (not u{each.number}))" for each in cone.terms if each.may_be_undefined)
        text += (_labelled(name, wish) for name, wish in wishes.items())
        solver = z3.SolverFor(logic, self._context)
        solver.set(rlimit=_WORK, ctrl_c=False)
        solver.from_string("".join(text))
        return solver, list(wishes)

    def _check(self, solver: z3.Solver, names: Sequence[str]) -> tuple[bool | None, set[str]]:
        array = (z3.Ast * len(names))(*(self._label(name).ast for name in names))
        answer = z3.Z3_solver_check_assumptions(self._context.ref(), solver.solver, len(array), array)
        if answer != z3.Z3_L_FALSE:
            return True if answer == z3.Z3_L_TRUE else None, set()
        return False, {each.decl().name() for each in solver.unsat_core()}

    def _model(self, solver: z3.Solver, unknowns: Sequence[Term]) -> Model:
        model = solver.model()
        found = (
            (each, model[z3.BitVec(self._encoding.name(each), each.type.bits, self._context)]) for each in unknowns
        )
        return {term: wrap(value.as_long(), term.type) for term, value in found if value is not None}


def _labelled(name: str, formula: str) -> str:
    return f"(declare-const {name} Bool)(assert (=> {name} {formula}))"
