"""What random programs of scalars do not show: memory, counts, the limit, and obligations with many routes."""

from pathlib import Path

import pytest
from listing import analysis_of, listed, outline

from pathproof.options import built_in_criteria

pytestmark = pytest.mark.usefixtures("project")


def outlines(text, criterion, variable="", **options):
    required, _ = listed(analysis_of(text, criterion, **options))
    return {
        " ".join(f"{step.line}{(step.outcome or '')[:1].upper()}" for step in each.steps)
        for each in required
        if "".join(each.variables) == variable
    }


def unlisted(text, criterion, **options):
    return {name: count for _, name, count in analysis_of(text, criterion, **options).database.rows("unlisted")}


def verdicts(pathproof, text, *options):
    Path("subject.c").write_text(text)
    report = pathproof("analyze", "subject.c", "--format", "json", *options).json
    return {outline(each): each["verdict"] for each in report["obligations"]}


def many_branches(count):
    return "void work(void);\nextern volatile int c;\nint f(int x) {\n" + "if (c) work();\n" * count + "return x;\n}\n"


@pytest.mark.parametrize("criterion", ["all-du-paths", "all-potential-du-paths"])
def test_paths_are_counted_exactly_without_being_listed(criterion):
    assert unlisted(many_branches(30), criterion) == {"f": 2**30}
    assert unlisted(many_branches(5), criterion, limit=31) == {"f": 32}
    assert len(outlines(many_branches(5), criterion, "x", limit=32)) == 32


def test_a_count_stops_at_a_trillion():
    assert unlisted(many_branches(70), "all-du-paths") == {"f": 10**12}


def test_paths_that_only_a_second_round_would_finish_are_not_explored():
    text = many_branches(40).replace("{\n", "{\nwhile (c) {\n", 1).replace("return", "}\nreturn")
    assert outlines(text, "all-du-paths", "x") == {"3 4F 46"}


def test_call_sequences_are_counted_for_each_entry():
    text = "static void f0(void) {}\n"
    text += "".join(f"static void f{n + 1}(void) {{ f{n}(); f{n}(); }}\n" for n in range(20))
    assert unlisted(text + "void top(void) { f20(); }", "all-call-sequences") == {"top": 2**21 - 1}


def test_a_path_ends_where_a_member_or_its_whole_record_is_stored():
    text = """struct pair { int a, b; };
        struct pair f(struct pair s, struct pair t, int c) {
            s.a = 1;
            if (c) s.a = 2;
            if (c > 1) s = t;
            if (c > 2) s.b = 3;
            return s;
        }"""
    assert {each for each in outlines(text, "all-du-paths", "s") if each.startswith("3")} == {
        "3 4F 5F 6F 7",
        "3 4F 5F 6T 7",
    }
    assert outlines(text, "all-potential-du-paths", "s.a") >= {"3 4T", "3 4F 5T", "3 4F 5F 6T"}


def test_a_decision_inside_another_comes_first_on_a_path():
    text = """int f(int x, int a, int b) {
        if (a
            && (b ? 0 : a > 3))
            return x;
        return 0;
    }"""
    assert outlines(text, "all-du-paths", "x") == {"1 3T 2T 4", "1 3F 2T 4"}


def test_potential_uses_cross_a_call_only_if_the_other_side_can_see_the_memory():
    text = """static void sees(int *p) {
        (void)p; }
        static void blind(void) {
        (void)0; }
        void f(void) {
            int n = 1;
            blind();
            sees(&n);
        }"""
    assert outlines(text, "int-all-potential-uses", "n") == {"6 8 1", "6 8 2"}


def test_a_definition_is_infeasible_only_if_all_its_uses_are(pathproof):
    text = """int f(int c) {
        int x = 1,
            y = 2;
        if (c && !c) return x + y;
        return y;
    }"""
    assert verdicts(pathproof, text, "-c", "all-defs") == {"1": "unknown", "2": "infeasible", "3": "unknown"}


def test_a_definition_with_unlisted_uses_is_counted_and_not_proved(pathproof):
    text = """static int g;
        static int dead(int x) {
            return x ? 0 : x; }
        int one(void) { return g; }
        int two(void) { return g; }
        int f(int c) {
            g = 1;
            return c && !c ? dead(g) : 0;
        }"""
    assert verdicts(pathproof, text, "-c", "int-all-defs") == {"7": "unknown"}
    assert verdicts(pathproof, text, "-c", "int-all-defs", "--limit", "1") == {}
    assert unlisted(text, "int-all-defs", limit=1) == {"f": 1}


def test_a_relation_with_a_dead_call_may_still_run_through_a_pointer(pathproof):
    text = """void g(void) {}
        void direct(int c) { if (c && !c) g(); }
        void either(int c, void (*p)(void)) { if (c && !c) g(); p(); }"""
    assert verdicts(pathproof, text, "-c", "all-relations") == {"2 1": "infeasible", "3 1": "unknown"}


def test_call_sites_leave_out_the_system():
    text = """#include <stdio.h>
        void elsewhere(void);
        void f(void (*p)(void), unsigned n) {
            puts("");
            n = __builtin_popcount(n);
            elsewhere();
            p();
        }"""
    assert outlines(text, "all-call-sites") == {"6", "7"}


def test_a_condition_that_is_always_masked_is_infeasible_for_mcdc_alone(pathproof):
    text = """int f(int n) {
        return n > 0
            && n > 5; }"""
    assert set(verdicts(pathproof, text, "-c", "mcdc").values()) == {"unknown"}
    text = text.replace("n > 5", "n < 0")
    assert verdicts(pathproof, text, "-c", "all-conditions")["2T"] == "unknown"
    assert verdicts(pathproof, text, "-c", "mcdc")["2T"] == "infeasible"


EXHAUSTED = """\
static int total;

static int add(int amount, int *count)
{
    if (amount > 1 && amount < 3)
        total = total + amount;
    *count = *count + 1;
    return amount;
}

static int pass(int n)
{
    int count = 0;
    total = 0;
    if (n & 1) {
        int first = add(n / 4, &count);
        n = n + 0 * first;
    }
    if (n & 2)
        total = count;
    return total + 1;
}

int main(void)
{
    for (int n = 0; n < 16; n++)
        pass(n);
}
"""


def test_tests_that_take_every_path_cover_every_criterion(measure):
    """A gap that the probes could not follow would leave its obligations unknown."""
    Path("subject.c").write_text(EXHAUSTED)
    report = measure("subject.c", *(f"-c{each}" for each in built_in_criteria()), "--entry", "main")
    assert all(tally["covered"] for tally in report["summary"].values())
    assert report["summary"].keys() == built_in_criteria().keys()
    left = [each for each in report["obligations"] if each["verdict"] == "unknown" and each["function"] != "main"]
    assert [(each["criterion"], each["variables"], outline(each)) for each in left] == []


def test_a_function_is_unlisted_in_every_compilation_or_in_none(pathproof):
    """Were the small copy listed alone, its dead statement would be infeasible, though the large copy can run it."""
    Path("shared.c").write_text("static int f(int x) {\nif (x && !x || MORE)\nx++;\nEXTRA\nreturn x;\n}\n")
    for name, more, extra in (("small", "x && !x", ""), ("large", "x", "if (x) x--; " * 6)):
        text = f'#define MORE {more}\n#define EXTRA {extra}\n#include "shared.c"\nint {name}(int n) {{ return f(n); }}'
        Path(f"{name}.c").write_text(text + "\n")
    options = "-c", "all-potential-uses-du", "--limit", "30", "--format", "json"
    assert pathproof("analyze", "small.c", *options).json["summary"]["all-potential-uses-du"]["infeasible"]
    report = pathproof("analyze", "small.c", "large.c", *options).json
    assert [each["subject"] for each in report["unlisted"]] == ["f"]
    assert {each["function"] for each in report["obligations"]} == {"small", "large"}
