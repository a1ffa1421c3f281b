"""Which rule files an analysis runs, and which criteria it reports."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from pathproof.facts.errors import UserError
from pathproof.options import DEFAULT_CRITERIA, RULES, SCHEMA, Options, built_in_criteria
from pathproof.wording import did_you_mean

if TYPE_CHECKING:
    from pathproof.datalog import Program


def chosen_criteria(options: Options) -> tuple[str, ...]:
    """Those named; or else those that the user's rules define; or else the default ones."""
    own: list[str] = []
    if options.datalog_files:
        from pathproof.datalog import open_database

        with open_database(_load([], options), options.engine, 1) as database:
            own = sorted({str(name) for name, _ in database.rows("criterion")} - built_in_criteria().keys())
    known = [*built_in_criteria(), *own]
    for name in options.criteria:
        if name not in known:
            remedy = did_you_mean(name, known, f"choose from {', '.join(known)}")
            raise UserError("unknown-criterion", f"there is no criterion `{name}`", remedy)
    return tuple(sorted(set(options.criteria or own or DEFAULT_CRITERIA)))


def load_rules(criteria: Iterable[str], options: Options) -> "Program":
    built_in = built_in_criteria()
    return _load([built_in[name] for name in criteria if name in built_in], options)


def _load(criteria: list[Path], options: Options) -> "Program":
    from pathproof.datalog import Program  # Slow to import, and a stored result needs no rule.

    return Program.load(
        [SCHEMA, *sorted(RULES.glob("*.dl")), *criteria, *options.datalog_files], [RULES], options.engine
    )
