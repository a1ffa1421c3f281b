"""What makes the wrapper fast changes neither the program nor what it records."""

import shutil
from pathlib import Path

import pytest
from command_line import write
from mishaps import PATHPROOF
from probing import build, run

from pathproof.measure.recordings import Recordings

CONSTRUCTS = Path(__file__).with_name("constructs.c").read_text()


@pytest.fixture
def compile_logged(store):
    """Gives the optimisation level of each compilation with probes."""
    gcc = write("tools/gcc", f'#!/bin/sh\necho "$@" >> log\nexec {shutil.which("gcc")} "$@"\n')
    gcc.chmod(0o755)

    def compile_logged(*words, **variables):
        log = write("log", "")
        done = run(*PATHPROOF, "cc", gcc.absolute(), *words, **variables)
        assert (done.returncode, done.stderr) == (0, "")
        lines = (line.split() for line in log.read_text().splitlines() if "cpp-output" in line)
        return [[word for word in line if word.startswith("-O")][-1] for line in lines]

    return compile_logged


def test_light_optimisation_records_the_same(compile_logged, store):
    build(store, CONSTRUCTS)
    expected, marks = run().stdout, set(Recordings(store).tests)
    shutil.rmtree(store.runs)
    write("subject.c", CONSTRUCTS)
    assert compile_logged("-O2", "-w", "subject.c", "-o", "subject") == ["-Og"]
    assert (run().stdout, set(Recordings(store).tests)) == (expected, marks)


def test_only_data_flow_probes_change_the_level(compile_logged):
    assert compile_logged("-O2", "-c", "gauge.c") == ["-Og"]
    assert compile_logged("-O2", "-c", "gauge.c", PATHPROOF_PROBES="branches") == ["-O2"]
    assert [compile_logged(level, "-c", "gauge.c") for level in ("-O0", "-Ofast")] == [["-O0"], ["-Ofast"]]


@pytest.mark.parametrize(
    "text",
    [
        "inline int seven(void) { return 7; } int f(void) { return seven(); } int main(void) { return 7; }",
        "void absent(void); int main(int n, char **_) { if (n > 5 && n < 3) absent(); return 7; }",
        'void no(void) __attribute__((error(""))); int main(int n, char **_) { if (n > 5) if (n < 3) no(); return 7; }',
        "#include <math.h>\nint main(int n, char **_) { return n == 1 ? 7 + log(n) : 0; }",
    ],
)
def test_code_that_needs_the_optimiser_gets_it(compile_logged, text):
    write("subject.c", text)
    assert compile_logged("-O2", "-c", "subject.c") == ["-Og", "-O2"]
    assert (run("gcc", "subject.o", "-o", "subject").stderr, run().returncode) == ("", 7)


def test_an_object_is_used_again_until_something_changes(compile_logged):
    write("value.h", "#define VALUE 1")
    write("value.bin", "a")
    write("subject.c", '#include "value.h"\nasm(".incbin \\"value.bin\\""); int f(void) { return VALUE; }')
    words = "-O2", "-c", "subject.c"
    assert compile_logged(*words)
    first = Path("subject.o").read_bytes()
    assert (compile_logged(*words), Path("subject.o").read_bytes()) == ([], first)
    write("value.h", "#define VALUE (1)")  # The plain object stays the same.
    assert compile_logged(*words)
    write("value.bin", "b")  # The text stays the same.
    assert compile_logged(*words)
    assert compile_logged(*words, "-fwrapv")
    assert compile_logged(*words, "-fwrapv", PATHPROOF_PROBES="branches")
