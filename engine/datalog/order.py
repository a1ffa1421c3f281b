"""Chooses the order in which the literals of a body run."""

from collections import Counter
from collections.abc import Callable, Iterable
from enum import IntEnum, auto
from math import log

from pathproof.datalog.functors import FUNCTORS
from pathproof.datalog.syntax import (
    WILDCARD,
    Atom,
    Call,
    Cast,
    Comparison,
    Literal,
    Term,
    Variable,
    names_in,
    terms_of,
)

_FAR_FEWER = 4


class _Urgency(IntEnum):
    """Filters run as early as they can; what adds rows or can fail runs as late as it can."""

    PLAIN_COMPARISON = auto()
    FILTERING_ATOM = auto()
    CALCULATION = auto()
    JOIN = auto()
    LATE_CALCULATION = auto()
    PARTIAL_CALCULATION = auto()
    JOIN_ON_CALCULATION = auto()
    CROSS_PRODUCT = auto()
    NOT_READY = auto()


def calls_in(terms: Iterable[Term]) -> list[Call]:
    found = []
    for term in terms:
        if isinstance(term, Call):
            found += [term, *calls_in(term.arguments)]
        elif isinstance(term, Cast):
            found += calls_in([term.term])
    return found


class Agenda:
    """The literals that have yet to run, and the variables that they and the result still need."""

    def __init__(self, body: list[Literal], result: set[str]) -> None:
        self._waiting = [(literal, names_in(terms_of(literal)) - {WILDCARD}) for literal in body]
        self._uses = Counter([*result, *(name for _, names in self._waiting for name in names)])

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def needs(self, name: str) -> bool:
        return self._uses[name] > 0

    def take(self, literal: Literal) -> None:
        index = next(index for index, (waiting, _) in enumerate(self._waiting) if waiting is literal)
        self._uses.subtract(self._waiting.pop(index)[1])

    def take_next(self, bound: set[str], constant: set[str], fan_out: Callable[[Atom], float]) -> Literal:
        """Among equally urgent literals, the one written first, unless another adds far fewer rows."""
        urgencies = [self._urgency(literal, names - constant, bound) for literal, names in self._waiting]
        most = min(urgencies)
        ties = [literal for (literal, _), urgency in zip(self._waiting, urgencies, strict=True) if urgency == most]
        if most == _Urgency.JOIN and len(ties) > 1:
            ties.sort(key=lambda tie: int(log(max(fan_out(tie), 1), _FAR_FEWER)) if isinstance(tie, Atom) else 0)
        self.take(ties[0])
        return ties[0]

    def take_equalities(self, bound: set[str], new: set[str]) -> list[Comparison]:
        """The equalities that can serve as keys when an atom adds the variables `new`."""
        found = self._equalities(bound, new)
        for equality in found:
            self.take(equality)
        return found

    def _equalities(self, bound: set[str], new: set[str]) -> list[Comparison]:
        found = []
        for literal, _ in self._waiting:
            if isinstance(literal, Comparison) and literal.operator == "=" and not _is_partial(literal):
                left, right = names_in([literal.left]), names_in([literal.right])
                if left and right and ((left <= bound and right <= new) or (right <= bound and left <= new)):
                    found.append(literal)
        return found

    def _urgency(self, literal: Literal, names: set[str], bound: set[str]) -> _Urgency:
        free = names - bound
        if isinstance(literal, Atom) and not literal.negated:
            if all(self._uses[name] == 1 for name in free):
                return _Urgency.FILTERING_ATOM
            if names & bound:
                return _Urgency.JOIN
            return _Urgency.JOIN_ON_CALCULATION if self._equalities(bound, free) else _Urgency.CROSS_PRODUCT
        if isinstance(literal, Atom):
            ready, urgency = not free, _Urgency.FILTERING_ATOM
        elif isinstance(literal, Comparison):
            ready, urgency = not free or binding(literal, bound) is not None, _Urgency.PLAIN_COMPARISON
        else:
            ready, urgency = names_in(terms_of(literal)[1:]) <= bound, _Urgency.JOIN
        if not ready:
            return _Urgency.NOT_READY
        if _is_partial(literal):
            return _Urgency.PARTIAL_CALCULATION
        if isinstance(literal, Comparison) and calls_in(terms_of(literal)):
            is_key = any(isinstance(other, Atom) and free & used for other, used in self._waiting)
            return _Urgency.CALCULATION if is_key or not free else _Urgency.LATE_CALCULATION
        return urgency


def _is_partial(literal: Literal) -> bool:
    return any(FUNCTORS[call.functor].partial for call in calls_in(terms_of(literal)))


def binding(comparison: Comparison, bound: set[str]) -> tuple[str, Term] | None:
    """The variable that `comparison` can give a value, and that value."""
    if comparison.operator == "=":
        for target, source in ((comparison.left, comparison.right), (comparison.right, comparison.left)):
            if isinstance(target, Variable) and target.name not in bound and names_in([source]) <= bound:
                return target.name, source
    return None
