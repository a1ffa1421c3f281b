import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from command_line import GAUGE, write


def manifest(name="jobs.toml", **jobs):
    tables = "".join(f'[[job]]\nname = "{job}"\n{options}\n' for job, options in jobs.items())
    return write(name, f'criteria = ["all-conditions"]\n{tables}')


def built_by(name, script):
    """The options of a job whose compiler first runs a script."""
    compiler = write(f"{name}/cc", f'#!/bin/sh\n{script}\nexec cc "$@"\n').absolute()
    compiler.chmod(0o755)
    entry = {"directory": str(Path.cwd()), "file": "gauge.c", "arguments": [str(compiler), "gauge.c"]}
    write(f"{name}/compile_commands.json", json.dumps([entry]))
    return f'build = "{name}"'


def records(outcome):
    return {each["name"]: each for each in map(json.loads, outcome.out.splitlines())}


def test_paths_start_at_the_manifest_and_a_job_can_write_a_report(pathproof):
    write("ci/own.c", GAUGE)
    outcome = pathproof("batch", manifest("ci/jobs.toml", only='sources = ["own.c"]\noutput = "out/own.json"'))
    record, written = records(outcome)["only"], json.loads(Path("ci/out/own.json").read_text())
    assert (outcome.status, record["status"]) == (0, "ok")
    assert record["summary"] == written["summary"]
    assert record["summary"]["all-conditions"]["infeasible"] == 1
    assert written["obligations"][0]["steps"][0]["file"] == "own.c"
    assert not list(Path(".pathproof").glob("batch*"))


def test_no_bad_job_spoils_another(pathproof):
    write("broken.c", "int f( {")
    jobs = manifest(
        broken='sources = ["broken.c"]',
        misspelt='sources = ["gauge.c"]\neffrt = "low"',
        killed=built_by("killed", "kill -9 $PPID"),
        slow=built_by("slow", "sleep 60") + "\ntimeout = 0.5",
        large=built_by("large", "sleep 60") + "\nmemory-mb = 1",
        good='sources = ["gauge.c"]',
    )
    outcome = pathproof("batch", jobs, "-j", "2")
    assert outcome.status == 1
    assert [(name, each["status"], each.get("error", {}).get("slug")) for name, each in records(outcome).items()] == [
        ("broken", "error", "syntax-error"),
        ("misspelt", "error", "bad-manifest"),
        ("killed", "error", "job-killed"),
        ("slow", "error", "job-timeout"),
        ("large", "error", "job-too-large"),
        ("good", "ok", None),
    ]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_batch_leaves_no_process_and_resumes(pathproof, ending):
    os.mkfifo("stuck")
    jobs = manifest(
        first='sources = ["gauge.c"]', second=built_by("second", "[ -p stuck ] && echo $$ > stuck && sleep 60")
    )
    command = [Path(sys.executable).with_name("pathproof"), "batch", jobs, "-j", "1"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        compiler = psutil.Process(int(Path("stuck").read_text()))
        process.send_signal(ending)
    compiler.wait(30)
    os.unlink("stuck")
    outcome = pathproof("batch", jobs)
    assert outcome.status == 0
    assert [each.get("resumed") for each in records(outcome).values()] == [True, None]


def test_a_job_is_done_again_when_a_header_has_changed(pathproof):
    write("a.c", '#include "a.h"\nint f(int x) { if (x > 10 && x < LIMIT) return 1; return 0; }\n')
    jobs = manifest(a='sources = ["a.c"]', unfinished="")
    counts = []
    for limit in (5, 50):
        write("a.h", f"#define LIMIT {limit}\n")
        counts.append(records(pathproof("batch", jobs))["a"]["summary"]["all-conditions"]["infeasible"])
    assert counts == [1, 0]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "it has no jobs"),
        ('[[job]]\nname = "a"\n[[job]]\nsources = []', "jobs.toml:3: error: `name` is missing"),
        ('[[job]]\nname = "a"\n[[job]]\nname = "a"', "jobs.toml:4: error: two jobs are named `a`"),
        ('[[jobs]]\nname = "a"', "add [[job]]"),
    ],
)
def test_a_manifest_that_names_no_clear_jobs_is_refused(pathproof, text, complaint):
    outcome = pathproof("batch", write("jobs.toml", text))
    assert (outcome.status, outcome.out) == (1, "")
    assert complaint in outcome.err


def test_a_manifest_as_windows_saves_it_with_spaces_and_accents_in_paths(pathproof):
    write("mes tâches/code source/jauge é.c", GAUGE)
    text = '# Grüße\n[[job]]\n\tname = "é"\nsources = ["code source"]\noutput = "résultats/a b.json"'
    Path("mes tâches/la nuit.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    record = records(pathproof("batch", "mes tâches/la nuit.toml"))["é"]
    assert record["summary"] == pathproof("analyze", "gauge.c", "--format", "json").json["summary"]
    written = json.loads(Path("mes tâches/résultats/a b.json").read_bytes())
    assert written["obligations"][0]["steps"][0]["file"] == "code source/jauge é.c"


def test_a_journal_that_is_damaged_or_cannot_be_written_fails_no_job(pathproof, monkeypatch):
    jobs = manifest(good='sources = ["gauge.c"]', unfinished="")
    first = records(pathproof("batch", jobs))
    [journal] = Path(".pathproof").glob("batch*")
    journal.write_bytes(b'7\n\xff\0\n{"good')
    assert records(pathproof("batch", jobs)) == first
    monkeypatch.setenv("PATHPROOF_DIR", "gauge.c/store")
    assert records(pathproof("batch", jobs)) == first
