"""Evaluates a program on demand, one stratum at a time."""

from collections.abc import Iterable
from functools import cached_property, partial
from time import process_time
from typing import Self

import duckdb

from pathproof.datalog.program import Program
from pathproof.datalog.query import Source
from pathproof.datalog.schema import Declaration
from pathproof.datalog.simplify import rules_that_can_fire, separate_facts
from pathproof.datalog.statement import COUNTERS, ENDLESS, Limits, Recursion, plain_query
from pathproof.datalog.store import Store, Table
from pathproof.datalog.strata import Stratum, relations_read
from pathproof.datalog.syntax import Rule, suggest
from pathproof.datalog.values import Row, bulk_select, checked_rows, fetched_rows
from pathproof.facts.errors import UserError

# Below this many rows, it does not matter which side of a join is hashed.
_LARGE = 10_000


class Database:
    """The rows of a program's relations, in memory."""

    def __init__(self, program: Program, threads: int = 1, limits: Limits | None = None) -> None:
        self.program = program
        self.timings: dict[str, float] = {}
        """CPU seconds spent on each stratum so far."""
        self._limits = limits or Limits()
        self._threads = threads
        self._stratum_of = {name: stratum for stratum in program.strata for name in stratum.relations}
        self._inputs: dict[str, list[Row]] = {}
        # An evaluated relation has a count. Rows that needed no rule stay in Python until a query reads them.
        self._counts: dict[str, int] = {}
        self._listed: dict[str, list[Row]] = {}
        self._tables: dict[str, Table] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if "_store" in vars(self):
            self._store.close()

    @cached_property
    def _store(self) -> Store:
        return Store(self._threads, self._limits.memory_bytes)

    def insert(self, name: str, rows: Iterable[tuple[int | str, ...]]) -> None:
        """Replaces the rows of an input relation."""
        declaration = self._declaration(name)
        if not declaration.is_input:
            raise declaration.place.error("datalog-input", f"'{name}' is not an input", f"add '.input {name}'")
        self._inputs[name] = checked_rows(declaration, rows)
        if self._counts:
            self._invalidate(name)

    def rows(self, name: str) -> list[Row]:
        """The rows of a relation, in no promised order."""
        if not self.count(name):
            return []
        if name in self._listed:
            return list(self._listed[name])
        rows = self._store.run(f"SELECT * FROM {self._tables[name].name}")
        return fetched_rows(self.program.relations[name], rows)

    def count(self, name: str) -> int:
        self.prefetch([name])
        return self._counts[name]

    def prefetch(self, names: Iterable[str]) -> None:
        """Evaluates relations that are about to be read. Soufflé runs once for all of them."""
        if missing := [name for name in names if self._declaration(name).name not in self._counts]:
            self._compute(missing)

    def _compute(self, names: list[str]) -> None:
        for stratum in self._missing_strata(names):
            started = process_time()
            try:
                self._evaluate(stratum)
            except duckdb.Error as error:
                self._forget(stratum)
                raise self._failure(stratum, error) from error
            self.timings[stratum.name] = self.timings.get(stratum.name, 0) + process_time() - started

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
                self._store.drop(self._tables.pop(name))

    def _missing_strata(self, names: list[str]) -> list[Stratum]:
        missing, waiting = set(), list(names)
        while waiting:
            name = waiting.pop()
            if name not in self._counts and (stratum := self._stratum_of[name]) not in missing:
                missing.add(stratum)
                waiting += stratum.reads
        return [stratum for stratum in self.program.strata if stratum in missing]

    def _evaluate(self, stratum: Stratum) -> None:
        facts, rules = separate_facts(stratum.rules)
        given = {name: self._inputs.get(name, []) for name in stratum.relations}
        given |= {name: list(dict.fromkeys(given[name] + rows)) for name, rows in facts.items()}
        rules = rules_that_can_fire(rules, {name for name in given if given[name]}, self._counts)
        derived = sorted({rule.head.relation for rule in rules})
        seeds = {name: self._upload(name, given[name]) for name in derived if given[name]}
        for name in given.keys() - derived:
            self._listed[name] = given[name]
        try:
            run = self._run_once if relations_read(rules).isdisjoint(derived) else self._run_recursion
            self._tables |= run(derived, rules, {name: table.name for name, table in seeds.items()})
        finally:
            for table in seeds.values():
                self._store.drop(table)
        for name in stratum.relations:
            self._counts[name] = self._tables[name].size if name in derived else len(given[name])

    def _run_once(self, names: list[str], rules: list[Rule], seeds: dict[str, str]) -> dict[str, Table]:
        sources = {name: self._source(name) for name in relations_read(rules)}
        is_large = any(self._tables[name].size >= _LARGE for name in sources)
        create = self._store.create_hashing_smaller_sides if is_large else self._store.create
        return {
            name: create(plain_query([rule for rule in rules if rule.head.relation == name], seeds.get(name), sources))
            for name in names
        }

    def _run_recursion(self, names: list[str], rules: list[Rule], seeds: dict[str, str]) -> dict[str, Table]:
        sources = {name: self._source(name) for name in relations_read(rules).difference(names)}
        recursion = Recursion({name: self.program.relations[name] for name in names}, rules)
        if recursion.inventor:
            self._store.run("; ".join(f"CREATE OR REPLACE SEQUENCE {counter}" for counter in COUNTERS))
        try:
            table = self._store.create(recursion.query(seeds, sources, self._limits))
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
            return {names[0]: table}
        tables = {name: self._store.create(recursion.extraction(name, table.name)) for name in names}
        self._store.drop(table)
        return tables

    def _source(self, name: str) -> Source:
        if name not in self._tables:
            self._tables[name] = self._upload(name, self._listed[name])
        table = self._tables[name]
        columns = [f"c{index}" for index in range(len(self.program.relations[name].columns))]
        return Source(table.name, columns, partial(self._store.fan_out, table))

    def _upload(self, name: str, rows: list[Row]) -> Table:
        return self._store.create(*bulk_select(self.program.relations[name], rows))

    def _failure(self, stratum: Stratum, error: duckdb.Error) -> UserError:
        place = self.program.relations[stratum.relations[0]].place
        if isinstance(error, duckdb.OutOfMemoryException):
            cause = f"'{stratum.name}' needs more memory than the limit of {self._limits.memory_bytes >> 20:,} MiB"
            remedy = "look for atoms that share no variable, or for a recursion without a bound"
            return place.error("datalog-limit", cause, remedy)
        if isinstance(error, duckdb.DataError | duckdb.InvalidInputException):
            remedy = "guard the operation with a constraint; numbers are signed 64-bit integers"
        else:
            remedy = "this is a fault in pathproof; please report it with these rules"
        reason = str(error).partition("\n")[0].split("Error: ", 1)[-1]
        return place.error("datalog-evaluation", f"cannot compute '{stratum.name}': {reason}", remedy)
