"""Joins what was proved with what has run."""

from typing import TYPE_CHECKING

from pathproof.generate.stored import add_feasible
from pathproof.measure.store import Store
from pathproof.model import Result

if TYPE_CHECKING:
    from pathproof.analysis import Analysis


def all_verdicts(analysis: "Analysis", measured: Store | None = None) -> Result:
    """With the coverage that is recorded in `measured`, and what the stored generated inputs ran."""
    if measured is None:
        return add_feasible(analysis.result, analysis, Store.find())
    from pathproof.measure.coverage import add_coverage  # Slow to import.

    return add_feasible(add_coverage(analysis, analysis.compilations, measured), analysis, measured)
