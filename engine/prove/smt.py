"""Asks Z3. Work is counted in its resource units, so the answers do not depend on load."""

from collections.abc import Sequence
from functools import cached_property

import z3

from pathproof.prove.bitvectors import gate_name, write
from pathproof.prove.circuit import FALSE, Circuit, Cone, Reason
from pathproof.prove.solver import Premise

_SHARE_OF_ONE_CHECK = 4


class SmtSolver:
    def __init__(self, circuit: Circuit, literals: Sequence[int], explains: bool, work: int) -> None:
        cone = Cone(circuit, literals)
        self.reasons = cone.reasons() if explains else []
        self._selectors = {reason: f"s{number}" for number, reason in enumerate(self.reasons)}
        # A context of its own keeps the search, and so the work, independent of earlier scenes.
        self._context = z3.Context()
        self._text = "".join(write(cone, self._selectors))
        self._work = work
        self._checks = 0
        self._expressions: dict[Premise, z3.BoolRef] = {}

    @cached_property
    def _solver(self) -> z3.Solver:
        solver = z3.SolverFor("QF_BV", ctx=self._context)
        solver.set(rlimit=self._work // _SHARE_OF_ONE_CHECK)
        solver.from_string(self._text)
        return solver

    def _expression(self, premise: Premise) -> z3.BoolRef:
        if premise not in self._expressions:
            if isinstance(premise, Reason):
                self._expressions[premise] = z3.Bool(self._selectors[premise], self._context)
            else:
                self._expressions[premise] = (
                    z3.Bool(gate_name(premise), self._context) if premise > 0 else z3.Not(self._expression(-premise))
                )
        return self._expressions[premise]

    def _check(self, assumptions: Sequence[z3.BoolRef]) -> int:
        """z3py's own `check` spends longer on casting its arguments than Z3 does on most answers."""
        if not self._work:
            return int(z3.Z3_L_UNDEF)
        array = (z3.Ast * len(assumptions))(*(each.ast for each in assumptions))
        answer = int(z3.Z3_solver_check_assumptions(self._context.ref(), self._solver.solver, len(array), array))
        self._checks += 1
        is_stopped = answer == z3.Z3_L_UNDEF
        if (is_stopped or self._checks % 8 == 0) and self._solver.statistics().get_key_value(
            "rlimit count"
        ) > self._work:
            self._work = 0
        if is_stopped:
            # It may have stopped halfway through rewriting its assertions.
            del self._solver
        return answer

    def _parsed(self, literals: Sequence[int], formula: str) -> z3.BoolRef:
        declarations = "".join(f"(declare-const g{gate} Bool)" for gate in {abs(each) for each in literals})
        return z3.parse_smt2_string(f"{declarations}(assert {formula})", ctx=self._context)[0]

    def _word(self, literals: Sequence[int]) -> z3.ExprRef:
        """Bit i is literal i, so that one evaluation reads them all from a model."""
        bits = " ".join(f"(ite {gate_name(each)} #b1 #b0)" for each in reversed(literals))
        return self._parsed(literals, f"(distinct (concat #b0 {bits}) (_ bv0 {len(literals) + 1}))").arg(0)

    def _holding(self, literals: Sequence[int], word: z3.ExprRef) -> set[int]:
        bits = self._solver.model().eval(word, model_completion=True).as_binary_string()
        return {literal for literal, bit in zip(literals, reversed(bits), strict=False) if bit == "1"}

    def possible(self, literals: Sequence[int], assumed: Sequence[Premise]) -> set[int]:
        # Later gates lie on longer paths, whose models dismiss more.
        literals = sorted(set(literals) - {FALSE}, reverse=True)
        assumptions = [self._expression(each) for each in assumed]
        found: set[int] = set()
        word = self._word(literals) if literals else None
        for literal in literals:
            if literal not in found:
                answer = self._check([*assumptions, self._expression(literal)])
                if answer != z3.Z3_L_FALSE:
                    found |= {literal, *(self._holding(literals, word) if answer == z3.Z3_L_TRUE else ())}
        return found

    def some_possible(self, literals: Sequence[int], assumed: Sequence[Premise]) -> set[int]:
        literals = sorted(set(literals) - {FALSE})
        if not literals or not self._work:
            return set(literals)
        asked = z3.FreshBool(ctx=self._context)
        self._solver.add(z3.Implies(asked, self._parsed(literals, f"(or false {' '.join(map(gate_name, literals))})")))
        answer = self._check([*map(self._expression, assumed), asked])
        if answer == z3.Z3_L_FALSE:
            return set()
        found = self._holding(literals, self._word(literals)) if answer == z3.Z3_L_TRUE else set()
        # One hard question among them should not cost the others their answers.
        return found or self.possible(literals, assumed)

    def conflict(self, literal: int, assumed: Sequence[Premise]) -> list[Premise] | None:
        if self._check([self._expression(each) for each in (*assumed, literal)]) != z3.Z3_L_FALSE:
            return None
        core = {each.get_id() for each in self._solver.unsat_core()}
        return [each for each in assumed if self._expression(each).get_id() in core]
