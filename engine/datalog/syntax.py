"""The parts of a Datalog program."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from pathproof.facts.errors import UserError

WILDCARD = "_"
UNSUPPORTED = "datalog-unsupported"
NUMBERS = range(-(2**63), 2**63)


class Place(NamedTuple):
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def error(self, slug: str, cause: str, remedy: str) -> UserError:
        return UserError(slug, cause, remedy, *self)

    def unsupported(self, feature: str, remedy: str) -> UserError:
        cause = f"the embedded engine does not support {feature}"
        return self.error(UNSUPPORTED, cause, f"{remedy}, or run the rules with '--engine souffle'")


def suggest(name: str, known: Iterable[str], otherwise: str) -> str:
    close = get_close_matches(name, list(known), n=1)
    return f"did you mean '{close[0]}'?" if close else otherwise


class Name(NamedTuple):
    text: str
    place: Place


@dataclass(slots=True)
class Variable:
    name: str
    place: Place


@dataclass(slots=True)
class Constant:
    value: int | str
    place: Place


@dataclass(slots=True)
class Call:
    """An operator or a functor."""

    functor: str
    arguments: list[Term]
    place: Place


@dataclass(slots=True)
class Cast:
    term: Term
    type: Name
    place: Place


@dataclass(slots=True)
class Aggregate:
    function: str
    target: Term | None
    body: list[Literal]
    place: Place
    counts_wildcards: bool = False
    """Whether rows that differ only under a `_` count separately. Set by normalising."""


Term = Variable | Constant | Call | Cast | Aggregate


@dataclass(slots=True)
class Atom:
    relation: str
    arguments: list[Term]
    place: Place
    negated: bool = False


@dataclass(slots=True)
class Comparison:
    """An equality, an inequality, `contains` or `match`. Only the last two are ever marked as negated."""

    operator: str
    left: Term
    right: Term
    place: Place
    negated: bool = False


@dataclass(slots=True)
class Aggregation:
    """`result = aggregate`, once normalised. The rule around it gives values to the `shared` variables."""

    result: str
    aggregate: Aggregate
    shared: list[Variable]


@dataclass(slots=True)
class Enumeration:
    """`result = range(...)`, once normalised."""

    result: str
    call: Call


Literal = Atom | Comparison | Aggregation | Enumeration


@dataclass(slots=True)
class Rule:
    """One head and one conjunction. A fact has an empty body."""

    head: Atom
    body: list[Literal]


@dataclass(slots=True)
class TypeDefinition:
    name: Name
    parts: list[Name]
    is_subtype: bool


@dataclass(slots=True)
class RelationDefinition:
    name: Name
    columns: list[tuple[Name, Name]]
    doc: str


@dataclass(slots=True)
class Directive:
    keyword: str
    relation: Name


@dataclass(slots=True)
class Component:
    name: Name
    items: list[Item]


@dataclass(slots=True)
class Instance:
    name: Name
    component: Name


Item = Rule | TypeDefinition | RelationDefinition | Directive | Component | Instance


def variables_of(terms: Iterable[Term]) -> list[Variable]:
    """The variables in `terms`, apart from those inside aggregates."""
    found = []
    for term in terms:
        if isinstance(term, Variable):
            found.append(term)
        elif isinstance(term, Call):
            found += variables_of(term.arguments)
        elif isinstance(term, Cast):
            found += variables_of([term.term])
    return found


def terms_of(literal: Literal) -> list[Term]:
    if isinstance(literal, Atom):
        return literal.arguments
    if isinstance(literal, Comparison):
        return [literal.left, literal.right]
    if isinstance(literal, Enumeration):
        return [Variable(literal.result, literal.call.place), literal.call]
    return [Variable(literal.result, literal.aggregate.place), *literal.shared]


def names_in(terms: Iterable[Term]) -> set[str]:
    return {variable.name for variable in variables_of(terms)}


def positive_atoms(body: Iterable[Literal]) -> list[Atom]:
    return [literal for literal in body if isinstance(literal, Atom) and not literal.negated]
