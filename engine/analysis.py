"""One program under one set of options: its facts, its obligations and their verdicts."""

import gc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

from pathproof import obligations, routes
from pathproof.contracts import read_contracts
from pathproof.datalog import Database, open_database
from pathproof.facts.c.unit import read_unit
from pathproof.facts.compilation import Compilation, display_path
from pathproof.facts.errors import UserError
from pathproof.facts.export import export, source_rows
from pathproof.facts.ir import Unit
from pathproof.facts.program import Program
from pathproof.facts.tables import Row, Tables
from pathproof.model import Notice, Obligation, Pattern, Result, Unlisted, Verdict
from pathproof.options import Options
from pathproof.parallel import make_room, run_apart
from pathproof.patterns import patterns_of
from pathproof.predicates import Predicates
from pathproof.prove import knowledge
from pathproof.prove.program import ProgramProver
from pathproof.prove.setting import budget_for
from pathproof.prove.user_rules import read_user_rules
from pathproof.prove.workers import Prover, prove_functions
from pathproof.routes import Route
from pathproof.rule_files import chosen_criteria, load_rules
from pathproof.steps import Steps
from pathproof.wording import did_you_mean

Progress = Callable[[str, int, int], None]
"""Told the phase, how much of it is done, and how much there is in all."""


@contextmanager
def _building() -> Iterator[None]:
    """Nearly all that is built here stays, so looking for garbage in it would only cost time."""
    make_room()
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, 5, 1000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


class Analysis:
    """Each part is computed when it is first read. With an executor, functions are proved on it.

    With a store, a function is proved again only if something that its proofs read has changed.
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
        self._progress: Progress = progress or (lambda phase, done, total: None)
        self._executor, self._store = executor, store
        self._user_rules = read_user_rules(options.consistency_files)
        self._contracts = read_contracts(options.contract_files)
        self._notices = [
            Notice("trusted-contracts", "the proofs take these contracts on trust", display_path(file))
            for file in options.contract_files
        ]

    @cached_property
    @_building()
    def program(self) -> Program:
        """Unit i is compilation i."""
        units: list[Unit] = []
        tasks = list(enumerate(self.compilations))
        for unit in run_apart(lambda task: read_unit(task[1], task[0]), tasks, self.options.jobs, None):
            if unit is None:
                file = str(self.compilations[len(units)].file)
                raise UserError(
                    "too-large", "the process that read this file died", "check the memory that is free", file
                )
            units.append(unit)
            self._progress("reading", len(units), len(tasks))
        return Program(units, {**self._contracts, **dict.fromkeys(self.options.stubs)})

    @cached_property
    @_building()
    def _tables(self) -> Tables:
        self._check_names()
        options, tables = self.options, export(self.program)
        tables.rows["option"] += [
            *(("entry", each) for each in options.entries),
            *(("stub", each) for each in options.stubs),
        ]
        tables.rows["option"] += [("unit", "")] * options.unit
        tables.add("limit", options.limit)
        return tables

    def _check_names(self) -> None:
        defined = {body.name for body in self.program.bodies}
        declared = {symbol.name for symbol in self.program.symbols.values() if symbol.signature is not None}
        options = self.options
        for option, names, known in (
            ("entry", options.entries, defined),
            ("function", options.functions, defined),
            ("stub", options.stubs, declared),
        ):
            for name in names:
                if name not in known:
                    remedy = did_you_mean(name, known, "check the name, or add the file that defines it")
                    raise UserError(
                        "unknown-function", f"--{option} names `{name}`, which is no function in these files", remedy
                    )

    @cached_property
    def facts(self) -> dict[str, list[Row]]:
        """The rows of each relation of facts/schema.dl that has any."""
        rows = {**self._tables.rows, "source": source_rows(self.program)}
        return {name: list(dict.fromkeys(each)) for name, each in rows.items()}

    @cached_property
    @_building()
    def database(self) -> Database:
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
        database = self.database
        self._progress("running rules", 0, 1)
        database.prefetch([*routes.RELATIONS, *obligations.RELATIONS, *knowledge.RELATIONS])
        return routes.read_routes(database)

    @cached_property
    @_building()
    def _required(self) -> list[obligations.Required]:
        return obligations.read_obligations(
            self.database, self._all_routes, self.steps, self.criteria, self.options.functions
        )

    @cached_property
    def routes(self) -> dict[str, list[Route]]:
        """By the id of each obligation. Running any one of them covers it."""
        return {each.id: [self._all_routes[key] for key in each.routes] for each in self._required}

    @cached_property
    def knowledge(self) -> knowledge.Knowledge:
        return knowledge.Knowledge(self.program, self._tables.accesses, self.database)

    @_building()
    def prove(self, candidates: dict[str, Route]) -> dict[str, tuple[Pattern, ...]]:
        """The routes that are infeasible, with the patterns that prove it."""
        prove_legs = partial(
            prove_functions,
            Prover(self.knowledge, budget_for(self.options.effort, self.knowledge), self._user_rules, self._store),
            jobs=self.options.jobs,
            executor=self._executor,
            progress=partial(self._progress, "proving"),
            notices=self._notices,
        )
        proofs = ProgramProver(self.knowledge, self.database, candidates).prove(prove_legs)
        patterns = patterns_of({proof for each in proofs.values() for proof in each}, self.program, self.steps)
        return {key: tuple(patterns[proof] for proof in each) for key, each in proofs.items()}

    @cached_property
    @_building()
    def result(self) -> Result:
        wanted = {key: self._all_routes[key] for each in self._required for key in each.routes}
        refuted = self.prove(wanted)
        predicates, listed = Predicates(self.program), []
        cited: set[Pattern] = set()
        for criterion, steps, variables, identity, keys in self._required:
            count = min(predicates.count(wanted[key]) for key in keys)
            obligation = Obligation(identity, criterion, steps[0].function, variables, steps, count)
            if all(key in refuted for key in keys):
                patterns = {pattern for key in keys for pattern in refuted[key]}
                cited |= patterns
                obligation.verdict, obligation.patterns = (
                    Verdict.INFEASIBLE,
                    tuple(sorted({each.id for each in patterns})),
                )
            listed.append(obligation)
        ordered = sorted(
            cited,
            key=lambda each: (
                [obligations.step_order(step) for step in reversed(each.steps)],
                each.id,
                each.explanation,
            ),
        )
        unlisted = sorted(Unlisted(*row) for row in self.database.rows("unlisted") if row[0] in self.criteria)
        return Result(self.criteria, listed, {each.id: each for each in ordered}, unlisted, self._all_notices())

    def _all_notices(self) -> list[Notice]:
        unmodelled = {
            Notice("not-modelled", f"`{span.text}` is left out, and may do anything: {reason}", span.file, span.line)
            for unit in self.program.units
            for span, reason in unit.unmodelled
        }
        return sorted({*unmodelled, *self._notices}, key=lambda each: (each.file or "", each.line or 0, each.message))
