"""The points of a program and the result of its analysis, as rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pathproof.datalog.values import Row
from pathproof.facts.program import Kind, Program
from pathproof.model import Result, Step

# One stretch of text may be several points: a statement, the store that it makes, the result of its call.
_KINDS_OF_ROLE = {
    "node": (Kind.NODE,),
    "branch": (Kind.OUTCOME,),
    "decision": (Kind.DECIDED,),
    "def": (Kind.ACTION,),
    "call": (Kind.ACTION,),
    "use": (Kind.LOAD, Kind.RESULT),
}


class StepPoints:
    """Finds the points that a step of a report stands for: one for each compilation of its text."""

    def __init__(self, program: Program) -> None:
        self._points: dict[tuple[str, int, int, str, str | None], list[tuple[Kind, int]]] = defaultdict(list)
        for number, point in program.points.items():
            if span := point.span:
                self._points[span.file, span.line, span.column, span.text, point.outcome].append((point.kind, number))

    def of(self, step: Step) -> list[int]:
        found = self._points.get((step.file, step.line, step.column, step.text, step.outcome), [])
        fitting = [number for kind, number in found if kind in _KINDS_OF_ROLE.get(step.role, ())]
        return fitting or [number for _, number in found[:1]]


def location_rows(program: Program) -> list[Row]:
    """The number, file, line, column, text and outcome of each point that can be shown."""
    spans = {number: (span, point.outcome) for number, point in program.points.items() if (span := point.span)}
    for body in program.bodies:
        spans[body.number] = body.function.span._replace(text=f"start of {body.name}"), None
        spans[body.starts[-1]] = body.function.span._replace(text=f"end of {body.name}"), None
    return [(number, at.file, at.line, at.column, at.text, outcome or "") for number, (at, outcome) in spans.items()]


def result_rows(result: Result, program: Program) -> dict[str, list[Row]]:
    points, obligations, patterns = StepPoints(program), result.obligations, result.patterns.values()

    def step_rows(owner: str, steps: Sequence[Step]) -> Iterator[Row]:
        return ((owner, index, step.role, point) for index, step in enumerate(steps) for point in points.of(step))

    return {
        "required": [(each.id, each.criterion, each.function) for each in obligations],
        "concerns": [(each.id, variable) for each in obligations for variable in each.variables],
        "obligation_step": [row for each in obligations for row in step_rows(each.id, each.steps)],
        "verdict": [(each.id, each.verdict.value) for each in obligations],
        "covered_by": [(each.id, test) for each in obligations for test in each.tests],
        "infeasible_pattern": [(each.id, each.kind.value, each.cause, each.explanation) for each in patterns],
        "pattern_step": [row for each in patterns for row in step_rows(each.id, each.steps)],
        "contains_pattern": [(each.id, pattern) for each in obligations for pattern in each.patterns],
    }
