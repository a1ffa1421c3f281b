"""Translates the rules of one stratum into one query."""

from collections.abc import Mapping

from pathproof.datalog.limits import Limits
from pathproof.datalog.order import calls_in
from pathproof.datalog.query import RECURSION, Query, Source, Statement
from pathproof.datalog.schema import NUMBER, SYMBOL, Declaration
from pathproof.datalog.simplify import project_unused_columns
from pathproof.datalog.syntax import Atom, Comparison, Rule, names_in, positive_atoms, terms_of
from pathproof.datalog.values import sql_constant

ENDLESS = "endless recursion: "
COUNTERS = ("rounds_run", "rows_derived")
# A recursive relation cannot be measured in advance. This puts it after keyed tables and before wide ones.
_ASSUMED_FAN_OUT = 10
# DuckDB limits the depth of a statement, and a chain of unions counts in full.
_LONGEST_UNION = 100
_PADDING = {NUMBER: sql_constant(0), SYMBOL: sql_constant("")}


def plain_query(rules: list[Rule], given: str | None, sources: Mapping[str, Source]) -> str:
    """The rows of a relation that is not recursive: those in the table `given`, and those from `rules`."""
    selects = [f"SELECT * FROM {given}"] if given else []
    for rule in rules:
        query = _solved(rule, Statement(sources))
        columns = [f"{query.sql(term)} AS c{index}" for index, term in enumerate(rule.head.arguments)]
        if len(rules) == 1 and not given:
            return query.select(columns, distinct=not query.is_distinct_in(rule.head.arguments))
        selects.append(query.select(columns))
    return f"SELECT DISTINCT * FROM ({_union(selects)})"


def _solved(rule: Rule, statement: Statement, newest: Atom | None = None) -> Query:
    query = Query(statement)
    query.solve(rule.body, names_in(rule.head.arguments), newest)
    return query


def _union(selects: list[str]) -> str:
    if len(selects) > _LONGEST_UNION:
        half = len(selects) // 2
        return f"({_union(selects[:half])}) UNION ALL ({_union(selects[half:])})"
    return " UNION ALL ".join(selects)


class Recursion:
    """Relations that share one recursive table. A tag tells them apart, and unused columns are padded."""

    def __init__(self, relations: Mapping[str, Declaration], rules: list[Rule]) -> None:
        self._rules, projections = project_unused_columns(rules, relations)
        declarations = [*relations.values(), *projections]
        placed = {declaration.name: _place_columns(declaration) for declaration in declarations}
        self._padding = {slot: _PADDING[kind] for slots in placed.values() for slot, kind in slots.items()}
        self.is_tagged = len(declarations) > 1 or not self._padding
        self._slots = ["tag"] * self.is_tagged + list(self._padding)
        self._sources = {}
        for tag, (name, slots) in enumerate(placed.items()):
            fixed = {"tag": str(tag)} if self.is_tagged else {}
            fixed |= {slot: value for slot, value in self._padding.items() if slot not in slots}
            self._sources[name] = Source(RECURSION, list(slots), lambda _: _ASSUMED_FAN_OUT, fixed)
        self.inventor = next((rule for rule in rules if self._recursive_atoms(rule) and _computes_head(rule)), None)
        """A rule that may put new values into the recursion for ever."""

    def query(self, given: Mapping[str, str], sources: Mapping[str, Source], limits: Limits) -> str:
        """Evaluates semi-naively: a rule runs once for each recursive atom, starting from that atom's newest rows."""
        statement = Statement({**sources, **self._sources})
        seeds, steps = [], []
        for name, table in given.items():
            columns = [f"c{index}" for index in range(len(self._sources[name].columns))]
            seeds.append(f"SELECT {', '.join(self._row(name, columns))} FROM {table}")
        for rule in self._rules:
            if atoms := self._recursive_atoms(rule):
                steps += [self._select(rule, statement, newest) for newest in atoms]
            else:
                seeds.append(self._select(rule, statement, None))
        if self.inventor:
            steps.append(self._guard(limits))
        slots = ", ".join(self._slots)
        if all(len(self._recursive_atoms(rule)) <= 1 for rule in self._rules):
            definition = f"{RECURSION}({slots}) AS (({_union(seeds)}) UNION ({_union(steps)}))"
        else:
            # A key makes DuckDB index all rows so far. Adding to those is slow, so duplicates go first.
            step = f"SELECT DISTINCT * FROM ({_union(steps)})"
            definition = f"{RECURSION}({slots}) USING KEY ({slots}) AS (({_union(seeds)}) UNION ({step}))"
        result = (
            f"SELECT * FROM {RECURSION}" if self.is_tagged else self.extraction(self._rules[0].head.relation, RECURSION)
        )
        invariants = "".join(f"{name} AS MATERIALIZED ({query}), " for query, name in statement.invariants.items())
        return f"WITH RECURSIVE {invariants}{definition} {result}"

    def extraction(self, name: str, table: str) -> str:
        """The rows of one relation, from the `table` that holds the result of `query`."""
        source = self._sources[name]
        columns = ", ".join(f"{slot} AS c{index}" for index, slot in enumerate(source.columns)) or "0 AS c0"
        return f"SELECT {columns} FROM {table}" + (f" WHERE tag = {source.fixed['tag']}" if self.is_tagged else "")

    def _recursive_atoms(self, rule: Rule) -> list[Atom]:
        return [atom for atom in positive_atoms(rule.body) if atom.relation in self._sources]

    def _row(self, name: str, values: list[str]) -> list[str]:
        source = self._sources[name]
        by_slot = {**source.fixed, **dict(zip(source.columns, values, strict=True))}
        return [by_slot[slot] for slot in self._slots]

    def _select(self, rule: Rule, statement: Statement, newest: Atom | None) -> str:
        query = _solved(rule, statement, newest)
        return query.select(self._row(rule.head.relation, [query.sql(term) for term in rule.head.arguments]))

    def _guard(self, limits: Limits) -> str:
        """A step that derives nothing, and fails once a limit is passed."""
        rounds, rows = COUNTERS
        lengths = ", ".join(["0", *(f"length({slot})" for slot in self._padding if slot.startswith(SYMBOL))])
        return (
            f"SELECT {', '.join(['0'] * self.is_tagged + list(self._padding.values()))} "
            f"FROM (SELECT max(nextval('{rows}')) AS total, max(greatest({lengths})) AS longest FROM {RECURSION}) "
            f"WHERE CASE WHEN nextval('{rounds}') > {limits.rounds} THEN error('{ENDLESS}{limits.rounds:,} rounds') "
            f"WHEN total > {limits.rows} THEN error('{ENDLESS}{limits.rows:,} rows') "
            f"WHEN longest > {limits.symbol_bytes} THEN error('{ENDLESS}{limits.symbol_bytes:,} bytes in a symbol') "
            "ELSE false END"
        )


def _place_columns(declaration: Declaration) -> dict[str, str]:
    """The slot of each column, such as `number0` or `symbol1`, with its kind."""
    kinds = [column.kind for column in declaration.columns]
    return {f"{kind}{kinds[:index].count(kind)}": kind for index, kind in enumerate(kinds)}


def _computes_head(rule: Rule) -> bool:
    copied = names_in(term for atom in positive_atoms(rule.body) for term in atom.arguments)
    if calls_in(rule.head.arguments):
        return True
    return not copied.issuperset(names_in(rule.head.arguments)) and any(
        not isinstance(literal, Atom | Comparison) or calls_in(terms_of(literal)) for literal in rule.body
    )
