"""The DuckDB connection and its tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import duckdb

from pathproof.datalog.values import Row

_SETTINGS: dict[str, str | bool] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "preserve_insertion_order": False,
    "temp_directory": "",
}
# Measuring a smaller table would cost more than a poor join order does.
_WORTH_MEASURING = 200
_BATCH = 20_000


@dataclass(frozen=True)
class Table:
    name: str
    size: int


class Store:
    def __init__(self, threads: int, memory_bytes: int) -> None:
        self._connection = duckdb.connect(config={**_SETTINGS, "threads": threads, "memory_limit": f"{memory_bytes}B"})
        self.run("SET enable_external_access = false; SET enable_progress_bar = false; SET enable_optimizer = false")
        self._numbers = count()
        self._fan_outs: dict[tuple[Table, tuple[str, ...]], float] = {}

    def close(self) -> None:
        self._connection.close()

    def run(self, sql: str, parameters: Sequence[str] = ()) -> list[Row]:
        with self._interruptible():
            return self._connection.execute(sql, parameters).fetchall()

    def batches(self, table: Table) -> Iterator[list[Row]]:
        with self._interruptible():
            cursor = self._connection.execute(f"SELECT * FROM {table.name}")
            while rows := cursor.fetchmany(_BATCH):
                yield rows

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            if isinstance(error.__cause__, KeyboardInterrupt):  # DuckDB wraps Ctrl-C.
                self._connection.interrupt()
                raise KeyboardInterrupt from None
            raise

    def create(self, query: str, parameters: Sequence[str] = ()) -> Table:
        name = f"r{next(self._numbers)}"
        [(size,)] = self.run(f"CREATE TABLE {name} AS {query}", parameters)
        return Table(name, size)

    def create_hashing_smaller_sides(self, query: str) -> Table:
        """Lets DuckDB swap the two sides of a join, but not reorder the joins."""
        self.run(f"SET disabled_optimizers = '{self._other_optimisers}'; SET enable_optimizer = true")
        try:
            return self.create(query)
        finally:
            self.run("SET enable_optimizer = false")

    @cached_property
    def _other_optimisers(self) -> str:
        names = [name for (name,) in self.run("SELECT name FROM duckdb_optimizers()")]
        return ",".join(name for name in names if name != "build_side_probe_side")

    def drop(self, table: Table) -> None:
        self.run(f"DROP TABLE {table.name}")

    def fan_out(self, table: Table, keys: tuple[str, ...]) -> float:
        """About how many rows of `table` have any one value in the columns `keys`."""
        if table.size < _WORTH_MEASURING:
            return 1
        if (table, keys) not in self._fan_outs:
            [(distinct,)] = self.run(f"SELECT approx_count_distinct(hash({', '.join(keys)})) FROM {table.name}")
            self._fan_outs[table, keys] = table.size / max(distinct, 1)
        return self._fan_outs[table, keys]
