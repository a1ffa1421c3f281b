"""Every kind of input is found, and the emitted tests do again what the replay did."""

import shutil
from pathlib import Path

import pytest
from command_line import pathproof, project, write
from generating import QUICK, assert_suite_passes, generate, left, make

__all__ = ["pathproof", "project"]

LIBRARY = r"""
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { short x, y; } point;
struct node { const int key; struct node *next; char name[8]; unsigned colour : 3; int depth : 5; };
union word { unsigned number; unsigned char bytes[4]; };
struct session;
struct session *open_session(void);
int read_sensor(int channel);
point where(void);
extern int outside;
static int mode = 1;
struct { int limit; const char *label; } config = {10, "x"};

int scalars(int a, unsigned long long b, double c, bool d)
{
    return a == -77123 && b == 0xfedcba9876543210 && c > 1e6 && d ? 1 : 0;
}
int keyword(const char *text) { return text && !strcmp(text, "a\"b*/\n??/") ? 1 : 0; }
int buffer(const unsigned char *data, size_t size) { return size == 3 && data[2] == 0xf1 ? 1 : 0; }
int by_value(point p, union word w) { return p.y == 1234 && w.bytes[1] == 7 ? 1 : 0; }
int linked(struct node *n)
{
    if (!n || !n->next)
        return 0;
    if (n->next == n)
        return 1;
    return n->next->key == 99 && n->colour == 5 && n->depth == -3 && n->name[0] == 'q' ? 2 : 3;
}
int aliased(int *a, int *b) { *a = 1, *b = 2; return *a == 2 ? 1 : 0; }
int globals(void) { return mode == 4242 && config.limit < 0 && outside == 17 ? 1 : 0; }
void set_mode(void) { mode = read_sensor(0); }
int stubs(void) { return read_sensor(1) == 555 && read_sensor(1) == 7 && where().y == 9 && open_session() ? 1 : 0; }
int callback(int (*ask)(int)) { return ask && ask(1) == 31337 ? 1 : 0; }
int stream(FILE *in) { return in && fgetc(in) == '%' ? 1 : 0; }
int allocates(void)
{
    char *first = malloc(4), *second = strdup("x");
    int lost = first && !second ? 1 : 0;
    free(first), free(second);
    return lost;
}
static jmp_buf rescue;
int jumps(int v) { if (setjmp(rescue)) return 1; if (v) longjmp(rescue, 1); return 0; }
int falls_off(int v) { if (v == 3) return 1; }
void quits(int code) { if (code == 42) exit(3); }
"""

PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int write(int level) { return level > 90000; } /* The driver needs the C library's function of this name. */

int main(int argc, char **argv)
{
    char line[16];
    FILE *settings = fopen("settings.ini", "r");
    if (settings && fgetc(settings) == '[')
        return 4;
    if (argc == 3 && !strcmp(argv[1], "--level") && write(atoi(argv[2])))
        return 5;
    if (fgets(line, sizeof line, stdin) && !strncmp(line, "HELO", 4))
        return 6;
    return 0;
}
"""


def test_library_inputs_of_every_kind_and_a_suite_that_covers_the_same(pathproof):
    report = generate(pathproof, LIBRARY, "-c", "all-conditions", "--time", "60")
    assert left(report) == []
    names = {each["name"] for each in report["inputs"]}
    text = Path("suite/test_subject.c").read_text()
    assert all(each["input"] in names and each["id"] in text for each in report["obligations"])
    assert "pp_expect(falls_off" not in text
    assert_suite_passes("CFLAGS=-fsanitize=address")

    options = ("-c", "all-conditions", "--include", "subject.c", *QUICK)
    assert pathproof("run", "--no-report", *options, "--", "make", "-s", "-C", "suite").status == 0
    assert {each["verdict"] for each in pathproof("report", *options).json["obligations"]} == {"covered"}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_program_gets_arguments_standard_input_and_files(pathproof, monkeypatch, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    monkeypatch.setenv("CC", compiler)
    write("subject.c", PROGRAM)
    done = pathproof("generate", "subject.c", "--entry", "main", "--suite", "suite", "--time", "60", *QUICK)
    if "libclang_rt" in done.err:
        pytest.skip("needs clang's AddressSanitizer")
    assert left(done.json) == []
    assert not any(each["input"]["assignments"] or each["input"]["calls"] for each in done.json["inputs"])
    assert_suite_passes()
    write("subject.c", PROGRAM.replace("return 6", "return 7"))
    assert "status 7, expected 6" in make().stdout


def test_huge_variables(pathproof):
    source = """
        static int table[50000000];
        static struct { char text[3000000]; int *rows[100000]; } store;
        int f(void) { return table[2] == 77 || store.text[0] + 1 > 200 ? 1 : 0; }
    """
    assert left(generate(pathproof, source, "-c", "all-conditions")) == []
    assert_suite_passes()


def test_solver_passes_what_mutation_cannot(pathproof):
    source = "int check(unsigned a) { a = a * 69069 + 12345; return (a ^ a >> 13) * 40503 == 4052305594u ? 1 : 0; }"
    assert left(generate(pathproof, source, "-c", "all-conditions", "--time", "60")) == []


def test_criteria_that_need_routes(pathproof):
    source = """
        static int clamp(int v) { if (v > 100) v = 100; return v; }
        int f(int a, int b) { int x = a; if (a > 5 && b == 1234) x = clamp(a); return b < 0 ? x : 0; }
    """
    criteria = ["-c", "mcdc", "-c", "all-call-sequences", "-c", "all-defs", "-c", "all-edges"]
    report = generate(pathproof, source, *criteria, "--time", "60")
    assert left(report) == []
    assert all(each["feasible"] for each in report["summary"].values())


def test_several_files_with_awkward_paths_and_flags(pathproof):
    write("my $dir #1/it's.h", "int twice(int);\n")
    write("my $dir #1/b.c", '#include "it\'s.h"\nstatic int f(int v) { return v == 8 ? 1 : 2; }\n'
          "int twice(int v) { return f(v); }\n")  # fmt: skip
    write("other/b.c", '#include "it\'s.h"\nint g(int v) { return twice(v) == sizeof WORD - 5 ? 1 : 0; }\n')
    flags = ("--", "-Imy $dir #1", '-DWORD="$(x);"')
    report = pathproof("generate", "my $dir #1", "other", "--suite", "suite", "--time", "60", *QUICK, *flags).json
    assert left(report) == []
    assert_suite_passes()
