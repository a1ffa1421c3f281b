"""Reads a path that the user typed: its steps, and what may happen between them."""

import re
from enum import StrEnum
from typing import NamedTuple

from pathproof.explain.places import Place, read_place
from pathproof.facts.errors import UserError

# Only double quotes group, since a case label may hold single ones.
_WORD = re.compile(r'"([^"]+)"|(\S+)')
_FORM = "write steps as FILE:LINE[:COLUMN][:OUTCOME], with nothing or one of `...`, `next`, `calls`, `returns` between"


class Link(StrEnum):
    """How a step follows the one before."""

    ANYTHING = "..."
    LATER = ""  # In the same call of one function. Between two functions, as CALLS or as RETURNS.
    NEXT = "next"  # In the same call, with no decision in between.
    CALLS = "calls"  # During a call that the earlier step's activation makes.
    RETURNS = "returns"  # In an activation that was waiting on a call while the earlier step ran.


class TypedStep(NamedTuple):
    link: Link
    place: Place


def read_path(text: str) -> list[TypedStep]:
    steps: list[TypedStep] = []
    link = Link.LATER
    for word in (quoted or bare for quoted, bare in _WORD.findall(text)):
        if place := read_place(word):
            steps.append(TypedStep(link if steps else Link.ANYTHING, place))
            link = Link.LATER
        elif word not in tuple(Link):
            raise UserError("bad-path", f"`{word}` is not a step of a path", _FORM)
        elif link is not Link.LATER or (not steps and word != Link.ANYTHING):
            raise UserError("bad-path", f"`{word}` does not follow a step", _FORM)
        else:
            link = Link(word)
    if not steps or link not in (Link.LATER, Link.ANYTHING):
        raise UserError("bad-path", "the path does not end in a step", _FORM)
    return steps


def write_path(steps: list[TypedStep]) -> str:
    words = [str(word) for step in steps for word in step if word][1:]
    return " ".join(f'"{word}"' if " " in word else word for word in words)
