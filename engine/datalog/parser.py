"""Parses tokens into items, with each rule split into plain conjunctions."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from math import prod
from pathlib import Path
from typing import Any

from lark import Lark, Transformer, UnexpectedToken

from pathproof.datalog.cache import cache_folder
from pathproof.datalog.lexer import Lexeme, tokenise
from pathproof.datalog.regex import translate_pattern
from pathproof.datalog.sources import Passage
from pathproof.datalog.syntax import (
    Aggregate,
    Atom,
    Call,
    Cast,
    Comparison,
    Component,
    Constant,
    Directive,
    Instance,
    Item,
    Name,
    RelationDefinition,
    Rule,
    Term,
    TypeDefinition,
    Variable,
    terms_of,
)
from pathproof.datalog.syntax_errors import explain

_MAX_CASES = 1024
_MAX_DEPTH = 250
# These change no row.
_HINT_PRAGMAS = ("magic-transform", "magic-transform-exclude", "inline-exclude", "suppress-warnings")
_LOOSEST_FIRST = ["lor", "lxor", "land", "bor", "bxor", "band", "bshl bshr bshru", "+ -", "* / %", "prefix", "^"]
_PRECEDENCE = {operator: level for level, operators in enumerate(_LOOSEST_FIRST) for operator in operators.split()}
_OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_ESCAPES = dict(zip("\"'\\abfnrtv", "\"'\\\a\b\f\n\r\t\v", strict=True))

# A body in disjunctive normal form.
_Cases = list[list[Atom | Comparison]]


def parse(passages: Sequence[Passage]) -> list[Item]:
    parser: Any = _lark().parse_interactive()
    seen: list[Lexeme] = []
    try:
        # All are read first, so that a missing feature is named before the syntax around it is blamed.
        for lexeme in [lexeme for passage in passages for lexeme in tokenise(passage)]:
            seen.append(lexeme)
            parser.feed_token(lexeme)
        items: list[Item] = parser.feed_eof()
    except UnexpectedToken as error:
        raise explain(seen, parser.accepts(), at_end=error.token.type == "$END") from None
    return items


@cache
def _lark() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    tables = str(folder / "grammar") if (folder := cache_folder()) else False
    return Lark(grammar, start="items", parser="lalr", lexer="basic", transformer=_Builder(), cache=tables)


def _name(lexeme: Lexeme) -> Name:
    return Name(lexeme.value, lexeme.place)


def _conjoin(parts: list[_Cases]) -> _Cases:
    if prod(len(part) for part in parts) > _MAX_CASES:
        raise parts[0][0][0].place.error(
            "datalog-limit",
            f"this rule's disjunctions multiply out to over {_MAX_CASES} cases",
            "give some of them a relation of their own",
        )
    cases: _Cases = [[]]
    for part in parts:
        cases = [case + more for case in cases for more in part]
    return cases


def _negate(literal: Atom | Comparison) -> Atom | Comparison:
    if isinstance(literal, Comparison) and literal.operator in _OPPOSITE:
        return replace(literal, operator=_OPPOSITE[literal.operator])
    return replace(literal, negated=not literal.negated)


def _climb(chain: deque[Any], loosest: int) -> Term:
    """Takes from a flat `chain` of operands and operators the term that binds at least as tightly as `loosest`."""
    first = chain.popleft()
    term: Term = _prefixed(first, _climb(chain, _PRECEDENCE["prefix"])) if isinstance(first, Lexeme) else first
    while chain and (level := _PRECEDENCE[chain[0].value]) >= loosest:
        operator = chain.popleft()
        right = _climb(chain, level if operator.value == "^" else level + 1)
        term = Call(operator.value, [term, right], operator.place)
    return term


def _prefixed(operator: Lexeme, operand: Term) -> Term:
    if operator.value != "-":
        return Call(operator.value, [operand], operator.place)
    if isinstance(operand, Constant) and isinstance(operand.value, int):
        return Constant(-operand.value, operator.place)
    return Call("-", [Constant(0, operator.place), operand], operator.place)


def _check_depth(literals: list[Atom | Comparison]) -> None:
    """Every later stage recurses over terms."""
    level = [term for literal in literals for term in terms_of(literal)]
    for _ in range(_MAX_DEPTH):
        if not (level := [part for term in level for part in _parts(term)]):
            return
    cause = f"this term is nested too deeply: over {_MAX_DEPTH} levels"
    raise level[0].place.error("datalog-limit", cause, "give a part of it a variable of its own")


def _parts(term: Term) -> list[Term]:
    if isinstance(term, Aggregate):
        return [*filter(None, [term.target]), *(part for literal in term.body for part in terms_of(literal))]
    return term.arguments if isinstance(term, Call) else [term.term] if isinstance(term, Cast) else []


class _Builder(Transformer[Lexeme, list[Item]]):
    """One method for each rule of grammar.lark."""

    def items(self, children: list[Sequence[Item]]) -> list[Item]:
        return [item for group in children for item in group]

    def type_definition(self, children: list[Any]) -> list[Item]:
        name, sign, *parts = children
        if sign.type == "SUBTYPE" and len(parts) > 1:
            raise sign.place.error("datalog-syntax", "a subtype has one base type", "write a union with '='")
        return [TypeDefinition(_name(name), parts, is_subtype=sign.type == "SUBTYPE")]

    def relation_definition(self, children: list[Any]) -> list[Item]:
        keyword, names, *columns = children
        doc = "\n".join(re.sub(r"^\s*\*? ?", "", line).rstrip() for line in keyword.doc[3:-2].splitlines()).strip()
        return [RelationDefinition(name, columns, doc) for name in names]

    def directive(self, children: list[Any]) -> list[Item]:
        return [Directive(children[0].value, name) for name in children[1]]

    def parameters(self, children: list[Lexeme]) -> None:
        if children:
            raise children[0].place.unsupported("I/O parameters", "remove them; rows do not pass through files")

    def component(self, children: list[Any]) -> list[Item]:
        return [Component(_name(children[0]), children[1])]

    def instance(self, children: list[Lexeme]) -> list[Item]:
        return [Instance(_name(children[0]), _name(children[2]))]

    def pragma(self, children: list[Lexeme]) -> list[Item]:
        if children[0][1:-1] not in _HINT_PRAGMAS:
            raise children[0].place.unsupported(f"the pragma {children[0]}", "remove it")
        return []

    def name(self, children: list[Lexeme]) -> Name:
        return Name(".".join(children), children[0].place)

    def column(self, children: list[Any]) -> tuple[Name, Name]:
        return _name(children[0]), children[1]

    def fact(self, children: list[Atom]) -> list[Item]:
        _check_depth([children[0]])
        return [Rule(children[0], [])]

    def rule(self, children: list[Any]) -> list[Item]:
        heads, cases, *_ = children
        _check_depth([*heads, *(literal for case in cases for literal in case)])
        return [Rule(head, case) for head in heads for case in cases]

    def disjunction(self, children: list[_Cases]) -> _Cases:
        return [case for cases in children for case in cases]

    def conjunction(self, children: list[_Cases]) -> _Cases:
        return _conjoin(children)

    def negation(self, children: list[_Cases]) -> _Cases:
        return _conjoin([[[_negate(literal)] for literal in case] for case in children[0]])

    def positive(self, children: list[Atom]) -> _Cases:
        return [[children[0]]]

    def comparison(self, children: list[Any]) -> _Cases:
        left, operator, right = children
        return [[Comparison(operator.value, left, right, operator.place)]]

    def test(self, children: list[Any]) -> _Cases:
        keyword, left, right = children
        return self.comparison([translate_pattern(left) if keyword == "match" else left, keyword, right])

    def truth(self, children: list[Lexeme]) -> _Cases:
        zero = Constant(0, children[0].place)
        return [[Comparison("=" if children[0].value == "true" else "!=", zero, zero, zero.place)]]

    def atom(self, children: list[Any]) -> Atom:
        return Atom(children[0].text, children[1] if len(children) > 1 else [], children[0].place)

    def term(self, children: list[Any]) -> Term:
        term: Term = children[0] if len(children) == 1 else _climb(deque(children), 0)
        return term

    def variable(self, children: list[Lexeme]) -> Term:
        return Variable(children[0].value, children[0].place)

    def number(self, children: list[Lexeme]) -> Term:
        text, place = children[0].value, children[0].place
        if text.isdigit():
            # Python refuses very long numerals, and twenty digits are out of range already.
            return Constant(int(text.lstrip("0")[:20] or "0"), place)
        return Constant(int(text, 0), place)

    def string(self, children: list[Lexeme]) -> Term:
        place = children[0].place

        def unescape(match: re.Match[str]) -> str:
            if match[1] not in _ESCAPES:
                raise place.error("datalog-syntax", f"unknown escape '{match[0]}'", "write a backslash as '\\\\'")
            return _ESCAPES[match[1]]

        return Constant(re.sub(r"\\(.)", unescape, children[0].value[1:-1]), place)

    def call(self, children: list[Any]) -> Term:
        return Call(children[0].value, children[1], children[0].place)

    def extreme(self, children: list[Any]) -> Term:
        return Call(children[0].value, [children[1], *children[2]], children[0].place)

    def cast(self, children: list[Any]) -> Term:
        return Cast(children[1], children[2], children[0].place)

    def aggregate(self, children: list[Any]) -> Term:
        keyword, *target, cases = children
        if len(cases) > 1:
            raise keyword.place.error(
                "datalog-syntax", "an aggregate cannot hold a disjunction", "give the cases a relation of their own"
            )
        return Aggregate(keyword.value, target[0] if target else None, cases[0], keyword.place)

    def names(self, children: list[Any]) -> list[Any]:
        return children

    heads = terms = names
