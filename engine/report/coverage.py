"""Coverage figures, for any group of obligations."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from typing import NamedTuple, TypeVar

from pathproof.model import Obligation, Result

Key = TypeVar("Key", bound=Hashable)


class Coverage(NamedTuple):
    """A figure is None when there is nothing to cover."""

    total: int = 0
    infeasible: int = 0
    excused: int = 0
    covered: int = 0

    @property
    def required(self) -> int:
        return self.total - self.infeasible - self.excused

    @property
    def left(self) -> int:
        return self.required - self.covered

    @property
    def raw(self) -> Fraction | None:
        return share(self.covered, self.total)

    @property
    def adjusted(self) -> Fraction | None:
        """Sets aside only what is proved."""
        return share(self.covered, self.total - self.infeasible)

    @property
    def with_excuses(self) -> Fraction | None:
        return share(self.covered, self.required)


def share(part: int, whole: int) -> Fraction | None:
    return Fraction(part, whole) if whole else None


def percent(figure: Fraction | None) -> str:
    """Only all is 100% and only none is 0%."""
    if figure is None:
        return "-"
    tenths = round(figure * 1000)
    return f"{(min(max(tenths, 1), 999) if 0 < figure < 1 else tenths) / 10:.1f}%"


def coverage_of(obligations: Iterable[Obligation], unlisted: int = 0) -> Coverage:
    counts = Counter(each.status for each in obligations)
    return Coverage(counts.total() + unlisted, counts["infeasible"], counts["excused"], counts["covered"])


def grouped(obligations: Iterable[Obligation], key: Callable[[Obligation], Key]) -> dict[Key, list[Obligation]]:
    groups: dict[Key, list[Obligation]] = defaultdict(list)
    for obligation in obligations:
        groups[key(obligation)].append(obligation)
    return dict(groups)


def coverage_by(obligations: Iterable[Obligation], key: Callable[[Obligation], Key]) -> dict[Key, Coverage]:
    return {name: coverage_of(group) for name, group in grouped(obligations, key).items()}


def coverage_by_criterion(result: Result) -> dict[str, Coverage]:
    groups = grouped(result.obligations, lambda each: each.criterion)
    return {
        name: coverage_of(groups.get(name, ()), sum(each.count for each in result.unlisted if each.criterion == name))
        for name in result.criteria
    }


def measured_obligations(result: Result) -> list[Obligation]:
    return [each for each in result.obligations if each.criterion in result.measured]
