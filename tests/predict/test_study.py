import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))

import study_model
from study_model import Sample, fit, left_out, select


def sample(seed, sign=1):
    """Only `signal` tells of the label."""
    chance = np.random.default_rng(seed)
    columns = {name: chance.normal(size=2000) for name in ("predicates", "signal", "noise")}
    return Sample(columns, chance.random(2000) < 1 / (1 + np.exp(1 - 2 * sign * columns["signal"])))


def test_the_fit_recovers_the_weights_and_takes_only_the_feature_that_helps(monkeypatch):
    samples = [sample(seed) for seed in range(4)]
    monkeypatch.setattr(study_model, "FEATURES", samples[0].columns)
    assert (names := select(samples)) == ("predicates", "signal")
    assert fit(samples, names) == pytest.approx({"intercept": -1, "predicates": 0, "signal": 2}, abs=0.2)


def test_a_program_has_no_say_in_its_own_chances():
    others = [sample(1), sample(2)]
    one, other = (left_out([sample(0, sign), *others], lambda _: ["signal"]) for sign in (1, -1))
    assert np.array_equal(one[0], other[0]) and not np.allclose(one[1], other[1])
