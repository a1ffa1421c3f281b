"""The command with the store, the reports and the user's own tests."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from command_line import GAUGE, pathproof, project, write
from generating import QUICK, assert_suite_passes, generate, left, stored_file

__all__ = ["pathproof", "project"]


def verdicts(report):
    return {each["id"]: (each["verdict"], each.get("input")) for each in report["obligations"]}


def test_later_reports_show_the_inputs_while_the_program_is_the_same(pathproof):
    report = generate(pathproof, GAUGE, name="gauge.c")
    assert left(report) == []
    assert verdicts(pathproof("analyze", ".", *QUICK).json) == verdicts(report)
    assert "Generated inputs ran" in pathproof("analyze", "gauge.c").out
    assert "pp_expect(gauge(" in pathproof("explain", "gauge.c:6:true").out
    assert pathproof("analyze", "gauge.c", "--format", "html", "-o", "html").status == 0
    assert "pp_expect(gauge(" in Path("html/parts/0.js").read_text()
    assert pathproof("analyze", "gauge.c", "--entry", "gauge", *QUICK).json["inputs"] == []

    write("gauge.c", GAUGE.replace("return -1", "return -2"))
    stale = pathproof("analyze", "gauge.c", *QUICK).json
    assert (stale["inputs"], [each["slug"] for each in stale["notices"]]) == ([], ["stale-inputs"])
    again = pathproof("generate", "gauge.c", "--suite", "suite", "--time", "0.001", *QUICK).json
    assert {each["name"] for each in again["inputs"]} == {each["name"] for each in report["inputs"]}
    assert_suite_passes()

    path, content = stored_file()
    for text, cause in ((json.dumps(content | {"format": 99}), "format 99"), ("{", "damaged")):
        path.write_text(text)
        done = pathproof("analyze", "gauge.c", *QUICK)
        assert (done.status, cause in done.err, "[bad-store]" in done.err) == (1, True, True)


def test_same_seed_gives_the_same_suite(pathproof, monkeypatch):
    texts = []
    for store in ("one", "two"):
        monkeypatch.setenv("PATHPROOF_DIR", store)
        generate(pathproof, GAUGE, "--seed", "5", name="gauge.c")
        texts.append(Path("suite/test_gauge.c").read_text())
    assert texts[0] == texts[1]


def test_one_gap_that_the_users_tests_left(pathproof):
    write("check.c", "int gauge(int, int *);\nint main(void) { int out; return gauge(3, &out); }\n")
    build = ("sh", "-c", "cc gauge.c check.c -o check && ./check")
    assert pathproof("run", "--no-report", "-c", "all-conditions", "--", *build).status == 0
    done = pathproof("generate", "--for", "gauge.c:10:true", "-c", "all-conditions", "--suite", "suite")
    assert (done.status, "wrote 1 test " in done.err, ", 0) == -1);" in done.out) == (0, True, True)
    report = pathproof("report", "-c", "all-conditions", *QUICK).json
    on_line = {
        each["steps"][0]["outcome"]: each["verdict"] for each in report["obligations"] if each["steps"][0]["line"] == 10
    }
    assert on_line == {"true": "feasible", "false": "covered"}
    assert report["summary"]["all-conditions"]["covered"] == 2
    assert_suite_passes()


def test_input_that_runs_what_was_proved_infeasible_is_a_contradiction(pathproof):
    write("lie.toml", '[[contract]]\nnames = "atoi"\narguments = "r"\nrange = [0, 9]\n')
    write("subject.c", "#include <stdlib.h>\nint f(const char *s) { return atoi(s) > 9 ? 1 : 0; }\n")
    done = pathproof("generate", "subject.c", "-c", "all-conditions", "--rules", "lie.toml")
    assert (done.status, "[contradiction]" in done.out, "pp_string(" in done.out) == (3, True, True)


def test_partly_overwritten_constant_contradicts_no_proof(pathproof):
    source = """
        static void put(void *object, unsigned at) { ((unsigned char *)object)[at] = 5; }
        int f(unsigned at) { unsigned word = 0; put(&word, at & 3); return word == 0 ? 1 : 2; }
    """
    write("subject.c", source)
    assert pathproof("generate", "subject.c", "-c", "all-uses", "--time", "2").status == 0


def test_stubs_keep_the_users_contracts(pathproof):
    write("adc.toml", '[[contract]]\nnames = "adc"\nrange = [5, 4095]\n')
    source = "int adc(void);\nint f(void) { return adc() > 4095 || adc() < 5 || adc() == 4000 ? 1 : 0; }\n"
    summary = generate(pathproof, source, "-c", "all-conditions", "--rules", "adc.toml")["summary"]["all-conditions"]
    assert (summary["infeasible"], summary["feasible"]) == (2, 4)
    assert_suite_passes()


def test_ctrl_c_keeps_what_was_found(project):
    write("subject.c", "#include <unistd.h>\nint f(int v) { return v > 0 || getuid() == 4000000001u ? 1 : 0; }\n")
    scratch = project / "scratch"
    scratch.mkdir()
    words = ["env", f"TMPDIR={scratch}", Path(sys.executable).with_name("pathproof"), "generate", "subject.c"]
    with subprocess.Popen([*words, "--time", "600", *QUICK], stdout=subprocess.PIPE) as process:
        # The solver starts only after the first rounds.
        while process.poll() is None and not list(scratch.glob("*/solved*")):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        report = json.load(process.stdout)
    assert (process.returncode, report["summary"]["all-conditions"]["feasible"]) == (130, 3)
    assert stored_file()[1]["inputs"]
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("words", "slug"),
    [
        (["--time", "0"], "usage"),
        (["--time", "nan"], "usage"),
        (["--for", "gauge"], "usage"),
        (["--for", "gauge.c:2"], "no-code"),
        (["--suite", "."], "bad-output"),
        (["--suite", "gauge.c"], "bad-output"),
        (["--", "-lno-such-library"], "link-failed"),
    ],
)
def test_bad_input(pathproof, words, slug):
    done = pathproof("generate", "gauge.c", "--effort", "low", *words)
    assert (done.status, f"[{slug}]" in done.err) == (1, True)
    assert Path("gauge.c").read_text() == GAUGE
