"""Generated C, up to the limits of docs/inputs.md and past them."""

import pytest
from lowered import conditions, unit_of

from pathproof.facts.errors import UserError

DEEP = "it is nested too deeply"
LINKS = "it has too many unordered operands, computed jumps or cleanups"


def numbered(text, count):
    return "".join(text.replace("#", str(each)).replace("@", str(each + 1)) for each in range(count))


SHAPES = {
    "else if": lambda n: numbered("if (x == #) x = (T)#; else\n", n) + ";",
    "cases": lambda n: "switch (x) {" + numbered("case #: x++; break;\n", n) + "}",
    "stacked cases": lambda n: "switch (x) {" + numbered("case #:\n", n) + ";}",
    "or": lambda n: numbered("x == # ||\n", n) + "x;",
    "sum": lambda n: "x +\n" * n + "x;",
    "choices": lambda n: numbered("x == # ? # :\n", n) + "0;",
    "macros on a line": lambda n: "int t[] = {" + "ONE, " * n + "x};",
    "parentheses": lambda n: "(" * n + "x" + ")" * n + ";",
    "blocks": lambda n: "if (x) {" * n + "}" * n,
    "bare ifs": lambda n: "if (x) " * n + ";",
    "stars": lambda n: "int " + "*" * n + "p;",
    "sizes": lambda n: "sizeof(char[" * n + "x" + "])" * n + ";",
    "inferred types": lambda n: "({ __auto_type a = " * n + "x" + "; a; })" * n + ";",
    "records": lambda n: "struct s0 {};" + numbered("struct s@ { struct s# a, b; };", n),
    "function types": lambda n: "typedef int F0;" + numbered("typedef F# (*F@)(F#, F#);", n),
    "unordered calls": lambda n: "f(x) + " * n + "x;",
    "computed gotos": lambda n: "void *t[] = {" + numbered("&&l#,", n) + "};" + numbered("l#: goto *t[x];", n),
}


def read(shape, count):
    function = f"int f(int x) {{\n{SHAPES[shape](count)}\n}}"
    return unit_of(f"#define ONE 1\ntypedef int T;\n{function}\nint after(int y) {{ return y ? 1 : 2; }}")


@pytest.mark.parametrize(
    ("shape", "count"),
    [
        *((each, 10_000) for each in ("else if", "cases", "stacked cases", "or", "sum", "choices", "macros on a line")),
        *((each, 999) for each in ("parentheses", "blocks", "bare ifs", "stars", "unordered calls", "computed gotos")),
        *(("sizes", 100), ("inferred types", 100), ("records", 249), ("function types", 5)),
    ],
)
def test_up_to_a_limit_all_is_read(shape, count):
    unit = read(shape, count)
    assert (unit.unmodelled, [each.symbol.name for each in unit.functions]) == ([], ["f", "after"])


@pytest.mark.parametrize(
    ("shape", "count", "reason"),
    [
        *((each, 1000, DEEP) for each in ("parentheses", "blocks", "sizes", "inferred types")),
        *(("bare ifs", 3000, DEEP), ("stars", 50_000, DEEP), ("sum", 50_000, DEEP), ("records", 250, DEEP)),
        *(("unordered calls", 2000, LINKS), ("computed gotos", 2000, LINKS)),
        ("function types", 50, "a type has too many parts"),
    ],
)
def test_past_a_limit_only_that_function_is_left_out(shape, count, reason):
    unit = read(shape, count)
    assert [(each.span.text, each.reason) for each in unit.unmodelled] == [("int f(int x)", reason)]
    assert [each.text for each in conditions(unit)] == ["y"]


def test_a_huge_table_has_its_length():
    unit = unit_of("const char t[] = {" + numbered("1,\n", 50_000) + "}; const long size = sizeof t;")
    assert unit.symbols[-1].constant == 50_000


@pytest.mark.parametrize("piece", ["a" * 8000, "+-" * 700])
def test_a_file_that_expands_too_far_is_refused(piece):
    doubling = numbered("%define A@ A# A#\n", 12).replace("%", "#")
    with pytest.raises(UserError) as caught:
        unit_of(f"#define A0 {piece} {piece[:999]}\n{doubling}A12")
    assert (caught.value.slug, caught.value.file) == ("too-large", "subject.c")
