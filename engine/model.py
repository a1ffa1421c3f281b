"""The result of an analysis. Every report is a view of it."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from operator import attrgetter
from typing import Any, NamedTuple


class Verdict(StrEnum):
    INFEASIBLE = "infeasible"
    COVERED = "covered"
    FEASIBLE = "feasible"
    UNKNOWN = "unknown"


class PatternClass(StrEnum):
    """What a pattern rests on, weakest first."""

    INTRINSIC = "intrinsic"
    CALLER = "caller"
    CALLEE = "callee"
    INTERPROCEDURAL = "interprocedural"


class Step(NamedTuple):
    """A place in the user's source. `width` is how much of the line its text takes, or 0 if that is not known."""

    file: str
    line: int
    column: int
    role: str
    function: str
    text: str
    outcome: str | None = None
    width: int = 0


NOWHERE = Step("", 0, 0, "node", "", "")


@dataclass(slots=True)
class Obligation:
    id: str
    criterion: str
    function: str
    variables: tuple[str, ...]
    steps: tuple[Step, ...]
    predicates: int
    verdict: Verdict = Verdict.UNKNOWN
    patterns: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()  # The named tests that cover it.
    excuse: str | None = None  # The id of a tester's excuse. It never changes the verdict.
    input: str | None = None  # The name of the generated input that makes it feasible.

    @property
    def start(self) -> Step:
        """Where reports file it. One whose routes share no step lies nowhere."""
        return self.steps[0] if self.steps else NOWHERE

    @property
    def is_excused(self) -> bool:
        return self.excuse is not None and self.verdict in (Verdict.UNKNOWN, Verdict.FEASIBLE)

    @property
    def status(self) -> str:
        """The verdict, unless a tester has set it aside."""
        return "excused" if self.is_excused else self.verdict.value

    @property
    def is_left_to_test(self) -> bool:
        return self.excuse is None and self.verdict in (Verdict.UNKNOWN, Verdict.FEASIBLE)

    @property
    def is_contradicted(self) -> bool:
        """A test or a generated input ran it, though it was proved infeasible."""
        return self.verdict in (Verdict.COVERED, Verdict.FEASIBLE) and bool(self.patterns)


@dataclass(frozen=True, slots=True)
class Pattern:
    """Steps that no execution passes in this order."""

    id: str
    kind: PatternClass
    cause: str
    solver: str
    steps: tuple[Step, ...]
    explanation: str
    depends_on: tuple[str, ...] = ()  # The callers and callees that the proof reads.


class ExcuseState(StrEnum):
    APPLIED = "applied"
    COVERED = "covered"  # A test ran something that it excuses.
    NEEDLESS = "needless"  # All that it excuses is proved infeasible.
    STALE = "stale"  # Its code has changed or is gone, so it excuses nothing.


class Excuse(NamedTuple):
    """A tester's word that some obligations are not to be tested, and where it is written."""

    id: str
    reason: str
    file: str
    line: int
    state: ExcuseState
    advice: str = ""  # What to do about a stale one.


class Unlisted(NamedTuple):
    """Obligations past the limit. They count as unknown in every total."""

    criterion: str
    subject: str  # The function or object that has too many.
    count: int  # type: ignore[assignment]


class Notice(NamedTuple):
    """Something that made the result weaker, and that the user should know."""

    slug: str
    message: str
    file: str | None = None
    line: int | None = None


class GeneratedInput(NamedTuple):
    """One that ran natively. With a `fault`, it crashed, hung or was stopped there, and covers nothing."""

    name: str
    code: str  # The body of its test, in C.
    record: dict[str, Any]  # As generate/inputs.py writes it.
    fault: Notice | None = None


class Tally(NamedTuple):
    total: int
    infeasible: int
    covered: int
    feasible: int
    unknown: int


def tally(obligations: Iterable[Obligation], unlisted: int = 0) -> Tally:
    counts = Counter(map(attrgetter("verdict"), obligations))
    counts[Verdict.UNKNOWN] += unlisted
    return Tally(counts.total(), *(counts[verdict] for verdict in Verdict))


@dataclass
class Result:
    """Obligations are sorted by criterion, then by steps; patterns by steps."""

    criteria: tuple[str, ...]
    obligations: list[Obligation]
    patterns: dict[str, Pattern]
    unlisted: list[Unlisted] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    measured: tuple[str, ...] = ()  # The criteria that tests were measured for.
    excuses: dict[str, Excuse] = field(default_factory=dict)
    inputs: dict[str, GeneratedInput] = field(default_factory=dict)

    def only(self, names: Container[str]) -> "Result":
        """The obligations with these ids, and every contradiction."""
        kept = [each for each in self.obligations if each.id in names or each.is_contradicted]
        cited = {name for each in kept for name in each.patterns}
        patterns = {name: each for name, each in self.patterns.items() if name in cited}
        return replace(self, obligations=kept, patterns=patterns, unlisted=[])

    def settled_by(self) -> dict[str, list[Obligation]]:
        """The obligations that cite each pattern."""
        found: dict[str, list[Obligation]] = {name: [] for name in self.patterns}
        for obligation in self.obligations:
            for name in obligation.patterns:
                found[name].append(obligation)
        return found

    def excused_by(self) -> dict[str, list[Obligation]]:
        found: dict[str, list[Obligation]] = {name: [] for name in self.excuses}
        for obligation in self.obligations:
            if obligation.excuse is not None:
                found[obligation.excuse].append(obligation)
        return found

    def summary(self) -> dict[str, Tally]:
        return {
            criterion: tally(
                (each for each in self.obligations if each.criterion == criterion),
                sum(each.count for each in self.unlisted if each.criterion == criterion),
            )
            for criterion in self.criteria
        }
