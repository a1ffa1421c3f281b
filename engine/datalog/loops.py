"""Translates the rules of a stratum into Python comprehensions, which `small.py` runs.

Only what is common, and plainly means the same as in SQL, is translated.
"""

import marshal
from collections.abc import Collection, Iterable
from itertools import count

from pathproof.datalog.normalise import counted_variables
from pathproof.datalog.order import Agenda, binding
from pathproof.datalog.strata import Stratum
from pathproof.datalog.syntax import (
    WILDCARD,
    Aggregation,
    Atom,
    Call,
    Cast,
    Comparison,
    Constant,
    Literal,
    Rule,
    Term,
    Variable,
    names_in,
    positive_atoms,
)

_FUNCTORS = {
    "+": "fitted({0} + {1})",
    "-": "fitted({0} - {1})",
    "*": "fitted({0} * {1})",
    "band": "({0} & {1})",
    "bor": "({0} | {1})",
    "min": "min({all})",
    "max": "max({all})",
    "cat": "joined({all})",
    "to_string": "str({0})",
}
_COMPARISONS = {"=": "==", **{sign: sign for sign in ("!=", "<", "<=", ">", ">=")}}


class _Untranslated(Exception):
    pass


def compile_loops(stratum: Stratum) -> bytes | None:
    """Marshalled code that gives a list of the arguments of `small.Loop`."""
    try:
        loops = []
        for rule in stratum.rules:
            atoms = [atom for atom in positive_atoms(rule.body) if atom.relation in stratum.relations]
            loops += [_loop(rule, atom, stratum.relations) for atom in atoms] or [_loop(rule, None, stratum.relations)]
        return marshal.dumps(compile(f"[{', '.join(loops)}]", "<rules>", "eval"))
    except (_Untranslated, RecursionError, SyntaxError):  # Python limits how deeply code may nest.
        return None


def _loop(rule: Rule, newest: Atom | None, recursive: Collection[str]) -> str:
    writer = _Writer()
    values: dict[str, str] = {}
    clauses = writer.clauses(rule.body, names_in(rule.head.arguments), values, newest)
    row = _tuple(writer.term(term, values) for term in rule.head.arguments)
    parameters = ", ".join(["newest", *writer.indexes.values()])
    needs = [atom.relation for atom in positive_atoms(rule.body) if atom.relation not in recursive]
    described = (rule.head.relation, newest and newest.relation, needs, list(writer.indexes))
    return f"(*{described!r}, lambda {parameters}: [{row} {clauses}])"


def _tuple(parts: Iterable[str]) -> str:
    return f"({''.join(f'{part}, ' for part in parts)})"


class _Writer:
    """All names are made up here, and constants go through `repr`, so no text of the rules is run as Python."""

    def __init__(self) -> None:
        self.indexes: dict[tuple[str, tuple[int, ...]], str] = {}
        self._numbers = count()

    def clauses(self, body: list[Literal], result: set[str], values: dict[str, str], newest: Atom | None = None) -> str:
        """Adds to `values` the Python name of each variable that gets one."""
        agenda, clauses = Agenda(body, result), ["for _ in (0,)"]
        if first := newest or (None if values else next(iter(positive_atoms(body)), None)):
            agenda.take(first)
            clauses.append(self._rows(first, "newest", (), values) if newest else self._atom(first, agenda, values))
        while agenda:
            literal = agenda.take_next(set(values), set(), lambda _: 1)
            if isinstance(literal, Atom):
                clauses.append(self._atom(literal, agenda, values))
            elif isinstance(literal, Comparison):
                clauses.append(self._comparison(literal, values))
            elif isinstance(literal, Aggregation):
                clauses.append(self._aggregation(literal, values))
            else:
                raise _Untranslated
        return " ".join(clauses)

    def term(self, term: Term, values: dict[str, str]) -> str:
        if isinstance(term, Variable):
            return values[term.name]
        if isinstance(term, Constant):
            return repr(term.value)
        if isinstance(term, Cast):
            return self.term(term.term, values)
        if not isinstance(term, Call) or term.functor not in _FUNCTORS:
            raise _Untranslated
        arguments = [self.term(argument, values) for argument in term.arguments]
        return _FUNCTORS[term.functor].format(*arguments, all=", ".join(arguments))

    def _fresh(self) -> str:
        return f"v{next(self._numbers)}"

    def _atom(self, atom: Atom, agenda: Agenda, values: dict[str, str]) -> str:
        keyed = tuple(at for at, term in enumerate(atom.arguments) if names_in([term]) <= values.keys())
        parts = [self.term(atom.arguments[at], values) for at in keyed]
        key = parts[0] if len(parts) == 1 else _tuple(parts)
        index = self.indexes.setdefault((atom.relation, keyed), f"index{len(self.indexes)}")
        free = [term.name for at, term in enumerate(atom.arguments) if isinstance(term, Variable) and at not in keyed]
        if atom.negated or (len(set(free)) == len(free) and not any(map(agenda.needs, free))):
            return f"if {key} {'not ' * atom.negated}in {index}"
        return self._rows(atom, f"{index}.get({key}, ())", keyed, values)

    def _rows(self, atom: Atom, rows: str, keyed: tuple[int, ...], values: dict[str, str]) -> str:
        names, tests = [self._fresh() for _ in atom.arguments], ""
        for at, term in enumerate(atom.arguments):
            if isinstance(term, Variable) and term.name not in values and term.name != WILDCARD:
                values[term.name] = names[at]
            elif at not in keyed:
                tests += f" if {names[at]} == {self.term(term, values)}"
        return f"for {_tuple(names)} in spent({rows}){tests}"

    def _comparison(self, comparison: Comparison, values: dict[str, str]) -> str:
        if found := binding(comparison, set(values)):
            return self._assignment(found[0], f"({self.term(found[1], values)},)", values)
        if comparison.operator not in _COMPARISONS:
            raise _Untranslated
        left, right = self.term(comparison.left, values), self.term(comparison.right, values)
        return f"if {left} {_COMPARISONS[comparison.operator]} {right}"

    def _assignment(self, name: str, choices: str, values: dict[str, str]) -> str:
        if name in values:
            return f"if {values[name]} in {choices}"
        values[name] = self._fresh()
        return f"for {values[name]} in {choices}"

    def _aggregation(self, aggregation: Aggregation, values: dict[str, str]) -> str:
        aggregate = aggregation.aggregate
        inner = {variable.name: values[variable.name] for variable in aggregation.shared}
        kept = counted_variables(aggregate) | names_in([aggregate.target] if aggregate.target else [])
        clauses = self.clauses(aggregate.body, kept, inner)
        target = self.term(aggregate.target, inner) if aggregate.target else "1"
        solutions = f"{{{_tuple(inner[name] for name in sorted(kept))}: {target} {clauses}}}.values()"
        choices = (
            f"extreme({aggregate.function}, {solutions})"
            if aggregate.function in ("min", "max")
            else f"(fitted(sum({solutions})),)"
        )
        return self._assignment(aggregation.result, choices, values)
