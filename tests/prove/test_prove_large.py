"""The coarser rules for very large programs may list more and prove less, but never the reverse."""

from pathlib import Path

import pytest
from markers import analyse_file

AS_IF_LARGE = (Path(__file__).with_name("as_if_large.dl"),)
CASES = sorted(Path(__file__).parent.glob("cases/*/*.c"))[::4]


def infeasible(result):
    return {each.id for each in result.obligations if each.verdict == "infeasible"}


@pytest.mark.parametrize("file", CASES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_no_outcome_is_newly_infeasible(file):
    exact = analyse_file(file, criteria=("all-conditions",)).result
    coarse = analyse_file(file, criteria=("all-conditions",), rules=AS_IF_LARGE).result
    assert exact.obligations and infeasible(coarse) <= infeasible(exact)


def test_only_the_ends_of_a_journey_are_checked(analyse):
    source = """
        static int shared;
        static void early(void) { shared = 1; }
        static int middle(void) { return shared; }
        static void late(void) { shared = 2; shared = 3; }
        static int own(void) { shared = 4; return shared + 1; }
        int main(void) { early(); middle(); late(); own(); }
    """

    def pairs(**options):
        result = analyse(source, entries=("main",), criteria=("int-all-uses",), **options).result
        return {(each.steps[0].text, each.steps[-1].function) for each in result.obligations}

    assert pairs() == {("shared = 1", "middle")}
    assert pairs(rules=AS_IF_LARGE) == {(f"shared = {each}", "middle") for each in (1, 3, 4)}


def test_an_address_that_is_stored_escapes(analyse):
    source = """
        struct box { int *inside; };
        static void fill(struct box *box) { *box->inside = 1; }
        int f(void) { int kept = 0, lent = 0; struct box box = {&lent}; fill(&box); return kept ? 1 : lent ? 2 : 3; }
    """
    result = analyse(source, criteria=("all-conditions",), rules=AS_IF_LARGE).result
    proved = {(each.start.text, each.start.outcome) for each in result.obligations if each.verdict == "infeasible"}
    assert ("kept", "true") in proved and ("lent", "true") not in proved


def test_the_smallest_objects_share_the_limit_of_the_whole_program(analyse):
    """Each of 310 variables has one pair, and one more has two."""
    names = [f"v{each}" for each in range(310)]
    source = f"""
        static int {", ".join(names)}, twice;
        void set(void) {{ {" = ".join(names)} = twice = 1; }}
        void get(int *out) {{ *out = {" + ".join(names)} + twice * twice; }}
    """
    for limit, unlisted in ((3, []), (2, [("int-all-uses", "twice", 2)])):
        assert analyse(source, criteria=("int-all-uses",), effort="low", limit=limit).result.unlisted == unlisted
