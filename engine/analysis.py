"""One program under one set of options: its facts, its obligations and their verdicts.

Each stage imports what it runs, since that takes longer than reading a stored result does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from pathproof import caches, collector
from pathproof.contracts import read_contracts
from pathproof.facts.compilation import Compilation, display_path
from pathproof.facts.program import Program
from pathproof.facts.recursion import make_room
from pathproof.model import Notice, Pattern, Result, Unlisted
from pathproof.options import RULES, SCHEMA, Options
from pathproof.packed_result import pack_result, unpack_result
from pathproof.rule_files import chosen_criteria, load_rules
from pathproof.sources import Sources, content_digest
from pathproof.steps import Steps

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from pathproof.datalog import Database
    from pathproof.facts.tables import Row, Tables
    from pathproof.obligations import Required
    from pathproof.prove.knowledge import Knowledge
    from pathproof.prove.user_rules import UserRules
    from pathproof.routes import Route

Progress = Callable[[str, int, int], None]
"""Told the phase, how much of it is done, and how much there is in all."""

_RESULTS, _RESULTS_KEPT = "results", 8


@contextmanager
def _building() -> Iterator[None]:
    make_room()
    with collector.paused():
        yield


class Analysis:
    """Each part is computed when it is first read. With an executor, functions are proved on it.

    With a store, nothing is done again while nothing has changed, and a function is proved again only if something
    that its proofs read has.
    """

    def __init__(
        self,
        compilations: Sequence[Compilation],
        options: Options,
        progress: Progress | None = None,
        executor: Executor | None = None,
        store: Path | None = None,
    ) -> None:
        self.compilations = compilations
        self.options = options
        self.criteria = chosen_criteria(options)
        self.packed = b""  # The result, once that is read, if there is a store.
        self.progress: Progress = progress or (lambda phase, done, total: None)
        self._executor, self._store = executor, store
        self._user_rules = _read_user_rules(options.consistency_files)
        self._contracts = read_contracts(options.contract_files)
        self._notices = [
            Notice("trusted-contracts", "the proofs take these contracts on trust", display_path(file))
            for file in options.contract_files
        ]
        self._mishaps: list[Notice] = []

    @property
    def has_run_rules(self) -> bool:
        return "database" in vars(self)

    @property
    def has_result(self) -> bool:
        """Whether reading it costs no proofs."""
        return "result" in vars(self) or (self._store is not None and (self._store / _RESULTS / self.key).is_file())

    def narrowed(self, functions: tuple[str, ...]) -> Analysis:
        """Of what starts in these functions. It shares the program and the rules' rows."""
        other = Analysis(
            self.compilations, replace(self.options, functions=functions), self.progress, self._executor, self._store
        )
        shared = ("_sources", "program", "_tables", "database", "steps", "_all_routes")
        vars(other).update({name: getattr(self, name) for name in shared})
        return other

    @cached_property
    def _sources(self) -> Sources:
        return Sources(self.compilations, self.options.jobs)

    @cached_property
    def key(self) -> str:
        """Changes whenever the facts, the rules or the result may."""
        options = self.options
        own = caches.code_stamp([Path(__file__).parent, SCHEMA.parent, RULES])
        included = load_rules(self.criteria, options).passages if options.datalog_files else None
        rules = [content_digest(file) for file in options.rules], included, self._user_rules, self._contracts
        program = Path.cwd(), self.compilations, self._sources.digest
        return caches.key_of(own, program, replace(options, criteria=self.criteria, jobs=1), rules)

    @cached_property
    @_building()
    def program(self) -> Program:
        """Unit i is compilation i."""
        from pathproof.reading import read_units

        progress = partial(self.progress, "reading")
        progress(0, len(self.compilations))
        units = read_units(self.compilations, self._sources.texts, self.options.jobs, progress)
        return Program(units, {**self._contracts, **dict.fromkeys(self.options.stubs)})

    @cached_property
    @_building()
    def _tables(self) -> Tables:
        from pathproof.reading import tables_of

        return tables_of(self.program, self.options)

    @cached_property
    @_building()
    def facts(self) -> dict[str, list[Row]]:
        """The rows of each relation of facts/schema.dl that has any."""
        from pathproof.facts.export import source_rows

        rows = {**self._tables.rows, "source": source_rows(self.program)}
        return {name: list(dict.fromkeys(each)) for name, each in rows.items()}

    @cached_property
    @_building()
    def database(self) -> Database:
        from pathproof.datalog import open_database

        database = open_database(load_rules(self.criteria, self.options), self.options.engine, self.options.jobs)
        # No shipped rule reads the source text, which is most of the facts.
        for name, rows in (self.facts if self.options.datalog_files else self._tables.rows).items():
            database.insert(name, rows)
        return database

    @cached_property
    def steps(self) -> Steps:
        return Steps(self.program)

    @cached_property
    @_building()
    def _all_routes(self) -> dict[str, Route]:
        from pathproof import obligations, routes
        from pathproof.prove import knowledge

        database = self.database
        self.progress("running rules", 0, 1)
        database.prefetch([*routes.RELATIONS, *obligations.RELATIONS, *knowledge.RELATIONS])
        return routes.read_routes(database)

    @cached_property
    @_building()
    def _required(self) -> list[Required]:
        from pathproof.obligations import read_obligations

        return read_obligations(self.database, self._all_routes, self.steps, self.criteria, self.options.functions)

    @cached_property
    @_building()
    def routes(self) -> dict[str, list[Route]]:
        """By the id of each obligation. Running any one of them covers it."""
        return {each.id: [self._all_routes[key] for key in each.routes] for each in self._required}

    @cached_property
    @_building()
    def knowledge(self) -> Knowledge:
        from pathproof.prove.knowledge import Knowledge

        return Knowledge(self.program, self._tables.accesses, self.database)

    @_building()
    def prove(self, candidates: dict[str, Route]) -> dict[str, tuple[Pattern, ...]]:
        """The routes that are infeasible, with the patterns that prove it."""
        from pathproof.patterns import patterns_of
        from pathproof.prove.program import ProgramProver
        from pathproof.prove.setting import budget_for
        from pathproof.prove.workers import Prover, prove_functions

        prove_legs = partial(
            prove_functions,
            Prover(self.knowledge, budget_for(self.options.effort, self.knowledge), self._user_rules, self._store),
            jobs=self.options.jobs,
            executor=self._executor,
            progress=partial(self.progress, "proving"),
            notices=self._notices,
            mishaps=self._mishaps,
        )
        proofs = ProgramProver(self.knowledge, self.database, candidates).prove(prove_legs)
        patterns = patterns_of({proof for each in proofs.values() for proof in each}, self.program, self.steps)
        return {key: tuple(patterns[proof] for proof in each) for key, each in proofs.items()}

    @cached_property
    @_building()
    def result(self) -> Result:
        if self._store is None:
            return self._conclude()
        file = self._store / _RESULTS / self.key
        self.packed = caches.recall(file)
        if (result := unpack_result(self.packed)) is None:
            self.packed = pack_result(result := self._conclude())
            if not self._mishaps:  # The next run may have more luck.
                caches.keep(file, self.packed)
        caches.prefer(file, "[0-9a-f]*", _RESULTS_KEPT)
        return result

    def _conclude(self) -> Result:
        from pathproof.conclusion import all_notices, judge

        wanted = {key: self._all_routes[key] for each in self._required for key in each.routes}
        listed, patterns = judge(self.program, self._required, wanted, self.prove(wanted))
        unlisted = sorted(Unlisted(*row) for row in self.database.rows("unlisted") if row[0] in self.criteria)
        notices = all_notices(self.program, [*self._notices, *self._mishaps])
        return Result(self.criteria, listed, patterns, unlisted, notices)


def _read_user_rules(files: Sequence[Path]) -> UserRules | None:
    if not files:
        return None
    from pathproof.prove.user_rules import read_user_rules

    return read_user_rules(files)
