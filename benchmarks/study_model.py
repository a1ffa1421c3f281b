"""Fits the predictor, on the obligations that the prover leaves unknown. Each program weighs the same."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from study_data import Subject

from pathproof.model import Verdict
from pathproof.predict import INTERCEPT
from pathproof.predict.features import FEATURES

FIRST = ("predicates",)
_LEAST_GAIN = 0.01  # The share of the loss that a feature must remove.
_LOOSENESS = 100  # The inverse of the penalty on weights, where a program weighs 1.


class Sample(NamedTuple):
    columns: dict[str, np.ndarray]
    never_ran: np.ndarray

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        return np.column_stack([self.columns[name] for name in names])


def sample_of(subject: Subject) -> Sample:
    obligations = subject.obligations
    is_open = np.array([not each.patterns for each in obligations])
    columns = {name: np.array(feature(obligations))[is_open] for name, feature in FEATURES.items()}
    return Sample(columns, np.array([each.verdict is Verdict.UNKNOWN for each in obligations])[is_open])


def weights_of(groups: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.full(len(each), 1 / len(each)) for each in groups])


def fit(samples: Sequence[Sample], names: Sequence[str]) -> dict[str, float]:
    labels = [each.never_ran for each in samples]
    model = LogisticRegression(C=_LOOSENESS, solver="newton-cholesky")
    model.fit(np.vstack([each.matrix(names) for each in samples]), np.concatenate(labels), weights_of(labels))
    return {INTERCEPT: float(model.intercept_[0]), **dict(zip(names, map(float, model.coef_[0]), strict=True))}


def left_out(samples: Sequence[Sample], choose: Callable[[Sequence[Sample]], Sequence[str]]) -> list[np.ndarray]:
    """The chances for each program, when the features were chosen and fitted on the others."""
    found = []
    for at, sample in enumerate(samples):
        others = [*samples[:at], *samples[at + 1 :]]
        weights = fit(others, names := choose(others))
        found.append(1 / (1 + np.exp(-weights[INTERCEPT] - sample.matrix(names) @ [weights[each] for each in names])))
    return found


def loss(samples: Sequence[Sample], chances: Sequence[np.ndarray]) -> float:
    labels = [each.never_ran for each in samples]
    return log_loss(np.concatenate(labels), np.concatenate(chances), sample_weight=weights_of(labels))


def select(samples: Sequence[Sample]) -> tuple[str, ...]:
    """From the predicate count on, adds the feature that helps most on programs left out, while one helps."""

    def loss_with(names: tuple[str, ...]) -> float:
        return loss(samples, left_out(samples, lambda _: names))

    chosen, best = FIRST, loss_with(FIRST)
    while trials := [(loss_with((*chosen, name)), name) for name in FEATURES if name not in chosen]:
        lowest, name = min(trials)
        if lowest > best * (1 - _LEAST_GAIN):
            break
        chosen, best = (*chosen, name), lowest
    return chosen
