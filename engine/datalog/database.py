"""Evaluates a program on demand, one stratum at a time."""

from collections.abc import Iterable, Sequence
from itertools import count
from time import process_time
from typing import Self

import duckdb

from pathproof.datalog.program import Program, Stratum, relations_read
from pathproof.datalog.query import Source
from pathproof.datalog.schema import Declaration
from pathproof.datalog.statement import COUNTERS, ENDLESS, Limits, Recursion, plain_query
from pathproof.datalog.syntax import Atom, Constant, Rule, positive_atoms, suggest
from pathproof.datalog.values import Row, bulk_select, checked_rows, fetched_rows
from pathproof.facts.errors import UserError

_SETTINGS = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "preserve_insertion_order": False,
    "temp_directory": "",
}


class Database:
    """The rows of a program's relations, in memory."""

    def __init__(self, program: Program, threads: int = 1, limits: Limits | None = None) -> None:
        self.program = program
        self.timings: dict[str, float] = {}
        """CPU seconds spent on each stratum so far."""
        self._limits = limits or Limits()
        self._connection = duckdb.connect(config={**_SETTINGS, "threads": threads})
        self._connection.execute(
            "SET enable_external_access = false; SET enable_progress_bar = false; SET enable_optimizer = false"
        )
        self._stratum_of = {name: stratum for stratum in program.strata for name in stratum.relations}
        self._inputs: dict[str, list[Row]] = {}
        self._table_numbers = count()
        # An evaluated relation has a count. Rows that needed no rule stay in Python until a query reads them.
        self._counts: dict[str, int] = {}
        self._listed: dict[str, list[Row]] = {}
        self._tables: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def insert(self, name: str, rows: Iterable[tuple[int | str, ...]]) -> None:
        """Replaces the rows of an input relation."""
        declaration = self._declaration(name)
        if not declaration.is_input:
            raise declaration.place.error("datalog-input", f"'{name}' is not an input", f"add '.input {name}'")
        self._inputs[name] = checked_rows(declaration, rows)
        if name in self._counts:
            self._invalidate(name)

    def rows(self, name: str) -> list[Row]:
        """The rows of a relation, in no promised order."""
        if not self.count(name):
            return []
        if name in self._listed:
            return list(self._listed[name])
        rows = self._connection.execute(f"SELECT * FROM {self._tables[name]}").fetchall()
        return fetched_rows(self.program.relations[name], rows)

    def count(self, name: str) -> int:
        if self._declaration(name).name not in self._counts:
            for stratum in self._missing_strata(name):
                started = process_time()
                try:
                    self._evaluate(stratum)
                except duckdb.Error as error:
                    self._forget(stratum)
                    raise self._failure(stratum, error) from error
                self.timings[stratum.name] = self.timings.get(stratum.name, 0) + process_time() - started
        return self._counts[name]

    def _declaration(self, name: str) -> Declaration:
        if name not in self.program.relations:
            remedy = suggest(name, self.program.relations, "declare it with '.decl'")
            raise UserError("datalog-unknown-name", f"there is no relation '{name}'", remedy)
        return self.program.relations[name]

    def _invalidate(self, name: str) -> None:
        stale = {name}
        for stratum in self.program.strata:
            if name in stratum.relations or not stale.isdisjoint(stratum.reads):
                stale.update(stratum.relations)
                self._forget(stratum)

    def _forget(self, stratum: Stratum) -> None:
        for name in stratum.relations:
            self._counts.pop(name, None)
            self._listed.pop(name, None)
            if name in self._tables:
                self._drop(self._tables.pop(name))

    def _missing_strata(self, name: str) -> list[Stratum]:
        missing, waiting = set(), [name]
        while waiting:
            name = waiting.pop()
            if name not in self._counts and (stratum := self._stratum_of[name]) not in missing:
                missing.add(stratum)
                waiting += stratum.reads
        return [stratum for stratum in self.program.strata if stratum in missing]

    def _evaluate(self, stratum: Stratum) -> None:
        given, rules = self._separate_facts(stratum)
        rules = self._rules_that_can_fire(rules, {name for name in given if given[name]})
        derived = {rule.head.relation for rule in rules}
        for name in stratum.relations:
            if name not in derived:
                self._listed[name] = given[name]
        seeds = {name: self._upload(name, given[name]) for name in sorted(derived) if given[name]}
        sources = {name: self._source(name) for name in sorted(relations_read(rules) - derived)}
        counts = {name: len(given[name]) for name in stratum.relations}
        if relations_read(rules) & derived:
            counts |= self._run_recursion(sorted(derived), rules, seeds, sources)
        else:
            for name in sorted(derived):
                own = [rule for rule in rules if rule.head.relation == name]
                self._tables[name], counts[name] = self._create(plain_query(own, seeds.get(name), sources))
        for table in seeds.values():
            self._drop(table)
        self._counts |= counts

    def _separate_facts(self, stratum: Stratum) -> tuple[dict[str, list[Row]], list[Rule]]:
        """The rows that were inserted or written as facts, and the remaining rules."""
        facts: dict[str, list[Row]] = {}
        rules = []
        for rule in stratum.rules:
            row = tuple(term.value for term in rule.head.arguments if isinstance(term, Constant))
            if rule.body or len(row) < len(rule.head.arguments):
                rules.append(rule)
            else:
                facts.setdefault(rule.head.relation, []).append(row)
        given = {name: self._inputs.get(name, []) for name in stratum.relations}
        return given | {name: list(dict.fromkeys(given[name] + rows)) for name, rows in facts.items()}, rules

    def _rules_that_can_fire(self, rules: list[Rule], seeded: set[str]) -> list[Rule]:
        """Those whose positive atoms can all have rows, without their negations of empty relations."""
        filled = set(seeded)
        while True:
            live = [
                rule
                for rule in rules
                if all(atom.relation in filled or self._counts.get(atom.relation) for atom in positive_atoms(rule.body))
            ]
            if filled.issuperset(rule.head.relation for rule in live):
                break
            filled.update(rule.head.relation for rule in live)
        return [
            Rule(
                rule.head,
                [
                    literal
                    for literal in rule.body
                    if not (isinstance(literal, Atom) and literal.negated) or self._counts[literal.relation]
                ],
            )
            for rule in live
        ]

    def _run_recursion(
        self, names: list[str], rules: list[Rule], seeds: dict[str, str], sources: dict[str, Source]
    ) -> dict[str, int]:
        recursion = Recursion([self.program.relations[name] for name in names], rules)
        if recursion.inventor:
            self._connection.execute("; ".join(f"CREATE OR REPLACE SEQUENCE {counter}" for counter in COUNTERS))
        try:
            table, total = self._create(recursion.query(seeds, sources, self._limits))
        except duckdb.InvalidInputException as error:
            if not recursion.inventor or ENDLESS not in str(error):
                raise
            head = recursion.inventor.head
            raise head.place.error(
                "datalog-limit",
                f"'{head.relation}' is still growing at the limit of {str(error).partition(ENDLESS)[2]}",
                "this rule computes new values from its own results; bound them with a constraint such as 'N < 100'",
            ) from None
        if not recursion.is_tagged:
            self._tables[names[0]] = table
            return {names[0]: total}
        counts = {}
        for name in names:
            self._tables[name], counts[name] = self._create(recursion.extraction(name, table))
        self._drop(table)
        return counts

    def _source(self, name: str) -> Source:
        if name not in self._tables:
            self._tables[name] = self._upload(name, self._listed[name])
        return Source(self._tables[name], [f"c{index}" for index in range(len(self.program.relations[name].columns))])

    def _upload(self, name: str, rows: list[Row]) -> str:
        return self._create(*bulk_select(self.program.relations[name], rows))[0]

    def _create(self, query: str, parameters: Sequence[str] = ()) -> tuple[str, int]:
        """A new table with the rows of `query`, and their number."""
        table = f"r{next(self._table_numbers)}"
        [(size,)] = self._connection.execute(f"CREATE TABLE {table} AS {query}", parameters).fetchall()
        return table, size

    def _drop(self, table: str) -> None:
        self._connection.execute(f"DROP TABLE {table}")

    def _failure(self, stratum: Stratum, error: duckdb.Error) -> UserError:
        place = self.program.relations[stratum.relations[0]].place
        if isinstance(error, duckdb.OutOfMemoryException):
            remedy = "look for atoms that share no variable, or for a recursion without a bound"
            return place.error("datalog-limit", f"ran out of memory while computing '{stratum.name}'", remedy)
        reason = str(error).splitlines()[0].partition("Error: ")[2]
        remedy = "guard the operation with a constraint; numbers are signed 64-bit integers"
        return place.error("datalog-evaluation", f"cannot compute '{stratum.name}': {reason}", remedy)
