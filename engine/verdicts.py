"""Joins what was proved with what has run."""

from typing import TYPE_CHECKING

from pathproof import collector
from pathproof.facts.compilation import Compilation, display_path
from pathproof.facts.errors import UserError
from pathproof.generate.stored import add_feasible
from pathproof.measure.store import Store
from pathproof.model import Result

if TYPE_CHECKING:
    from pathproof.analysis import Analysis


@collector.paused()
def all_verdicts(analysis: "Analysis", measured: Store | None = None) -> Result:
    """With the coverage that is recorded in `measured`, and what the stored generated inputs ran."""
    if measured is None:
        return add_feasible(analysis.result, analysis, Store.find())
    from pathproof.measure.coverage import add_coverage  # Slow to import.

    return add_feasible(add_coverage(analysis, analysis.compilations, measured), analysis, measured)


def measured_compilations(store: Store) -> list[Compilation]:
    if found := store.compilations():
        return found
    remedy = "build from clean under `pathproof run`; a compiler named by its path needs `pathproof cc` before it"
    raise UserError("nothing-compiled", "no C file has been compiled with probes", remedy, display_path(store.folder))
