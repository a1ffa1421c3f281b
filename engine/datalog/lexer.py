"""Turns the text of rules into tokens."""

import re
from collections.abc import Iterator

from lark import Token

from pathproof.datalog.functors import NAMED_FUNCTORS
from pathproof.datalog.sources import COMMENT, STRING, Passage
from pathproof.datalog.syntax import Place
from pathproof.stray_characters import explain_character

_PATTERN = re.compile(
    rf"""[ \t\r\f\v]*+(?:
      (?P<word>[A-Za-z_?][A-Za-z0-9_?]*(?:(?<=choice)-domain)?)
    | (?P<newline>\n|\Z)
    | (?P<comment>{COMMENT})
    | (?P<mark>\.(?:decl|type|input|output|printsize|comp|init|plan
                   |functor|limitsize|override|pragma|lattice|number_type|symbol_type)(?=\s)
              |:-|<:|<=|>=|!=|/(?!\*)|[-+*%^(){{}}\[\],.:;=<>!|$@])
    | (?P<float>[0-9]+\.[0-9]+)
    | (?P<NUMBER>(?:0x[0-9a-fA-F]+|0b[01]+|[0-9]+)u?)
    | (?P<STRING>{STRING})
    | (?P<preprocessor>\#[ \t]*\w*)
    | (?P<stray>/\*|.)
    )""",
    re.VERBOSE,
)

# The terminal of grammar.lark for each fixed spelling.
TERMINALS = {
    spelling: terminal
    for terminal, spellings in {
        "DECL": ".decl",
        "_TYPE": ".type",
        "DIRECTIVE": ".input .output .printsize",
        "_COMP": ".comp",
        "_INIT": ".init",
        "_PLAN": ".plan",
        "_PRAGMA": ".pragma",
        "_IF": ":-",
        "SUBTYPE": "<:",
        "_OPEN": "(",
        "_CLOSE": ")",
        "_BEGIN": "{",
        "_END": "}",
        "_COMMA": ",",
        "_DOT": ".",
        "_COLON": ":",
        "_OR": ";",
        "_BAR": "|",
        "_NOT": "!",
        "EQUALS": "=",
        "ORDER": "!= < <= > >=",
        "MINUS": "-",
        "PREFIX": "bnot lnot",
        "INFIX": "+ * / % ^ band bor bxor bshl bshr bshru land lor lxor",
        "FUNCTOR": " ".join(NAMED_FUNCTORS),
        "EXTREME": "min max",
        "COUNT": "count",
        "SUM": "sum",
        "AS": "as",
        "TEST": "contains match",
        "TRUTH": "true false",
        "WILDCARD": "_",
        "_HINT": "btree brie inline no_inline magic no_magic overridable",
    }.items()
    for spelling in spellings.split()
}

_USE_COLUMNS = "give each field a column of its own"
_USE_NUMBERS = "use 'number', which is a signed 64-bit integer"
_REFUSED = {
    "[": ("records", _USE_COLUMNS),
    "nil": ("records ('nil')", _USE_COLUMNS),
    "$": ("algebraic data types or the counter '$'", _USE_COLUMNS),
    "@": ("user-defined functors or annotations", "supply the values as an input relation"),
    ".functor": ("user-defined functors", "supply the values as an input relation"),
    ".limitsize": ("'.limitsize'", "bound the recursion with a constraint"),
    ".override": ("'.override'", "write a separate component"),
    ".lattice": ("lattices", "derive every value, then take 'min' or 'max'"),
    ".number_type": ("'.number_type'", "write '.type Name <: number'"),
    ".symbol_type": ("'.symbol_type'", "write '.type Name <: symbol'"),
    "eqrel": ("'eqrel'", "write the reflexive, symmetric and transitive rules"),
    "btree_delete": ("subsumption ('btree_delete')", "derive every row, then drop the dominated ones by negation"),
    "choice-domain": ("'choice-domain'", "choose with a 'min' aggregate"),
    "autoinc": ("'autoinc'", "number the rows with a 'count' of the smaller ones"),
    "ord": ("'ord'", "compare the symbols themselves"),
    "mean": ("'mean'", "divide a 'sum' by a 'count'"),
    "to_float": ("floats ('to_float')", _USE_NUMBERS),
    "to_unsigned": ("unsigned numbers ('to_unsigned')", _USE_NUMBERS),
    "recursive_iteration_cnt": ("'recursive_iteration_cnt'", "count in a column"),
    "debug_delta": ("'debug_delta'", "remove it"),
    **{
        word: (f"'{word}' as a qualifier or a name", f"write '.{word} name'")
        for word in ("input", "output", "printsize")
    },
    **{macro: (f"'{macro}'", "write the value") for macro in ("__FILE__", "__LINE__", "__INCL__")},
}
_STRAYS = {
    '"': ("this string never ends", "close it with '\"' on the same line"),
    "/*": ("this comment never ends", "close it with '*/'"),
    "'": ("unexpected single quote", "write symbols in double quotes"),
}


class Lexeme(Token):
    """A token that knows its file. A `.decl` also carries the doc comment before it."""

    __slots__ = ("doc", "place")
    doc: str
    place: Place


def tokenise(passage: Passage) -> Iterator[Lexeme]:
    file, line, column = passage.start
    line_start, doc = 1 - column, ""
    for match in _PATTERN.finditer(passage.text):
        group = match.lastgroup
        if group == "newline":
            line, line_start = line + 1, match.end()
            continue
        assert group
        text = match[group]
        if group == "comment":
            if text.startswith("/**"):
                doc = text
            if "\n" in text:
                line, line_start = line + text.count("\n"), match.start(group) + text.rindex("\n") + 1
        else:
            place = Place(file, line, match.start(group) - line_start + 1)
            lexeme = Lexeme(TERMINALS.get(text) or _open_terminal(group, text, place), text)
            lexeme.place, lexeme.doc, doc = place, doc, ""
            yield lexeme


def _open_terminal(group: str, text: str, place: Place) -> str:
    """The terminal of a token that has no fixed spelling."""
    if text in _REFUSED:
        raise place.unsupported(*_REFUSED[text])
    if group == "word":
        return "NAME"
    if group == "float":
        raise place.unsupported("floats", _USE_NUMBERS)
    if group == "NUMBER" and text.endswith("u"):
        raise place.unsupported("unsigned numbers", _USE_NUMBERS)
    if group in ("NUMBER", "STRING"):
        return group
    if group == "preprocessor":
        remedy = "only '#include \"file\"' and '#pragma once' are read; comments start with '//'"
        raise place.unsupported(f"the preprocessor directive '{text}'", remedy)
    known = _STRAYS.get(text) or explain_character(text)
    raise place.error("datalog-syntax", *known or (f"unexpected character {text!r}", "remove it"))
