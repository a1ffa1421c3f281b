"""Whatever the text, loading it gives a program or a message. PATHPROOF_SEEDS=500 tries more texts."""

import os
import random
import re

import pytest

from pathproof.datalog import Program
from pathproof.datalog.lexer import TERMINALS
from pathproof.facts.errors import UserError

PRELUDE = """.type Node <: number .type Name <: symbol .type Either = Node | number
.decl edge(From: Node, To: Node) .decl out(N: number) .decl name(S: symbol) .decl done() .input edge .output out
"""
ITEMS = [
    "out(X) :- edge(X, Y), !edge(Y, _), X != Y.",
    "out(-X * 2 ^ 3 + bnot Y % 0x1f), done() :- edge(X, Y), (X < 1; !(Y >= 0b11, true)).",
    "out(N) :- edge(X, _), N = count : { edge(X, Y), Y > min Z : edge(Z, _) }.",
    "out(sum X + 1 : edge(X, _)). out(max(1, 2, X)) :- X = range(0, 10, 2).",
    r'name(cat(S, "a\n", to_string(strlen(S)))) :- name(S), match("[a-z]+(b|c){1,2}\\d", S), !contains("x", S).',
    'edge(as(to_number(substr(S, 0, 1)), Node), 1) :- name(S), S = "1". .plan 0: (1)',
    ".comp Reach { .type Own <: Node .decl to(N: Own) to(as(X, Own)) :- edge(X, _). } .init r = Reach",
    ".comp Outer { .comp Inner { .decl a(N: number) a(1). } .init i = Inner } .init o = Outer out(X) :- o.i.a(X).",
    '/** Doc. */ .decl more, most(A: Either, B: Name) btree .printsize more .pragma "magic-transform" "*" // End.\n',
    '#pragma once\n#include "part.dl"\n',
]
ODD = [
    *('"', "/*", "*/", "\\", "#", "\0", "\n", "\r", "é", "\udce9", "\ufeff", "\u00a0", '""', '"\0"', '"\udce9"'),
    *("9223372036854775807", "9223372036854775808", "9" * 5000, "0x" + "f" * 5000, "007", "1.5", "#include", "X", "Y"),
    *('"("', '"a{999999999999}"', '"(?i)a"', '"[z-a]"', f'"{"a" * 5000}"', '"."', "edge", "out", "done", "Node"),
]
TOKEN = re.compile(r'"(?:\\.|[^"\n])*"|//.*\n|/\*.*?\*/|[.#]?\w+|:-|<:|[<>!]=|\S')
WORDS = [*TERMINALS, *ODD]


def kind_of(token):
    return TERMINALS.get(token) or ("value" if re.match(r'["\d]|[A-Z]$', token) else "name")


def mutant(chance):
    tokens = TOKEN.findall(" ".join(chance.sample(ITEMS, chance.randint(1, 2))))
    others = TOKEN.findall(" ".join(ITEMS))
    for _ in range(chance.choice([1, 1, 2, 4])):
        at = chance.randrange(len(tokens))
        end, start = at + chance.randint(1, 6), chance.randrange(len(others))
        match chance.randrange(7):
            case 0:
                tokens[at:end] = [""]
            case 1:
                tokens[at : at + chance.randint(0, 1)] = [chance.choice(WORDS)]
            case 2:
                tokens[at:end] = others[start : start + chance.randint(1, 8)]
            case 3:
                tokens[at:end] *= chance.choice([2, 40, 300])
            case _:  # This mostly parses, and so reaches the checker.
                alike = [each for each in WORDS + others if kind_of(each) == kind_of(tokens[at])]
                tokens[at] = chance.choice(alike)
    return PRELUDE + " ".join(tokens)


@pytest.fixture
def outcome(tmp_path):
    (tmp_path / "part.dl").write_text(".decl part(N: number)")

    def outcome(text):
        (tmp_path / "main.dl").write_text(text, encoding="utf-8", errors="surrogateescape")
        try:
            Program.load([tmp_path / "main.dl"])
        except UserError as error:
            assert error.cause and error.remedy
            return error.slug.removeprefix("datalog-")
        return "loads"

    return outcome


def test_the_texts_that_are_mutated_load(outcome):
    assert outcome(PRELUDE + " ".join(TOKEN.findall(" ".join(ITEMS)))) == "loads"


@pytest.mark.parametrize("seed", range(int(os.environ.get("PATHPROOF_SEEDS", 4))))
def test_mutants_load_or_get_a_message(outcome, seed):
    chance = random.Random(seed)
    assert {outcome(mutant(chance)) for _ in range(250)} >= {"loads", "syntax", "type"}


def doubling(times):
    levels = (f".comp C{n + 1} {{ .init a = C{n} .init b = C{n} }}" for n in range(times))
    return f".comp C0 {{ }} {' '.join(levels)} .init top = C{times}"


# The work for each of these could grow with the square of the text, or double with each of its parts.
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(f"out(X{' * X' * 60}) :- edge(X, _).", "loads", id="product"),
        pytest.param(f"out(X{' + X' * 150}) :- edge(X, _).", "loads", id="sum"),
        pytest.param(f"name({'cat(' * 60}S{', S)' * 60}) :- name(S).", "loads", id="calls"),
        pytest.param(f"out({'as(' * 60}1{', number)' * 60}).", "loads", id="casts"),
        pytest.param(f"out(1) :- {'0 < count : { ' * 40}done(){' }' * 40}.", "loads", id="aggregates"),
        pytest.param(f"out(X) :- {'edge(X, _), ' * 300}done().", "loads", id="atoms"),
        pytest.param(f"out(1) :- {'!' * 5000}done().", "loads", id="negations"),
        pytest.param(f"out({'(' * 5000}1{')' * 5000}).", "loads", id="brackets"),
        pytest.param(f"out({'bnot ' * 5000}1).", "limit", id="signs"),
        pytest.param(f"out(X{' * X' * 249}) :- edge(X, _).", "loads", id="deepest"),
        pytest.param(f"out(X{' * X' * 250}) :- edge(X, _).", "limit", id="too deep"),
        pytest.param(f'out(1) :- match("{"(" * 99_000}{")" * 99_000}", "a").', "limit", id="groups"),
        pytest.param(doubling(5), "loads", id="some instances"),
        pytest.param(doubling(60), "limit", id="instances"),
        pytest.param(" " * 1_000_000, "loads", id="spaces"),
        pytest.param("/* " * 300_000, "syntax", id="comments"),
        pytest.param('"' + '\\"' * 300_000, "syntax", id="quotes"),
        pytest.param(f'#include "{"a" * 5000}"', "include", id="long path"),
    ],
)
def test_large_shapes(outcome, text, expected):
    assert outcome(PRELUDE + text) == expected


def test_includes_that_double_are_refused(outcome, tmp_path):
    for number in range(40):
        (tmp_path / f"{number + 1}.dl").write_text(f'#include "{number}.dl"\n' * 2)
    (tmp_path / "0.dl").touch()
    assert outcome('#include "40.dl"') == "limit"
