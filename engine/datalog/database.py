"""Evaluates a program on demand, one stratum at a time."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from time import process_time
from typing import TYPE_CHECKING, Self

from pathproof import collector
from pathproof.datalog import small
from pathproof.datalog.limits import Limits
from pathproof.datalog.program import Program
from pathproof.datalog.schema import Declaration
from pathproof.datalog.simplify import rules_that_can_fire
from pathproof.datalog.strata import Stratum
from pathproof.datalog.syntax import suggest
from pathproof.datalog.values import Row, checked_rows, fetched_rows
from pathproof.facts.errors import UserError

if TYPE_CHECKING:
    from pathproof.datalog.large import Tables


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
        # An evaluated relation has a count. Its rows are listed here, or in DuckDB, or both.
        self._counts: dict[str, int] = {}
        self._listed: dict[str, list[Row]] = {}
        self._indexes: small.Indexes = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if "_tables" in vars(self):
            self._tables.close()

    @cached_property
    def _tables(self) -> "Tables":
        from pathproof.datalog.large import Tables  # Importing DuckDB takes longer than a small program does.

        return Tables(self.program.relations, self._listed, self._threads, self._limits)

    def insert(self, name: str, rows: Iterable[tuple[int | str, ...]]) -> None:
        """Replaces the rows of an input relation."""
        declaration = self._declaration(name)
        if not declaration.is_input:
            raise declaration.place.error("datalog-input", f"'{name}' is not an input", f"add '.input {name}'")
        self._inputs[name] = checked_rows(declaration, rows)
        if self._counts:
            self._invalidate(name)

    @collector.paused()
    def rows(self, name: str) -> list[Row]:
        """The rows of a relation, in no promised order."""
        return list(self.stream(name))

    def stream(self, name: str) -> Iterable[Row]:
        """The same rows, never all in memory at once. Read them before any others."""
        if not self.count(name):
            return []
        if name in self._listed:
            return self._listed[name]
        declaration = self.program.relations[name]
        return chain.from_iterable(fetched_rows(declaration, each) for each in self._tables.batches(name))

    def count(self, name: str) -> int:
        self.prefetch([name])
        return self._counts[name]

    @collector.paused()
    def prefetch(self, names: Iterable[str]) -> None:
        """Evaluates relations that are about to be read. Soufflé runs once for all of them."""
        if missing := [name for name in names if self._declaration(name).name not in self._counts]:
            self._compute(missing)

    def _compute(self, names: list[str]) -> None:
        if self.program.needs_souffle:
            raise UserError("datalog-engine", "only Soufflé can run these rules", "use '--engine souffle'")
        for stratum in self._missing_strata(names):
            started = process_time()
            self._evaluate(stratum)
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
            self._indexes.pop(name, None)
            if "_tables" in vars(self):
                self._tables.forget(name)

    def _missing_strata(self, names: list[str]) -> list[Stratum]:
        missing, waiting = set(), list(names)
        while waiting:
            name = waiting.pop()
            if name not in self._counts and (stratum := self._stratum_of[name]) not in missing:
                missing.add(stratum)
                waiting += stratum.reads
        return [stratum for stratum in self.program.strata if stratum in missing]

    def _evaluate(self, stratum: Stratum) -> None:
        given = {name: self._inputs.get(name, []) for name in stratum.relations}
        given |= {name: list(dict.fromkeys(given[name] + rows)) for name, rows in stratum.facts.items()}
        listed = self._evaluate_if_small(stratum, given) if stratum.rules else given
        if listed is None:
            rules = rules_that_can_fire(stratum.rules, {name for name in given if given[name]}, self._counts)
            # The rules may read a relation of this stratum that has only given rows.
            derived = {rule.head.relation for rule in rules}
            listed = {name: rows for name, rows in given.items() if name not in derived}
            self._listed |= listed
            sizes = self._tables.evaluate(stratum, rules, given) if rules else {}
            self._counts |= sizes
        self._listed |= listed
        self._counts |= {name: len(rows) for name, rows in listed.items()}

    def _evaluate_if_small(self, stratum: Stratum, given: dict[str, list[Row]]) -> dict[str, list[Row]] | None:
        size = sum(map(self._counts.__getitem__, stratum.reads)) + sum(map(len, given.values()))
        if stratum.loops is None or size > small.MOST_ROWS_READ:
            return None
        for name in stratum.reads:
            if name not in self._listed:
                stored = self._tables.stored_rows(name)
                rows = fetched_rows(self.program.relations[name], stored)
                if rows is not stored and self.program.relations[name].columns:
                    return None  # A character that `substr` cut in two would not survive the way back.
                self._listed[name] = rows
        return small.evaluate(stratum.loops, given, {name: self._listed[name] for name in stratum.reads}, self._indexes)
