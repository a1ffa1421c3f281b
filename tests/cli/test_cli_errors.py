"""Bad input gives one message, with its cause and remedy, and exit status 1."""

import re
from pathlib import Path

import pytest
from command_line import GAUGE, write

ROOT = Path(__file__).parents[2]


def assert_refused(outcome, slug, *phrases):
    assert (outcome.status, outcome.out) == (1, "")
    assert outcome.err.count(": error: ") == outcome.err.count(": note: ") == 1
    for phrase in (f"[{slug}]", *phrases):
        assert phrase in outcome.err


@pytest.mark.parametrize(
    ("words", "slug", "phrase"),
    [
        ("analyse gauge.c", "usage", "did you mean `analyze`"),
        ("gauge.c", "usage", "pathproof analyze gauge.c"),
        ("analyze gauge.c -DX", "usage", "after `--`"),
        ("analyze gauge.c --entyr f", "usage", "did you mean `--entry`"),
        ("analyze gauge.c -j 0", "usage", "1 or more"),
        ("analyze gauge.c --fail-under nan", "usage", "from 0 to 100"),
        ("analyze gauge.c --format pdf", "usage", "cobertura"),
        ("analyze", "no-sources", "-p BUILD_DIR"),
        ("analyze absent.c", "missing-file", "absent.c"),
        ("analyze -p .", "bad-database", "compile_commands.json"),
        ("analyze gauge.c -c all-use", "unknown-criterion", "all-uses"),
        ("analyze gauge.c --entry gage", "unknown-function", "gauge"),
        ("analyze gauge.c --function gage", "unknown-function", "gauge"),
        ("analyze gauge.c -o gauge.c", "bad-output", "another name"),
        ("analyze gauge.c -o .", "bad-output", "this is a folder"),
        ("analyze gauge.c --excuses absent.toml", "bad-excuse", "absent.toml"),
        ("analyze gauge.c --exclude *.c", "no-sources", "`exclude`"),
        ("correct absent.info gauge.c", "file-system", "absent.info"),
        ("batch absent.toml", "bad-manifest", "absent.toml"),
    ],
)
def test_bad_command_lines(pathproof, words, slug, phrase):
    assert_refused(pathproof(*words.split()), slug, phrase)
    assert Path("gauge.c").read_text() == GAUGE


def test_a_syntax_error_shows_its_line(pathproof):
    write("bad.c", "int f(void)\n{\n    return 1 +;\n}\n")
    outcome = pathproof("analyze", "bad.c", "gauge.c", "-j", "2")
    assert_refused(outcome, "syntax-error", "bad.c:3:15: error", "     3 |     return 1 +;\n       |               ^\n")


def test_a_missing_header(pathproof):
    write("bad.c", '#include "absent.h"\n')
    assert_refused(pathproof("analyze", "bad.c"), "missing-header", "bad.c:1:", "absent.h", "-I")


def test_a_missing_compiler(pathproof, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    assert_refused(pathproof("analyze", "gauge.c"), "missing-compiler", "no-such-compiler")


def test_a_cpp_file(pathproof):
    assert_refused(pathproof("analyze", write("a.cpp", "class A {};")), "not-c", "C++")


def test_every_slug_has_an_entry_in_the_docs():
    raised = re.compile(r'(?:UserError|Notice)\(\s*"([a-z-]+)"|read_toml\(.*"([a-z-]+)"')
    globs = ("facts/**/*.py", "engine/*.py", "engine/report/*.py", "engine/batch/*.py")
    sources = "".join(file.read_text() for glob in globs for file in ROOT.glob(glob))
    docs = "".join(file.read_text() for file in (ROOT / "docs").glob("*.md"))
    slugs = {"".join(found) for found in raised.findall(sources)}
    assert {"bad-settings", "missing-header"} <= slugs
    assert {slug for slug in slugs if f"`{slug}`" not in docs} == set()
