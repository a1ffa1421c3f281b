"""Gives each obligation that is not proved infeasible a chance of being so. A chance is never a verdict."""

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from math import exp

from pathproof.model import Obligation, Verdict
from pathproof.predict.features import FEATURES

INTERCEPT = "intercept"


@cache
def fitted_weights() -> dict[str, float]:
    """Of a logistic model, by feature. benchmarks/study.py writes them."""
    return tomllib.loads((files("pathproof.predict") / "weights.toml").read_text())


def chances(obligations: Sequence[Obligation], weights: Mapping[str, float] | None = None) -> dict[str, float]:
    """By id. Give it all the obligations of a result, since what is proved of one tells of its neighbours."""
    weights = fitted_weights() if weights is None else weights
    columns = {name: FEATURES[name](obligations) for name in weights if name != INTERCEPT}

    def chance(at: int, verdict: Verdict) -> float:
        if verdict is not Verdict.UNKNOWN:
            return float(verdict is Verdict.INFEASIBLE)
        return 1 / (1 + exp(-weights[INTERCEPT] - sum(weights[name] * each[at] for name, each in columns.items())))

    return {each.id: chance(at, each.verdict) for at, each in enumerate(obligations)}
