"""Sizes, layouts and constants. The front end may not know one, but must never differ from the compiler."""

import random
import subprocess
from pathlib import Path

import pytest
from lowered import actions, constants, unit_of
from toolchain import compiler

from pathproof.facts import ir

COMPILERS = ["gcc", "gcc -m32", "clang", "clang -m32", "gcc -funsigned-char -fshort-enums"]
INTEGERS = {"_Bool": 1, "char": 8, "unsigned char": 8, "short": 16, "int": 32, "unsigned": 32, "long long": 64}
OTHERS = ["long", "float", "double", "long double", "void *", "enum colour", "wide_int"]
PRELUDE = "enum colour { red, blue = 300 }; typedef int wide_int __attribute__((aligned(8)));\n"


def compiled_output(text, command):
    Path("oracle.c").write_text(f"#include <stdio.h>\n{text}")
    subprocess.run([*command, "-w", "oracle.c", "-o", "oracle"], check=True)
    return subprocess.run("./oracle", capture_output=True, text=True, check=True).stdout.splitlines()


def check_constants(declarations, expressions, command, share_known):
    prints = "".join(f'printf("%lld\\n", (long long)({each}));' for each in expressions)
    expected = map(int, compiled_output(f"{declarations}\nint main(void) {{ {prints} }}", command))
    found = constants(declarations, expressions, command)
    rows = zip(expressions, found, expected, strict=True)
    assert [row for row in rows if row[1] is not None and row[1] != row[2]] == []
    assert sum(each is not None for each in found) >= share_known * len(found)


def random_records(chance, count):
    """Their declarations, and for each the names of its plain members and of its bit-fields."""
    lines, records = [PRELUDE], {}
    for number in range(count):
        members, plain, fields = [], [], []
        for name in (f"m{each}" for each in range(chance.randint(1, 6))):
            if chance.random() < 0.35:
                type = chance.choice(list(INTEGERS))
                is_named = chance.random() < 0.8 or not members
                members.append(f"{type} {name * is_named} : {chance.randint(is_named, INTEGERS[type])};")
                fields += [name] * is_named
            else:
                type = chance.choice([*INTEGERS, *OTHERS, *list(records)[-2:]])
                length = chance.choice(["", "", "", "[3]"]) * (type != "wide_int")
                attribute = chance.choice([""] * 10 + ["__attribute__((packed))", "__attribute__((aligned(16)))"])
                members.append(f"{type} {name}{length} {attribute};")
                plain.append(name)
        record = f"{chance.choice(['struct'] * 4 + ['union'])} r{number}"
        text = f"{record} {{ {' '.join(members)} }} {chance.choice([''] * 5 + ['__attribute__((packed))'])};"
        pack = chance.choice([0] * 8 + [1, 2, 4])
        lines.append(f"#pragma pack(push, {pack})\n{text}\n#pragma pack(pop)" if pack else text)
        records[record] = plain, fields
    return "\n".join(lines), records


@pytest.mark.parametrize("command", COMPILERS)
def test_records_are_laid_out_as_the_compiler_does(command):
    declarations, records = random_records(random.Random(command), 250)
    questions = [f"sizeof({record})" for record in records]
    questions += [f"__builtin_offsetof({record}, {name})" for record, (plain, _) in records.items() for name in plain]
    questions += [f"_Alignof({record})" for record in records]
    check_constants(declarations, questions, compiler(command), 0.6)


@pytest.mark.parametrize("command", COMPILERS[:3])
def test_bit_fields_lie_where_the_compiler_puts_them(command):
    declarations, records = random_records(random.Random(f"bits {command}"), 150)
    fields = [(record, name) for record, (_, names) in records.items() for name in names]
    stores = "".join(f"{{ static {record} r; r.{name} = -1; show(&r, sizeof r); }}\n" for record, name in fields)
    show = """int printf(const char *, ...);
        void show(void *at, int size) { while (size--) printf("%02x", ((unsigned char *)at)[size]); printf("\\n"); }"""
    text = f"{declarations}\n{show}\nint main(void) {{ {stores} }}"
    masks = [int(each, 16) for each in compiled_output(text, compiler(command))]
    places = [
        each.place for each in actions(unit_of(text, compiler(command)), ir.Store) if each.target.startswith("r.")
    ]
    known = [(mask, place) for mask, place in zip(masks, places, strict=True) if place.index is None]
    assert [mask for mask, _ in known] == [(1 << place.end) - (1 << place.start) for _, place in known]
    assert len(known) > 0.7 * len(fields)


def random_expression(chance, height):
    if not height:
        number = chance.choice(["0", "1", "7", "255", "0x7fffffff", "0x80000000", "2147483648", "0xffffffffffffffff"])
        return chance.choice([number + chance.choice(["", "", "u", "l", "ull"]), "'\\377'", "blue", "sizeof(long)"])
    left, right = (random_expression(chance, chance.randrange(height)) for _ in range(2))
    return chance.choice(
        [
            f"({left} {chance.choice(['+', '-', '*', '&', '|', '^', '<', '>=', '==', '&&', '||'])} {right})",
            f"({left} {chance.choice(['+', '-', '<', '>'])} {right})",
            f"({left} {chance.choice(['/', '%', '>>', '<<'])} {chance.choice(['3', '5u', '7LL'])})",
            f"({chance.choice('-~!')} {left})",
            f"(({chance.choice([*INTEGERS, 'long', 'enum colour'])}){left})",
            f"({left} ? {right} : -1)",
            f"sizeof({left})",
        ]
    )


@pytest.mark.parametrize("command", COMPILERS)
def test_constant_expressions_have_the_compilers_values(command):
    chance = random.Random(command)
    check_constants(PRELUDE, [random_expression(chance, 4) for _ in range(500)], compiler(command), 0.9)


@pytest.mark.parametrize("command", COMPILERS[:3])
def test_the_sizes_of_literals_and_open_arrays(command):
    declarations = """int list[] = {1, [7] = 2, 3}; char text[] = "a\\n\\x41" "\\101é"; int grid[][2] = {1, 2, 3};
        struct { int a[2]; char b; } elided[] = {1, 2, 3, 4}; struct flexible { char c; long rest[]; };"""
    questions = ["list", "text", "grid", "elided", "struct flexible", 'L"ab"', 'u"😀"', "'a'", "1.0f + 1", "text + 0"]
    check_constants(declarations, [f"sizeof({each})" for each in questions], compiler(command), 1)
