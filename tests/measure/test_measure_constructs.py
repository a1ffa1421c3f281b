from pathlib import Path

import pytest
from probing import build, run
from toolchain import compiler

from pathproof.facts.c.unit import read_unit
from pathproof.facts.compiler import preprocess
from pathproof.measure.store import Probes

TEXT = Path(__file__).with_name("constructs.c").read_text()


@pytest.mark.parametrize(
    ("command", "probes"),
    [
        ("gcc -O0", Probes.ROUTES),
        ("gcc -O2", Probes.PAIRS),
        ("gcc -O2", Probes.BRANCHES),
        ("gcc -O0 -m32", Probes.PAIRS),
        ("gcc -O1 -fsanitize=address", Probes.PAIRS),
        ("clang -O0", Probes.ROUTES),
        ("clang -O2", Probes.PAIRS),
    ],
)
def test_probes_change_no_meaning(store, command, probes):
    build(store, TEXT, command=compiler(command), probes=probes)
    done = run(ASAN_OPTIONS="detect_leaks=0")
    assert (done.returncode, done.stdout, done.stderr) == (0, "main:1\n", "")
    compilation = store.compilations()[0]
    assert not read_unit(compilation, preprocess(compilation), 0).unmodelled


def test_strict_c90_takes_probes(store):
    text = "int main(argc) int argc; { int a = argc, b; int inline = 2; b = a + inline; return b > 2 ? b : 0; }"
    build(store, text, command=("gcc", "-std=c89", "-pedantic"))
    assert run().returncode == 3


def test_a_program_may_define_names_of_the_c_library(store):
    text = """int open, mmap, getenv; unsigned long strlen(const char *s) { return 99; }
        int main(void) { open = 4; return open + mmap; }"""
    build(store, text, command=("gcc", "-fno-builtin"))
    done = run()
    assert (done.returncode, done.stderr) == (4, "")
