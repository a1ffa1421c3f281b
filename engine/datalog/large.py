"""Evaluates a stratum on DuckDB."""

from collections.abc import Iterator, Mapping
from functools import partial

import duckdb

from pathproof.datalog.limits import Limits
from pathproof.datalog.query import Source
from pathproof.datalog.schema import Declaration
from pathproof.datalog.statement import COUNTERS, ENDLESS, Recursion, plain_query
from pathproof.datalog.store import Store, Table
from pathproof.datalog.strata import Stratum, relations_read
from pathproof.datalog.syntax import Rule
from pathproof.datalog.values import Row, bulk_select
from pathproof.facts.errors import UserError

# Below this many rows, it does not matter which side of a join is hashed.
_LARGE = 10_000


class Tables:
    """The relations that DuckDB holds. One that is `listed` in Python is uploaded when a statement first reads it."""

    def __init__(
        self, relations: Mapping[str, Declaration], listed: Mapping[str, list[Row]], threads: int, limits: Limits
    ) -> None:
        self._relations, self._listed, self._limits = relations, listed, limits
        self._store = Store(threads, limits.memory_bytes)
        self._tables: dict[str, Table] = {}

    def close(self) -> None:
        self._store.close()

    def forget(self, name: str) -> None:
        if name in self._tables:
            self._store.drop(self._tables.pop(name))

    def stored_rows(self, name: str) -> list[Row]:
        return self._store.run(f"SELECT * FROM {self._tables[name].name}")

    def batches(self, name: str) -> Iterator[list[Row]]:
        return self._store.batches(self._tables[name])

    def evaluate(self, stratum: Stratum, rules: list[Rule], given: Mapping[str, list[Row]]) -> dict[str, int]:
        """The size of each relation that `rules` derive."""
        derived = sorted({rule.head.relation for rule in rules})
        run = self._run_once if relations_read(rules).isdisjoint(derived) else self._run_recursion
        seeds: dict[str, Table] = {}
        try:
            seeds = {name: self._upload(name, given[name]) for name in derived if given[name]}
            self._tables |= run(derived, rules, {name: table.name for name, table in seeds.items()})
        except duckdb.Error as error:
            raise self._failure(stratum, error) from error
        finally:
            for table in seeds.values():
                self._store.drop(table)
        return {name: self._tables[name].size for name in derived}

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
        recursion = Recursion({name: self._relations[name] for name in names}, rules)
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
        columns = [f"c{index}" for index in range(len(self._relations[name].columns))]
        return Source(table.name, columns, partial(self._store.fan_out, table))

    def _upload(self, name: str, rows: list[Row]) -> Table:
        return self._store.create(*bulk_select(self._relations[name], rows))

    def _failure(self, stratum: Stratum, error: duckdb.Error) -> UserError:
        place = self._relations[stratum.relations[0]].place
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
