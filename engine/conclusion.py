"""Joins obligations with the patterns that refute their routes."""

from collections.abc import Iterable, Mapping

from pathproof.facts.program import Program
from pathproof.model import Notice, Obligation, Pattern, Verdict
from pathproof.obligations import Required, step_order
from pathproof.predicates import Predicates
from pathproof.routes import Route


def judge(
    program: Program,
    required: Iterable[Required],
    routes: Mapping[str, Route],
    refuted: Mapping[str, tuple[Pattern, ...]],
) -> tuple[list[Obligation], dict[str, Pattern]]:
    """The obligations with their verdicts, and the patterns that those cite."""
    count, listed = Predicates(program).count, []
    cited: set[Pattern] = set()
    for criterion, steps, variables, identity, keys in required:
        predicates = count(routes[keys[0]]) if len(keys) == 1 else min(count(routes[key]) for key in keys)
        obligation = Obligation(identity, criterion, steps[0].function, variables, steps, predicates)
        if keys[0] in refuted and all(key in refuted for key in keys):
            patterns = {pattern for key in keys for pattern in refuted[key]}
            cited |= patterns
            obligation.verdict = Verdict.INFEASIBLE
            obligation.patterns = tuple(sorted({each.id for each in patterns}))
        listed.append(obligation)
    return listed, {each.id: each for each in sorted(cited, key=_order)}


def _order(pattern: Pattern) -> tuple[object, ...]:
    return [step_order(step) for step in reversed(pattern.steps)], pattern.id, pattern.explanation


def all_notices(program: Program, others: Iterable[Notice]) -> list[Notice]:
    unmodelled = {
        Notice("not-modelled", f"`{span.text}` is left out, and may do anything: {reason}", span.file, span.line)
        for unit in program.units
        for span, reason in unit.unmodelled
    }
    return sorted({*unmodelled, *others}, key=lambda each: (each.file or "", each.line or 0, each.message))
