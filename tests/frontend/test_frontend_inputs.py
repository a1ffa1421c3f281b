"""Sources and compile databases as people save them read the same as clean ones."""

import json
import shutil
from pathlib import Path

import pytest
from lowered import actions, conditions, unit_of
from toolchain import compiler

from pathproof.analysis import Analysis
from pathproof.facts import ir
from pathproof.facts.c.unit import read_unit
from pathproof.facts.compilation import find_compilations
from pathproof.facts.compiler import preprocess
from pathproof.model import Verdict
from pathproof.options import Options

CLEAN = """#include <assert.h>
#include <errno.h>
#define BIG(x) \\
    ((x) > 100)
/* NOTE */
int f(int left, const char *text) {
    assert(text); // NOTE
    if (BIG(left) && errno == 2)
        text = "NOTE";
    return left < 3 ? *text : 0;
}
"""
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "latin-1": CLEAN.replace("NOTE", "Größe é").encode("latin-1"),
    "shift-jis": CLEAN.replace("NOTE", "こんにちは").encode("shift-jis"),
    "line separators": CLEAN.replace("NOTE", "Привет\u2028\x85\f😀").encode(),
    "tabs": CLEAN.replace(" ", "\t").encode(),
    "no final newline": CLEAN.rstrip().encode(),
    "space after a backslash": CLEAN.replace("\\\n", "\\ \n").encode(),
}
COMPILERS = pytest.mark.parametrize("command", ["gcc", "clang"])


def places(unit):
    """Strings may differ, so these are all the other expressions."""
    nodes = [node for function in unit.functions for node in function.nodes]
    spans = [*(load.span for node in nodes for load in node.loads), *conditions(unit)]
    return [(each.line, each.column, each.text) for each in spans if each]


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content)


def database(*commands):
    entries = [{"directory": str(Path.cwd()), "file": "a.c", "command": each} for each in commands]
    Path("compile_commands.json").write_text(json.dumps(entries), encoding="utf-8-sig", newline="\r\n")
    return find_compilations([], Path(), [])


def infeasible(compilations):
    result = Analysis(compilations, Options(criteria=("all-conditions",))).result
    steps = (each.steps[0] for each in result.obligations if each.verdict is Verdict.INFEASIBLE)
    return [(each.file, each.line, each.text, each.outcome) for each in steps]


@COMPILERS
@pytest.mark.parametrize("form", SAVED)
def test_how_a_file_is_saved_changes_nothing(form, command):
    expected = places(unit_of(CLEAN, compiler(command)))
    assert {(8, 9, "BIG(left)"), (8, 22, "errno == 2"), (10, 12, "left < 3")} <= set(expected)
    assert places(unit_of(SAVED[form], compiler(command))) == expected


@COMPILERS
def test_names_and_characters_that_are_not_ascii_keep_their_columns(command):
    text = "int f(int größe, char *s) {\n if (größe > 1) s = \"a\\\nb\";\n if (*s == '\xe9' || s) return 1; }"
    saved = text.encode().replace("'é'".encode(), b"'\xe9'") if command == "gcc" else text.replace("'é'", "'e'")
    assert [each[1:3] for each in conditions(unit_of(saved, compiler(command)))] == [(2, 6), (4, 6), (4, 19)]


@COMPILERS
def test_line_directives_give_the_line_and_the_real_file_gives_the_rest(command):
    text = """#define BIG(x) ((x) > 100)
#if 0
#line 500 "dead.y"
#endif
#line 40 "grammar.y"
static int f(int x) {
  if (BIG(x)) return 1;
#line 40
    if (x<2 ||
#include <stdbool.h>
      x>3) return 2;
# 2 "subject.c"
 return x==4 ? 3 : 4;
}"""
    unit = unit_of(text, compiler(command))
    assert [(each.file, each.line, each.column, each.text) for each in conditions(unit)] == [
        ("grammar.y", 41, 7, "BIG(x)"),
        ("grammar.y", 40, 9, "x<2"),
        ("grammar.y", 42, 7, "x>3"),
        ("subject.c", 2, 9, "x==4"),
    ]
    assert not unit.functions[0].in_header


@COMPILERS
@pytest.mark.parametrize("folder", ["my project", "café 日本", 'a "quoted\\" name', "-dash", "latin-1 \udce9"])
def test_any_path_names_its_file(folder, command, monkeypatch):
    monkeypatch.setenv("CC", compiler(command)[0])
    write(f"{folder}/a b.h", "static int g(int x) { return x > 1 ? 1 : 2; }")
    write(f"{folder}/a b.c", '#include "a b.h"\nint f(int x) { return x > 2 ? g(x) : 0; }')
    [compilation] = find_compilations([Path(folder)], None, [])
    found = [each[:3] for each in conditions(read_unit(compilation, preprocess(compilation), 0))]
    assert found == [(f"{folder}/a b.h", 1, 30), (f"{folder}/a b.c", 2, 23)]


def test_a_file_and_a_link_to_it_are_one_file():
    write("src/a.c", "int one(void) { return 1; }\nint f(void) { return one() == 2 ? 1 : 0; }")
    Path("src/link.c").symlink_to("a.c")
    Path("src/broken.c").symlink_to("absent.c")
    Path("view").symlink_to("src")
    compilations = find_compilations([Path("src"), Path("view"), Path("src/../src/a.c")], None, [])
    assert (len(compilations), infeasible(compilations)) == (1, [("src/a.c", 2, "one() == 2", "true")])


def test_links_in_other_folders_may_find_other_headers():
    write("common.c", '#include "config.h"\nint f(unsigned x) { return x % 4 > LIMIT ? 1 : 0; }')
    for folder, limit in (("low", 2), ("high", 9)):
        write(f"{folder}/config.h", f"#define LIMIT {limit}")
        Path(folder, "a.c").symlink_to("../common.c")
    assert infeasible(find_compilations([Path("high")], None, [])) == [("common.c", 2, "x % 4 > LIMIT", "true")]
    assert infeasible(find_compilations([Path("high"), Path("low")], None, [])) == []


def test_a_file_compiled_twice_is_infeasible_only_where_both_are():
    write("a.c", "int f(unsigned char c) {\n if (c > LIMIT) return 1;\n return c > 300 ? 1 : 0; }")
    assert infeasible(database("gcc -DLIMIT=255 -c a.c", "gcc -DLIMIT=9 -c a.c")) == [("a.c", 3, "c > 300", "true")]


@pytest.mark.parametrize(
    "command",
    [
        "gcc @flags.rsp -c a.c -o a.o",
        "ccache gcc @flags.rsp -MD -MF deps/a.d -c a.c",
        "gcc -I'my inc' -include config.h -Xlinker libm.a -c a.c",
        "clang -I 'my inc' -Xclang -include-pch -Xclang gone.pch -Xclang -include -Xclang config.h -c -- a.c",
        "clang @flags.rsp -Xclang -fcolor-diagnostics -Werror -c a.c",
    ],
)
def test_the_commands_of_real_builds(command):
    if not shutil.which(command.removeprefix("ccache ").split()[0]):
        pytest.skip("needs that compiler")
    write("my inc/config.h", "#include <limit.h>")
    write("my inc/limit.h", "#define LIMIT 7")
    write("flags.rsp", '\ufeff-I"my inc"\r\n@more.rsp\r\n')
    write("more.rsp", "-include config.h")
    write("a.c", "int f(void) { return LIMIT; }")
    before = {*Path().iterdir(), Path("compile_commands.json")}
    [compilation] = database(command)
    assert [each.value.value for each in actions(read_unit(compilation, preprocess(compilation), 0), ir.Return)] == [7]
    assert set(Path().iterdir()) == before
