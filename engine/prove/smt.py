"""Asks Z3. Work is counted in its resource units, so the answers do not depend on load."""

from collections.abc import Sequence

import z3

from pathproof.prove.bitvectors import BitVectors
from pathproof.prove.circuit import FALSE, Circuit, Cone, Reason
from pathproof.prove.integers import Integers
from pathproof.prove.smtlib import Encoding, gate_name
from pathproof.prove.solver import Premise

_SHARE_OF_ONE_CHECK, _LEAST_FOR_ONE_CHECK = 4, 200_000
_INTEGERS, _BITS = Integers(), BitVectors()


class SmtSolver:
    """Invariants are checked on integers. Goals are checked on bits too, if some operator needs that."""

    def __init__(self, circuit: Circuit, literals: Sequence[int], explains: bool, work: int) -> None:
        self._cone = Cone(circuit, literals)
        self.reasons = self._cone.reasons() if explains else []
        self._selectors = {reason: f"s{number}" for number, reason in enumerate(self.reasons)}
        needs_bits = any(_INTEGERS.is_opaque(each) and not _BITS.is_opaque(each) for each in self._cone.terms)
        self._encodings: list[Encoding] = [_BITS, _INTEGERS] if needs_bits else [_INTEGERS, _BITS]
        # A context of its own keeps the search, and so the work, independent of earlier scenes.
        self._context = z3.Context()
        self._meter = self._answerer = z3.SimpleSolver(self._context)
        self._solvers: dict[Encoding, z3.Solver] = {}
        self._expressions: dict[Premise, z3.BoolRef] = {}
        self._checks = self._allowed = self._deadline = 0
        self.allow(work)

    def allow(self, work: int) -> None:
        self._allowed, self._deadline = work, self._spent() + work
        for solver in self._solvers.values():
            self._limit(solver)

    def _limit(self, solver: z3.Solver) -> None:
        solver.set(rlimit=max(self._allowed // _SHARE_OF_ONE_CHECK, _LEAST_FOR_ONE_CHECK))

    def _spent(self) -> int:
        return int(dict(list(self._meter.statistics())).get("rlimit count", 0))

    def _solver(self, encoding: Encoding) -> z3.Solver:
        if encoding not in self._solvers:
            solver = z3.SolverFor("QF_BV", self._context) if encoding is _BITS else z3.SimpleSolver(self._context)
            solver.from_string("".join(encoding.write(self._cone, self._selectors)))
            self._limit(solver)
            self._solvers[encoding] = solver
        return self._solvers[encoding]

    def _expression(self, premise: Premise) -> z3.BoolRef:
        if premise not in self._expressions:
            if isinstance(premise, Reason):
                self._expressions[premise] = z3.Bool(self._selectors[premise], self._context)
            elif premise > 0:
                self._expressions[premise] = z3.Bool(gate_name(premise), self._context)
            else:
                self._expressions[premise] = z3.Not(self._expression(-premise))
        return self._expressions[premise]

    def _check(self, encoding: Encoding, assumptions: Sequence[z3.BoolRef]) -> bool | None:
        """Whether they can hold. z3py's own `check` spends longer on its arguments than Z3 does on most answers."""
        if not self._allowed:
            return None
        self._answerer = self._solver(encoding)
        array = (z3.Ast * len(assumptions))(*(each.ast for each in assumptions))
        answer = z3.Z3_solver_check_assumptions(self._context.ref(), self._answerer.solver, len(array), array)
        self._checks += 1
        if (answer == z3.Z3_L_UNDEF or self._checks % 4 == 0) and self._spent() > self._deadline:
            self._allowed = 0
        if answer == z3.Z3_L_UNDEF:
            # It may have stopped halfway through rewriting its assertions.
            del self._solvers[encoding]
            return None
        return bool(answer == z3.Z3_L_TRUE)

    def _check_goal(self, assumptions: Sequence[z3.BoolRef]) -> bool | None:
        answer = self._check(self._encodings[0], assumptions)
        if answer is None and (answer := self._check(self._encodings[1], assumptions)) is not None:
            self._encodings.reverse()
        return answer

    def _parsed(self, literals: Sequence[int], formula: str) -> z3.BoolRef:
        declarations = "".join(f"(declare-const g{gate} Bool)" for gate in sorted({abs(each) for each in literals}))
        return z3.parse_smt2_string(f"{declarations}(assert {formula})", ctx=self._context)[0]

    def _word(self, literals: Sequence[int]) -> z3.ExprRef:
        """Bit i is literal i, so that one evaluation reads them all from a model."""
        bits = " ".join(f"(ite {gate_name(each)} #b1 #b0)" for each in reversed(literals))
        return self._parsed(literals, f"(distinct (concat #b0 {bits}) (_ bv0 {len(literals) + 1}))").arg(0)

    def _holding(self, literals: Sequence[int], word: z3.ExprRef) -> set[int]:
        bits = self._answerer.model().eval(word, model_completion=True).as_binary_string()
        return {literal for literal, bit in zip(literals, reversed(bits), strict=False) if bit == "1"}

    def possible(self, literals: Sequence[int], assumed: Sequence[Premise]) -> set[int]:
        # Later gates lie on longer paths, whose models dismiss more.
        literals = sorted(set(literals) - {FALSE}, reverse=True)
        assumptions = [self._expression(each) for each in assumed]
        found: set[int] = set()
        word = self._word(literals) if literals else None
        for literal in literals:
            if (
                literal not in found
                and (answer := self._check_goal([*assumptions, self._expression(literal)])) is not False
            ):
                found |= {literal, *(self._holding(literals, word) if answer else ())}
        return found

    def some_possible(self, literals: Sequence[int], assumed: Sequence[Premise]) -> set[int]:
        literals = sorted(set(literals) - {FALSE})
        if not literals or not self._allowed:
            return set(literals)
        asked = z3.FreshBool(ctx=self._context)
        some = self._parsed(literals, f"(or false {' '.join(map(gate_name, literals))})")
        self._solver(_INTEGERS).add(z3.Implies(asked, some))
        answer = self._check(_INTEGERS, [*map(self._expression, assumed), asked])
        if answer is False:
            return set()
        # One hard question among them should not cost the others their answers.
        return (answer and self._holding(literals, self._word(literals))) or self.possible(literals, assumed)

    def conflict(self, literal: int, assumed: Sequence[Premise]) -> list[Premise] | None:
        if self._check_goal([self._expression(each) for each in (*assumed, literal)]) is not False:
            return None
        core = {each.get_id() for each in self._answerer.unsat_core()}
        return [each for each in assumed if self._expression(each).get_id() in core]
