from pathlib import Path

import pytest

from pathproof.analysis import Analysis
from pathproof.facts.compilation import find_compilations
from pathproof.measure.store import Store
from pathproof.options import Options
from pathproof.query import remembering


@pytest.fixture
def forbid_analysis(monkeypatch):
    return lambda: monkeypatch.delattr("pathproof.reading.read_units")


def test_a_second_query_does_not_read_the_c_again(rows, forbid_analysis):
    assert rows('calls(F, "free")') == ["release"]
    forbid_analysis()
    assert rows('defines(Def, _, "live")') == ["10 live = live + 1"]
    assert rows('def_reaches(Def, _, "size")') == ["6 size"]


def test_results_are_stored_too(rows, forbid_analysis):
    infeasible = rows('verdict(Id, "infeasible")')
    forbid_analysis()
    assert rows("contains_pattern(Id, _)") == infeasible != []


def test_the_first_query_starts_from_a_remembered_analysis(rows, monkeypatch, forbid_analysis):
    analysis = Analysis(find_compilations([Path("buffer.c")], None, []), Options(), store=Store.find().folder)
    with remembering(analysis):
        patterns = sorted(analysis.result.patterns)
    monkeypatch.delattr(Analysis, "prove")
    assert rows("infeasible_pattern(Id, _, _, _)") == patterns != []
    forbid_analysis()
    assert rows('call_site(Call, _, "free"), located(Call, _, Line, _, _)') == [("19 free(block)", 19)]


def test_any_change_of_the_program_is_seen(rows):
    Path("name.h").write_text("#define NAME first\n")
    Path("main.c").write_text('#include "name.h"\nvoid NAME(void);\nvoid f(void) { int x =  1; NAME(); }\n')
    query = 'calls(_, Callee), defines(_Def, _, "x"), located(_Def, _, _, Column, _)'
    assert rows(query, source="main.c") == [("first", 20)]
    Path("name.h").write_text("#ifndef NAME\n#define NAME second\n#endif\n")
    assert rows(query, source="main.c") == [("second", 20)]
    assert rows(query, "--", "-DNAME=third", source="main.c") == [("third", 20)]
    Path("main.c").write_text(Path("main.c").read_text().replace("x =  1", " x = 1"))
    assert rows(query, source="main.c") == [("second", 21)]


def test_a_change_of_options_is_seen(rows):
    assert rows("entry_function") == ["release", "touch"]
    assert rows("entry_function", "--entry", "touch") == ["touch"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"[[1]]",
        lambda data: data[:-12] + bytes([data[-12] ^ 1]) + data[-11:],
    ],
)
def test_a_damaged_store_is_written_again(rows, forbid_analysis, damage):
    query = "call_site(Call, _, _), verdict(Id, Verdict)"
    expected = rows(query)
    stored = list(Path(".pathproof/query").glob("*/*"))
    assert stored
    for file in stored:
        file.write_bytes(damage(file.read_bytes()))
    assert rows(query) == expected
    forbid_analysis()
    assert rows(query) == expected


@pytest.mark.parametrize("words", [("query", "-e", "calls"), ("graph",)])
def test_output_never_replaces_a_source(command, words):
    assert "[bad-output]" in command(*words, "buffer.c", "-o", "buffer.c", status=1)
    assert "malloc" in Path("buffer.c").read_text()


def test_a_store_that_cannot_be_written_only_costs_time(rows, monkeypatch):
    monkeypatch.setenv("PATHPROOF_DIR", "buffer.c/store")
    assert rows('calls(F, "free")') == ["release"]


def test_only_the_latest_programs_are_kept(rows, monkeypatch):
    monkeypatch.setenv("PATHPROOF_DIR", "elsewhere")
    for number in range(5):
        rows("limit", "--", f"-DVERSION={number}")
    assert len(list(Path("elsewhere/query").iterdir())) == 4
