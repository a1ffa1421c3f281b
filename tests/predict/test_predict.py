import json
import math
import random
from dataclasses import replace

import pytest
from command_line import write

from pathproof.model import Obligation, Step, Verdict
from pathproof.predict import INTERCEPT, chances, fitted_weights
from pathproof.predict.features import FEATURES


def pair(name, definition="x = f()", line=9, predicates=1, verdict=Verdict.UNKNOWN):
    steps = Step("a.c", 1, 1, "def", "f", definition), Step("a.c", line, 1, "branch", "f", "x", "true")
    patterns = ("p1",) * (verdict is Verdict.INFEASIBLE)
    return Obligation(name, "all-uses", "f", ("x",), steps, predicates, verdict, patterns)


def test_a_chance_is_the_logistic_of_the_weighted_features():
    found = chances([pair("a", predicates=0), pair("b", predicates=3)], {INTERCEPT: -math.log(4), "predicates": 1})
    assert found == pytest.approx({"a": 0.2, "b": 0.5})


def test_a_verdict_is_certain():
    found = chances([pair(each.value, verdict=each) for each in Verdict])
    assert (found["infeasible"], found["covered"], found["feasible"]) == (1, 0, 0)
    assert 0 < found["unknown"] < 1


@pytest.mark.parametrize(
    ("text", "is_literal"),
    [("x = 0", 1), ("p->x = (-1)", 1), ("x='a'", 1), ("x += 1", 0), ("x = y == 1", 0), ("x = f(1)", 0), ("x", 0)],
)
def test_literals_are_told_from_other_definitions(text, is_literal):
    assert FEATURES["tests_literal"]([pair("a", text)]) == [is_literal]


def test_proofs_tell_only_of_their_neighbours():
    obligations = [pair("a"), pair("b", "x = 2", verdict=Verdict.INFEASIBLE), pair("c", line=12)]
    assert FEATURES["proved_at_end"](obligations) == [0.5, 0.5, 0]


@pytest.mark.parametrize("seed", range(5))
def test_chances_depend_on_neither_order_nor_coverage_nor_other_criteria(seed):
    chance = random.Random(seed)
    verdicts = Verdict.UNKNOWN, Verdict.INFEASIBLE
    obligations = [
        pair(str(at), f"x = {chance.randrange(3)}", chance.randrange(4), chance.randrange(9), chance.choice(verdicts))
        for at in range(30)
    ]
    weights = {name: chance.uniform(-1, 1) for name in (INTERCEPT, *FEATURES)}
    expected = chances(obligations, weights)
    covered = {each.id for each in obligations[:10] if not each.patterns}
    others = [replace(each, verdict=Verdict.COVERED) if each.id in covered else each for each in obligations]
    others += [replace(each, id=f"other {each.id}", criterion="mine") for each in obligations[:9]]
    found = chances(chance.sample(others, len(others)), weights)
    assert {name: found[name] for name in expected} == expected | dict.fromkeys(covered, 0)


def test_the_weights_name_features():
    assert {INTERCEPT, "predicates"} <= fitted_weights().keys() <= {INTERCEPT, *FEATURES}


def test_the_command_ranks_exactly_what_is_unknown(pathproof):
    report = pathproof("analyze", "gauge.c", "-j1", "--format", "json").json["obligations"]
    assert pathproof("predict", "gauge.c", "-j1", "-o", "ranking.json").status == 0
    with open("ranking.json") as file:
        ranked = json.load(file)["obligations"]
    assert {each["id"] for each in ranked} == {each["id"] for each in report if each["verdict"] == "unknown"}
    found = [each["chance"] for each in ranked]
    assert found == sorted(found) and 0 < found[0] < found[-1] < 1
    text = pathproof("predict", "gauge.c", "-j1", "--all").out
    assert [line.split()[1] for line in text.splitlines()[:-2]] == [each["id"] for each in ranked]


def test_after_a_run_both_the_ranking_and_the_report_list_what_is_left(pathproof):
    write("test.c", "int gauge(int, int *); int main(void) { int out; return gauge(1, &out); }")
    assert pathproof("run", "-j1", "--no-report", "--", "sh", "-c", "cc gauge.c test.c && ./a.out").status == 0
    ranked = pathproof("predict", "-j1", "--format", "json").json["obligations"]
    by_id = {each["id"]: each["chance"] for each in ranked if each["function"] == "gauge"}
    report = pathproof("report", "-j1", "--all").out
    left = report.partition("left to test in gauge\n")[2].partition("\n\n")[0]
    assert by_id and [by_id[line.split()[0]] for line in left.splitlines()] == list(by_id.values())


def test_what_a_generated_input_ran_is_not_ranked(pathproof):
    write("sign.c", "int sign(int n) { return n < 0 ? -1 : 1; }")
    assert pathproof("predict", "sign.c", "-j1", "--format", "json").json["obligations"]
    assert pathproof("generate", "sign.c", "-j1").status == 0
    assert pathproof("predict", "sign.c", "-j1").out == "Nothing is unknown.\n"


def test_bad_input_and_nothing_to_rank(pathproof):
    assert "[bad-output]" in pathproof("predict", "gauge.c", "-o", "gauge.c").err
    assert pathproof("predict", "missing.c").status == 1
    write("empty.c", "void nothing(void) {}")
    assert pathproof("predict", "empty.c", "-j1").out == "Nothing is unknown.\n"
