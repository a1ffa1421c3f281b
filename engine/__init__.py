"""Proves which test obligations of a C program no input can cover, and says why. docs/api.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathproof.api import Project, analyze, analyze_measured
    from pathproof.explain.paths import PathVerdict
    from pathproof.explain.subjects import Explanation
    from pathproof.facts.errors import UserError
    from pathproof.model import Obligation, Pattern, PatternClass, Result, Step, Verdict

__all__ = [
    "Explanation",
    "Obligation",
    "PathVerdict",
    "Pattern",
    "PatternClass",
    "Project",
    "Result",
    "Step",
    "UserError",
    "Verdict",
    "analyze",
    "analyze_measured",
]
_HOMES = ("facts.errors", "model", "api")

if not TYPE_CHECKING:  # Type checkers would take it to define every name.

    def __getattr__(name: str) -> object:
        """The solvers are slow to import, and the compiler wrapper and `--help` need none of them."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = (import_module(f"{__name__}.{each}") for each in _HOMES)
        return next(getattr(each, name) for each in modules if hasattr(each, name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
