"""GNU C, old C and new C; where things are in the user's text; and what has no model."""

import pytest
from lowered import actions, conditions, constants, unit_of
from toolchain import compiler

from pathproof.facts import ir
from pathproof.facts.errors import UserError

HEADERS = "assert complex ctype errno fenv inttypes limits locale math pthread setjmp signal stdarg stdatomic stddef"
HEADERS += " stdio stdlib string tgmath threads time unistd wchar sys/socket sys/stat netinet/in"


@pytest.mark.parametrize(
    "command", ["gcc -O2 -D_GNU_SOURCE -D_FORTIFY_SOURCE=2", "clang -O2 -D_GNU_SOURCE", "gcc -m32"]
)
def test_the_systems_headers_are_read(command):
    text = "".join(f"#include <{name}.h>\n" for name in HEADERS.split())
    text += (
        "int f(char *s, struct stat *p) { assert(s); return isalpha(*s) && S_ISDIR(p->st_mode) ? htons(1) : errno; }"
    )
    unit = unit_of(text, compiler(command))
    assert not unit.unmodelled
    assert [each.text for each in conditions(unit)] == ["isalpha(*s)", "S_ISDIR(p->st_mode)"]


@pytest.mark.parametrize(
    ("command", "text", "expected"),
    [
        ("gcc", "int f(int x) { return ({ __typeof__(x) y = x ?: 1; y > 2 ? y : 0; }); }", ["x", "y > 2"]),
        ("gcc", "int f(int x) { void *p = &&a; goto *p; a: if (x) return 1; return 0; }", ["x"]),
        ("gcc", 'int f(int x) { asm goto("" :: "r"(x) :: out); if (x) out: return 1; return 0; }', ["x"]),
        ("gcc", "struct s { int a; }; int f(int x) { struct s v = {a: x}; return v.a && x; }", ["v.a", "x"]),
        ("gcc", "typedef int T; int f(int T) { return T * T ? (T) - 1 : 0; }", ["T * T"]),
        ("gcc -std=c89", "f(a, b) char *b; { register restrict = a; while (restrict--) g(b); }", ["restrict--"]),
        ("gcc -std=gnu89", "static count; extern inline f(x) { return x || count; }", ["x", "count"]),
        (
            "gcc -std=c2x",
            "[[nodiscard]] int f([[maybe_unused]] int x, int) { if (x > 1'000) { a: } return 0b1; }",
            ["x > 1'000"],
        ),
        ("clang -std=c2x", "enum e : char { a }; int f(enum e x) { _BitInt(7) y = x; return y ? 1 : 0; }", ["y"]),
        ("gcc", "int f(int x) <% int a<:1:> = <% x %>; return a<:0:> ? 1 : 2; %>", ["a<:0:>"]),
        ("gcc", "int f(int x) { do { if (sizeof x == 4 && x) x--; } while (0); while (1); }", ["x"]),
    ],
)
def test_dialects(command, text, expected):
    unit = unit_of(text, compiler(command))
    assert (unit.unmodelled, [each.text for each in conditions(unit)]) == ([], expected)


def test_before_c23_its_keywords_are_free_names():
    assert constants(
        "typedef enum { false, true } bool; enum { nullptr = 5 };", ["true + nullptr"], ["gcc", "-std=c17"]
    ) == [6]


def test_an_old_style_parameter_has_its_declared_type():
    [function] = unit_of("int f(c, n, p) unsigned char c; long *p; { return c + n; }").functions
    assert [each[:2] for each in function.parameters[:2]] == [("int", 8), ("int", 32)]
    assert function.parameters[2].kind == "pointer"


def test_case_ranges_and_the_unwritten_default():
    [switch] = actions(unit_of("void f(char c) { switch (c) { case 'a' ... 'z': case -1:; } }"), ir.Branch)
    assert switch.outcomes == [("case 'a' ... 'z'", 97, 122), ("case -1", -1, -1), ("default", None, None)]


@pytest.mark.parametrize("command", ["gcc", "clang"])
def test_spans_lie_in_the_users_own_text(command):
    text = """#define BIG(x) ((x) > 100)
#define BOTH(a, b) if (a && b) return 1
int f(int left, int right) {
\tif (left   /* spaced */ <  right) return 0;
    if (BIG(left) || right
            == 3) return 2;
    BOTH(left - 1,
         right);
    return 3;
}"""
    found = [(each.line, each.column, each.text) for each in conditions(unit_of(text, compiler(command)))]
    assert found == [
        (4, 6, "left < right"),
        (5, 9, "BIG(left)"),
        (5, 22, "right == 3"),
        (7, 10, "left - 1"),
        (8, 10, "right"),
    ]


@pytest.mark.parametrize("command", ["gcc", "clang"])
def test_a_text_is_a_whole_expression_of_the_lines_that_are_compiled(command):
    text = """#include <stddef.h>
    int f(int x) {
        char *printed = NULL, (*row)[2] = (0), sum = (x + 1);
        x = 1 +
    #if 0
            (dead +
    #endif
            2;
    }"""
    stores = actions(unit_of(text, compiler(command)), ir.Store)
    assert [each.span.text for each in stores[1:]] == [
        "printed = NULL",
        "(*row)[2] = (0)",
        "sum = (x + 1)",
        "x = 1 + 2",
    ]


@pytest.mark.parametrize("command", ["gcc", "clang"])
def test_only_the_arguments_of_a_system_macro_are_the_users_reads(command):
    text = "#include <ctype.h>\nint f(char **s) { return isspace((unsigned char)(*s)[1]); }"
    [function] = unit_of(text, compiler(command)).functions
    assert [load.span.text for node in function.nodes for load in node.loads if load.span] == ["s", "*s", "(*s)[1]"]


def test_the_code_in_a_raw_string_is_not_the_programs():
    body = "\n\";\nint ghost(void) { return '\\n'; }\n)\""
    text = f'char quote = \'"\', plain[] = "R\\"(", raw[] = R"x({body})x";\nint f(int x) {{ return x ? 1 : 2; }}'
    unit = unit_of(text)
    assert [(each.symbol.name, each.span.line) for each in unit.functions] == [("f", 5)]
    assert constants(text, ["sizeof plain", "sizeof raw"]) == [4, len(body) + 1]


def test_a_record_hands_over_its_callbacks_once_it_is_complete():
    text = """struct s; void take(struct s *);
        void early(struct s *p) { take(p); }
        struct s { int (*hook)(void); };
        void late(struct s *p) { take(p); }"""
    assert [each.callbacks for each in actions(unit_of(text), ir.Call)] == [set(), {"int()"}]


def test_only_a_prototype_that_says_nothing_is_skipped():
    text = """typedef int T;
        extern const char *(idle)(int (*)(void)) __attribute__((nothrow));
        void replaced(void) __attribute__((weak)); _Noreturn void stop(void); int renamed(void) __asm__("other");
        const T (variable); long used(void);
        int old(hook) int (*hook)(); { return sizeof used(); }"""
    unit = unit_of(text)
    signatures = {each.name: each.signature for each in unit.symbols if each.storage is ir.Storage.EXTERN}
    kept = {"replaced": "void()", "stop": "void()", "renamed": "int()", "used": "long()", "old": "int()"}
    assert (unit.unmodelled, signatures) == ([], {"idle": "", "variable": None, **kept})


def test_an_expression_that_is_read_twice_declares_its_names_twice():
    text = "enum { a = 1 }; int f(void) { __auto_type x = ({ enum { a = 2 }; a; }); }"
    assert [each.value.value for each in actions(unit_of(text), ir.Store)] == [2]


def test_a_function_with_no_model_lets_go_of_what_it_names():
    text = """static int touched, spared;
        int outer(void) { int inner(void) { return touched++; } return inner(); }
        int after(void) { return spared; }"""
    unit = unit_of(text)
    assert [each.span.line for each in unit.unmodelled] == [2]
    assert [each.symbol.name for each in unit.functions] == ["after"]
    assert unit.uncontrolled_names & {"touched", "spared"} == {"touched"}


@pytest.mark.parametrize(
    ("text", "slug"), [("int f(void) {\nreturn 1 +; }", "syntax-error"), ('\n#include "absent.h"', "missing-header")]
)
def test_what_the_compiler_rejects_gets_its_message(text, slug):
    with pytest.raises(UserError) as caught:
        unit_of(text)
    assert (caught.value.slug, caught.value.file, caught.value.line) == (slug, "subject.c", 2)


def test_the_digest_ignores_comments_and_the_time_of_the_build():
    text = 'const char *built = "Jan  5 2020" "10:11:12", *file = __FILE__; int limit = 1;'
    changes = [("Jan  5", "Feb 15"), ("10:11", "23:59"), ("int", "/* new */\nint"), ("= 1;", "= 2;")]
    first = unit_of(text).digest
    assert [unit_of(text.replace(*each)).digest == first for each in changes] == [True, True, True, False]
