"""Typed paths. Each infeasible one stands beside a near miss that can run."""

import pytest
from command_line import write

from pathproof import analyze
from pathproof.explain import readings

PROGRAM = """\
static int sign(int n) {
    if (n < 0)
        return -1;
    return 1;
}
int twice(int a, int b) {
    int seen = 0;
    if (a > 0)
        seen = sign(a);
    if (b > 0) seen = 2; if (b > 9) seen = 3;
    if (a > 0 && seen)
        return sign(b);
    return 0;
}
int count(int n) {
    int i = 0;
    while (i < 3)
        i++;
    switch (n) {
    case 1 + 1: return n == 2 ? i : 0;
    default: return n ? count(n - 1) : 0;
    }
}
"""


def ruled_out(project, path):
    typed = " ".join(f"p.c:{word}" if word[0].isdigit() else word for word in path.split())
    return project.check_path(typed).verdict == "infeasible"


@pytest.fixture
def program():
    write("p.c", PROGRAM)
    return analyze("p.c", jobs=1)


@pytest.mark.parametrize(
    ("impossible", "possible"),
    [
        ("8:false 11:true", "8:false ... 11:true"),  # A gap allows another call.
        ("10:30:true 10:false", "10:true 10:false"),  # One of the readings of a line can run.
        ("8:false 11:18:false", "8:false 11:false"),  # A line means the decision, and a column one condition.
        ("8:true calls 2:true returns 9", "8:true calls 2:true"),  # The second call of sign can do it.
        ("8:false calls 2 returns 12", "8:true calls 2 returns 12"),
        ("3 returns 11", "4 returns 11"),
        ("12 9", "4 9"),  # A line is still running when its call returns.
        ("16 next 17:false", "16 17:false"),
        ("19:1+1 20:false", "19:default calls 20:true"),
        ("19:default 20", "19:default ... 20"),
    ],
)
def test_near_misses(program, impossible, possible):
    assert ruled_out(program, impossible)
    assert not ruled_out(program, possible)


def test_a_step_must_be_infeasible_in_every_compilation(project):
    write("p.c", "int f(unsigned char n) {\n  if (n > MOST)\n    return 1;\n  return 0;\n}\n")

    def verdict(*limits):
        entries = (f'{{"directory": "{project}", "file": "p.c", "command": "cc -DMOST={each} p.c"}}' for each in limits)
        write("compile_commands.json", f"[{', '.join(entries)}]")
        return ruled_out(analyze(build="."), "2:true")

    assert verdict(255, 300)
    assert not verdict(255, 100)


def test_unsequenced_operands_may_run_in_either_order():
    write("p.c", "int a(void), b(void), c(int, int);\nint f(void) {\n  return c(\n    a(),\n    b());\n}\n")
    project = analyze("p.c")
    assert not ruled_out(project, "4 5") and not ruled_out(project, "5 4")


def test_a_longjmp_gets_back_without_a_return():
    source = "#include <setjmp.h>\nstatic jmp_buf back;\nstatic void fail(void) {\n  longjmp(back, 1);\n}\n"
    write("p.c", source + "int f(void) {\n  if (setjmp(back))\n    return 1;\n  fail();\n  return 0;\n}\n")
    assert not ruled_out(analyze("p.c"), "4 returns 8")


def test_a_gap_that_matters_is_pointed_out(pathproof):
    found = pathproof("explain", "--path", "packet.c:21:false ... packet.c:27:true", "--format", "json").json
    assert (found["verdict"], found["patterns"]) == ("unknown", [])
    assert (found["narrower"]["path"], found["narrower"]["verdict"]) == (
        "packet.c:21:false packet.c:27:true",
        "infeasible",
    )


def test_too_many_readings_are_checked_in_stretches_and_never_dropped(program, monkeypatch):
    monkeypatch.setattr(readings, "MOST_ROUTES", 2)
    found = program.check_path("p.c:7 p.c:8 p.c:10 p.c:11:true p.c:13")
    assert (found.verdict, [each.slug for each in found.notices]) == ("infeasible", ["many-readings"])
    assert not ruled_out(program, "7 8 10 11:false 13")
