"""Turns a solver's conflict into a pattern: its essential steps, its cause, and a sentence."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from pathproof.facts.ir import Parameter, Store
from pathproof.facts.program import Kind
from pathproof.model import PatternClass
from pathproof.prove.cells import Definition
from pathproof.prove.circuit import Claim, Reason
from pathproof.prove.legs import Leg
from pathproof.prove.scene import Visit
from pathproof.prove.setting import Setting
from pathproof.prove.solver import Premise
from pathproof.prove.values import Values

_MOST_ASSIGNMENTS = 6


class Proof(NamedTuple):
    """A pattern, by points. Its last point is the one that cannot follow the others."""

    kind: PatternClass
    cause: str
    solver: str
    points: tuple[int, ...]
    invariants: tuple[tuple[str, int], ...] = ()  # Each with the head of its loop.
    depends_on: tuple[str, ...] = ()
    is_sequence: bool = True  # One path can hold all its points. Otherwise some are alternatives.
    user_rules: str = ""  # The user's consistency rules, if it needs them.
    silences: int = 0  # A function that never runs, because this pattern is on the way to a call of it.


class Explainer:
    def __init__(self, values: Values, setting: Setting, claims: list[Claim]) -> None:
        self._values, self._setting = values, setting
        self._knowledge = values.scene.knowledge
        self._points = self._knowledge.program.points
        self._claims = {claim.assumed: claim for claim in claims}
        self._visits: dict[int, list[Visit]] = defaultdict(list)
        self._ancestors: list[int] = []  # A bit for each visit that is on a path to this one.
        for visit in values.scene.visits:
            self._ancestors.append(
                reduce(or_, (self._ancestors[each.number] for each in visit.sources), 1 << visit.number)
            )
            for point in visit.points:
                self._visits[point].append(visit)

    def proof(self, leg: Leg, core: Sequence[Premise] | None) -> Proof:
        """With no core, the leg is refuted but the budget did not allow for finding out how."""
        reasons = [each for each in core or () if isinstance(each, Reason)]
        claims = [self._claims[each] for each in core or () if not isinstance(each, Reason)]
        invariants = tuple(dict.fromkeys((each.text, each.point) for each in claims if each.text))
        outcomes = [each.number for each in reasons if each.kind == "outcome"]
        stops = [each.number for each in reasons if each.kind == "stop"]
        assignments = [] if stops else self._assignments(outcomes, {each for each in reasons if each.kind == "arm"})
        contracts = [each.number for each in reasons if each.kind == "contract"]
        assignments += contracts
        cause = (
            self._cause(leg, outcomes, stops, assignments, invariants) if core is not None else "dependent-conditions"
        )
        are_accesses = all(each not in self._points[each].body.calls for each in contracts)
        if contracts and are_accesses and len(outcomes) == 1 and not stops:
            cause, assignments = "dereferenced", contracts
        points = self._in_order([*assignments, *outcomes], leg) + stops
        if not outcomes and not stops:
            points = list(leg.points)
        kind = PatternClass.INTERPROCEDURAL if leg.is_remote or leg.through else self._setting.kind
        return Proof(
            kind,
            cause,
            self._setting.solver,
            tuple(points),
            invariants,
            self._others(leg, points, stops),
            self._is_sequence(tuple(points)),
        )

    def _is_sequence(self, points: tuple[int, ...]) -> bool:
        """One path can hold them if each has a visit that follows a visit of the one before."""
        reached = sum(1 << each.number for each in self._visits.get(points[0], ()))
        for point in points[1:]:
            reached = sum(
                1 << each.number for each in self._visits.get(point, ()) if self._ancestors[each.number] & reached
            )
        return bool(reached)

    def _others(self, leg: Leg, points: list[int], stops: list[int]) -> tuple[str, ...]:
        bodies = {self._points[point].body for point in points}
        bodies |= {
            self._knowledge.bodies[self._knowledge.must_call[each]]
            for each in stops
            if each in self._knowledge.must_call
        }
        bodies.add(self._values.scene.root.body)
        return tuple(sorted({each.name for each in bodies} - {self._points[leg.points[-1]].body.name}))

    def _cause(
        self, leg: Leg, outcomes: list[int], stops: list[int], assignments: list[int], invariants: Sequence[object]
    ) -> str:
        if stops:
            return "no-return"
        if not outcomes:
            return "unreachable" if len(leg.points) == 1 else "overwritten"
        exits = [self._leaves_loop(each) for each in outcomes]
        if None not in exits and any(
            leaves and point not in leg.points for leaves, point in zip(exits, outcomes, strict=True)
        ):
            return "loop-must-run"
        if invariants:
            return "loop-invariant"
        if len(outcomes) > 1:
            return "dependent-conditions"
        return "assigned-value" if assignments or leg.value is not None else "value-range"

    def _leaves_loop(self, outcome: int) -> bool | None:
        """None if its condition controls no loop."""
        body, at, _, index = self._points[outcome]
        layout = self._knowledge.layout(body)
        for loop in layout.loops:
            if at in loop.nodes and not loop.nodes.issuperset(layout.successors[at]):
                return layout.successors[at][index] not in loop.nodes
        return None

    def _assignments(self, outcomes: list[int], arms: set[Reason]) -> list[int]:
        """The stores, arguments and returns that the conditions' values come through, nearest first."""
        traces = [
            self._trace([each for _, inputs in self._values.tested.get(outcome, ()) for each in inputs], arms)
            for outcome in outcomes
        ]
        # Where two conditions disagree about one value, it does not matter where that came from.
        common = set(traces[0]).intersection(traces[1]) if len(traces) == 2 else set()
        return list(dict.fromkeys(point for trace in traces for point in trace if point not in common))[
            :_MOST_ASSIGNMENTS
        ]

    def _trace(self, pending: list[Definition], arms: set[Reason]) -> list[int]:
        seen, found = set(pending), []
        for definition in pending:
            if definition.point is not None and self._is_telling(definition, definition.point):
                found.append(definition.point)
            inputs = list(definition.inputs)
            for arm, group in enumerate(definition.arms):
                if len(definition.arms) == 1 or Reason("arm", definition.term.number, arm) in arms:
                    inputs += group
            pending += [each for each in inputs if each not in seen]
            seen.update(inputs)
        return found

    def _is_telling(self, definition: Definition, point: int) -> bool:
        """A value that comes from nowhere known explains nothing."""
        place = self._points[point]
        action = place.body.function.nodes[place.node].action
        if place.span is None or (isinstance(action, Store) and isinstance(action.value, Parameter)):
            return False
        term = definition.term.plain
        is_unknown = term.op == "any" and term not in self._values.addressed
        return not is_unknown or any(each.point is not None or each.arms for each in definition.inputs)

    def _in_order(self, points: list[int], leg: Leg) -> list[int]:
        """As the scene first passes them, but with a condition last: the leg's own if it has one."""
        ordered = sorted(set(points), key=lambda point: (self._visits[point][0].number, point))
        outcomes = [each for each in ordered if self._points[each].kind is Kind.OUTCOME]
        ending = self._points[leg.points[-1]].body.decided
        last = [each for each in outcomes if leg.points[-1] in (each, ending.get(each))] or outcomes
        return [*(each for each in ordered if each not in last[-1:]), *last[-1:]]
