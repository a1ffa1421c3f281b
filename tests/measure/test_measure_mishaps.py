"""Signals, full disks, other runs and damaged files lose no coverage, and leave no process and no traceback."""

import os
import random
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from command_line import write
from mishaps import PATHPROOF, WAIT, Started, eventually, filled, waiting_compiler
from probing import run
from toolchain import compiler

from pathproof.measure.store import Store

DRIVER = "int gauge(int, int *);\nint main(int count, char **_) { int out; gauge(count * 6, &out); return out; }\n"
BUILD = "cc -c gauge.c driver.c && cc gauge.o driver.o -o driver"
CONDITIONS = ("-c", "all-conditions", "--format", "json", "--effort", "low")
MEASURE = ("run", "--no-report", "--", "sh", "-ec")
LOW, BOTH = 2, 4  # The outcomes that ./driver covers, and those with ./driver 1 as well.


@pytest.fixture(autouse=True)
def driver(store):
    write("driver.c", DRIVER)


@pytest.fixture
def covered(pathproof):
    return lambda: pathproof("report", *CONDITIONS).json["summary"]["all-conditions"]["covered"]


@pytest.fixture
def measured(pathproof):
    assert pathproof(*MEASURE, f"{BUILD}; ./driver").status == 0


@pytest.fixture
def small_disk(project):
    (folder := project / "disk").mkdir()
    if not shutil.which("mount") or run("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", folder).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def is_up_to_date(target):
    return run("make", "--question", target).returncode == 0


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_a_stopped_run_keeps_its_coverage_and_ends_its_command(covered, send, number):
    started = Started(*MEASURE, f"{BUILD}; ./driver; sleep 1000 & {WAIT}").once_waiting()
    send(started.process.pid, number)
    assert started.outcome() == (128 + number, "", "pathproof: interrupted\n")
    eventually(lambda: not started.survivors())
    assert covered() == LOW


def test_the_command_may_tidy_up_after_ctrl_c():
    started = Started(*MEASURE, f"trap 'sleep 0.3; touch tidied; exit' INT TERM; {WAIT}").once_waiting()
    os.killpg(started.process.pid, signal.SIGINT)
    assert (started.outcome().status, Path("tidied").exists()) == (130, True)


def test_a_killed_run_takes_its_command_along_and_holds_no_lock(pathproof, covered):
    started = Started(*MEASURE, f"{BUILD}; ./driver; {WAIT}").once_waiting()
    started.process.kill()
    eventually(lambda: not started.survivors())
    assert (started.outcome().status, covered()) == (-signal.SIGKILL, LOW)
    assert (pathproof("run", "--fresh", "--no-report", "--", "true").status, covered()) == (0, 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_make_does_again_what_the_wrapper_did_not_finish(number):
    started = Started("cc", waiting_compiler("cpp-output"), "-c", "gauge.c").once_waiting()
    os.killpg(started.process.pid, number)
    assert started.outcome().status in (128 + number, -number)
    assert not is_up_to_date("gauge.o")
    assert Started("cc", "gcc", "-c", "gauge.c").outcome() == (0, "", "")
    assert is_up_to_date("gauge.o")


def test_a_killed_wrapper_takes_its_compiler_along():
    started = Started("cc", waiting_compiler("-c"), "-c", "gauge.c").once_waiting()
    started.process.kill()
    eventually(lambda: not started.survivors())
    assert (started.outcome().status, Path("gauge.o").exists()) == (-signal.SIGKILL, False)


@pytest.mark.parametrize("command", ["analyze gauge.c driver.c -o out.json", "excuse 9f3a1c . --reason none"])
@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_a_stopped_analysis_leaves_nothing_behind(command, send, number):
    write("out.json", "earlier")
    started = Started(*command.split(), "-j2", CC=waiting_compiler("-E")).once_waiting()
    send(started.process.pid, number)
    assert started.outcome() == (128 + number, "", "pathproof: interrupted\n")
    eventually(lambda: not started.survivors())
    assert Path("out.json").read_text() == "earlier"


def test_workers_end_with_a_killed_analysis():
    started = Started("analyze", "gauge.c", "driver.c", "-j2", CC=waiting_compiler("-E")).once_waiting()
    started.process.kill()
    write("resume", "")  # A compiler runs to its end.
    eventually(lambda: not started.survivors())
    assert started.outcome().status == -signal.SIGKILL


def test_runs_at_once_add_up_unless_one_would_harm_the_other(pathproof, covered, measured):
    first = Started(*MEASURE, f"{WAIT}; ./driver").once_waiting()
    for harmful in (["--fresh"], ["-c", "all-du-paths"]):
        assert "[store-busy]" in pathproof("run", *harmful, "--", "true").err
    assert pathproof(*MEASURE, f"{BUILD}; ./driver 1").status == 0
    write("resume", "")
    assert (first.outcome().status, covered()) == (0, BOTH)


def test_a_mistyped_command_forgets_nothing(pathproof, covered, measured):
    assert "[bad-command]" in pathproof("run", "--fresh", "--", "no-such-command").err
    assert covered() == LOW


def test_excuses_at_once_are_all_kept(pathproof):
    ids = [each["id"] for each in pathproof("analyze", "gauge.c", *CONDITIONS).json["obligations"]][:2]
    words = "gauge.c", "-c", "all-conditions", "--reason", "none"
    started = [Started("excuse", each, *words, CC=waiting_compiler("-E")).once_waiting() for each in (*ids, ids[0])]
    write("resume", "")
    assert sorted(each.outcome().status for each in started) == [0, 0, 1]
    assert [Path("pathproof-excuses.toml").read_text().count(each) for each in ids] == [1, 1]


@pytest.mark.parametrize("largest_file", [3000, 20_000])
def test_a_wrapper_without_room_fails_and_does_not_go_without_probes(store, largest_file):
    done = Started("cc", "gcc", "-c", "gauge.c", largest_file=largest_file).outcome()
    assert done.status and "[no-probes]" not in done.err
    assert not is_up_to_date("gauge.o") and not store.builds()


@pytest.mark.parametrize("variable", ["TMPDIR", "PATHPROOF_DIR"])
def test_a_wrapper_on_a_full_disk_says_so(small_disk, variable):
    write(small_disk / "kept", "x" * 16_000)
    with filled(small_disk):
        if variable == "TMPDIR":
            (small_disk / "kept").unlink()  # Room for the plain build alone.
        done = Started("cc", "gcc", "-c", "gauge.c", **{variable: str(small_disk)}).outcome()
    assert (done.status, "No space left" in done.err, "[file-system]" in done.err) == (1, True, True), done.err
    assert not is_up_to_date("gauge.o")


@pytest.mark.parametrize("flags", ["", "-m32"])
def test_a_test_on_a_full_disk_passes_and_the_report_warns(pathproof, covered, small_disk, monkeypatch, flags):
    command = " ".join(compiler(f"gcc {flags}"))
    monkeypatch.setenv("PATHPROOF_DIR", str(small_disk))
    assert pathproof(*MEASURE, f"{command} gauge.c driver.c -o driver; ./driver").status == 0
    with filled(small_disk):
        done = run("./driver", "1", PATHPROOF_TEST="late")
        assert (done.returncode, done.stderr.count("[not-recorded]")) == (0, 1)
        assert covered() == LOW
    assert "not-recorded" in pathproof("report", *CONDITIONS).out


def test_a_limit_on_file_sizes_does_not_kill_a_test(measured):
    done = run("sh", "-c", "ulimit -f 1; PATHPROOF_TEST=late ./driver")
    assert (done.returncode, done.stderr.count("[not-recorded]")) == (0, 1)


def test_a_merge_that_ran_out_of_room_can_be_run_again(pathproof, covered, measured, project):
    run("./driver", "1", PATHPROOF_DIR=str(project / "other"))
    done = Started("merge", "other", largest_file=2).outcome()
    assert (done.status, "[file-system]" in done.err, covered() >= LOW) == (1, True, True)
    assert (pathproof("merge", "other").status, covered()) == (0, BOTH)


def test_an_excuse_without_room_leaves_the_file_whole(pathproof):
    chosen = pathproof("analyze", "gauge.c", *CONDITIONS).json["obligations"][0]["id"]
    file = write("pathproof-excuses.toml", earlier := "#" * 99_990 + "\n")
    done = Started("excuse", chosen, "gauge.c", "--reason", "none", largest_file=100_000).outcome()
    assert (done.status, done.err.startswith("pathproof-excuses.toml: error: File too large")) == (1, True), done.err
    assert (file.read_text(), list(Path().glob(".partial*"))) == (earlier, [])


@pytest.mark.parametrize("command", ["analyze gauge.c", "report"])
def test_a_report_without_room_leaves_the_earlier_one(pathproof, measured, small_disk, command):
    file = write(small_disk / "out.json", "earlier")
    with filled(small_disk):
        done = pathproof(*command.split(), "-o", file)
    assert (done.status, "[file-system]" in done.err, file.read_text()) == (1, True, "earlier")


def test_a_full_standard_output_gets_one_message():
    with open("/dev/full", "w") as full:
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
        done = subprocess.run([*PATHPROOF, "cc", "--help"], stdout=full, stderr=subprocess.PIPE, env=variables)
    assert (done.returncode, done.stderr.count(b"No space left"), b"[file-system]" in done.stderr) == (1, 1, True)


DAMAGE = {
    "emptied": lambda content: b"",
    "halved": lambda content: content[: len(content) // 2],
    "noise": lambda content: random.Random(0).randbytes(len(content)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_all_but_the_recordings_can_be_made_again(pathproof, covered, store, damage):
    (store.measure / "runtime").unlink()  # Other tests share it.
    assert pathproof(*MEASURE, f"{BUILD}; ./driver").status == 0
    assert covered() == LOW
    for file in list(store.folder.rglob("*")):
        if file.is_file() and not file.is_relative_to(store.runs):
            file.write_bytes(DAMAGE[damage](file.read_bytes()))
    while (done := pathproof("report", *CONDITIONS)).status and "[bad-store]" in done.err:
        Path(done.err.partition(": error")[0]).unlink()  # As the message says.
    assert pathproof(*MEASURE, BUILD) == (0, "", "")
    assert covered() == LOW
    assert (run("./driver", "1").returncode, covered()) == (0, BOTH)


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_table_of_routes_is_made_again(pathproof, store, damage):
    assert pathproof("run", "-c", "all-du-paths", "--no-report", "--", "sh", "-ec", f"{BUILD}; ./driver").status == 0
    whole = store.table.read_bytes()
    store.table.write_bytes(DAMAGE[damage](whole))
    assert (run("./driver").returncode, len(store.table.read_bytes())) == (0, len(whole))
    assert store.table.read_bytes() != DAMAGE[damage](whole)


def test_noise_in_a_recording_covers_nothing_and_spares_the_others(pathproof, covered, measured, store, monkeypatch):
    run("./driver", "1", PATHPROOF_TEST="spoilt")
    for file in (store.runs / "test-spoilt").iterdir():
        file.write_bytes(b"\1\1\1\1\1\1\1\1\1\2" * 400)
    (store.runs / "test-stray").touch()
    assert (covered(), "damaged-data" in pathproof("report", *CONDITIONS).out) == (LOW, True)
    monkeypatch.setenv("PATHPROOF_DIR", "elsewhere")
    assert ("[bad-store]" in pathproof("merge", store.folder).err, Store.find().exists) == (True, False)
