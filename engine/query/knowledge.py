"""The rows of pathproof's own relations for one program: from the store if it has them, and computed if not."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from pathproof.datalog import Program, open_database
from pathproof.datalog.values import Row
from pathproof.facts.compilation import Compilation
from pathproof.measure.store import Store
from pathproof.options import RULES, SCHEMA, Options
from pathproof.query.snapshot import Snapshot
from pathproof.rule_files import chosen_criteria, load_rules

if TYPE_CHECKING:
    from pathproof.analysis import Analysis, Progress

VOCABULARY = RULES / "vocabulary.dl"
INCLUDE_DIRS = (RULES, SCHEMA.parent)
LOCATIONS = "point locations"
"""How to show each point. It is stored like a relation, under a name that none can have."""

# These cost as much as the rest together, so they wait until a query asks for them.
_COSTLY = ("def_reaches", "def_reaches_across")


def vocabulary(rules: Program) -> list[str]:
    return [name for name, each in rules.relations.items() if each.place.file == str(VOCABULARY) and "." not in name]


def shipped_rules(options: Options) -> Program:
    """With the criteria that `options` choose, and the user's own."""
    return load_rules(chosen_criteria(options), options)


class Knowledge:
    def __init__(
        self, compilations: Sequence[Compilation], options: Options, progress: "Progress | None", measured: Store | None
    ) -> None:
        self._compilations, self._options, self._progress = compilations, options, progress
        self._measured = measured
        self.rules = shipped_rules(options)
        self._rows: dict[str, list[Row]] = {}

    def rows(self, names: Sequence[str]) -> dict[str, list[Row]]:
        for name in names:
            if name not in self._rows and (stored := self._snapshot.read(name)) is not None:
                self._rows[name] = stored
        missing = [name for name in names if name not in self._rows]
        results = [name for name in vocabulary(self.rules) if self.rules.relations[name].is_input]
        derived = [name for name in missing if name != LOCATIONS and not self.rules.relations[name].is_input]
        if set(missing).difference(results, derived):
            self._read_program()
        if set(missing).intersection(results):
            self._prove()
        if derived:
            self._derive(derived)
        return {name: self._rows[name] for name in names}

    @contextmanager
    def learning_from(self, analysis: "Analysis") -> Iterator[None]:
        # This reads the sources now, so that an edit during a long analysis cannot leave stale rows under a new key.
        names = self._cheap_and_missing()
        yield
        self._analysis = analysis
        if not self._snapshot.has(LOCATIONS):
            self._read_program()
        if not self._snapshot.has("contains_pattern"):
            self._prove()
        if names:
            analysis.database.insert("source", analysis.facts.get("source", []))
            analysis.database.prefetch(names)
            self._keep({name: analysis.database.rows(name) for name in names})

    @cached_property
    def _snapshot(self) -> Snapshot:
        return Snapshot(self._compilations, self._options, self.rules, self._measured)

    @cached_property
    def _analysis(self) -> "Analysis":
        from pathproof.analysis import Analysis  # Slow to import, and a stored answer does not need it.

        return Analysis(self._compilations, self._options, self._progress, store=Store.find().folder)

    def _keep(self, found: dict[str, list[Row]]) -> None:
        self._rows |= found
        for name, rows in found.items():
            self._snapshot.write(name, rows)

    def _read_program(self) -> None:
        from pathproof.query.results import location_rows

        inputs = {name for name, each in self.rules.relations.items() if each.is_input} - set(vocabulary(self.rules))
        self._keep({name: self._analysis.facts.get(name, []) for name in inputs})
        self._keep({LOCATIONS: location_rows(self._analysis.program)})

    def _prove(self) -> None:
        from pathproof.query.results import result_rows
        from pathproof.verdicts import all_verdicts

        self._keep(result_rows(all_verdicts(self._analysis, self._measured), self._analysis.program))

    def _cheap_and_missing(self) -> list[str]:
        derived = [name for name in vocabulary(self.rules) if not self.rules.relations[name].is_input]
        return [name for name in derived if name not in _COSTLY and not self._snapshot.has(name)]

    def _derive(self, names: list[str]) -> None:
        """Computes the cheap part of the vocabulary too, so that the next query finds it."""
        names = [*names, *self._cheap_and_missing()]
        inputs = self.rows(self.rules.inputs_behind(names))
        if self._progress:
            self._progress("running the rules", 0, 1)
        with open_database(self.rules, self._options.engine, self._options.jobs) as database:
            for name, rows in inputs.items():
                database.insert(name, rows)
            database.prefetch(names)
            self._keep({name: database.rows(name) for name in names})
