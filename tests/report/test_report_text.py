from dataclasses import replace
from fractions import Fraction

import pytest
from command_line import write

from pathproof.model import Notice, Unlisted, Verdict
from pathproof.report.coverage import percent
from pathproof.report.diagnostics import Excerpts, Mark


def row(text, name):
    return next(line for line in text.splitlines() if line.startswith(name)).split()[1:]


@pytest.mark.parametrize(
    ("figure", "shown"),
    [(0, "0.0%"), (1, "100.0%"), (Fraction(1, 10**6), "0.1%"), (Fraction(999_999, 10**6), "99.9%"), (None, "-")],
)
def test_only_all_is_100_and_only_none_is_0(figure, shown):
    assert percent(figure) == shown


def test_each_pattern_is_shown_once_with_its_source(report, result, branch):
    out = report(all=True).out
    assert out.count(": infeasible: ") == len(result.patterns)
    assert "     7 |         if (level < 5)\n       |             ^~~~~~~~~ " in out
    assert f"{branch('level < 5', 'true').id}  all-conditions  `level < 5` is true at line 7" in out
    assert row(out, "all-conditions") == ["6", "1", "16.7%", "5"]


def test_of_many_patterns_those_that_rule_out_a_branch_are_kept(report, result):
    [real] = result.patterns.values()
    pair = next(each for each in result.obligations if len(each.steps) == 2)
    minor = {f"p{number}": replace(real, id=f"p{number}", explanation="minor") for number in range(60)}
    result.obligations += [replace(pair, verdict=Verdict.INFEASIBLE, patterns=tuple(minor))] * 9
    result.patterns = minor | result.patterns
    out = report().out
    assert real.explanation in out
    assert "and 11 more patterns" in out
    assert report(all=True).out.count("minor") == 60


def test_marks_stay_under_their_text_after_tabs_and_wide_letters(project):
    write("wide.c", "\t/* 日本 */ a = b;\n")
    lines = [each.plain for each in Excerpts().show([Mark("wide.c", 1, 11, 5, "here")], "wide.c")]
    assert lines == ["     1 |         /* 日本 */ a = b;", "       |                    ^~~~~ here"]


def test_a_very_long_line_is_cut_around_the_mark(project):
    write("long.c", "x;" * 5000 + "wanted" + "y;" * 5000)
    source, marks = (each.plain for each in Excerpts().show([Mark("long.c", 1, 10001, 6)], "long.c"))
    assert len(source) < 200
    assert source.index("wanted") == marks.index("^")


def test_measured_coverage_is_raw_and_adjusted_and_lists_the_gaps(report, measured):
    out = report(all=True).out
    assert row(out, "all-conditions") == ["6", "1", "2", "3", "33.3%", "40.0%"]
    assert row(out, "gauge.c ") == row(out, "gauge (gauge.c)")[1:]
    assert "`out == 0` is true at line 10" in out


def test_a_criterion_that_was_not_measured_has_no_figure_and_fails_a_threshold(report, measured):
    measured.measured = ("all-conditions",)
    outcome = report(fail_under=1)
    assert row(outcome.out, "all-uses")[-2:] == ["not", "measured"]
    assert outcome.status == 2
    assert "all-uses was not measured" in outcome.err


@pytest.mark.parametrize(("threshold", "status"), [(40, 0), (40.01, 2), (100, 2)])
def test_the_threshold_is_exact_and_uses_the_adjusted_figure(report, measured, threshold, status):
    measured.criteria = ("all-conditions",)
    assert report(fail_under=threshold).status == status


@pytest.mark.parametrize("format", ["text", "json", "sarif", "csv", "lcov"])
def test_a_contradiction_is_said_in_every_format(report, measured, branch, format):
    branch("level < 5", "true").verdict = Verdict.COVERED
    outcome = report(format, fail_under=100)
    assert outcome.status == 3
    assert "[contradiction]" in (outcome.out if format == "text" else outcome.err)


def test_unlisted_obligations_count_as_unknown_and_notices_are_shown(report, result):
    result.unlisted.append(Unlisted("all-conditions", "gauge", 4000))
    result.notices.append(Notice("unmodelled", "no model for this", "gauge.c", 3))
    out = report().out
    assert row(out, "all-conditions") == ["4,006", "1", "0.1%", "4,005"]
    assert "gauge.c:3: warning: no model for this [unmodelled]" in out


def test_control_codes_and_markup_in_the_source_stay_text(report):
    write("gauge.c", "\n" * 6 + "\x1b[2J [bold]x[/bold] :smile: \u202e\n")
    out = report().out
    assert "\ufffd[2J [bold]x[/bold] :smile: \ufffd" in out
    assert "\x1b" not in out
