"""Proves the legs of one function: cheaply first, then with all that it may use, and then with as little as will do."""

from collections.abc import Collection, Sequence

from pathproof.facts.program import Kind
from pathproof.model import PatternClass
from pathproof.prove.attempt import Attempt
from pathproof.prove.explain import Proof
from pathproof.prove.knowledge import Knowledge
from pathproof.prove.legs import Leg
from pathproof.prove.setting import CHEAP, NEAR, STRONGEST, WEAKER, Budget, Plan, Planner, Setting
from pathproof.prove.user_rules import UserRules

Proofs = dict[Leg, tuple[Proof, ...]]


class FunctionProver:
    def __init__(
        self, knowledge: Knowledge, budget: Budget, function: int, user_rules: UserRules | None = None
    ) -> None:
        self._user_rules = user_rules
        self._knowledge, self._budget = knowledge, budget
        self._body = knowledge.bodies[function]
        self._planner = Planner(knowledge, budget)

    def prove(self, legs: Sequence[Leg]) -> Proofs:
        proofs = self._unreached(legs)
        open_legs = [leg for leg in legs if leg not in proofs]
        is_small = len(open_legs) * self._planner.size(self._body) <= self._budget.questions_for_z3
        strong, attempts = self._refute(open_legs if is_small else [], STRONGEST)
        # Z3 may have run out of work, or the function may be too large for it.
        settled = set(strong).union(*(each.witnessed for each in attempts))
        unsettled = [leg for leg in open_legs if leg not in settled]
        cheap, cheap_attempts = self._refute(self._affordable(unsettled), CHEAP)
        doubted = set(unsettled * is_small).union(*(each.doubted for each in attempts)) - strong.keys() - cheap.keys()
        near, near_attempts = self._refute([leg for leg in open_legs if leg in doubted], NEAR)
        waiting = {**cheap, **strong, **near}
        dead = {leg.points[0] for leg in waiting if len(leg.points) == 1}
        # A leg through a dead point contains that point's pattern, and needs none of its own.
        containing = [
            leg for leg in waiting if len(leg.points) > 1 and not dead.isdisjoint(leg.points[leg.is_remote :])
        ]
        for leg in containing:
            del waiting[leg]
        for setting in WEAKER:
            hopeful = waiting if setting.solver == "clingo" else near if setting.is_near else strong
            self._explain(*self._refute([leg for leg in waiting if leg in hopeful], setting), waiting, proofs)
        self._explain([leg for leg in waiting if leg in near], near_attempts, waiting, proofs)
        self._explain([leg for leg in waiting if leg in cheap], cheap_attempts, waiting, proofs)
        self._explain(list(waiting), attempts, waiting, proofs)
        for leg in containing:
            proofs[leg] = proofs[Leg((next(point for point in leg.points[leg.is_remote :] if point in dead),))]
        if self._user_rules:
            waiting, attempts = self._refute(
                self._affordable([leg for leg in legs if leg not in proofs]), CHEAP, self._user_rules
            )
            self._explain(list(waiting), attempts, waiting, proofs)
        return proofs

    def _affordable(self, legs: list[Leg]) -> list[Leg]:
        """The shortest legs first."""
        legs = sorted((leg for leg in legs if not leg.is_remote and not leg.through), key=lambda leg: len(leg.points))
        most = self._budget.questions // self._planner.size(self._body) if legs else 0
        return [leg for position, leg in enumerate(legs) if position < most or len(leg.points) == 1]

    def _explain(
        self, legs: Collection[Leg], attempts: list[Attempt], waiting: dict[Leg, None], proofs: Proofs
    ) -> None:
        explained = [attempt.explain(list(legs)) for attempt in attempts] if legs else []
        for leg in legs:
            proofs[leg] = tuple(dict.fromkeys(each[leg] for each in explained))
            del waiting[leg]

    def _unreached(self, legs: Sequence[Leg]) -> Proofs:
        """Legs through nodes that no edge leads to. Each stretch of such nodes is one pattern."""
        body, points = self._body, self._knowledge.program.points
        reached = self._knowledge.layout(body).reached
        if len(reached) == len(body.starts):
            return {}
        stretches: dict[int, Proof] = {}
        for at in range(len(body.starts)):
            if at not in reached:
                earlier = stretches.get(at - 1)
                is_shown = earlier is not None and points[earlier.points[0]].span is not None
                stretches[at] = (
                    earlier
                    if earlier and is_shown
                    else Proof(PatternClass.INTRINSIC, "unreachable", "rules", (body.starts[at],))
                )
        found: Proofs = {}
        for leg in legs:
            for point in (points[each] for each in leg.points):
                if point.body is body and point.node in stretches and point.kind is not Kind.DECIDED:
                    found.setdefault(leg, (stretches[point.node],))
        return found

    def _refute(
        self, legs: Sequence[Leg], setting: Setting, user_rules: UserRules | None = None
    ) -> tuple[dict[Leg, None], list[Attempt]]:
        """The legs that every scene refutes, and the attempts that did so."""
        plans = self._planner.plans(self._body, setting) if legs else []
        legs = [leg for leg in legs if plans and all(self._shows(plan, leg, setting) for plan in plans)]
        attempts = []
        for plan in plans:
            if legs:
                attempts.append(Attempt(self._knowledge, plan, setting, self._budget, legs, user_rules))
                legs = attempts[-1].refuted()
        return dict.fromkeys(legs), attempts

    def _shows(self, plan: Plan, leg: Leg, setting: Setting) -> bool:
        """Whether the scene has a path for every execution of the leg."""
        if not leg.is_remote and not leg.through:
            return True
        if setting != STRONGEST or (leg.is_remote and plan.body.number in self._knowledge.has_setjmp):
            return False
        if plan.is_watched and leg.through and leg.through not in plan.inlined:
            return False
        return all(self._shows(each, leg, setting) for detours in plan.detours.values() for each in detours)
