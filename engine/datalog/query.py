"""Translates the body of a rule into one SELECT.

DuckDB's optimiser is off, so the text is the plan: joins run left to right, and each hashes its right side.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

from pathproof.datalog.functors import FUNCTORS, SYMBOL_TESTS
from pathproof.datalog.normalise import counted_variables
from pathproof.datalog.order import Agenda, binding, calls_in
from pathproof.datalog.syntax import (
    WILDCARD,
    Aggregation,
    Atom,
    Call,
    Cast,
    Comparison,
    Constant,
    Enumeration,
    Literal,
    Term,
    Variable,
    names_in,
    positive_atoms,
    terms_of,
)
from pathproof.datalog.values import sql_constant

RECURSION = "derived"


@dataclass(frozen=True)
class Source:
    """Where the rows of a relation are: in `table`, wherever the columns in `fixed` have those values."""

    table: str
    columns: list[str]
    fan_out: Callable[[tuple[str, ...]], float]
    fixed: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_recursive(self) -> bool:
        return self.table == RECURSION


class Statement:
    """What the queries of one statement share."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = sources
        self.invariants: dict[str, str] = {}
        """The name of each subquery that must run before a recursion, or DuckDB would repeat it in every round."""
        self._numbers = count()

    def alias(self) -> str:
        return f"t{next(self._numbers)}"

    def invariant(self, query: str) -> str:
        return self.invariants.setdefault(query, f"invariant{len(self.invariants)}")


class Query:
    """Has a row for each way to satisfy a body."""

    def __init__(self, statement: Statement) -> None:
        self._statement = statement
        self._sources = statement.sources
        self._runs_each_round = False
        self._from = ""
        self._where: list[str] = []
        self._values: dict[str, str] = {}
        self._constants: dict[str, Term] = {}
        self._agenda = Agenda([], set())
        # Whether rows can be equal in all of `_values`.
        self._repeats = False

    def solve(self, body: list[Literal], result: set[str], newest: Atom | None = None) -> None:
        """Adds `body`, keeping the variables in `result`. The atom `newest` reads only the last round's rows."""
        self._agenda = Agenda(body, result)
        self._runs_each_round |= newest is not None
        atoms = positive_atoms(body)
        if not self._from and atoms:
            first = newest or atoms[0]
            self._agenda.take(first)
            self._scan(first)
        while self._agenda:
            literal = self._agenda.take_next(set(self._values), set(self._constants), self._fan_out)
            if isinstance(literal, Atom):
                self._add_atom(literal)
            elif isinstance(literal, Comparison):
                self._add_comparison(literal)
            elif isinstance(literal, Enumeration):
                self._add_enumeration(literal)
            else:
                self._add_aggregation(literal)

    def select(self, columns: list[str], distinct: bool = False) -> str:
        source = f" FROM {self._from}" if self._from else ""
        where = f" WHERE {' AND '.join(self._where)}" if self._where else ""
        return f"SELECT {'DISTINCT ' * distinct}{', '.join(columns) or '0 AS c0'}{source}{where}"

    def is_distinct_in(self, terms: list[Term]) -> bool:
        return not self._has_duplicates({term.name for term in terms if isinstance(term, Variable)})

    def sql(self, term: Term) -> str:
        if isinstance(term, Variable):
            return self._values[term.name]
        if isinstance(term, Constant):
            return sql_constant(term.value)
        if isinstance(term, Cast):
            return self.sql(term.term)
        assert isinstance(term, Call)
        return FUNCTORS[term.functor].sql(*map(self.sql, term.arguments))

    def _invariant(self, query: str) -> str:
        return self._statement.invariant(query) if self._runs_each_round else f"({query})"

    def _has_duplicates(self, names: set[str]) -> bool:
        """Whether two rows can agree on all of `names`."""
        kept = {value for name, value in self._values.items() if name in names or name in self._constants}
        return self._repeats or not kept.issuperset(self._values.values())

    def _fan_out(self, atom: Atom) -> float:
        source = self._sources[atom.relation]
        columns = zip(atom.arguments, source.columns, strict=True)
        return source.fan_out(tuple(column for term, column in columns if names_in([term]) <= self._values.keys()))

    def _nest(self, computed: Mapping[str, str] | None = None, distinct: bool = False) -> None:
        """Makes all so far a subquery, so that its filters and `computed` columns come before whatever follows."""
        kept = {name: value for name, value in self._values.items() if self._agenda.needs(name)} | dict(computed or {})
        self._repeats = not distinct and self._has_duplicates(
            {name for name, value in self._values.items() if value in kept.values()}
        )
        alias = self._statement.alias()
        self._from = f"({self.select([f'{value} AS v{i}' for i, value in enumerate(kept.values())], distinct)}) {alias}"
        self._values = {name: f"{alias}.v{index}" for index, name in enumerate(kept)}
        self._where = []

    def _prepare_join(self, keys: set[str], adds_rows: bool) -> None:
        """Applies the pending filters, and drops duplicates before a join can multiply them."""
        live = {name: value for name, value in self._values.items() if name in keys or self._agenda.needs(name)}
        distinct = adds_rows and self._has_duplicates(set(live))
        if distinct or self._where or not self._from:
            self._nest(live, distinct)

    def _match(self, atom: Atom, prefix: str) -> tuple[dict[str, str], list[str]]:
        """The column of each variable in `atom`, and the conditions that the atom puts on its own rows."""
        columns: dict[str, str] = {}
        conditions = []
        for term, column in zip(atom.arguments, self._sources[atom.relation].columns, strict=True):
            if not names_in([term]):
                conditions.append(f"{prefix}{column} = {self.sql(term)}")
            elif isinstance(term, Variable) and term.name in columns:
                conditions.append(f"{prefix}{column} = {columns[term.name]}")
            elif isinstance(term, Variable) and term.name != WILDCARD:
                columns[term.name] = prefix + column
        return columns, conditions

    def _scan(self, atom: Atom) -> None:
        source, alias = self._sources[atom.relation], self._statement.alias()
        self._from = f"{source.table} {alias}"
        self._values, self._where = self._match(atom, f"{alias}.")
        if "tag" in source.fixed:
            self._where.insert(0, f"{alias}.tag = {source.fixed['tag']}")

    def _add_atom(self, atom: Atom) -> None:
        arguments = [
            self._constants.get(term.name, term) if isinstance(term, Variable) else term for term in atom.arguments
        ]
        atom = replace(atom, arguments=arguments)
        if self._sources[atom.relation].is_recursive:
            self._look_up(atom)
        else:
            self._join(atom)

    def _join(self, atom: Atom) -> None:
        source, alias = self._sources[atom.relation], self._statement.alias()
        columns, conditions = self._match(atom, "")
        keys = names_in(atom.arguments) & self._values.keys()
        new = [name for name in columns if name not in keys and self._agenda.needs(name)]
        self._prepare_join(keys, adds_rows=bool(new))
        on = [f"{self._values[name]} = {alias}.{column}" for name, column in columns.items() if name in keys]
        read = [column for name, column in columns.items() if name in keys or name in new]
        distinct = bool(new) and len(read) < len(columns)
        for term, column in zip(atom.arguments, source.columns, strict=True):
            if isinstance(term, Call | Cast) and names_in([term]):
                on.append(f"{self.sql(term)} = {alias}.{column}")
                read.append(column)
        table = source.table
        if conditions or distinct or not read:
            where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
            table = (
                f"SELECT {'DISTINCT ' * distinct}{', '.join(read) or 0} FROM {table}{where}{' LIMIT 1' * (not read)}"
            )
            table = self._invariant(table) if distinct or not read else f"({table})"
        bound = set(self._values)
        self._values |= {name: f"{alias}.{columns[name]}" for name in new}
        on += map(self._condition, self._agenda.take_equalities(bound, set(new)))
        kind = "ANTI " if atom.negated else "" if new else "SEMI "
        if on or kind:
            self._from += f" {kind}JOIN {table} {alias} ON {' AND '.join(on) or 'true'}"
        else:
            self._from += f" CROSS JOIN {table} {alias}"

    def _look_up(self, atom: Atom) -> None:
        """Joins with all rows derived so far.

        DuckDB keeps an index on them from round to round, but only for an inner join that equates plain columns.
        """
        source, alias = self._sources[atom.relation], self._statement.alias()
        keys = dict(source.fixed)
        new: dict[str, str] = {}
        repeated = []
        for term, column in zip(atom.arguments, source.columns, strict=True):
            if not isinstance(term, Variable) or term.name in self._values:
                keys[column] = self.sql(term)
            elif term.name in new:
                repeated.append(f"{alias}.{column} = {new[term.name]}")
            else:
                new[term.name] = f"{alias}.{column}"
        self._nest({f"#{column}": value for column, value in keys.items()})
        on = " AND ".join(f"{self._values.pop(f'#{column}')} = {alias}.{column}" for column in keys)
        self._repeats |= not all(map(self._agenda.needs, names_in(atom.arguments) - new.keys()))
        self._from += f" JOIN recurring.{RECURSION} {alias} ON {on or 'true'}"
        self._values |= new
        self._where = repeated

    def _add_comparison(self, comparison: Comparison) -> None:
        computes = bool(calls_in(terms_of(comparison)))
        if found := binding(comparison, set(self._values)):
            name, term = found
            if not names_in([term]) and not computes:
                self._constants[name] = term
            if computes:
                self._nest({name: self.sql(term)})
            else:
                self._values[name] = self.sql(term)
            return
        if computes and self._where:
            # DuckDB reorders the parts of a WHERE, but the earlier ones may guard this one.
            self._prepare_join(names_in(terms_of(comparison)), adds_rows=False)
        self._where.append(self._condition(comparison))

    def _condition(self, comparison: Comparison) -> str:
        template = SYMBOL_TESTS.get(comparison.operator, f"{{0}} {comparison.operator} {{1}}")
        return "NOT " * comparison.negated + template.format(self.sql(comparison.left), self.sql(comparison.right))

    def _add_enumeration(self, enumeration: Enumeration) -> None:
        numbers = self.sql(enumeration.call)
        if enumeration.result in self._values:
            self._where.append(f"list_contains({numbers}, {self._values[enumeration.result]})")
        else:
            self._nest({enumeration.result: f"unnest({numbers})"})

    def _add_aggregation(self, aggregation: Aggregation) -> None:
        aggregate, result = aggregation.aggregate, aggregation.result
        shared = [variable.name for variable in aggregation.shared]
        self._prepare_join({*shared, result}, adds_rows=False)
        inner = Query(self._statement)
        listed = names_in(term for atom in positive_atoms(aggregate.body) for term in atom.arguments)
        is_seeded = bool(shared) and (len(aggregate.body) > 1 or not listed.issuperset(shared))
        if is_seeded:
            # One atom can simply be grouped. Anything more is solved only for the groups that this query asks about.
            inner._from, inner._values = self._from, {name: self._values[name] for name in shared}
            inner._nest(inner._values, distinct=True)
            inner._runs_each_round = self._runs_each_round
        is_extreme = aggregate.function in ("min", "max")
        kept = names_in([aggregate.target] if aggregate.target else []).union(shared)
        if not is_extreme:
            kept |= counted_variables(aggregate)
        inner.solve(aggregate.body, kept)
        if not is_extreme and inner._has_duplicates(kept):
            inner._nest(distinct=True)
        value = f"{aggregate.function}({inner.sql(aggregate.target) if aggregate.target else '*'})::BIGINT AS total"
        groups = [f"{inner._values[name]} AS g{index}" for index, name in enumerate(shared)]
        table, alias = inner.select([*groups, value]), self._statement.alias()
        if shared:
            table += " GROUP BY " + ", ".join(str(index + 1) for index in range(len(shared)))
        elif is_extreme:
            table += " HAVING count(*) > 0"
        table = f"({table})" if is_seeded else self._invariant(table)
        on = " AND ".join(f"{self._values[name]} = {alias}.g{index}" for index, name in enumerate(shared))
        kind = "" if is_extreme else "LEFT "
        self._from += f" {kind}JOIN {table} {alias} ON {on}" if shared else f" CROSS JOIN {table} {alias}"
        total = f"{alias}.total" if is_extreme else f"coalesce({alias}.total, 0)"
        if result in self._values:
            self._where.append(f"{self._values[result]} = {total}")
        else:
            self._values[result] = total
