from pathlib import Path

import pytest
from markers import analyse_file, misses

from pathproof.prove import attempt, function
from pathproof.prove.setting import BUDGETS

CASES = sorted(Path(__file__).parent.glob("cases/*/*.c"))


@pytest.mark.parametrize("file", CASES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_markers_hold(file):
    result = analyse_file(file).result
    assert list(misses(file, result)) == []
    assert result.notices == []
    assert all(each.patterns for each in result.obligations if each.verdict == "infeasible")


@pytest.mark.parametrize("file", [each for each in CASES if each.stem.startswith("l1_")], ids=lambda file: file.stem)
def test_clingo_alone_proves_the_first_level(file):
    result = analyse_file(file, effort="low").result
    assert list(misses(file, result)) == []
    assert {each.solver for each in result.patterns.values()} <= {"rules", "clingo"}


@pytest.mark.parametrize("file", [each for each in CASES if each.parent.name == "proofs"], ids=lambda file: file.stem)
def test_z3_proves_again_what_clingo_proves(file, monkeypatch):
    disagreements = []

    class Checked(attempt.Attempt):
        def __init__(self, knowledge, plan, setting, budget, legs, user_rules):
            super().__init__(knowledge, plan, setting, budget, legs)
            self.again = lambda legs: attempt.Attempt(
                knowledge, plan, setting._replace(solver="z3"), BUDGETS["high"], legs
            )

        def refuted(self):
            legs = super().refuted()
            disagreements.extend(set(legs).difference(self.again(legs).refuted()))
            return legs

    monkeypatch.setattr(function, "Attempt", Checked)
    assert analyse_file(file, effort="low").result.obligations
    assert disagreements == []
