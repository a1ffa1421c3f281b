"""A short, seeded part of the campaign, and proof that it would notice a wrong verdict."""

import shutil

import pytest
import soundness
from soundness_trial import Subject, contradictions, shrink, try_subject

from pathproof.analysis import Analysis
from pathproof.model import Pattern, PatternClass, Verdict
from pathproof.options import Options


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PATHPROOF_DIR", raising=False)


def check(kind, seeds, *options):
    arguments = soundness.read_arguments([f"--{kind}=1", "--seconds=600", *options])
    results = [try_subject(soundness.make_subject(kind, seed, arguments)) for seed in seeds]
    assert [each for result in results for each in contradictions(result)] == []
    assert {Verdict.COVERED, Verdict.INFEASIBLE} <= {each.verdict for result in results for each in result.obligations}


def test_random_programs_cover_nothing_infeasible():
    check("random", range(4))


def test_nor_do_they_on_long_routes():
    check("random", [5], "-c", "mcdc", "-c", "all-du-paths", "-c", "all-potential-uses", "-c", "all-relations")


@pytest.mark.skipif(not shutil.which("csmith") or not soundness.CSMITH_HEADERS.is_dir(), reason="needs csmith")
def test_csmith_programs_cover_nothing_infeasible():
    check("csmith", [1, 3])


def test_a_wrong_proof_is_caught_and_saved(tmp_path, monkeypatch):
    wrong = Pattern("p0", PatternClass.INTRINSIC, "unreachable", "rules", (), "made up")
    monkeypatch.setattr(Analysis, "prove", lambda _, routes: dict.fromkeys(routes, (wrong,)))
    arguments = soundness.read_arguments(["--random=1", "--shrink=0", "-c", "all-conditions", "-o", "found"])
    counts, _ = soundness.run_trial("random", 1, arguments)
    assert counts["contradicted"] == 1
    assert "made up" in (tmp_path / "found" / "random-1.c").read_text()


def test_shrinking_keeps_only_what_the_fault_needs():
    text = "int f(void) {\n  a();\n  if (x) {\n    fault();\n    b();\n  }\n  return 0; /* keep */\n}\nint g;\n"
    subject = Subject("s", text, ("cc",), (b"a", b"b", b"c"), Options(), 1)
    small = shrink(subject, lambda each: "fault" in each.text and b"b" in each.inputs, seconds=600)
    assert small.text == "int f(void) {\n  if (x) {\n    fault();\n  }\n  return 0; /* keep */\n}\n"
    assert small.inputs == (b"b",)
