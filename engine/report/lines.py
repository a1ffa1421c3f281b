"""The result as lines and branches, which is all that LCOV and Cobertura can hold."""

from dataclasses import dataclass, field

from pathproof.facts.errors import UserError
from pathproof.model import Obligation, Result, Verdict
from pathproof.report.coverage import grouped


@dataclass
class Line:
    number: int
    function: str
    is_hit: bool
    is_required: bool  # False if all on it is infeasible or excused.
    conditions: list[list[Obligation]] = field(default_factory=list)  # The outcomes of each.

    @property
    def required_branches(self) -> list[Obligation]:
        return [each for outcomes in self.conditions for each in outcomes if is_required(each)]


def is_required(obligation: Obligation) -> bool:
    return is_covered(obligation) or obligation.is_left_to_test


def is_covered(obligation: Obligation) -> bool:
    return obligation.verdict is Verdict.COVERED


def single_steps(obligations: list[Obligation], role: str) -> list[Obligation]:
    """Those of one criterion only, since two may require the same step."""
    found = [each for each in obligations if len(each.steps) == 1 and each.start.role == role and not each.variables]
    return max(grouped(found, lambda each: each.criterion).values(), key=len, default=[])


def lines_by_file(result: Result) -> dict[str, list[Line]]:
    known = [each for each in result.obligations if not result.measured or each.criterion in result.measured]
    branches = single_steps(known, "branch") or single_steps(known, "decision")
    counted = sorted([*single_steps(known, "node"), *branches], key=lambda each: each.start[:3])
    if result.obligations and not counted:
        cause = f"this format holds only lines and branches, which {', '.join(result.criteria)} does not give"
        raise UserError("no-lines", cause, "add -c all-nodes -c all-conditions")
    files: dict[str, list[Line]] = {}
    for (file, number), here in grouped(counted, lambda each: (each.start.file, each.start.line)).items():
        outcomes = (each for each in here if each.start.outcome is not None)
        conditions = list(grouped(outcomes, lambda each: (each.start.column, each.start.text)).values())
        line = Line(number, here[0].function, any(map(is_covered, here)), any(map(is_required, here)), conditions)
        files.setdefault(file, []).append(line)
    return files


def by_function(lines: list[Line]) -> dict[str, list[Line]]:
    functions: dict[str, list[Line]] = {}
    for line in lines:
        if line.is_required:
            functions.setdefault(line.function, []).append(line)
    return functions
