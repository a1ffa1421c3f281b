"""Asks Z3. Work is counted in its resource units, so the answers do not depend on load."""

from collections.abc import Sequence
from ctypes import Array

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
        self._word: tuple[dict[int, int], z3.ExprRef] | None = None
        self._has_answered = False
        self._checks = self._allowed = self._deadline = 0
        self.allow(work)

    def allow(self, work: int) -> None:
        self._allowed, self._deadline = work, self._spent() + work
        for solver in self._solvers.values():
            self._limit(solver)

    def _limit(self, solver: z3.Solver) -> None:
        # Z3 would take Ctrl-C for itself and answer `unknown`, which would then be stored.
        solver.set(rlimit=max(self._allowed // _SHARE_OF_ONE_CHECK, _LEAST_FOR_ONE_CHECK), ctrl_c=False)

    def _spent(self) -> int:
        """z3py's own lookup starts from the other end, and reads every key."""
        statistics, context = self._meter.statistics(), self._context.ref()
        for position in reversed(range(len(statistics))):
            if z3.Z3_stats_get_key(context, statistics.stats, position) == "rlimit count":
                return int(statistics[position][1])
        return 0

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
        array = _array(assumptions)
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
        if answer is None and not self._has_answered:
            self._allowed = 0  # A scene that fails its first question in both ways is too large for any.
        self._has_answered |= answer is not None
        return answer

    def _holding(self, literals: Sequence[int]) -> set[int]:
        """Bit i of a word is literal i, so that one evaluation reads them all from the model."""
        if self._word is None or not self._word[0].keys() >= set(literals):
            names = "".join(f"(declare-const g{gate} Bool)" for gate in sorted({abs(each) for each in literals}))
            bits = " ".join(f"(ite {gate_name(each)} #b1 #b0)" for each in reversed(literals))
            text = f"{names}(assert (distinct (concat #b0 {bits}) (_ bv0 {len(literals) + 1})))"
            word = z3.parse_smt2_string(text, ctx=self._context)[0].arg(0)
            self._word = {literal: position for position, literal in enumerate(literals)}, word
        positions, word = self._word
        value = int(self._answerer.model().eval(word, model_completion=True).as_binary_string(), 2)
        return {literal for literal in literals if value >> positions[literal] & 1}

    def possible(self, literals: Sequence[int], assumed: Sequence[Premise]) -> set[int]:
        # Later gates lie on longer paths, whose models dismiss more.
        waiting = sorted(set(literals) - {FALSE})
        assumptions = [self._expression(each) for each in assumed]
        found: set[int] = set()
        while waiting and self._allowed:
            answer = self._check_goal([*assumptions, self._expression(literal := waiting.pop())])
            if answer is not False:
                found |= {literal, *(self._holding(waiting) if answer and waiting else ())}
                waiting = [each for each in waiting if each not in found]
        return found.union(waiting)

    def some_possible(self, literals: Sequence[int], assumed: Sequence[Premise]) -> set[int]:
        literals = sorted(set(literals) - {FALSE})
        if not literals or not self._allowed:
            return set(literals)
        asked = z3.FreshBool(ctx=self._context)
        clause = [z3.Not(asked), *map(self._expression, literals)]
        solver = self._solver(_INTEGERS)
        solver.add(z3.BoolRef(z3.Z3_mk_or(self._context.ref(), len(clause), _array(clause)), self._context))
        answer = self._check(_INTEGERS, [*map(self._expression, assumed), asked])
        if answer is False:
            return set()
        # One hard question among them should not cost the others their answers.
        return (answer and self._holding(literals)) or self.possible(literals, assumed)

    def conflict(self, literal: int, assumed: Sequence[Premise]) -> list[Premise] | None:
        if self._check_goal([self._expression(each) for each in (*assumed, literal)]) is not False:
            return None
        core = {each.ast.value for each in self._answerer.unsat_core()}
        return [each for each in assumed if self._expressions[each].ast.value in core]


def _array(expressions: Sequence[z3.BoolRef]) -> "Array[z3.Ast]":
    array: Array[z3.Ast] = (z3.Ast * len(expressions))(*(each.ast for each in expressions))
    return array
