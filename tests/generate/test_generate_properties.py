"""Seeded random checks of the parts that inputs pass through."""

import subprocess
from random import Random
from types import SimpleNamespace

import pytest
from command_line import project, write

from pathproof.analysis import Analysis
from pathproof.facts.compilation import find_compilations
from pathproof.generate import campaign
from pathproof.generate.c_text import comment_text, render, string_literal
from pathproof.generate.case_text import Expected, statements
from pathproof.generate.fitting import fit
from pathproof.generate.inputs import Assignment, Block, Input, Invocation, ObjectAt, ResultOf, SymbolAt
from pathproof.generate.packing import Packer
from pathproof.generate.selection import smallest_cover
from pathproof.generate.shapes import Shapes
from pathproof.generate.surface import Surface
from pathproof.options import Options

__all__ = ["project"]

SOURCE = r"""
#include <stdio.h>
struct mixed {
    char tag; const short fixed; unsigned low : 3; int high : 9; _Bool flag : 1;
    union { double real; long whole; char letters[6]; };
    struct { float ratio; unsigned char bytes[3]; } rows[2];
    long double wide; void *next;
};
static const int table[2] = {1, 2};
struct mixed shared;
static int hidden(void) { return table[0]; }
static void dump(const void *at) { fwrite(at, sizeof shared, 1, stdout); }
void show(struct mixed *given) { dump(given), dump(&shared), hidden(); }
"""
SIZE = 64


@pytest.fixture
def surface(project):
    compilations = find_compilations([write("subject.c", SOURCE)], None, [])
    return Surface(Analysis(compilations, Options(criteria=("all-conditions",))), [0])


def random_bytes(random, size):
    return bytes(random.choice([0, 0, 0, 0xFF, 0x7F, *b'"\\?/*\n', random.randrange(256)]) for _ in range(size))


def random_input(random):
    start = random.randrange(SIZE)
    assigned = Assignment("shared", start, Block(random_bytes(random, random.randint(1, SIZE - start))))
    call = Invocation("show", (Block.of_pointer(ObjectAt(0)),))
    return Input((call,), objects=(Block(random_bytes(random, SIZE)),), assignments=(assigned,))


def test_emitted_c_builds_the_very_bytes_of_its_input(surface):
    random = Random(1)
    inputs = [random_input(random) for _ in range(150)]
    bodies = ("\n".join(statements(fit(each, surface), surface, Expected())) for each in inputs)
    steps = "".join(f"__builtin_memset(&shared, 0x55, sizeof shared); {{ {body} }}\n" for body in bodies)
    write("harness.h", render("harness.h"))
    helpers = """
        void *pp_zeroed(size_t size) { return __builtin_calloc(size, 1); }
        void pp_set_bytes(const volatile void *to, size_t at, const char *bytes, size_t size)
        { __builtin_memcpy((char *)to + at, bytes, size); }
    """
    write("all.c", f'#include "subject.c"\n#include "harness.h"\n{helpers}\nint main(void) {{ {steps} }}')
    subprocess.run(["cc", "-w", "-trigraphs", "all.c", "-o", "all"], check=True)
    output = subprocess.run(["./all"], capture_output=True, check=True).stdout
    for number, given in enumerate(inputs):
        (_, start, value), seen = given.assignments[0], output[2 * SIZE * number :][: 2 * SIZE]
        assert seen == given.objects[0].data + (b"\x55" * start + value.data).ljust(SIZE, b"\x55")


def test_packing_keeps_an_input(surface):
    random, packer = Random(2), Packer(Shapes(surface.homes[0], surface), [])
    for _ in range(100):
        given = random_input(random)
        given = Input(given.calls, None, given.objects, given.assignments, {}, (1, 4), b"in\0", {"a b": b"x"})
        packed = packer.pack(fit(given, surface))
        assert packer.unpack(packed) == given
        spoilt = packer.unpack(bytes(each ^ (random.random() < 0.02) for each in packed))
        assert spoilt is None or (fitted := fit(spoilt, surface)) is None or fitted.given.calls


@pytest.mark.parametrize(
    "given",
    [
        Input((Invocation("hidden@0"),)),
        Input((Invocation("show"),)),
        Input(argv=()),
        Input((Invocation("show", (Block.of_pointer(ResultOf(0)),)),)),
        Input((Invocation("show", (Block.of_pointer(ObjectAt(3)),)),)),
        Input((Invocation("show", (Block.of_pointer(SymbolAt("hidden@0")),)),)),
        Input((Invocation("show", (Block(),)),), assignments=(Assignment("table@0", 0, Block(b"\1")),)),
        Input((Invocation("show", (Block(),)),), assignments=(Assignment("shared", SIZE, Block(b"\1")),)),
        Input((Invocation("show", (Block(),)),), results={"fwrite": (Block(b"\1"),)}),
        Input((Invocation("show", (Block(),)),), files={"../outside": b""}),
    ],
)
def test_input_that_breaks_what_proofs_assume_is_refused(surface, given):
    assert fit(Input((Invocation("show", (Block(),)),)), surface)
    assert fit(given, surface) is None


def test_text_stays_text():
    random = Random(3)
    for _ in range(300):
        data = random_bytes(random, random.randrange(200))
        assert "??" not in string_literal(data) and string_literal(data).isascii()
        comment = comment_text(data.decode("latin-1"))
        assert not any(each in comment for each in ("*/", "/*", "??", "\n")) and not comment.endswith("\\")


def test_chosen_tests_cover_all_and_none_is_needless():
    random = Random(4)
    for _ in range(200):
        tests = [
            campaign.Test(SimpleNamespace(packed=bytes(random.randrange(900))), frozenset(random.sample(range(20), 4)))
            for _ in range(random.randrange(15))
        ]
        chosen = [each.covers for each in smallest_cover(tests)]
        assert set().union(*chosen) == set().union(*(each.covers for each in tests))
        assert all(each - set().union(*chosen[:at], *chosen[at + 1 :]) for at, each in enumerate(chosen))
