"""pathproof explain, given an id or a line."""

import re
from pathlib import Path

import pytest
from command_line import write

LIBRARY = """\
static int scale(int n)
{
    if (n < 0)
        return 0;
    return n * 2;
}
int checked(int n)
{
    return n > 0 ? scale(n) : 0;
}
int raw(int n)
{
    return scale(n);
}
int unsigned_only(unsigned char n)
{
    return scale(n);
}
int apart(int n)
{
    if (n > 4 && n < 2)
        return 1;
    return 0;
}
"""
DETOUR = """\
int pick(int a, int b)
{
    int ready = 0;
    if (a) {
        if (b)
            ready = 1;
    }
    if (ready)
        return 1;
    return 0;
}
"""
JSON = ("--format", "json")


def outcomes(steps):
    return [(each["line"], each["outcome"]) for each in steps]


def test_every_id_of_a_report_is_explained_as_the_report_has_it(pathproof):
    write("lib.c", LIBRARY)
    options = ("lib.c", "--entry", "checked", "--entry", "apart", "-c", "all-conditions", *JSON)
    report = pathproof("analyze", *options).json
    assert {each["verdict"] for each in report["obligations"]} == {"infeasible", "unknown"}
    for obligation in report["obligations"][::2]:
        [found] = pathproof("explain", obligation["id"][:8], *options).json["obligations"]
        assert {key: found[key] for key in obligation} == obligation
    for pattern in report["patterns"]:
        assert pathproof("explain", pattern["id"], *options).json["patterns"] == [pattern]


def test_only_the_callers_that_leave_it_open_are_named(pathproof):
    write("lib.c", LIBRARY)
    found = pathproof("explain", "lib.c:3:true", "--entry", "checked", "-c", "all-conditions", *JSON).json
    assert [(each["class"], each["depends_on"]) for each in found["patterns"]] == [("caller", ["checked"])]
    assert found["obligations"][0]["not_ruled_out_under"] == ["raw", "scale"]


def test_only_the_functions_concerned_are_proved_and_the_count_says_so(pathproof):
    write("lib.c", LIBRARY)
    assert "obligations, among those that start in apart" in pathproof("explain", "lib.c:21:18:true").out


def test_the_candidate_is_the_shortest_path_that_is_not_refuted(pathproof):
    write("pick.c", DETOUR)
    [found] = pathproof("explain", "pick.c:8:true", "-c", "all-edges", *JSON).json["obligations"]
    candidate = found["candidate"]
    assert outcomes(candidate["steps"]) == [(4, "true"), (5, "true"), (8, "true")]
    assert (found["predicates"], candidate["predicates"], candidate["refuted"] > 0) == (2, 3, True)


def test_a_candidate_lets_a_loop_go_round(pathproof):
    write("sum.c", "int sum(int n) {\n  int i = 0;\n  while (i < 3)\n    i++;\n  if (n)\n    return i;\n  return 0;\n}")
    [found] = pathproof("explain", "sum.c:5:true", "-c", "all-conditions", *JSON).json["obligations"]
    assert found["candidate"]["is_open"]
    assert outcomes(found["candidate"]["steps"]) == [(3, "false"), (5, "true")]


def test_a_measured_build_needs_no_sources_and_shows_its_coverage(pathproof):
    write("driver.c", "int gauge(int, int *);\nint main(void) { int out; return gauge(1, &out); }\n")
    command = "cc gauge.c driver.c -o driver && PATHPROOF_TEST=low ./driver"
    assert pathproof("run", "-c", "all-conditions", "--", "sh", "-c", command).status == 0
    found = pathproof("explain", "gauge.c:6", "-c", "all-conditions", *JSON).json["obligations"]
    assert [(each["verdict"], each["tests"]) for each in found] == [("covered", ["low"]), ("unknown", [])]

    from pathproof import analyze_measured

    project = analyze_measured(criteria="all-conditions")
    assert [each.start.line for each in project.obligations(verdict="covered")] == [6, 10]
    assert project.explain(found[0]["id"]).obligations[0].tests == ("low",)


def test_source_text_cannot_steer_the_terminal(pathproof):
    write("odd.c", 'int f(const char *s) {\n  if (s == "\x1b[31m[bold]")\n    return 1;\n  return 0;\n}\n')
    shown = pathproof("explain", "odd.c:2").out
    assert "[bold]" in shown and "\x1b" not in shown


@pytest.mark.parametrize(
    ("words", "slug"),
    [
        ((), "usage"),
        (("packet.c",), "usage"),
        (("abcdef",), "no-sources"),
        (("abcdef", "packet.c"), "unknown-id"),
        (("pabcdef", "packet.c"), "unknown-id"),
        (("absent.c:3",), "missing-file"),
        (("gauge.c:6", "packet.c"), "unknown-file"),
        (("packet.c:2",), "no-code"),
        (("packet.c:9:maybe",), "no-outcome"),
        (("packet.c:10", "-c", "all-edges"), "no-obligation"),
        (("packet.c:9", "-o", "packet.c"), "bad-output"),
        (("--path", ""), "bad-path"),
        (("--path", "packet.c:9 then packet.c:10"), "bad-path"),
        (("--path", "packet.c:9 next"), "bad-path"),
        (("--path", "packet.c:9 next ... packet.c:10"), "bad-path"),
        (("--path", "packet.c:9 calls packet.c:16"), "bad-path"),
        (("--path", "packet.c:9 gauge.c:6"), "bad-path"),
    ],
)
def test_bad_input_gets_one_documented_message(pathproof, words, slug):
    status, out, err = pathproof("explain", *words)
    assert (status, out, re.findall(r"error: .* \[(\S+)\]", err)) == (1, "", [slug])
    assert any(f"`{slug}`" in page.read_text() for page in (Path(__file__).parents[2] / "docs").glob("*.md"))


def test_most_of_a_program_is_proved_as_the_whole(pathproof):
    write("small.c", "int small(int a) { return a; }\n")
    assert pathproof("explain", "gauge.c:7:true", "gauge.c", "small.c", *JSON).json["functions"] == []
