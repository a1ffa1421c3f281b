"""The rows of pathproof's own relations for one program: from the store if it has them, and computed if not."""

from collections.abc import Sequence
from functools import cached_property

from pathproof import collector
from pathproof.analysis import Analysis
from pathproof.datalog import Program, open_database
from pathproof.datalog.values import Row
from pathproof.measure.store import Store
from pathproof.options import RULES, SCHEMA, Options
from pathproof.query.snapshot import Snapshot
from pathproof.rule_files import chosen_criteria, load_rules

VOCABULARY = RULES / "vocabulary.dl"
INCLUDE_DIRS = (RULES, SCHEMA.parent)
LOCATIONS = "point locations"
"""How to show each point. It is stored like a relation, under a name that none can have."""

# These cost as much as the rest together, so they wait until a query asks for them.
_COSTLY = ("calls_eventually", "def_reaches", "def_reaches_across")


def vocabulary(rules: Program) -> list[str]:
    return [name for name, each in rules.relations.items() if each.place.file == str(VOCABULARY) and "." not in name]


def shipped_rules(options: Options) -> Program:
    """With the criteria that `options` choose, and the user's own."""
    return load_rules(chosen_criteria(options), options)


class Knowledge:
    def __init__(self, analysis: Analysis, measured: Store | None) -> None:
        self._analysis, self._measured = analysis, measured
        self._options = analysis.options
        self._rows: dict[str, list[Row]] = {}

    @cached_property
    def rules(self) -> Program:
        return load_rules(self._analysis.criteria, self._options)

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

    @collector.paused()
    def remember(self) -> None:
        """Stores what the analysis has at hand. Its result is in the store already."""
        analysis, names = self._analysis, self._cheap_and_missing()
        if not self._snapshot.has(LOCATIONS):
            self._read_program()
        if names:
            analysis.database.insert("source", analysis.facts.get("source", []))
            analysis.database.prefetch(names)
            self._keep({name: analysis.database.rows(name) for name in names})

    @cached_property
    def _snapshot(self) -> Snapshot:
        return Snapshot(self._analysis.key, self.rules, self._measured)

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
        self._analysis.progress("running the rules", 0, 1)
        with open_database(self.rules, self._options.engine, self._options.jobs) as database:
            for name, rows in inputs.items():
                database.insert(name, rows)
            database.prefetch(names)
            self._keep({name: database.rows(name) for name in names})
