import shutil
import subprocess
from pathlib import Path

import pytest
from command_line import write

from pathproof.facts.errors import UserError
from pathproof.report.gcov import Fate, Tracefile, match_branches


def tracefile(*records):
    return Tracefile(write("gcov.info", "\n".join(["TN:", "SF:gauge.c", *records, "end_of_record", ""])))


@pytest.mark.parametrize(
    ("taken", "fate", "removed"),
    [
        (["0", "3"], Fate.REMOVED, ["0"]),
        (["3", "0"], Fate.REMOVED, ["1"]),
        (["-", "-"], Fate.AMBIGUOUS, []),
        (["1", "1"], Fate.AMBIGUOUS, []),
        (["0", "1", "1", "1"], Fate.AMBIGUOUS, []),
    ],
)
def test_a_branch_goes_only_when_it_is_the_one_left(project, gauge_analysis, taken, fate, removed):
    traced = tracefile(*(f"BRDA:7,0,{index},{count}" for index, count in enumerate(taken)))
    [finding] = match_branches(traced, gauge_analysis.result, gauge_analysis.program)
    assert (finding.fate, [each.name for each in finding.branches]) == (fate, removed)


def test_records_of_several_tests_count_together_and_all_are_corrected(project, gauge_analysis):
    first = ["BRDA:7,0,0,-", "BRDA:7,0,1,-", "BRF:2", "BRH:0", "end_of_record", "TN:b", "SF:gauge.c"]
    traced = tracefile(*first, "BRDA:7,0,0,0", "BRDA:7,0,1,2", "BRF:2", "BRH:1", "VER:kept")
    [finding] = match_branches(traced, gauge_analysis.result, gauge_analysis.program)
    rows = list(traced.without(finding.branches, flag_unreachable=True))
    changed = [new for old, new in zip(traced.rows, rows, strict=True) if old != new]
    assert changed == ["BRDA:7,U0,0,-", "BRF:1", "BRDA:7,U0,0,0", "BRF:1"]


@pytest.mark.parametrize(("record", "complaint"), [("DA:1,1", "no branch records"), ("BRDA:7,0", "gcov.info:3")])
def test_a_tracefile_that_cannot_be_used_says_why(project, record, complaint):
    with pytest.raises(UserError, match=complaint):
        tracefile(record)


@pytest.mark.skipif(not shutil.which("lcov"), reason="needs lcov")
def test_a_real_gcov_run_is_corrected_and_genhtml_reads_it(pathproof):
    write(
        "range.c",
        """#define ANY(a, b, c) (a || (b) < 5 || c)
        int inside(int x, int y, int z) {
            if (x > 10) {
                if (ANY(y, x, z))
                    return 1;
            }
            if (x == 77) {
                if (x == 78)
                    return 2;
            }
            return 0;
        }""",
    )
    write("test.c", "int inside(int, int, int); int main(void) { return inside(20, 0, 0); }")
    build = "gcc --coverage range.c test.c -o t && ./t && lcov -q -c -d . --rc lcov_branch_coverage=1 -o gcov.info"
    subprocess.run(build, shell=True, check=True)
    outcome = pathproof("correct", "gcov.info", "range.c", "-o", "corrected.info")
    before, after = (set(Path(name).read_text().splitlines()) for name in ("gcov.info", "corrected.info"))
    assert [each for each in before - after if each.startswith("BRDA")] == ["BRDA:4,0,3,0"]
    assert "range.c:4:21: infeasible: `(x) < 5` is true: " in outcome.err
    assert "range.c:8:21: warning: `x == 78` is true: infeasible, but left in" in outcome.err
    pages = subprocess.run(["genhtml", "--branch-coverage", "corrected.info", "-o", "html"], capture_output=True)
    assert b"(5 of 11 branches)" in pages.stdout
