from pathlib import Path

import pytest
from command_line import GAUGE, write

from pathproof.facts.errors import UserError

FILE = "pathproof-excuses.toml"
NULL_ARM = """
[[excuse]]
reason = "callers always pass a buffer"
function = "gauge"
steps = [{ text = "out==0", outcome = true }]
"""


def excused_lines(found):
    return {tuple(step["line"] for step in each["steps"]) for each in found["obligations"] if "excuse" in each}


def states(found):
    return [each["state"] for each in found["excuses"]]


def test_an_excuse_is_kept_apart_from_proofs_and_lifts_the_gate(report, measured, branch):
    measured.criteria = ("all-conditions",)
    write(FILE, f'[[excuse]]\nobligation = "{branch("out == 0", "true").id}"\nreason = "never null"\n')
    found = report("json").json
    assert found["summary"]["all-conditions"]["infeasible"] == 1
    figures = found["coverage"]["all-conditions"]
    assert (figures["adjusted"], figures["with_excuses"], figures["excused"]) == (40, 50, 1)
    outcome = report(fail_under=50)
    assert outcome.status == 0
    assert f"{FILE}:1: note: excused, not proved: never null" in outcome.out
    assert "BRF:4" in report("lcov").out


def test_a_pattern_excuses_all_that_lies_behind_its_branch_and_nothing_else(report, measured):
    write(FILE, NULL_ARM)
    found = report("json").json
    assert excused_lines(found) == {(10,), (3, 10), (11,), (12,), (3, 11)}
    assert states(found) == ["applied"]


def test_a_pattern_of_two_steps_needs_both_in_order(report):
    steps = '{ text = "level > 10", outcome = "true" }', '{ text = "level < 5", outcome = "false" }'
    template = '[[excuse]]\nreason = "r"\nfunction = "gauge"\nsteps = [{}, {}]\n'
    write(FILE, template.format(*steps))
    assert excused_lines(report("json").json) == {(7,), (3, 7)}
    write(FILE, template.format(*reversed(steps)))
    assert excused_lines(report("json").json) == set()


@pytest.mark.parametrize(
    ("old", "new", "state"),
    [("= true", "= false", "covered"), ("out==0", "level < 5", "needless"), ("out==0", "gone", "stale")],
)
def test_an_excuse_that_no_longer_fits_is_flagged(report, measured, old, new, state):
    write(FILE, NULL_ARM.replace(old, new))
    assert states(report("json").json) == [state]
    assert f"[{state}-excuse]" in report().out
    assert f'"ruleId": "{state}-excuse"' in report("sarif").out


def test_an_excuse_about_what_this_run_leaves_out_is_not_stale(report):
    write("other.c", "")
    excuse = '[[excuse]]\nreason = "r"\nobligation = "ffffff"\n'
    write(FILE, f'{excuse}criterion = "mcdc"\n{excuse}file = "other.c"\n{excuse}file = "deleted.c"\n')
    assert [(each["line"], each["state"]) for each in report("json").json["excuses"]] == [(9, "stale")]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[[excuse]]\nobligation = "abc"', ":1: error: `reason` is missing"),
        ('\n[[excuse]]\nreason = "r"', ":2: error: an excuse needs either"),
        ('[[excuse]]\nobligation = "abc"\nreasno = "r"', ":3: note: did you mean `reason`"),
        ('[excuse]\nobligation = "abc"', r"start each one with \[\[excuse\]\]"),
    ],
)
def test_a_bad_excuse_names_its_line(report, text, complaint):
    write(FILE, text)
    with pytest.raises(UserError, match=complaint):
        report()


def mark(**comments):
    lines = GAUGE.splitlines()
    for line, comment in comments.items():
        lines[int(line[1:]) - 1] += f" /* {comment} */"
    write("gauge.c", "\n".join(lines))


def test_markers_excuse_their_lines_but_not_the_stop_line(report, measured):
    mark(L11="LCOV_EXCL_START: no memory", L12="LCOV_EXCL_STOP")
    found = report("json").json
    assert excused_lines(found) == {(11,), (3, 11)}
    assert found["excuses"][0]["reason"] == "no memory (LCOV_EXCL_START)"


def test_a_branch_marker_excuses_only_branches_and_expects_one_to_run(report, measured):
    mark(L10="GCOVR_EXCL_BR_LINE", L11="LCOV_EXCL_BR_LINE", L14="LCOV_EXCL_LINE")
    found = report("json").json
    assert [(each["line"], each["state"]) for each in found["excuses"]] == [(10, "applied"), (14, "covered")]
    assert found["coverage"]["all-conditions"]["excused"] == 1


def test_a_region_that_is_never_closed_excuses_nothing(report):
    mark(L5="LCOV_EXCL_START")
    found = report("json").json
    assert excused_lines(found) == set()
    assert [(each["slug"], each["line"]) for each in found["notices"]] == [("unmatched-marker", 5)]


def test_the_command_writes_an_excuse_that_survives_layout_and_goes_stale_with_its_code(pathproof):
    twice = GAUGE.replace("    *out = mode;", "    if (mode) out = 0;\n    if (out == 0) return 1;")
    write("gauge.c", twice)
    options = ("gauge.c", "-c", "all-conditions")

    def analyse():
        return pathproof("analyze", *options, "--format", "json").json

    [wanted] = [
        each["id"] for each in analyse()["obligations"] for step in each["steps"]
        if (step["line"], step["outcome"]) == (10, "true")
    ]  # fmt: skip
    write(FILE, "# Ours, with no last newline")
    assert pathproof("excuse", wanted, *options, "--pattern", "--reason", 'a "quoted" \\ reason').status == 0
    assert Path(FILE).read_text().startswith("# Ours, with no last newline\n[[excuse]]")
    write("gauge.c", "int other(void) { return 1; }\n" + twice.replace("mode = 0;", "mode=0; /* off */"))
    found = analyse()
    assert (excused_lines(found), found["excuses"][0]["reason"]) == ({(11,)}, 'a "quoted" \\ reason')
    write("gauge.c", twice.replace("return -1", "return -2"))
    found = analyse()
    assert (excused_lines(found), states(found)) == (set(), ["stale"])
    assert 'set code = "' in found["excuses"][0]["advice"]
