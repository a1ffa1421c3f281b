"""Each mistake is marked with `»` just before the place that the error must point to."""

import pytest

from pathproof.datalog import Limits
from pathproof.facts.errors import UserError

PRELUDE = """/* Two
lines. */ .type Node <: number .type Var <: number
.decl edge(From: Node, To: Node) .decl var(V: Var) .decl out(N: Node) .decl name(S: symbol)
"""

MISTAKES = [
    ("out(X) :- »egde(X, _).", "unknown-name", "did you mean 'edge'?"),
    (".output »uot", "unknown-name", "did you mean 'out'?"),
    (".decl a(X: »Nod)", "unknown-name", "did you mean 'Node'?"),
    (".comp Reach {} .init a = »Raech", "unknown-name", "did you mean 'Reach'?"),
    ('out(»strln("a")).', "unknown-name", "did you mean 'strlen'?"),
    ("out(X) :- »edge(X).", "arity", "edge(From: Node, To: Node)"),
    ('name(»substr("a", 1)).', "arity", "arity 3, not 2"),
    ('out(»"a").', "type", "is a symbol"),
    ("out(»X) :- var(X).", "type", "as(..., Node)"),
    ("out(X) :- edge(X, _), var(»X).", "type", "both as Node and as Var"),
    ("out(X) :- edge(X, _), var(V), »X < V.", "type", "both as Node and as Var"),
    ("out(X) :- edge(X, _), !name(»X).", "type", "to_string"),
    ("out(»9223372036854775808).", "type", "64 bits"),
    ("out(1) :- 1 = min »S : name(S).", "type", "numbers only"),
    (".type »Mixed = Node | symbol", "type", "mixes"),
    ("out(»Form) :- edge(From, _).", "ungrounded", "did you mean 'From'?"),
    ("out(X) :- edge(X, _), !edge(X, »Y).", "ungrounded", "'Y'"),
    ("out(X) :- edge(Y, _), Y = »X + 1.", "ungrounded", "'X'"),
    ("out(X) :- edge(»X + 1, _).", "ungrounded", "'X'"),
    ("out(X) :- edge(Y, _), X = Y + 1, Y < »Z.", "ungrounded", "'Z'"),
    ("out(X) :- X = A + 1, A = »Typo * 2.", "ungrounded", "'Typo'"),
    ("out(X) :- 1 = count : edge(»X, _).", "ungrounded", "'X'"),
    ("out(»_) :- edge(_, _).", "ungrounded", "'_'"),
    ("out(X) :- edge(X, _), !»out(X).", "cycle", "negation: out -> out"),
    ("edge(X, X) :- out(X). out(N) :- N = count : »edge(_, _).", "cycle", "aggregate: out -> edge -> out"),
    (".type A <: B .type B <: »A", "cycle", "'A'"),
    (".comp C { .init c = »C } .init d = C", "cycle", "contains itself"),
    (".decl »edge(X: number)", "duplicate", "main.dl:3:7"),
    (".decl a(X: number, »X: number)", "duplicate", "'X'"),
    (".type »Node <: symbol", "duplicate", "'Node'"),
    (".comp C {} .init a = C .init »a = C", "duplicate", "'a'"),
    ("out(1) »out(2).", "syntax", "expected ':-' or"),
    ("out(X) :- edge(X, _»)", "syntax", "end abruptly"),
    ("».dcl a(X: number)", "syntax", ".decl"),
    (".decl »count(X: number)", "syntax", "reserved word"),
    ("name(»'a').", "syntax", "double quotes"),
    ('name(»"a).', "syntax", "never ends"),
    ("»/* out(1).", "syntax", "never ends"),
    (r'name(»"\d").', "syntax", "escape"),
    ('out(1) :- match(»"[", "a").', "unsupported", "regular expression"),
    ("out(N) :- N = »count : { var(_); name(_) }.", "syntax", "disjunction"),
    ('»#include "absent.dl"', "include", "absent.dl"),
    ('»#include "main.dl"', "include", "#pragma once"),
    ("out(1) :- " + ", ".join(["(»var(1); var(2))"] + ["(var(1); var(2))"] * 10) + ".", "limit", "1024"),
    (".type Pair = »[a: number, b: number]", "unsupported", "records"),
    (".type Tree = Leaf »{} | Fork {}", "unsupported", "algebraic"),
    (".decl a(X: »float)", "unsupported", "float"),
    ("out(»1.5).", "unsupported", "floats"),
    ("out(»1u).", "unsupported", "unsigned"),
    (".decl a(X: Node, Y: Node) »eqrel", "unsupported", "eqrel"),
    (".decl a(X: Node, Y: Node) »choice-domain X", "unsupported", "choice-domain"),
    ("out(X) »<= out(Y) :- X < Y.", "unsupported", "subsumption"),
    (".comp C»<T> {}", "unsupported", "component parameters"),
    (".comp C »: D {}", "unsupported", "inheritance"),
    (".input edge(»IO=file)", "unsupported", "I/O parameters"),
    ('.pragma »"fact-dir" "here"', "unsupported", "--engine souffle"),
    ("»#define N 1", "unsupported", "#define"),
    ('out(»ord("a")).', "unsupported", "ord"),
    ('name("a" »+ "b").', "unsupported", "cat"),
    ("name(»as(1, symbol)).", "unsupported", "to_string"),
    ("out(X) :- 1 = min Y : edge(»X, Y).", "unsupported", "witnesses"),
    ("out(S) :- edge(X, _), S = sum »X + Y : edge(X, Y).", "unsupported", "also used outside"),
    ("out(1) :- name(S), match(»S, S).", "unsupported", "string literal"),
    ('out(1) :- match(»"a(?=b)", "a").', "unsupported", "regular expression"),
]


@pytest.mark.parametrize(("marked", "slug", "words"), MISTAKES)
def test_mistake_is_placed_and_explained(load, marked, slug, words):
    with pytest.raises(UserError) as caught:
        load(PRELUDE + marked.replace("»", ""))
    error = caught.value
    assert (error.slug, error.line, error.column) == (f"datalog-{slug}", 4, marked.index("»") + 1)
    assert error.file.endswith("main.dl")
    assert words in str(error)


def test_very_deep_terms_are_refused(load):
    with pytest.raises(UserError, match="nested too deeply"):
        load(PRELUDE + f"out({' + '.join(['1'] * 5000)}).")


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("1 / 0", "division by zero"),
        ("1 % 0", "division by zero"),
        ("9223372036854775807 + 1", "Overflow"),
        ('to_number("1.5")', 'cannot read "1.5"'),
    ],
)
def test_failed_calculation_names_its_relation(derive, term, words):
    with pytest.raises(UserError, match=f"cannot compute 'out'.*{words}.*datalog-evaluation"):
        derive(PRELUDE + f"out({term}).")


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ("out(0). out(X + 1) :- out(X).", "50 rounds"),
        ("out(0). out(Y) :- out(X), Z = X + 1, Y = Z.", "50 rounds"),
        ("out(1). out(X + Y) :- out(X), out(Y).", "500 rows"),
        ('name("a"). name(cat(S, S)) :- name(S). out(1) :- name(_).', "10,000 bytes"),
    ],
)
def test_endless_recursion_stops_at_a_limit(derive, rules, words):
    with pytest.raises(UserError, match=f"main.dl:4:.*limit of {words}.*datalog-limit"):
        derive(PRELUDE + rules, limits=Limits(rounds=50, rows=500))


def test_a_huge_result_stops_at_the_memory_limit(derive):
    rules = "out(X * 100000 + Y) :- X = range(0, 100000), Y = range(0, 2000)."
    with pytest.raises(UserError, match="'out' needs more memory than the limit of 32 MiB"):
        derive(PRELUDE + rules, limits=Limits(memory_bytes=32 << 20))


def test_recursion_that_only_copies_values_has_no_limit(derive):
    rules = "edge(X, X + 1) :- X = range(0, 100). out(0). out(Y) :- out(X), edge(X, Y)."
    assert len(derive(PRELUDE + rules, limits=Limits(rounds=5, rows=5))) == 101
