import csv
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from pathproof.facts.compilation import find_compilations
from pathproof.options import Options
from pathproof.query import Location, ask


def test_the_tutorial_shows_what_the_commands_print(command):
    page = (Path(__file__).parents[2] / "docs" / "queries.md").read_text()
    files = re.findall(r"```\w+\n// (\S+)\n(.*?)```", page, re.DOTALL)
    sessions = re.findall(r"```console\n\$ pathproof (.*?)(?<!\\)\n(.*?)```", page, re.DOTALL)
    assert files
    assert len(sessions) > 3
    assert Path("buffer.c").read_text() in page
    for name, text in files:
        Path(name).write_text(text)
    for line, shown in sessions:
        assert command(*shlex.split(line.replace("\\\n", ""))) == shown


def test_the_api_gives_locations():
    found = ask(find_compilations([Path("buffer.c")], None, []), Options(), ['call_site(Call, _, "free")'])
    assert found["answer"].rows == [(Location("buffer.c", 19, 9, "free(block)"),)]


def test_rules_need_no_declarations_and_the_last_is_shown(rows):
    rules = 'down("touch"). down(F) :- down(G), calls(G, F). leaf(F, 1 + 1) :- down(F), !defined(F, _, _), F < "n"'
    assert rows(rules) == [("free", 2), ("malloc", 2)]


def test_a_body_shows_the_variables_of_all_its_cases(rows):
    assert rows('calls(F, "free") ; calls(F, G), G = "malloc"') == ["copy", "release"]


def test_a_body_without_variables_is_true_or_false(command):
    shown = command("query", "buffer.c", "-e", 'calls("touch", "copy")', "-e", 'calls("copy", "touch")')
    assert shown == "answer: true\n\nanswer2: false\n"


def test_users_may_take_any_name(rows, command):
    assert rows('edge(F) :- calls(F, "free").') == ["release"]
    Path("own.dl").write_text("""
        .type Point <: symbol
        .decl function(Name: Point)
        function(as(Name, Point)) :- defined(Name, _, _), calls(Name, "free").
        .output function
    """)
    assert json.loads(command("query", "buffer.c", "--rules", "own.dl", "--format", "json")) == {
        "function": [["release"]]
    }


def test_facts_and_internal_relations_show_objects_by_name(rows):
    assert rows('private(Object), local(Object, _Function), function(_Function, "release", _)') == ["block", "freed"]


def test_rules_written_for_exported_facts_run_unchanged(command):
    Path("plain.dl").write_text(
        '#include "schema.dl"\n.decl name(N: symbol)\nname(N) :- function(_, N, _).\n.output name'
    )
    found = json.loads(command("query", "buffer.c", "--rules", "plain.dl", "--format", "json"))
    assert found == {"name": [["copy"], ["release"], ["touch"]]}


def test_a_users_input_is_read_from_beside_its_rules(rows, command):
    Path("layers").mkdir()
    Path("layers/rules.dl").write_text(".decl layer(Function: symbol, Height: number)\n.input layer")
    upward = "calls(F, G), layer(F, _Low), layer(G, _High), _Low < _High"
    words = ("query", "buffer.c", "--rules", "layers/rules.dl", "-e", upward)
    assert "cannot read the rows of 'layer'" in command(*words, status=1)
    Path("layers/layer.facts").write_text("touch\t1\ncopy\thigh\n")
    assert command(*words, status=1).startswith("layers/layer.facts:2: error")
    Path("layers/layer.facts").write_text("touch\t1\ncopy\t2\nrelease\t0\n")
    assert rows(upward, "--rules", "layers/rules.dl") == [("touch", "copy")]


def test_a_criterion_among_the_rules_is_analysed(rows):
    Path("frees.dl").write_text("""
        criterion("frees", "each call of free").
        obligation("frees", Key, ""), waypoint(Key, 0, "call", Call, "") :-
            call_to(Call, Callee), object(Callee, "free", _), Key = as(to_string(Call), Key).
    """)
    query = "required(_Id, Criterion, _), obligation_step(_Id, _, _, Call)"
    assert rows(query, "--rules", "frees.dl") == [("frees", "19 free(block)")]


def test_souffle_runs_a_query_that_the_embedded_engine_refuses(rows, command):
    query = '.decl half(N: float) .output half half(to_float(N) / 2.0) :- N = count : calls("touch", _).'
    assert "--engine souffle" in command("query", "buffer.c", "-e", query, status=1)
    if not shutil.which("souffle"):
        pytest.skip("no souffle on the PATH")
    assert rows(query, "--engine", "souffle") == ["1.5"]


def test_csv_keeps_source_text_from_being_a_formula(command):
    Path("sign.c").write_text("int sign(int x) { if (-x > 0) return -1; return 1; }")
    command("query", "sign.c", "-e", 'branch(Outcome, _, "true"), N = -1', "-o", "out/rows.csv")
    assert list(csv.reader(Path("out/rows.csv").read_text().splitlines())) == [
        ["Outcome_file", "Outcome_line", "Outcome_column", "Outcome_text", "N"],
        ["sign.c", "1", "23", "'-x > 0 [true]", "-1"],
    ]


def test_a_mistake_in_an_expression_gets_a_caret(command):
    message = command("query", "buffer.c", "-e", "calls", "-e", "defined(F, _, _), cals(F, _)", status=1)
    assert message.splitlines() == [
        "-e:2:19: error: there is no relation 'cals' [datalog-unknown-name]",
        "     2 | defined(F, _, _), cals(F, _)",
        "       |                   ^",
        "-e:2:19: note: did you mean 'calls'?",
    ]


@pytest.mark.parametrize(
    ("words", "slug"),
    [
        ((), "query-no-output"),
        (("-e", ""), "query-no-output"),
        (("-e", "calls(A, B"), "datalog-syntax"),
        (("-e", "loop(X) :- loop(X)."), "datalog-type"),
        (("-e", "calls", "-e", "defined", "--format", "csv"), "query-csv"),
        (("--rules", "absent.dl"), "datalog-include"),
        (("--measured", "-e", "calls"), "usage"),
    ],
)
def test_bad_input_gets_one_message(command, words, slug):
    assert re.findall(r"error: .* \[(\S+)\]", command("query", "buffer.c", *words, status=1)) == [slug]
