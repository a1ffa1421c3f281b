"""Asks Z3. Work is counted in its resource units, so the answers do not depend on load."""

from collections.abc import Sequence

import z3

from pathproof.prove.bitvectors import gate_name, write
from pathproof.prove.circuit import FALSE, Circuit, Cone, Reason
from pathproof.prove.solver import Premise

_SHARE_OF_ONE_CHECK = 8


class SmtSolver:
    def __init__(self, circuit: Circuit, literals: Sequence[int], explains: bool, work: int) -> None:
        cone = Cone(circuit, literals)
        self.reasons = cone.reasons() if explains else []
        self._selectors = {reason: f"s{number}" for number, reason in enumerate(self.reasons)}
        # A context of its own keeps the search, and so the work, independent of earlier scenes.
        self._context = z3.Context()
        self._solver = z3.SolverFor("QF_BV", ctx=self._context)
        self._solver.set(rlimit=work // _SHARE_OF_ONE_CHECK)
        self._solver.from_string("".join(write(cone, self._selectors)))
        self._work = work
        self._checks = 0
        self._expressions: dict[Premise, z3.BoolRef] = {}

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
        self._checks += 1
        if self._checks % 8 == 0 and self._solver.statistics().get_key_value("rlimit count") > self._work:
            self._work = 0
        if not self._work:
            return int(z3.Z3_L_UNDEF)
        array = (z3.Ast * len(assumptions))(*(each.ast for each in assumptions))
        return int(z3.Z3_solver_check_assumptions(self._context.ref(), self._solver.solver, len(array), array))

    def _word(self, literals: Sequence[int]) -> z3.ExprRef:
        """Bit i is literal i, so that one evaluation reads them all from a model."""
        gates = {gate_name(abs(each)): self._expression(abs(each)) for each in literals}
        bits = " ".join(f"(ite {gate_name(each)} #b1 #b0)" for each in reversed(literals))
        text = f"(assert (distinct (concat #b0 {bits}) (_ bv0 {len(literals) + 1})))"
        return z3.parse_smt2_string(text, decls=gates, ctx=self._context)[0].arg(0)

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
        if not literals:
            return set()
        word, asked = self._word(literals), z3.FreshBool(ctx=self._context)
        self._solver.add(z3.Implies(asked, word != 0))
        answer = self._check([*map(self._expression, assumed), asked])
        found = self._holding(literals, word) if answer == z3.Z3_L_TRUE else set()
        self._solver.add(z3.Not(asked))
        # One hard question among them should not cost the others their answers.
        return found or (set() if answer == z3.Z3_L_FALSE else self.possible(literals, assumed))

    def conflict(self, literal: int, assumed: Sequence[Premise]) -> list[Premise] | None:
        if self._check([self._expression(each) for each in (*assumed, literal)]) != z3.Z3_L_FALSE:
            return None
        core = {each.get_id() for each in self._solver.unsat_core()}
        return [each for each in assumed if self._expression(each).get_id() in core]
