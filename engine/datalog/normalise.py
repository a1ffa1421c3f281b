"""Rewrites a rule so that positive atoms hold only variables and constants, and aggregates stand alone."""

from collections.abc import Iterator
from itertools import count

from pathproof.datalog.syntax import (
    WILDCARD,
    Aggregate,
    Aggregation,
    Atom,
    Call,
    Cast,
    Comparison,
    Constant,
    Enumeration,
    Literal,
    Place,
    Rule,
    Term,
    Variable,
    names_in,
    positive_atoms,
    terms_of,
    variables_of,
)

# No written variable can start with this.
_GENERATED = "#"


def is_generated(name: str) -> bool:
    return name.startswith(_GENERATED)


def normalise(rule: Rule) -> Rule:
    scope = _Scope(rule.body, names_in(rule.head.arguments), count())
    return Rule(
        Atom(rule.head.relation, [scope.term(term) for term in rule.head.arguments], rule.head.place), scope.body
    )


def counted_variables(aggregate: Aggregate) -> set[str]:
    """`count` and `sum` see each distinct value of these once."""
    names = names_in(term for literal in aggregate.body for term in terms_of(literal)) - {WILDCARD}
    return names if aggregate.counts_wildcards else {name for name in names if not is_generated(name)}


def _is_scan(written: list[Literal], normal: list[Literal]) -> bool:
    """Whether Soufflé aggregates straight over one relation, and not over a table of the body's named variables."""
    atoms = positive_atoms(written)
    if len(atoms) != 1 or not all(isinstance(literal, Atom | Comparison) for literal in normal):
        return False
    names = [variable.name for variable in variables_of(atoms[0].arguments) if variable.name != WILDCARD]
    return len(names) == len(set(names))


class _Scope:
    """The body of a rule or of an aggregate."""

    def __init__(self, body: list[Literal], outer: set[str], numbers: Iterator[int]) -> None:
        self._written = body
        self._outer = outer
        self._numbers = numbers
        self.body: list[Literal] = []
        for literal in body:
            if isinstance(literal, Atom):
                self._add_atom(literal)
            else:
                assert isinstance(literal, Comparison)
                left, right = self.term(literal.left), self.term(literal.right)
                self.body.append(Comparison(literal.operator, left, right, literal.place, literal.negated))

    def term(self, term: Term) -> Term:
        if isinstance(term, Variable) and term.name == WILDCARD:
            raise term.place.error("datalog-ungrounded", "'_' has no value here", "name a variable that an atom binds")
        if isinstance(term, Cast):
            return Cast(self.term(term.term), term.type, term.place)
        if isinstance(term, Aggregate):
            return self._add_aggregate(term)
        if not isinstance(term, Call):
            return term
        call = Call(term.functor, [self.term(argument) for argument in term.arguments], term.place)
        if call.functor != "range":
            return call
        result = self._fresh(call.place)
        self.body.append(Enumeration(result.name, call))
        return result

    def _add_atom(self, atom: Atom) -> None:
        arguments: list[Term] = []
        for written in atom.arguments:
            if isinstance(written, Variable) and written.name == WILDCARD:
                arguments.append(written if atom.negated else self._fresh(written.place))
            elif isinstance(term := self.term(written), Variable | Constant) or atom.negated:
                arguments.append(term)
            else:
                arguments.append(self._fresh(term.place))
                self.body.append(Comparison("=", arguments[-1], term, term.place))
        self.body.append(Atom(atom.relation, arguments, atom.place, atom.negated))

    def _add_aggregate(self, aggregate: Aggregate) -> Variable:
        visible = self._outer | names_in(term for literal in self._written for term in terms_of(literal))
        visible.discard(WILDCARD)
        inner = _Scope(aggregate.body, visible, self._numbers)
        target = aggregate.target and inner.term(aggregate.target)
        for variable in variables_of([aggregate.target] if aggregate.target else []):
            if variable.name in visible:
                # Soufflé silently takes it for a different variable.
                raise variable.place.unsupported(
                    f"aggregating over '{variable.name}', which is also used outside the aggregate",
                    "rename it inside, or move that part of the calculation outside",
                )
        terms = [*([target] if target else []), *(term for literal in inner.body for term in terms_of(literal))]
        shared = {variable.name: variable for variable in variables_of(terms) if variable.name in visible}
        result = self._fresh(aggregate.place)
        normal = Aggregate(
            aggregate.function, target, inner.body, aggregate.place, _is_scan(aggregate.body, inner.body)
        )
        self.body.append(Aggregation(result.name, normal, list(shared.values())))
        return result

    def _fresh(self, place: Place) -> Variable:
        return Variable(f"{_GENERATED}{next(self._numbers)}", place)
