"""A stored result is used only while all that it rests on is unchanged."""

from pathlib import Path

import pytest

from pathproof.prove import workers

FILES = {
    "limit.h": "#define LIMIT 300\n",
    "unit.c": '#include "limit.h"\nint f(unsigned char c) { int d = c; return d > LIMIT + MORE ? 1 : 0; }\n',
}


@pytest.fixture
def stored(analyse, tmp_path):
    def run(changes=None, flags=("-DMORE=0",), **options):
        analysis = analyse(FILES | (changes or {}), flags=flags, store=tmp_path / "store", **options)
        return analysis.result, analysis.has_run_rules

    return run


def test_it_equals_the_first_and_runs_no_rule(stored):
    first, _ = stored()
    assert first.patterns and stored(jobs=2) == (first, False)


@pytest.mark.parametrize(
    "change",
    [
        {"changes": {"limit.h": "#define LIMIT 3\n"}},
        {"changes": {"unit.c": FILES["unit.c"].replace("return d", "return  d")}},
        {"flags": ("-DMORE=-200",)},
        {"criteria": ("all-edges",)},
    ],
)
def test_any_change_is_seen(stored, change):
    assert stored()[0] != stored(**change)[0]


def test_a_change_in_an_included_rule_file_is_seen(stored):
    Path("own.dl").write_text('#include "part.dl"\n')
    for name in ("first", "second"):
        Path("part.dl").write_text(f'unlisted("all-uses", "{name}", 1).\n')
        assert [each.subject for each in stored(rules=(Path("own.dl"),))[0].unlisted] == [name]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:40] + data[41:]])
def test_a_damaged_one_is_made_again(stored, damage):
    first, _ = stored()
    [file] = Path("store/results").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [stored(), stored()] == [(first, True), (first, False)]


def test_one_whose_prover_failed_is_not_kept(stored, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("PATHPROOF_DEBUG", raising=False)
        patch.setattr(workers, "FunctionProver", None)
        assert [each.slug for each in stored()[0].notices] == ["prover-failed"]
    assert stored()[0].patterns
