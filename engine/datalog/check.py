"""Checks that a normalised rule is well typed and that all its variables get values."""

from pathproof.datalog.functors import ANY, FUNCTORS, SYMBOL_TESTS
from pathproof.datalog.normalise import is_generated
from pathproof.datalog.schema import NUMBER, SYMBOL, Declaration, Type, Types, find_relation
from pathproof.datalog.syntax import (
    NUMBERS,
    WILDCARD,
    Aggregation,
    Atom,
    Call,
    Cast,
    Comparison,
    Constant,
    Enumeration,
    Literal,
    Rule,
    Term,
    Variable,
    names_in,
    positive_atoms,
    suggest,
    terms_of,
    variables_of,
)
from pathproof.facts.errors import UserError

_CONSTANT = {kind: Type(kind, kind) for kind in (NUMBER, SYMBOL)}
_CONVERSION = {NUMBER: "convert it with 'to_number'", SYMBOL: "convert it with 'to_string'"}


def check(rule: Rule, relations: dict[str, Declaration], types: Types) -> None:
    find_relation(relations, rule.head.relation, rule.head.place)
    scope = _Scope(relations, types, {})
    scope.check_body(rule.body)
    scope.check_head(rule.head)


def head_types(rule: Rule, relations: dict[str, Declaration], types: Types) -> list[Type]:
    """What the body gives the head, which need not be declared."""
    scope = _Scope(relations, types, {})
    scope.check_body(rule.body)
    return [scope._type(term) for term in rule.head.arguments]


class _Scope:
    def __init__(self, relations: dict[str, Declaration], types: Types, bound: dict[str, Type]) -> None:
        self._relations = relations
        self._types = types
        self._bound = bound

    def check_body(self, body: list[Literal]) -> None:
        for atom in positive_atoms(body):
            for term, column in self._columns(atom):
                self._narrow(term, column)
        waiting = [literal for literal in body if not isinstance(literal, Atom) or literal.negated]
        while waiting:
            still_waiting = [literal for literal in waiting if not self._check_if_ready(literal)]
            if len(still_waiting) == len(waiting):
                raise self._stuck(waiting)
            waiting = still_waiting

    def check_head(self, head: Atom) -> None:
        for term, column in self._columns(head):
            found = self._expect(term, column.kind)
            if not found.within(column):
                raise term.place.error(
                    "datalog-type",
                    f"{_describe(term)} has type {found.name}, but '{head.relation}' takes {column.name} here",
                    f"check the order of the arguments, or convert it with 'as(..., {column.name})'",
                )

    def _columns(self, atom: Atom) -> list[tuple[Term, Type]]:
        columns = find_relation(self._relations, atom.relation, atom.place).columns
        if len(columns) != len(atom.arguments):
            signature = ", ".join(f"{column.name}: {column.type}" for column in columns)
            raise atom.place.error(
                "datalog-arity",
                f"'{atom.relation}' has arity {len(columns)}, not {len(atom.arguments)}",
                f"it is declared as {atom.relation}({signature})",
            )
        return [(term, self._types.resolved[column.type]) for term, column in zip(atom.arguments, columns, strict=True)]

    def _check_if_ready(self, literal: Literal) -> bool:
        if isinstance(literal, Comparison):
            return self._check_comparison(literal)
        if isinstance(literal, Atom):
            columns = [(term, column) for term, column in self._columns(literal) if names_in([term]) != {WILDCARD}]
            if not self._has_values([term for term, _ in columns]):
                return False
            for term, column in columns:
                self._expect(term, column.kind)
            return True
        result, *inputs = terms_of(literal)
        if not self._has_values(inputs):
            return False
        self._narrow(result, self._type(literal.call) if isinstance(literal, Enumeration) else self._aggregate(literal))
        return True

    def _check_comparison(self, comparison: Comparison) -> bool:
        left, right = comparison.left, comparison.right
        if comparison.operator == "=":
            for target, source in ((left, right), (right, left)):
                if isinstance(target, Variable) and self._has_values([source]):
                    self._unify(target, source)
                    return True
        if not self._has_values([left, right]):
            return False
        if comparison.operator in SYMBOL_TESTS:
            self._expect(left, SYMBOL)
            self._expect(right, SYMBOL)
        else:
            self._unify(left, right)
        return True

    def _unify(self, target: Term, source: Term) -> None:
        """Soufflé gives both sides of any comparison one type."""
        self._narrow(target, self._type(source))
        self._narrow(source, self._type(target))

    def _aggregate(self, aggregation: Aggregation) -> Type:
        aggregate = aggregation.aggregate
        shared = {variable.name: self._bound[variable.name] for variable in aggregation.shared}
        inner = _Scope(self._relations, self._types, shared)
        inner.check_body(aggregate.body)
        if aggregate.target:
            return inner._expect(aggregate.target, NUMBER, f"'{aggregate.function}' aggregates numbers only")
        return _CONSTANT[NUMBER]

    def _has_values(self, terms: list[Term]) -> bool:
        return names_in(terms) <= self._bound.keys()

    def _narrow(self, term: Term, wanted: Type) -> None:
        if not isinstance(term, Variable):
            self._expect(term, wanted.kind)
            return
        known = self._bound.get(term.name, wanted)
        common = known.meet(wanted)
        if common is None:
            raise term.place.error(
                "datalog-type",
                f"{_describe(term)} is used both as {known.name} and as {wanted.name}",
                "check the order of the arguments, or "
                + (
                    f"convert it with 'as(..., {wanted.name})'"
                    if known.kind == wanted.kind
                    else _CONVERSION[wanted.kind]
                ),
            )
        self._bound[term.name] = common

    def _expect(self, term: Term, kind: str, remedy: str = "") -> Type:
        found = self._type(term)
        _require(term, found.kind, kind, remedy)
        return found

    def _type(self, term: Term) -> Type:
        if isinstance(term, Variable):
            if term.name not in self._bound:
                raise self._ungrounded(term)
            return self._bound[term.name]
        if isinstance(term, Constant):
            if isinstance(term.value, int) and term.value not in NUMBERS:
                raise term.place.error("datalog-type", "this number does not fit in 64 bits", "carry it as a symbol")
            return _CONSTANT[NUMBER if isinstance(term.value, int) else SYMBOL]
        if isinstance(term, Cast):
            wanted = self._types.find(term.type)
            if self._type(term.term).kind != wanted.kind:
                raise term.place.unsupported("'as' between numbers and symbols", _CONVERSION[wanted.kind])
            return wanted
        assert isinstance(term, Call)
        return self._call(term)

    def _call(self, call: Call) -> Type:
        functor = FUNCTORS[call.functor]
        if len(call.arguments) not in functor.arities:
            wanted = " or ".join(map(str, functor.arities))
            raise call.place.error(
                "datalog-arity", f"'{call.functor}' has arity {wanted}, not {len(call.arguments)}", "fix the arguments"
            )
        # Each argument is typed once, or the work would double with each level of a term.
        kinds = [self._type(argument).kind for argument in call.arguments]
        first = kinds[0]
        if call.functor == "+" and first == SYMBOL:
            raise call.place.unsupported("'+' on symbols", "join them with 'cat'")
        for index, (argument, found) in enumerate(zip(call.arguments, kinds, strict=True)):
            kind = functor.parameters[min(index, len(functor.parameters) - 1)]
            _require(argument, found, first if kind == ANY else kind)
        return _CONSTANT[first if functor.result == ANY else functor.result]

    def _stuck(self, waiting: list[Literal]) -> UserError:
        for literal in waiting:
            if isinstance(literal, Aggregation) and literal.aggregate.function in ("min", "max"):
                inside = names_in(term for atom in positive_atoms(literal.aggregate.body) for term in atom.arguments)
                for variable in literal.shared:
                    if variable.name in inside and variable.name not in self._bound:
                        return variable.place.unsupported(
                            f"witnesses: '{variable.name}' gets its value only inside this aggregate",
                            "repeat the atom that binds it outside the aggregate",
                        )
        # A variable that some literal would set is only waiting for the one that is to blame.
        settable = {
            term.name
            for literal in waiting
            if not isinstance(literal, Atom) and (not isinstance(literal, Comparison) or literal.operator == "=")
            for term in terms_of(literal)[: 2 if isinstance(literal, Comparison) else 1]
            if isinstance(term, Variable)
        }
        lacking = [
            variable
            for literal in waiting
            for variable in reversed(variables_of(terms_of(literal)))
            if variable.name not in self._bound and variable.name != WILDCARD and not is_generated(variable.name)
        ]
        return self._ungrounded(min(lacking, key=lambda variable: variable.name in settable))

    def _ungrounded(self, variable: Variable) -> UserError:
        written = [name for name in self._bound if not is_generated(name)]
        remedy = suggest(variable.name, written, "use it in a positive atom, or set it with '='")
        return variable.place.error("datalog-ungrounded", f"nothing gives '{variable.name}' a value", remedy)


def _require(term: Term, found: str, kind: str, remedy: str = "") -> None:
    if found != kind:
        cause = f"{_describe(term)} is a {found}, but a {kind} is needed here"
        raise term.place.error("datalog-type", cause, remedy or _CONVERSION[kind])


def _describe(term: Term) -> str:
    return f"'{term.name}'" if isinstance(term, Variable) and not is_generated(term.name) else "this value"
