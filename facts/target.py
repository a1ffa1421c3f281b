"""Widths, signedness and alignment, asked of the user's compiler by compiling a table of them."""

import tempfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from pathproof.facts.compilation import Compilation
from pathproof.facts.compiler import run_compiler
from pathproof.facts.errors import UserError

_TYPES = ("_Bool", "char", "short", "int", "long", "long long", "float", "double", "long double", "void *")
_QUESTIONS = {
    **{f"size {name}": f"sizeof({name})" for name in _TYPES},
    **{f"align {name}": f"__builtin_offsetof(struct {{ char c; {name} t; }}, t)" for name in _TYPES},
    **{f"alignof {name}": f"__alignof__({name})" for name in _TYPES},
    "byte": "__CHAR_BIT__",
    "signed char": "(char)-1 < 0",
    "enum": "sizeof(enum { pathproof_enumerator })",
    "record": "sizeof(struct { char c; })",
    "mixed bit-fields": "sizeof(struct { char c : 1; int i : 1; })",
    "unnamed bit-field": "sizeof(struct { char c; int : 1; })",
}
_MARKER = "pathproof:"


@dataclass(frozen=True)
class Target:
    sizes: dict[str, int]
    alignments: dict[str, int]  # As members of a struct.
    char_is_signed: bool
    short_enums: bool
    alignof_is_plain: bool  # _Alignof gives a member's alignment, for every basic type.
    records_are_plain: bool
    bit_fields_are_plain: bool  # They follow the System V rules.
    unnamed_bit_fields_align: bool


def target_of(compilation: Compilation) -> Target:
    command = compilation.bare_command  # Most files then share one probe.
    try:
        return _probe(replace(compilation, file=Path(), command=command))
    except UserError as error:
        cause = f"cannot learn the sizes of types from `{command[0]}`: {error.cause}"
        raise UserError("compiler-failed", cause, "use gcc, clang or a cross compiler built on one") from None


@cache
def _probe(compilation: Compilation) -> Target:
    items = [*map(str, _MARKER.encode()), *(f"64 + ({question})" for question in _QUESTIONS.values())]
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "probe.c"), Path(folder, "probe.o")
        source.write_text(f"const unsigned char pathproof_probe[] = {{ {', '.join(items)} }};\n")
        run_compiler(compilation, ["-c", "-fno-lto", "-xc", str(source), "-o", str(output)])
        table = output.read_bytes().partition(_MARKER.encode())[2] if output.exists() else b""
    answers = {question: byte - 64 for question, byte in zip(_QUESTIONS, table, strict=False)}
    if answers.get("byte") != 8:
        raise UserError("compiler-failed", "it wrote no object file with 8-bit bytes", "")
    return Target(
        sizes={name: answers[f"size {name}"] for name in _TYPES},
        alignments={name: answers[f"align {name}"] for name in _TYPES},
        char_is_signed=bool(answers["signed char"]),
        short_enums=answers["enum"] == 1,
        alignof_is_plain=all(answers[f"align {name}"] == answers[f"alignof {name}"] for name in _TYPES),
        records_are_plain=answers["record"] == 1 and answers["align int"] == answers["alignof int"],
        bit_fields_are_plain=answers["mixed bit-fields"] == answers["size int"],
        unnamed_bit_fields_align=answers["unnamed bit-field"] > 2,
    )
