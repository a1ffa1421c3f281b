"""pathproof cc, run, report and merge, on real builds."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from command_line import write
from probing import run
from toolchain import compiler

from pathproof.analysis import Analysis
from pathproof.measure.command import read_command
from pathproof.measure.store import Build, Probes
from pathproof.model import Verdict

CC = [sys.executable, "-c", "import sys; from pathproof.cli.main import main; sys.exit(main())", "cc"]
DRIVER = "int gauge(int, int *);\nint main(int count, char **_) { int out; gauge(count * 6, &out); return out; }\n"
BUILD = "cc -O1 gauge.c driver.c -o driver"
CONDITIONS = ("-c", "all-conditions", "--format", "json", "--effort", "low")


@pytest.fixture(autouse=True)
def driver(store):
    write("driver.c", DRIVER)


def verdicts(report):
    found = ((each["steps"][-1], each) for each in report["obligations"])
    return {
        f"{step['text']} {step['outcome']}": " ".join([each["verdict"], *each.get("tests", ())]) for step, each in found
    }


def test_run_measures_a_recursive_parallel_make_and_leaves_its_files_alone(pathproof, store):
    write(
        "lib/Makefile", "libgauge.a: gauge.o\n\t$(AR) rc $@ $^\nCFLAGS = -O2 -Wall -Wextra -Werror -MMD\nVPATH = ..\n"
    )
    rules = "check: driver\n\tPATHPROOF_TEST=low ./driver\n\tPATHPROOF_TEST=high ./driver 1\n"
    write("Makefile", rules + "driver: driver.o lib/libgauge.a\nlib/libgauge.a:\n\t$(MAKE) -C lib\n")
    source = Path("gauge.c").read_text()
    report = pathproof("run", "--format", "json", "--", "make", "-j3").json
    conditions = verdicts(
        {"obligations": [each for each in report["obligations"] if each["criterion"] == "all-conditions"]}
    )
    assert conditions == {
        "level > 10 true": "covered high",
        "level > 10 false": "covered low",
        "level < 5 true": "infeasible",
        "level < 5 false": "covered high",
        "out == 0 true": "unknown",
        "out == 0 false": "covered high low",
    }
    assert all(report["summary"][each]["covered"] for each in ("all-uses", "int-all-uses"))
    assert Path("gauge.c").read_text() == source
    assert Path("lib/gauge.d").read_text().split() == ["gauge.o:", "../gauge.c"]


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")
def test_run_measures_cmake_with_a_shared_library(pathproof, store):
    lists = "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_library(gauge SHARED gauge.c)\n"
    write("CMakeLists.txt", lists + "add_executable(driver driver.c)\ntarget_link_libraries(driver gauge)\n")
    line = f"CC={compiler('clang')[0]} cmake -B out && cmake --build out && out/driver"
    assert verdicts(pathproof("run", *CONDITIONS, "--", "sh", "-ec", line).json)["level > 10 false"] == "covered"
    assert [each.file.name for each in store.compilations()] == ["driver.c", "gauge.c"]


def test_long_routes_are_followed_from_a_table(pathproof):
    write("driver.c", "int main(int n, char **_) { int x = 0; if (n > 1) n++; if (n > 5) n--; return x; }")
    line = "cc driver.c -o driver && env -i ./driver"
    report = pathproof("run", "-c", "all-du-paths", "--format", "json", "--", "sh", "-ec", line).json
    paths = [each for each in report["obligations"] if each["variables"] == ["x"] and each["verdict"] == "covered"]
    assert [[step.get("outcome") for step in each["steps"]] for each in paths] == [[None, "false", "false", None]]


def test_thresholds_and_what_was_not_recorded(pathproof):
    assert pathproof("run", "-c", "all-conditions", "--no-report", "--", "sh", "-ec", f"{BUILD}; ./driver").status == 0
    assert pathproof("report", *CONDITIONS, "--fail-under", "40").status == 0
    low = pathproof("report", *CONDITIONS, "--fail-under-criterion", "all-conditions=41")
    assert (low.status, "2 of 5" in low.err) == (2, True)
    wider = pathproof("report", "-c", "all-uses", "--format", "json")
    assert wider.json["summary"]["all-uses"]["covered"] == 0
    assert "not-measured" in wider.out


def test_a_contradiction_is_covered_and_exits_with_3(pathproof, monkeypatch):
    honest = Analysis.result.func

    def wrong(analysis):
        result = honest(analysis)
        claim = {"verdict": Verdict.INFEASIBLE, "patterns": tuple(result.patterns)}
        return replace(result, obligations=[replace(each, **claim) for each in result.obligations])

    monkeypatch.setattr(Analysis, "result", property(wrong))
    done = pathproof("run", *CONDITIONS, "--", "sh", "-ec", f"{BUILD}; ./driver")
    assert (done.status, verdicts(json.loads(done.out))["level > 10 false"]) == (3, "covered")


def test_data_of_an_older_version_is_left_out_but_a_new_comment_keeps_it(pathproof):
    pathproof("run", "--no-report", "--", "sh", "-ec", f"{BUILD}; ./driver")
    write("gauge.c", "/* A new first line. */\n" + Path("gauge.c").read_text())
    assert pathproof("report", *CONDITIONS).json["summary"]["all-conditions"]["covered"] == 2
    write("gauge.c", Path("gauge.c").read_text().replace("10", "11"))
    done = pathproof("report", *CONDITIONS)
    assert (done.json["summary"]["all-conditions"]["covered"], "stale-data" in done.out) == (0, True)


def test_stores_of_other_checkouts_merge(pathproof, project, monkeypatch):
    for name, argument in (("one", ""), ("two", "1")):
        (project / name).mkdir()
        for file in ("gauge.c", "driver.c"):
            shutil.copy(project / file, project / name)
        monkeypatch.chdir(project / name)
        line = f"{BUILD} -I$PWD; PATHPROOF_TEST={name} ./driver {argument}"
        assert pathproof("run", "-c", "all-conditions", "--no-report", "--", "sh", "-ec", line).status == 0
    monkeypatch.chdir(project)
    assert pathproof("merge", "one", "two/.pathproof", "one").status == 0
    found = verdicts(pathproof("report", *CONDITIONS).json)
    assert (found["level > 10 true"], found["out == 0 false"]) == ("covered two", "covered one two")


def test_the_wrapper_keeps_the_compilers_diagnostics_and_status(store):
    write("bad.c", "int f(void) { int unused; return 0; }")
    for flags in (["-Wall"], ["-Wall", "-Werror"], ["-E"], ["-S", "-o", "-"], ["-o", os.devnull]):
        plain, wrapped = (run(*prefix, "gcc", "-c", "bad.c", *flags) for prefix in ([], CC))
        assert (wrapped.returncode, wrapped.stdout, wrapped.stderr) == (plain.returncode, plain.stdout, plain.stderr)
    assert [each.probes for each in store.builds()] == [Probes.PAIRS]


def test_compilations_to_the_same_effect_are_analysed_once(store):
    for number, flags in enumerate(["-O1", "-O1 -fPIC -DPIC -Wall", "-O1 -Dfailures=count", "-O1 -fwrapv"]):
        [source] = read_command(["gcc", *flags.split(), "-c", "gauge.c"]).sources
        store.add(Build(source.compilation, Probes.PAIRS), Path(f"{number}.o"))
    assert [each.command[2:] for each in store.compilations()] == [(), ("-Dfailures=count",), ("-fwrapv",)]


def test_a_file_that_refuses_probes_is_built_without_them(store):
    write("clash.c", "int __pp_flags; int main(void) { return __pp_flags + 7; }")
    done = run(*CC, "gcc", "clash.c", "-o", "clash")
    assert (done.returncode, "[no-probes]" in done.stderr, subprocess.call("./clash")) == (0, True, 7)
    assert [each.probes for each in store.builds()] == [Probes.NONE]


@pytest.mark.parametrize(
    ("line", "sources", "flags", "output"),
    [
        ("gcc -c gauge.c -o out.o -MD -MF gauge.c.d -I inc", ["gauge.c"], "gcc -I inc", "out.o"),
        ("ccache gcc gauge.c driver.c x.o -lm -L lib -Wl,-s -oprogram", ["gauge.c", "driver.c"], "gcc", "program"),
        ("gcc x.o -include gauge.c driver.c", ["driver.c"], "gcc -include gauge.c", None),
        ("gcc -x c++ gauge.c -x c driver.c -c", ["driver.c"], "gcc", None),
        ("gcc -MM gauge.c", [], "", None),
    ],
)
def test_command_lines(line, sources, flags, output):
    command = read_command(line.split())
    assert [each.compilation.file.name for each in command.sources] == sources
    assert all(" ".join(each.compilation.command) == flags for each in command.sources)
    assert command.output == (output and Path(output))


@pytest.mark.parametrize(
    ("words", "slug"),
    [
        ("report", "nothing-compiled"),
        ("run", "usage"),
        ("run -c all-use -- true", "usage"),
        ("run -- no-such-command", "bad-command"),
        ("run -- false", "command-failed"),
        ("run -- true", "nothing-compiled"),
        ("report --fail-under-criterion 80", "usage"),
        ("merge nowhere", "no-store"),
        ("cc -c gauge.c", "usage"),
    ],
)
def test_bad_input_gets_one_message(pathproof, words, slug):
    done = pathproof(*words.split())
    assert (done.status, done.err.count("error:"), f"[{slug}]" in done.err) == (1, 1, True)


@pytest.mark.parametrize("header", ['{"format": 99, "root": ".."}', "{"])
def test_a_store_of_another_format_is_refused(pathproof, store, header):
    (store.measure / "store.json").write_text(header)
    assert "[bad-store]" in pathproof("report").err
