"""On random programs, the rules of each criterion list exactly what plain enumeration finds."""

import os
import shutil
from collections import Counter

import pytest
from brute_force import BruteForce
from listing import analysis_of, listed
from scalar_programs import GLOBALS, scalar_program

from pathproof.options import built_in_criteria

SEEDS = range(int(os.environ.get("PATHPROOF_SEEDS", "10")))
CRITERIA = tuple(built_in_criteria())
COUNTED = ("all-du-paths", "all-potential-uses", "all-potential-uses-du", "all-potential-du-paths")
COUNTED += ("all-call-sequences", "int-all-du-paths", "int-all-potential-uses")

pytestmark = pytest.mark.usefixtures("project")


def expected(analysis, oracle, criterion):
    return {
        (name, *(analysis.steps.step(point, role) for role, point in steps))
        for name, *steps in oracle.obligations(criterion)
    }


def shown(required, criterion):
    return {("".join(each.variables), *each.steps) for each in required if each.criterion == criterion}


def routes_of(required, routes, criterion):
    return [routes[key] for each in required if each.criterion == criterion for key in each.routes]


def check_masking(oracle, routes):
    """An evaluation runs a route of an outcome just when that outcome could change its result."""
    for taken, effective in oracle.evaluations():
        found = set()
        for first, last in ((route[0], route[-1]) for route in routes):
            if first.point in taken and last.point == taken[-1]:
                between = taken[taken.index(first.point) + 1 : -1]
                found |= {first.point} if last.gap.avoids.isdisjoint(between) else set()
        assert found == effective


def check_loop_free_routes(oracle, routes):
    """Were a path left out, refuting the others would wrongly make its pair infeasible."""
    known = {tuple(each.point for each in route) for route in routes}
    for start in oracle.defs:
        for turns, point in oracle.paths(start, oracle.variable(start)):
            assert not turns or (start, *turns) in known
            assert point not in oracle.statements or (start, *turns, point) in known


@pytest.mark.parametrize("seed", SEEDS)
def test_every_criterion_equals_its_enumeration(seed):
    analysis = analysis_of(scalar_program(seed), *CRITERIA, entries=("main",), limit=10**6)
    oracle, (required, routes) = BruteForce(analysis.program), listed(analysis)
    assert not analysis.database.rows("unlisted")
    for criterion in CRITERIA:
        assert shown(required, criterion) == expected(analysis, oracle, criterion), criterion
    check_masking(oracle, routes_of(required, routes, "mcdc"))
    check_loop_free_routes(oracle, routes_of(required, routes, "all-potential-uses-du"))


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_past_the_limit_a_whole_function_is_counted_and_none_of_it_is_listed(seed):
    analysis = analysis_of(scalar_program(seed), *COUNTED, entries=("main",), limit=1 + 10 * (seed % 3))
    oracle, (required, _) = BruteForce(analysis.program), listed(analysis)
    counts = {(criterion, name): count for criterion, name, count in analysis.database.rows("unlisted")}
    assert counts
    for criterion in COUNTED:
        everything, found = expected(analysis, oracle, criterion), shown(required, criterion)
        missing = Counter(each[1].function for each in everything - found)
        assert found <= everything
        assert not {each[1].function for each in found if (criterion, each[1].function) in counts}
        if not any((criterion, name) in counts for name in GLOBALS):  # These may have too many pairs to begin with.
            assert all(count <= counts[criterion, function] for function, count in missing.items())


@pytest.mark.skipif(not shutil.which("souffle"), reason="needs souffle on the PATH")
@pytest.mark.parametrize(("seed", "limit"), [(1, 10**6), (2, 40)])
def test_souffle_derives_the_same_rows(seed, limit):
    embedded, souffle = (
        analysis_of(scalar_program(seed), *CRITERIA, limit=limit, engine=engine).database
        for engine in ("embedded", "souffle")
    )
    relations = ("obligation", "route", "waypoint", "gap_demands", "gap_avoids", "gap_implies_no", "unlisted")
    souffle.prefetch(relations)
    for relation in relations:
        assert set(souffle.rows(relation)) == set(embedded.rows(relation)), relation
