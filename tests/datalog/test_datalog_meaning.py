"""Exact rows of tiny programs. Where Soufflé is installed, it must give the same."""

import pytest

from pathproof.datalog import open_database

PRELUDE = """
.decl edge(From: number, To: number)
edge(1, 2). edge(1, 3). edge(2, 3). edge(3, 4).
.decl node(N: number)
node(1). node(2). node(3). node(4).
.decl none(N: number)
.decl word(W: symbol)
word("z"). word("é"). word("it's").
"""
N = ".decl out(A: number)\n"
NN = ".decl out(A: number, B: number)\n"
S = ".decl out(A: symbol)\n"
CLOSURE = [(1, 2), (1, 3), (1, 4), (2, 3), (2, 4), (3, 4)]

CASES = {
    "repeated facts": (N + "out(1). out(1). out(0x10). out(0b11). out(010).", [1, 3, 10, 16]),
    "projection": (N + "out(X) :- edge(X, _).", [1, 2, 3]),
    "repeated variable": (N + ".decl p(A: number, B: number) p(1, 1). p(2, 3). out(X) :- p(X, X).", [1]),
    "negation": (N + "out(X) :- node(X), !edge(X, _).", [4]),
    "negation of nothing": (N + "out(X) :- node(X), !none(X), X > 3.", [4]),
    "negation with a calculation": (N + "out(X) :- node(X), !edge(X, X + 2).", [2, 3, 4]),
    "negation alone": (N + "out(1) :- !node(7). out(2) :- !node(1). out(3) :- !node(_).", [1]),
    "negated group": (N + "out(X) :- node(X), !(edge(X, _), X > 1).", [1, 4]),
    "disjunction": (N + "out(X) :- node(X), (X = 1; X > 2, edge(X, _)).", [1, 3]),
    "several heads": (N + "out(X), out(-X) :- edge(X, 4).", [-3, 3]),
    "truth": (N + "out(1) :- true. out(2) :- false.", [1]),
    "nullary": (N + ".decl yes, no() yes(). out(1) :- yes(), !no(). out(2) :- no(). out(3) :- !yes().", [1]),
    "bindings in any order": (N + "out(Z) :- Z = Y * 2, X + 1 = Y, edge(X, 4).", [8]),
    "calculation in an atom": (N + "out(X) :- edge(X + 1, _), node(X).", [1, 2]),
    "constant binding": (N + "out(X) :- node(X), C = 3, edge(X, C), !edge(C, X).", [1, 2]),
    "guarded division": (N + "out(Y) :- Y = 6 / (X - 1), node(X), X != 1, 6 % (X - 1) = 0.", [2, 3, 6]),
    "division guarded by an atom": (N + "out(6 / (X - 1)) :- node(X), edge(_, X).", [2, 3, 6]),
    "linear recursion": (NN + "out(X, Y) :- edge(X, Y). out(X, Z) :- out(X, Y), edge(Y, Z).", CLOSURE),
    "non-linear recursion": (NN + "out(X, Y) :- edge(X, Y). out(X, Z) :- out(X, Y), out(Y, Z).", CLOSURE),
    "recursion on a cycle": (N + "out(1). out((X + 1) % 3) :- out(X).", [0, 1, 2]),
    "recursion without a start": (N + "out(Y) :- out(X), edge(X, Y).", []),
    "recursive filter": (NN + "out(1, 2). out(Y, Z) :- out(_, Y), out(_, _), edge(Y, Z).", [(1, 2), (2, 3), (3, 4)]),
    "mutual recursion over different columns": (
        N + ".decl name(S: symbol, N: number) .decl go() out(1). go() :- out(1)."
        'name(cat("n", to_string(Y)), Y) :- out(X), edge(X, Y), go(). out(X) :- name(S, X), S != "n3".',
        [1, 2],
    ),
    "count": (NN + "out(X, C) :- node(X), C = count : edge(X, _).", [(1, 2), (2, 1), (3, 1), (4, 0)]),
    "min of no rows": (NN + "out(X, M) :- node(X), M = min Y : edge(X, Y).", [(1, 2), (2, 3), (3, 4)]),
    "aggregates of nothing": (
        NN + "out(1, C) :- C = count : none(_). out(2, S) :- S = sum X : none(X). out(3, M) :- M = max X : none(X).",
        [(1, 0), (2, 0)],
    ),
    "sum keeps equal values": (N + "out(S) :- S = sum X : edge(X, _).", [7]),
    "several atoms count named variables": (N + "out(C) :- C = count : { edge(X, Y), node(X) }.", [4]),
    "several atoms do not count wildcards": (N + "out(C) :- C = count : { edge(X, _), node(X) }.", [3]),
    "several atoms do not sum wildcards": (N + "out(S) :- S = sum X : { edge(X, _), node(X) }.", [6]),
    "rank": (NN + "out(X, R) :- node(X), R = count : { node(Y), Y < X }.", [(1, 0), (2, 1), (3, 2), (4, 3)]),
    "aggregate as a test": (N + "out(X) :- node(X), 2 = count : edge(_, X).", [3]),
    "aggregates keep their variables": (NN + "out(A, B) :- A = min X : node(X), B = max X : node(X).", [(1, 4)]),
    "nested aggregates": (N + "out(M) :- M = max C : { node(X), C = count : edge(X, _) }.", [2]),
    "aggregate in recursion": (N + "out(1). out(M) :- out(X), M = max Y : edge(X, Y).", [1, 3, 4]),
    "range": (N + "out(X) :- X = range(3, 1); X = range(10, 15, 2); X = range(20, 30, 0).", [2, 3, 10, 12, 14, 20]),
    "order of symbols": (S + 'out(W) :- word(W), W > "y".', ["z", "é"]),
    "half a character": (
        N + '.decl a, b(S: symbol) a(substr("é", 0, 1)). b(S) :- a(S). out(strlen(S)) :- b(S).',
        [1],
    ),
    "symbols are not code": (S + """out(cat("'){", "\\\\', x")) :- node(1).""", ["'){\\', x"]),
    "contains": (S + 'out(W) :- word(W), contains("\'", W).', ["it's"]),
    "match is whole and by bytes": (S + 'out(W) :- word(W), match(".", W).', ["z"]),
    "negated match": (S + r'out(W) :- word(W), !match("[a-z\\s]{1,2}(\\Ws)?", W).', ["é"]),
    "types": (
        ".type A <: number .type B <: number .type Either = A | B .type Alias = Either .decl a(X: A) .decl b(X: B)"
        ".decl out(X: Alias) a(1). b(as(X, B) + 1) :- a(X). out(X) :- a(X); b(X).",
        [1, 2],
    ),
    "components": (
        N + ".comp Reach { .type T = number .decl start, seen(X: T) seen(X) :- start(X). "
        "seen(Y) :- seen(X), edge(X, Y). } .init a = Reach .init b = Reach "
        "a.start(2). b.start(4). out(X) :- a.seen(X), !b.seen(X).",
        [2, 3],
    ),
    "nested components shadow": (
        N + ".comp In { .decl node(X: number) node(9). } "
        ".comp Out { .init in = In out(X) :- in.node(X). } .init o = Out out(X + 1) :- o.in.node(X).",
        [9, 10],
    ),
    "hints": (
        NN + '.pragma "magic-transform" "*" '
        ".decl p(A: number, B: number) brie p(X, Y) :- edge(X, Y). out(X, Y) :- p(X, Y). "
        "out(X, Z) :- out(X, Y), p(Y, Z). .plan 0: (2, 1)",
        CLOSURE,
    ),
}

TERMS = {
    "1 + 2 * 3 - 4 - 5": -2,
    "-7 / 2": -3,
    "-7 % 2": -1,
    "-2 ^ 2": -4,
    "2 ^ 3 ^ 2": 512,
    "2 ^ -1": 0,
    "2147483647 + 1": 2**31,
    "-9223372036854775808": -(2**63),
    "1 bor 6 band 3 bxor 8": 11,
    "bnot 5": -6,
    "-1 bshl 63": -(2**63),
    "1 bshl 65": 2,
    "-8 bshr 1": -4,
    "-1 bshru 1": 2**63 - 1,
    "lnot 3 + (2 land 5) + (0 lor 7) + (1 lxor 2)": 2,
    "min(3, 1, 2) + max(10, 20)": 21,
    'strlen("é")': 2,
    'to_number("-12") + to_number("0x10")': 4,
    'cat("a", to_string(-1), "\\\\", "\\"")': 'a-1\\"',
    'max("a", "B")': "a",
    'substr("héllo", 1, 3)': "él",
    'substr("abc", 1, -1)': "bc",
    'cat("x", substr("abc", 7, 1))': "x",
}
CASES |= {term: (f"{S if isinstance(value, str) else N}out({term}).", [value]) for term, value in TERMS.items()}


@pytest.mark.parametrize("name", CASES)
def test_rows(load, engine, name):
    text, rows = CASES[name]
    with open_database(load(PRELUDE + text), engine) as database:
        assert sorted(database.rows("out")) == [row if isinstance(row, tuple) else (row,) for row in rows]


def test_a_true_nullary_relation_has_one_empty_row(derive):
    assert derive(PRELUDE + ".decl out() out() :- edge(_, _).") == [()]


def test_a_relation_may_have_very_many_rules(derive):
    rules = "".join(f"out(X + {2 * index}) :- edge(X, 2)." for index in range(1100))
    assert len(derive(PRELUDE + N + rules)) == 1100


def test_a_recursive_rule_reads_a_relation_whose_own_rules_cannot_fire(derive, engine):
    text = """
    .decl never(X: number)
    .decl seed(X: number)
    seed(1).
    seed(X) :- out(X), never(X).
    .decl out(X: number)
    out(X) :- seed(X).
    out(X + 1) :- out(X), seed(_), X < 3.
    """
    assert derive(text) == [(1,), (2,), (3,)]
