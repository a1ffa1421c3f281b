"""The rules that proofs rest on, on tiny programs."""

import pytest


def named(analysis, relation, *columns):
    """Rows of a relation, with objects and functions by name."""
    rows = analysis.database.rows
    names = {
        "object": {row[0]: row[1] for row in rows("object")},
        "function": {row[0]: row[1] for row in rows("function")},
    }
    names["function"][1] = "(outside)"
    return {tuple(names[kind][value] for kind, value in zip(columns, row, strict=False)) for row in rows(relation)}


def pairs(analysis, criterion):
    return {
        (each.steps[0].text, each.steps[-1].function)
        for each in analysis.result.obligations
        if each.criterion == criterion
    }


def test_pointers_in_different_fields_stay_apart(analyse):
    analysis = analyse("""
        static int a, b;
        static struct { int *left, *right; } both = {&a, &b};
        static void through_left(void) { *both.left = 1; }
        int main(void) { through_left(); return b; }
    """, entries=("main",))  # fmt: skip
    assert {row for row in named(analysis, "may_write", "function", "object") if row[0] == "through_left"} == {
        ("through_left", "a")
    }


def test_a_call_by_pointer_reaches_only_what_the_pointer_may_hold(analyse):
    analysis = analyse("""
        static void one(void) {} static void two(void) {} static void three(void) {}
        static void (*const table[])(void) = {one, two};
        int main(int n, char **words) { table[n & 1](); return three == 0; }
    """, entries=("main",))  # fmt: skip
    assert named(analysis, "invokes", "function", "function") == {("main", "one"), ("main", "two")}


def test_an_address_escapes_only_where_it_cannot_be_followed(analyse):
    analysis = analyse("""
        #include <stdio.h>
        void keep(int *);
        int f(void) { int kept, read, cast; keep(&kept); scanf("%d", &read); return (int)(long)&cast + read; }
    """)
    assert {name for (name,) in named(analysis, "exposed", "object")} - {"(outside)"} == {"kept", "cast"}


def test_calls_are_matched_to_their_returns(analyse):
    analysis = analyse("""
        static int g;
        static int peek(void) { return g; }
        static int first(void) { g = 1; peek(); g = 2; return 0; }
        static int second(void) { g = 3; peek(); return g; }
        static int after(void) { return g; }
        int main(void) { first(); after(); return second(); }
    """, entries=("main",))  # fmt: skip
    assert pairs(analysis, "int-all-uses") - {("g = 3", "main")} == {
        ("g = 1", "peek"),
        ("g = 2", "after"),
        ("g = 3", "peek"),
    }


def test_a_callee_kills_a_definition_only_if_it_always_overwrites_it(analyse):
    analysis = analyse("""
        static int g;
        static void always(void) { g = 8; }
        static void perhaps(int c) { if (c) g = 9; }
        int f(void) { g = 1; always(); return g; }
        int h(int c) { g = 2; perhaps(c); return g; }
    """)
    assert {pair for pair in pairs(analysis, "all-uses") if pair[0].startswith("g")} == {("g = 2", "h")}


def test_pairs_past_the_limit_are_counted(analyse):
    writers = "".join(f"void w{n}(void) {{ g = {n}; }} int r{n}(void) {{ return g; }}" for n in range(4))
    result = analyse(f"int g; {writers}", limit=15, criteria=("int-all-uses",)).result
    assert (result.obligations, result.unlisted) == ([], [("int-all-uses", "g", 16)])
    assert result.summary()["int-all-uses"].unknown == 16


def test_two_programs_of_one_build_pair_with_their_library_and_not_with_each_other(analyse):
    files = {
        "library.c": "int level; int peek(void) { return level; }",
        "one.c": "extern int level; void one(void) { level = 1; } int main(void) { return level; }",
        "two.c": "extern int level; void two(void) { level = 2; } int main(void) { return level; }",
    }
    found = {
        (each.steps[0].file, each.steps[-1].file)
        for each in analyse(files).result.obligations
        if each.criterion == "int-all-uses"
    }
    assert found == {("one.c", "one.c"), ("one.c", "library.c"), ("two.c", "two.c"), ("two.c", "library.c")}


@pytest.mark.parametrize(
    ("write", "verdict"),
    [
        ("((char *)&word)[n & 3] = 5", "unknown"),
        ("fread(&word, 1, n & 3, stdin)", "unknown"),
        ("unseen(&word)", "unknown"),
        ("if (n) *&word = 5", "infeasible"),
    ],
)
def test_a_constant_is_carried_only_if_nothing_can_write_a_part_of_it(analyse, write, verdict):
    analysis = analyse(f"""
        #include <stdio.h>
        static unsigned word; void unseen(void *);
        static int is_set(void) {{ return word != 0 ? 1 : 0; }}
        int run(int n) {{ word = 0; {write}; return is_set(); }}
    """)
    [found] = [
        each
        for each in analysis.result.obligations
        if (each.steps[0].text, each.steps[-1].outcome) == ("word = 0", "true")
    ]
    assert found.verdict == verdict
