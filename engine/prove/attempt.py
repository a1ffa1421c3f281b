"""One scene, with a solver, put to some legs."""

from collections.abc import Sequence

from pathproof.prove.asp import AspSolver
from pathproof.prove.circuit import FALSE, TRUE, Claim
from pathproof.prove.explain import Explainer, Proof
from pathproof.prove.invariants import Guesser
from pathproof.prove.knowledge import Knowledge
from pathproof.prove.legs import Leg
from pathproof.prove.scene import Scene
from pathproof.prove.setting import Budget, Plan, Setting
from pathproof.prove.smt import SmtSolver
from pathproof.prove.solver import Premise, smallest_conflict
from pathproof.prove.tracking import Tracker
from pathproof.prove.values import Values


class Attempt:
    def __init__(self, knowledge: Knowledge, plan: Plan, setting: Setting, budget: Budget, legs: Sequence[Leg]) -> None:
        self._setting, self._budget = setting, budget
        self._scene = Scene(knowledge, plan, setting.callees)
        self._values = Values(self._scene, setting.callers)
        self._tracker = Tracker(self._values, legs, for_invariants=setting.solver == "z3")
        self._goals = self._tracker.goals
        self._claims: list[Claim] = []

    def _solver(self, literals: Sequence[int], explains: bool) -> AspSolver | SmtSolver:
        if self._setting.solver == "z3":
            return SmtSolver(self._scene.circuit, literals, explains, self._budget.work)
        return AspSolver(self._scene.circuit, literals, explains, self._budget.conflicts)

    def refuted(self) -> list[Leg]:
        """The legs that no path of the scene runs."""
        literals = sorted(set(self._goals.values()) - {TRUE, FALSE})
        possible = {TRUE}
        if literals:
            guesses = []
            if self._setting.solver == "z3":
                guesses = Guesser(self._values, self._tracker).claims(literals, self._budget.claims)
            claims = [*self._tracker.claims, *guesses]
            solver = self._solver(
                [*literals, *(each for claim in claims for each in (claim.assumed, claim.violated))], False
            )
            while broken := claims and solver.some_possible(
                [each.violated for each in claims], [each.assumed for each in claims]
            ):
                claims = [each for each in claims if each.violated not in broken]
            self._claims = claims
            possible |= solver.possible(literals, [each.assumed for each in claims])
        return [leg for leg, literal in self._goals.items() if literal not in possible]

    def explain(self, legs: Sequence[Leg]) -> dict[Leg, Proof]:
        """For legs that were refuted. Each conflict is shrunk, then tried on the rest."""
        explainer = Explainer(self._values, self._setting, self._claims)
        waiting: dict[int, list[Leg]] = {}
        for leg in sorted(legs, key=lambda each: (len(each.points), each.points)):
            waiting.setdefault(self._goals[leg], []).append(leg)
        proofs = {leg: explainer.proof(leg, []) for leg in waiting.pop(FALSE, ())}
        if waiting:
            assumed = [each.assumed for each in self._claims]
            solver = self._solver([*waiting, *assumed], True)
            # What comes first is dropped first, so a proof uses an invariant only if it has to.
            premises: list[Premise] = [*reversed(assumed), *solver.reasons]
            while waiting:
                literal = next(iter(waiting))
                core = smallest_conflict(solver, literal, premises)
                settled = {literal} if core is None else {literal, *waiting.keys() - solver.possible([*waiting], core)}
                for leg in (leg for each in sorted(settled) for leg in waiting.pop(each)):
                    proofs[leg] = explainer.proof(leg, core)
        return proofs
