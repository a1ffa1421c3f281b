import json
import shutil
from pathlib import Path

import pytest

from pathproof.options import Options
from pathproof.query.knowledge import shipped_rules, vocabulary
from pathproof.query.reference import reference

ANSWERS = {
    'defined("copy", Entry, Exit)': [("6 start of copy", "6 end of copy")],
    "entry_function": ["release", "touch"],
    'calls("touch", Callee)': ["copy", "release", "strlen"],
    'call_site(Call, Caller, "malloc")': [("7 malloc(size + 1)", "copy")],
    'calls_eventually(Caller, "free")': ["release", "touch"],
    "result_ignored": ["19 free(block)", "24 release(copy(text, strlen(text)))"],
    'branch(Outcome, "copy", Label)': [("8 block == NULL false", "false"), ("8 block == NULL true", "true")],
    'defines(Def, _, "freed")': ["15 freed = 0", "17 freed = 1"],
    'uses(Use, Function, "live")': [("10 live", "copy"), ("20 live", "release")],
    'touches_global(Point, Global), within(Point, "copy")': [("10 live = live + 1", "live"), ("10 live", "live")],
    'defines(_Def, _, "live"), located(_Def, File, Line, Column, _)': [("buffer.c", 10, 5)],
    'def_reaches(Def, Use, "freed"), located(Use, _, 18, _, _)': [
        ("15 freed = 0", "18 freed"),
        ("17 freed = 1", "18 freed"),
    ],
    'def_reaches_across(Def, Use, "live")': [("10 live = live + 1", "10 live"), ("10 live = live + 1", "20 live")],
}


def test_rows(rows):
    assert {expression: rows(expression) for expression in ANSWERS} == ANSWERS


def test_a_call_through_a_pointer_reaches_only_its_targets(rows):
    Path("table.c").write_text("""
        static int one(void) { return 1; }
        static int two(void) { return 2; }
        int far(void);
        int pick(int c) { int (*f)(void) = c ? one : far; return f(); }
    """)
    assert rows("calls", source="table.c") == [("pick", "far"), ("pick", "one")]


def test_steps_follow_the_graph_from_entry_to_exit(rows):
    Path("loop.c").write_text("void tick(int);\nvoid run(int n) {\n  while (n)\n    tick(n);\n}\n")
    assert set(rows("next_step", source="loop.c")) == {
        ("2 start of run", "2 n"),
        ("2 n", "3 n"),
        ("3 n", "3 n true"),
        ("3 n", "3 n false"),
        ("3 n true", "4 n"),
        ("4 n", "4 tick(n)"),
        ("4 tick(n)", "3 n"),
        ("3 n false", "2 end of run"),
    }


def test_results_agree_with_the_report(rows, command):
    report = json.loads(command("analyze", "buffer.c", "--format", "json"))
    obligations, patterns = report["obligations"], report["patterns"]
    assert patterns
    assert set(rows("required(Id, Criterion, Function), verdict(Id, Verdict)")) == {
        (each["id"], each["criterion"], each["function"], each["verdict"]) for each in obligations
    }
    assert set(rows("concerns")) == {(each["id"], name) for each in obligations for name in each["variables"]}
    assert set(rows("contains_pattern")) == {(each["id"], name) for each in obligations for name in each["patterns"]}
    assert set(rows("infeasible_pattern")) == {
        (each["id"], each["class"], each["cause"], each["explanation"]) for each in patterns
    }
    for relation, owners in (("obligation_step", obligations), ("pattern_step", patterns)):
        assert set(rows(f"{relation}(Id, Index, Role, _Point), located(_Point, _, Line, Column, _)")) == {
            (each["id"], index, step["role"], step["line"], step["column"])
            for each in owners
            for index, step in enumerate(each["steps"])
        }


def test_steps_of_results_join_with_the_other_relations(rows):
    query = """
        verdict(_Id, "infeasible"), obligation_step(_Id, 0, "def", Def), defines(Def, "release", "freed"),
        obligation_step(_Id, 1, _, Outcome), branch(Outcome, _, _)
    """
    assert rows(query) == [("15 freed = 0", "18 freed true"), ("17 freed = 1", "18 freed false")]


def test_measured_coverage_is_in_the_verdicts(command):
    Path("main.c").write_text("int main(int count, char **words) {\n  if (count > 1)\n    words++;\n  return 0;\n}\n")
    query = 'verdict(_Id, "covered"), obligation_step(_Id, 0, _, _Point), branch(_Point, _, Label)'
    words = ("query", "--measured", "-c", "all-conditions", "--format", "json", "-e", query)
    command("run", "--", "sh", "-c", "cc main.c -o main && ./main")
    assert json.loads(command(*words)) == {"answer": [["false"]]}
    command("run", "--", "sh", "-c", "./main && ./main more")
    assert json.loads(command(*words)) == {"answer": [["false"], ["true"]]}


def test_souffle_gives_the_same_answers(command):
    if not shutil.which("souffle"):
        pytest.skip("no souffle on the PATH")
    words = ["query", "buffer.c", *(word for name in vocabulary(shipped_rules(Options())) for word in ("-e", name))]
    assert command(*words, "--engine", "souffle") == command(*words)


def test_the_reference_is_current():
    page = Path(__file__).parents[2] / "docs" / "relations.md"
    assert page.read_text() == reference(), "run: python -m pathproof.query.reference > docs/relations.md"


def test_the_whole_vocabulary_is_documented():
    rules = shipped_rules(Options())
    assert [name for name in vocabulary(rules) if not rules.relations[name].doc] == []
