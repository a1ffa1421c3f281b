"""The criteria in examples/rules are listed, proved and measured like the built-in ones."""

import shutil

import pytest
from listing import EXAMPLES, outline

# What each example program's own run leaves, as the lines of each obligation's steps.
EXPECTED = {
    "edge-pairs": {"4F 6F": "covered", "4F 6T": "infeasible", "4T 6F": "unknown", "4T 6T": "covered"},
    "alloc-free": {"5 10": "unknown", "5 13": "covered", "8 15": "infeasible", "8 18": "covered"},
    "lock-unlock": {"10 12": "infeasible", "10 16": "unknown", "10 20": "covered"},
    "error-checks": {
        "4 12F": "infeasible",
        "4 12T": "covered",
        "4 19 20F": "infeasible",
        "4 19 20T": "unknown",
        "6 12F": "infeasible",
        "6 12T": "unknown",
        "6 19 20F": "covered",
        "6 19 20T": "infeasible",
    },
    "data-coupling": {"5 14F": "unknown", "5 14T": "infeasible", "7 15": "covered", "8 14F": "infeasible"}
    | {"8 14T": "covered"},
}


def test_each_example_is_short_and_is_tested():
    files = list((EXAMPLES / "rules").glob("*.dl"))
    assert {each.stem for each in files} == EXPECTED.keys()
    assert all(len(each.read_text().splitlines()) < 25 for each in files)


@pytest.mark.parametrize("name", EXPECTED)
def test_an_example_is_listed_proved_and_measured(name, measure):
    for suffix in (".dl", ".c"):
        shutil.copy(EXAMPLES / "rules" / f"{name}{suffix}", ".")
    report = measure(f"{name}.c", "--rules", f"{name}.dl")
    assert list(report["summary"]) == [name]
    assert {outline(each): each["verdict"] for each in report["obligations"]} == EXPECTED[name]
