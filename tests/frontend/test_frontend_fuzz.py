"""Damaged GNU C is read or left out. It never raises."""

import random
from pathlib import Path

import pytest
from lowered import unit_of

from pathproof.facts.c import unit
from pathproof.facts.c.tokens import split_tokens, tokenize
from pathproof.facts.compilation import Compilation
from pathproof.facts.compiler import preprocess
from pathproof.facts.export import export
from pathproof.facts.program import Program

SAMPLE = Path(__file__).with_name("extensions.c").read_text()
LINES = [split_tokens(line) for line in SAMPLE.splitlines()[1:]]
PRELUDE = 6  # Lines that the others need.
ODD = r"""_BitInt _Noreturn _Pragma typeof_unqual constexpr auto nullptr void float register __declspec noreturn alias
    __builtin_convertvector __builtin_bit_cast 09 0x 1e 1.2.3 0xffffffffffffffffff -1 '' '\x' "\u12" @ \ ' " <% %> ::"""
WORDS = sorted({*ODD.split(), *(word for line in LINES for word in line)})


def kind(word):
    return word if word in "()[]{};" else "name" if word[0].isalnum() or word[0] in "_'\"" else "operator"


def group(line, chance):
    """The inside of some pair of brackets, or the whole line."""
    pairs = [(first, last) for first, last in tokenize(" ".join(line), Path()).partner.items() if first < last]
    first, last = chance.choice([*pairs, (-1, len(line))])
    return slice(first + 1, last)


def damage(line, chance):
    """Most changes keep the grammar whole, so that they get past the parser."""
    at, other, way = chance.randrange(len(line)), chance.choice(LINES), chance.randrange(4)
    if way == 0:
        start = chance.randrange(len(other))
        line[at : at + chance.choice([0, 1, 2, 5])] = other[start : start + chance.choice([0, 1, 8])]
    elif way == 1:
        line[group(line, chance)] = other[group(other, chance)]
    else:
        line[at] = chance.choice([each for each in (line if way == 2 else WORDS) if kind(each) == kind(line[at])])


def damaged(chance):
    lines = [list(each) for each in (*LINES[:PRELUDE], *chance.sample(LINES[PRELUDE:], 2))]
    for _ in range(chance.choice([1, 1, 1, 2, 4])):
        damage(chance.choice([each for each in (*lines, *lines[PRELUDE:] * 3) if each]), chance)
    return "\n".join(" ".join(line) for line in lines)


def reader(command):
    """Reads text with no run of the compiler, which would stop at the first error."""
    compilation = Compilation(Path("damaged.c").absolute(), Path.cwd(), tuple(command.split()))
    compilation.file.write_text("")
    predefined = preprocess(compilation)

    def read(text):
        compilation.file.write_text(text)
        return unit.lower_unit(compilation, tokenize(f'{predefined}# 1 "damaged.c"\n{text}', Path.cwd()), 0)

    return read


def test_the_sample_is_read_whole():
    found = unit_of(SAMPLE)
    assert (found.unmodelled, len(found.functions)) == ([], len(LINES) - PRELUDE)


@pytest.mark.parametrize("command", ["gcc", "gcc -std=c2x"])
def test_damaged_extensions_raise_nothing(command, monkeypatch):
    monkeypatch.setattr(unit, "check_syntax", lambda compilation: None)
    read, chance, left_out = reader(command), random.Random(command), 0
    for _ in range(250):
        found = read(damaged(chance))
        export(Program([found]))
        left_out += bool(found.unmodelled)
    assert 100 < left_out < 225
