"""Stored inputs and the suite outlive whatever stops a run, and count only where their replay still holds."""

import errno
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from command_line import GAUGE, pathproof, project, write
from generating import QUICK, assert_suite_passes, generate, stored_file

from pathproof.generate.campaign import Campaign
from pathproof.generate.native import Driver

__all__ = ["pathproof", "project"]

CONDITIONS = ("-c", "all-conditions")


def feasible(pathproof, *words):
    report = pathproof("analyze", *words, *QUICK).json
    return {each["id"] for each in report["obligations"] if each["verdict"] == "feasible"}


def suite():
    return {each.name: each.read_bytes() for each in Path("suite").glob("[!.]*") if each.is_file()}


def test_query_sees_what_is_feasible(pathproof):
    def asked():
        return pathproof("query", "gauge.c", "-e", 'verdict(Id, "feasible")', *QUICK).json["answer"]

    assert asked() == []
    generate(pathproof, GAUGE, name="gauge.c")
    assert {name for (name,) in asked()} == feasible(pathproof, "gauge.c") != set()


def test_an_input_does_not_count_under_a_contract_that_its_stub_never_kept(pathproof):
    source = "int adc(void);\nint f(void) { return adc() > 4095 ? 1 : 0; }\n"
    write("adc.toml", '[[contract]]\nnames = "adc"\nrange = [5, 4095]\n')
    generate(pathproof, source, *CONDITIONS)
    assert feasible(pathproof, "subject.c", *CONDITIONS, "--rules", "adc.toml") == set()
    generate(pathproof, source, *CONDITIONS, "--rules", "adc.toml")
    kept = feasible(pathproof, "subject.c", *CONDITIONS, "--rules", "adc.toml")
    assert (len(kept), feasible(pathproof, "subject.c", *CONDITIONS)) == (1, kept)


def test_an_input_does_not_count_for_a_criterion_whose_rules_have_changed(pathproof):
    rules = write("own.dl", (Path(__file__).parents[2] / "examples/rules/edge-pairs.dl").read_text())
    both = ("--rules", rules, "-c", "edge-pairs", *CONDITIONS)
    generate(pathproof, GAUGE, *both, name="gauge.c")
    built_in = feasible(pathproof, "gauge.c", *CONDITIONS)
    assert feasible(pathproof, "gauge.c", *both) > built_in
    write(rules, rules.read_text() + "// Edited.\n")
    assert feasible(pathproof, "gauge.c", *both) == built_in


def test_a_file_from_before_contracts_were_recorded_opens_whole(pathproof):
    generate(pathproof, GAUGE, name="gauge.c")
    expected, (path, content) = feasible(pathproof, "gauge.c"), stored_file()
    path.write_text(json.dumps({key: content[key] for key in ("format", "program", "inputs")}))
    assert feasible(pathproof, "gauge.c") == expected
    generate(pathproof, GAUGE, name="gauge.c")
    assert feasible(pathproof, "gauge.c") == expected


def test_two_runs_at_once_keep_what_both_found(pathproof, monkeypatch):
    def other_run_ends_first(*arguments):
        monkeypatch.setattr(Campaign, "run", run)
        assert pathproof("generate", "gauge.c", "--for", "gauge.c:6:true", *CONDITIONS, *QUICK).status == 0
        first.update(feasible(pathproof, "gauge.c", *CONDITIONS))
        run(*arguments)

    run, first = Campaign.run, set()
    monkeypatch.setattr(Campaign, "run", other_run_ends_first)
    report = generate(pathproof, GAUGE, "--for", "gauge.c:6:false", *CONDITIONS, name="gauge.c")
    assert first | {report["obligations"][0]["id"]} <= feasible(pathproof, "gauge.c", *CONDITIONS)


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_stop_at_any_write_leaves_every_test(pathproof, monkeypatch, stop):
    generate(pathproof, GAUGE, *CONDITIONS, name="gauge.c")
    expected, files, rename = feasible(pathproof, "gauge.c", *CONDITIONS), suite(), os.replace

    def stop_at(name):
        def replace(source, target, **options):
            if Path(target).name == name:
                raise stop
            rename(source, target, **options)

        return replace

    for name in (stored_file()[0].name, ".pathproof-suite", "test_gauge.c", "Makefile"):
        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", stop_at(name))
            assert pathproof("generate", "gauge.c", "--suite", "suite", *CONDITIONS, *QUICK).status in (1, 130)
        assert (feasible(pathproof, "gauge.c", *CONDITIONS), suite()) == (expected, files)


def test_a_replay_that_is_cut_short_replaces_nothing(pathproof, monkeypatch):
    generate(pathproof, GAUGE, name="gauge.c")
    stored, files, finish = stored_file(), suite(), Driver.finish
    write("gauge.c", GAUGE.replace("return -1", "return -2"))
    monkeypatch.setattr(Driver, "finish", lambda self: finish(self)[:1])
    done = pathproof("generate", "gauge.c", "--suite", "suite", *QUICK)
    assert (done.status, "[no-driver]" in done.err, stored_file(), suite()) == (1, True, stored, files)


def test_a_suite_that_was_measured_is_neither_a_program_nor_emptied(pathproof):
    generate(pathproof, GAUGE, *CONDITIONS, name="gauge.c")
    files = suite()
    build = ("sh", "-c", "cc -c gauge.c && make -s -C suite")
    assert pathproof("run", "--no-report", *CONDITIONS, "--", *build).status == 0
    done = pathproof("generate", "--suite", "suite", *CONDITIONS)
    assert (done.status, "name your own sources" in done.err) == (1, True)
    generate(pathproof, GAUGE, *CONDITIONS, name="gauge.c")
    assert suite() == files


def test_a_suite_runs_when_it_is_entered_through_a_link(pathproof, monkeypatch):
    write("other.c", "int other(int a) { return a ? 1 : 2; }\n")
    generate(pathproof, GAUGE, "other.c", *CONDITIONS, name="gauge.c")
    Path("far/away").mkdir(parents=True)
    Path("far/away/link").symlink_to("../../suite")
    monkeypatch.setenv("PWD", str(Path("far/away/link").absolute()))
    assert_suite_passes()


def test_kill_9_leaves_the_stored_inputs_and_no_process(pathproof, project):
    source = "#include <unistd.h>\nint f(int v) { return v > 0 || getuid() == 4000000001u ? 1 : 0; }\n"
    generate(pathproof, source, *CONDITIONS)
    stored, files = stored_file(), suite()
    words = [Path(sys.executable).with_name("pathproof"), "generate", "subject.c", "--suite", "suite", "--time", "600"]
    with subprocess.Popen([*words, *CONDITIONS, *QUICK], env=os.environ | {"TMPDIR": str(project)}) as process:
        while process.poll() is None and not list(project.glob("*/solved*")):
            time.sleep(0.02)
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    for child in psutil.wait_procs(children, timeout=5)[1]:
        assert child.status() == psutil.STATUS_ZOMBIE
    assert (stored_file(), suite()) == (stored, files)


def test_a_report_of_stored_inputs_does_not_read_the_c_again(pathproof, monkeypatch):
    report = generate(pathproof, GAUGE, name="gauge.c")
    monkeypatch.delattr("pathproof.reading.read_units")
    assert pathproof("analyze", "gauge.c", *QUICK).json["summary"] == report["summary"]
