"""GNU C's attributes, and what they say of a symbol."""

from collections.abc import Iterator
from typing import NamedTuple

from pathproof.facts.c.tokens import Preprocessed, is_identifier
from pathproof.facts.ir import Trait

ALIASES = ("alias", "weakref", "ifunc")
TRAITS = {
    "noreturn": Trait.NO_RETURN,
    "returns_twice": Trait.RETURNS_TWICE,
    "pure": Trait.PURE,
    "const": Trait.PURE,
    **dict.fromkeys(("weak", "weak_import", "selectany"), Trait.WEAK),
    **dict.fromkeys(("used", "retain", "section", "constructor", "destructor", "externally_visible"), Trait.KEPT),
    **dict.fromkeys(("interrupt", "interrupt_handler", "isr", "signal", "naked"), Trait.UNCONTROLLED),
    **dict.fromkeys(ALIASES, Trait.UNCONTROLLED | Trait.WEAK),
}


class Attribute(NamedTuple):
    name: str
    arguments: range  # Token numbers.


def attributes_in(tokens: Preprocessed, opener: int) -> Iterator[Attribute]:
    words, index = tokens.words, opener + 1
    while index < tokens.partner[opener]:
        name, arguments = words[index], range(0)
        if is_identifier(name):
            if words[index + 1] == "(":
                arguments = range(index + 2, tokens.partner[index + 1])
                index = arguments.stop
            yield Attribute(name.strip("_").lower(), arguments)
        index += 1
