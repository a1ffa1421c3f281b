"""Words a parse error, naming the construct when it is valid Soufflé that this engine lacks."""

from collections.abc import Collection

from pathproof.datalog.functors import NAMED_FUNCTORS
from pathproof.datalog.lexer import TERMINALS, Lexeme
from pathproof.datalog.syntax import suggest
from pathproof.facts.errors import UserError

_SLUG = "datalog-syntax"
_DIRECTIVES = [".include", ".once", *(spelling for spelling in TERMINALS if spelling[0] == "." and spelling[1:])]
_EXPECTATIONS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": "a string",
    "DECL": "a directive",
    "INFIX": "an operator",
    "ORDER": "a comparison",
    **{terminal: f"'{text}'" for text, terminal in TERMINALS.items() if text in (":-", "<:", *"(){},.:;=")},
}


def explain(seen: list[Lexeme], expected: Collection[str], at_end: bool) -> UserError:
    """`seen` holds the tokens up to the one that could not be parsed."""
    found = seen[-1]
    wanted = "expected " + " or ".join(text for terminal, text in _EXPECTATIONS.items() if terminal in expected)
    if at_end:
        return found.place.error(_SLUG, f"the rules end abruptly after '{found}'", wanted)
    third_last, previous = ([""] * 2 + [lexeme.type for lexeme in seen])[-3:-1]
    directive = next((lexeme.value for lexeme in reversed(seen) if lexeme.value in _DIRECTIVES), "")
    if found == "<=" and "_IF" in expected:
        return found.place.unsupported("subsumption", "derive every row, then drop the dominated ones by negation")
    if found == "<" and directive in (".comp", ".init") and third_last in ("_COMP", "EQUALS"):
        return found.place.unsupported("component parameters", "declare a relation inside and fill it from outside")
    if found == ":" and third_last == "_COMP":
        return found.place.unsupported("component inheritance", "instantiate the base inside the component")
    if found == "{" and directive == ".type" and third_last == "EQUALS":
        return found.place.unsupported("algebraic data types", "give each field a column of its own")
    if third_last == "_TYPE" and previous == "NAME":
        return seen[-2].place.unsupported("a type without a base", f"write '.type {seen[-2]} <: symbol'")
    if found == "." and "DECL" in expected:
        return found.place.error(_SLUG, "unknown directive or stray '.'", "directives: " + " ".join(_DIRECTIVES[:9]))
    if found == "(" and previous == "NAME" and "INFIX" in expected:
        remedy = suggest(seen[-2], NAMED_FUNCTORS, "a relation cannot be used as a value; bind a variable with it")
        return seen[-2].place.error("datalog-unknown-name", f"there is no functor '{seen[-2]}'", remedy)
    for word in seen[-1:-3:-1]:
        if word.isalpha() and word.type != "NAME" and ("NAME" in expected or word is not found):
            return found.place.error(_SLUG, f"unexpected '{found}'", f"'{word}' is a reserved word; {wanted}")
    return found.place.error(_SLUG, f"unexpected '{found}'", wanted)
