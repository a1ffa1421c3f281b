"""One scene, with a solver, put to some legs."""

from collections.abc import Sequence

from pathproof.prove.asp import AspSolver
from pathproof.prove.circuit import FALSE, TRUE, Claim
from pathproof.prove.explain import Explainer, Proof
from pathproof.prove.invariants import Guesser
from pathproof.prove.knowledge import Knowledge
from pathproof.prove.legs import Leg
from pathproof.prove.sampling import Sampler
from pathproof.prove.scene import Scene
from pathproof.prove.setting import Budget, Plan, Setting
from pathproof.prove.smt import SmtSolver
from pathproof.prove.solver import Premise, Solver, smallest_conflict
from pathproof.prove.tracking import Tracker
from pathproof.prove.user_rules import UserRules
from pathproof.prove.values import Values

_RECENT = 4
_MOST_FAILURES = 2  # To find a conflict in one scene. The rest would fail as slowly.


class Attempt:
    def __init__(
        self,
        knowledge: Knowledge,
        plan: Plan,
        setting: Setting,
        budget: Budget,
        legs: Sequence[Leg],
        user_rules: UserRules | None = None,
    ) -> None:
        self._setting, self._budget, self._user_rules = setting, budget, user_rules
        self._has_free_entry = plan.is_watched
        self._scene = Scene(knowledge, plan, setting.callees)
        # Solving grows faster than a scene does, and finds less, so a large scene gets a smaller budget.
        shrink = 1 + len(self._scene.visits) // budget.small_scene
        self._is_large = shrink > 1
        self._work_on_claims, self._guesses = 4 * budget.work // shrink**2, budget.claims // shrink
        self._values = Values(self._scene, setting.callers)
        self._tracker = Tracker(self._values, legs, for_invariants=setting.solver == "z3")
        self._goals = self._tracker.goals
        self._extension = user_rules.extend(self._scene) if user_rules else ""
        self._claims: list[Claim] = []
        self.witnessed: set[Leg] = set()  # The legs for which sampling found a path.
        self.doubted: set[Leg] = set()  # Those whose path a scene of the direct callers might rule out.

    def _solver(self, literals: Sequence[int], explains: bool) -> AspSolver | SmtSolver:
        if self._setting.solver == "z3":
            return SmtSolver(self._scene.circuit, literals, explains, self._budget.work)
        return AspSolver(self._scene.circuit, literals, explains, self._budget.conflicts, self._extension)

    def refuted(self) -> list[Leg]:
        """The legs that no path of the scene runs."""
        waiting = set(self._goals.values()) - {TRUE, FALSE}
        circuit, is_z3 = self._scene.circuit, self._setting.solver == "z3"
        if waiting and is_z3:
            # A path that skips no round needs no invariant, and most goals have one.
            barred = {each.guard for skip in self._scene.skips for each in skip.visit.sources}
            waiting -= Sampler(circuit, sorted(waiting), barred).search(waiting, [])[0]
        unsure = set(waiting) if self._is_large else set()
        guesses = (
            Guesser(self._values, self._tracker).claims(sorted(waiting), self._guesses) if waiting and is_z3 else []
        )
        claims = self._needed(waiting, guesses)
        if waiting and is_z3 and self._scene.skips:
            found, claims = Sampler(circuit, _literals(waiting, claims)).search(waiting, claims)
            waiting -= found
        waiting.add(FALSE)
        self.witnessed = {leg for leg, literal in self._goals.items() if literal not in waiting}
        # A large scene has few guesses for each loop, so a path through skipped rounds says little.
        branches = {leg for leg, literal in self._goals.items() if literal in unsure and len(leg.points) == 1}
        self.doubted = self.witnessed if self._has_free_entry else branches
        if asked := waiting - {FALSE}:
            solver = self._solver(_literals(asked, claims), explains=False)
            solver.allow(self._work_on_claims)
            while claims and (broken := solver.some_possible([each.violated for each in claims], _assumed(claims))):
                claims = [each for each in claims if each.violated not in broken]
            self._claims = claims
            solver.allow(self._budget.work)
            waiting -= solver.possible(sorted(asked), _assumed(claims))
        return [leg for leg, literal in self._goals.items() if literal in waiting]

    def _needed(self, goals: set[int], guesses: list[Claim]) -> list[Claim]:
        """The guesses, and the claims about stages that they or the goals depend on."""
        if not goals or not self._tracker.claims:
            return guesses
        about = {-claim.assumed: claim for claim in self._tracker.claims}
        needed, seen, pending = list(guesses), set(), _literals(goals, guesses)
        circuit = self._scene.circuit
        while pending:
            if (number := abs(pending.pop())) not in seen and (gate := circuit.gates[number]).kind != "exit":
                seen.add(number)
                pending += [*gate.inputs, *(each.literal for each in circuit.requirements.get(number, ()))]
                if number in about:
                    needed.append(about[number])
                    pending.append(about[number].violated)
        return needed

    def explain(self, legs: Sequence[Leg]) -> dict[Leg, Proof]:
        """For legs that were refuted."""
        explainer = Explainer(self._values, self._setting, self._claims)
        waiting: dict[int, list[Leg]] = {}
        for leg in sorted(legs, key=lambda each: (len(each.points) > 1, each.points[::-1])):
            waiting.setdefault(self._goals[leg], []).append(leg)
        proofs = {leg: explainer.proof(leg, []) for leg in waiting.pop(FALSE, ())}
        if waiting:
            assumed = [each.assumed for each in self._claims]
            solver = self._solver([*waiting, *assumed], True)
            # What comes first is dropped first, so a proof uses an invariant only if it has to.
            premises: list[Premise] = [*reversed(assumed), *solver.reasons]
            cores: list[list[Premise]] = []
            failures = 0
            for literal, group in waiting.items():
                solver.allow(self._work_on_claims + self._budget.work)
                # Containment: the patterns that are already known often settle this one too.
                known = {each for core in cores for each in core}
                core = solver.conflict(literal, [each for each in premises if each in known]) if known else None
                if core is None and failures < _MOST_FAILURES:
                    core = solver.conflict(literal, premises)
                    failures += core is None
                if core is not None:
                    core = _known_within(solver, literal, core, cores) or smallest_conflict(solver, literal, core)
                    cores = [core, *(each for each in cores if each is not core)]
                proofs |= {leg: explainer.proof(leg, core) for leg in group}
        if self._user_rules:
            return {
                leg: each._replace(cause="user-rule", user_rules=self._user_rules.names) for leg, each in proofs.items()
            }
        return proofs


def _known_within(
    solver: Solver, literal: int, core: list[Premise], known: list[list[Premise]]
) -> list[Premise] | None:
    within = list(filter(set(core).issuperset, known))[:_RECENT]
    return next((each for each in within if each == core or solver.conflict(literal, each) is not None), None)


def _assumed(claims: list[Claim]) -> list[int]:
    return [each.assumed for each in claims]


def _literals(goals: set[int], claims: list[Claim]) -> list[int]:
    return [*sorted(goals), *(each for claim in claims for each in (claim.assumed, claim.violated))]
