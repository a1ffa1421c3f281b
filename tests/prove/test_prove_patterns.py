import pytest

from pathproof.facts.errors import UserError

CONDITIONS = ("all-conditions",)
LAYERS = """
    #include <stdlib.h>
    static int zero(void) { return 0; }
    static void stop(void) { exit(1); }
    static int leaf(int n, int m)
    {
        if (n > 5 && n < 3) return 1;
        if (m) return 2;
        if (zero()) return 3;
        if (n == 4) { stop(); if (n) return 4; }
        return 0;
    }
    static int twig(int k) { return k ? 1 : 0; }
    int top(int n) { return leaf(n, 0) + twig(zero()); }
"""


def proved(analysis):
    result = analysis.result
    return {
        (each.steps[-1].text, each.steps[-1].outcome): {
            (result.patterns[id].kind, result.patterns[id].cause) for id in each.patterns
        }
        for each in result.obligations
        if each.verdict == "infeasible"
    }


def test_each_pattern_has_the_first_class_that_suffices(analyse):
    assert proved(analyse(LAYERS, criteria=CONDITIONS)) == {
        ("n < 3", "true"): {("intrinsic", "dependent-conditions")},
        ("m", "true"): {("caller", "assigned-value")},
        ("zero()", "true"): {("callee", "assigned-value")},
        ("n", "true"): {("callee", "no-return")},
        ("n", "false"): {("intrinsic", "dependent-conditions")},
        ("k", "true"): {("interprocedural", "assigned-value")},
    }


def test_a_free_entry_and_stubs_leave_only_intrinsic_patterns(analyse):
    found = proved(analyse(LAYERS, criteria=CONDITIONS, unit=True, stubs=("zero", "stop")))
    assert set(found) == {("n < 3", "true"), ("n", "false")}


def test_a_pattern_names_its_steps_and_the_functions_that_it_reads(analyse):
    patterns = {each.steps[-1].text: each for each in analyse(LAYERS, criteria=CONDITIONS).result.patterns.values()}
    assert patterns["n < 3"].explanation == "once `n > 5` is true at line 7, `n < 3` cannot be true at line 7"
    assert patterns["n < 3"].depends_on == ()
    assert patterns["m"].depends_on == ("top",)
    assert patterns["zero()"].depends_on == ("zero",)


def test_an_invariant_is_stated_in_c(analyse):
    source = "int more(void); int f(void) { int s = 0; while (more()) { if (++s == 9) s = 0; } return s > 9 ? 1 : 0; }"
    [pattern] = analyse(source, criteria=CONDITIONS).result.patterns.values()
    assert pattern.cause == "loop-invariant"
    assert "ends with `s " in pattern.explanation


def test_a_function_that_is_never_called_or_only_from_dead_code_is_infeasible(analyse):
    source = """
        static int unused(int a) { return a ? 1 : 2; }
        static int guarded(int b) { return b ? guarded(b - 1) : 2; }
        int top(unsigned char c) { return c > 300 ? guarded(c) : 0; }
    """
    found = proved(analyse(source, criteria=CONDITIONS))
    assert found["a", "true"] == found["a", "false"] == {("caller", "unreachable")}
    assert found["b", "true"] == found["b", "false"] == {("caller", "value-range")}


def test_source_compiled_twice_is_infeasible_only_if_it_is_in_both(analyse):
    files = {
        "shared.h": "static int over(unsigned char c) { return c > LIMIT ? 1 : c > 400 ? 2 : 0; }",
        "one.c": '#define LIMIT 300\n#include "shared.h"',
        "two.c": '#define LIMIT 100\n#include "shared.h"',
    }
    assert set(proved(analyse(files, criteria=CONDITIONS))) == {("c > 400", "true")}


def test_the_flags_decide_whether_overflow_wraps(analyse):
    assert set(proved(analyse("int f(int x) { int y = x + 1; return y == x ? 1 : 2; }", criteria=CONDITIONS))) == set()
    wrapping = analyse("int f(int x) { int y = x + 1; return y == x ? 1 : 2; }", criteria=CONDITIONS, flags=["-fwrapv"])
    assert set(proved(wrapping)) == {("y == x", "true")}


def test_ids_survive_edits_elsewhere(analyse):
    before = analyse(LAYERS).result
    after = analyse("int added(int a) { return a; }\n" + LAYERS.replace("return 3;", "\n return 3;")).result
    assert {each.id for each in before.obligations} < {each.id for each in after.obligations}
    assert before.patterns.keys() == after.patterns.keys()


def test_processes_change_nothing(analyse):
    files = {f"part{n}.c": LAYERS.replace("top", f"top{n}") for n in range(40)}
    assert analyse(files, effort="low", jobs=2).result == analyse(files, effort="low").result


MODES = "int f(int tty, int pipe) { int n = 0; if (tty) n++; if (pipe) return n; return -1; }"


def test_a_verdict_that_rests_on_a_users_rule_says_so(analyse, tmp_path):
    (rules := tmp_path / "modes.lp").write_text('% Never both.\n:- taken(F, "tty", "true"), taken(F, "pipe", "true").')
    assert analyse(MODES).result.patterns == {}
    result = analyse(MODES, rules=(rules,)).result
    [obligation] = [each for each in result.obligations if each.verdict == "infeasible"]
    assert [step.text for step in obligation.steps] == ["n++", "n"]
    pattern = result.patterns[obligation.patterns[0]]
    assert (pattern.cause, [step.text for step in pattern.steps if step.outcome]) == ("user-rule", ["tty", "pipe"])
    assert "rests on modes.lp" in pattern.explanation


@pytest.mark.parametrize("text", [":- taken(F", ':- not taken("f", "a", "true").', "a. :- a.", "p(X).", "#show a/1."])
def test_bad_consistency_rules_are_refused(analyse, tmp_path, text):
    (rules := tmp_path / "bad.lp").write_text(text)
    with pytest.raises(UserError, match="bad-consistency-rule"):
        analyse(MODES, rules=(rules,))
