"""The short forms that `-e` allows: a bare name, a bare body, and rules whose relations are not declared."""

import re
from collections.abc import Sequence

from pathproof.datalog.check import head_types
from pathproof.datalog.components import instantiate
from pathproof.datalog.normalise import normalise
from pathproof.datalog.parser import parse
from pathproof.datalog.schema import Column, Declaration, Types, declare
from pathproof.datalog.sources import STRING, Passage, without_comments
from pathproof.datalog.strata import relations_read
from pathproof.datalog.syntax import (
    UNSUPPORTED,
    Place,
    RelationDefinition,
    Rule,
    TypeDefinition,
    Variable,
    terms_of,
    variables_of,
)
from pathproof.facts.errors import UserError

FILE = "-e"
"""Messages treat the expressions as the lines of a file with this name."""


def as_passages(expressions: Sequence[str]) -> list[Passage]:
    passages: list[Passage] = []
    line, goals = 1, 0
    for text in expressions:
        start, code = Place(FILE, line, 1), re.sub(STRING, '""', without_comments(text)).strip()
        line += text.count("\n") + 1
        written = [Passage(start, text)]
        full_stop = [Passage(Place(FILE, line - 1, len(text) - text.rfind("\n")), ".")] * (not code.endswith("."))
        if re.fullmatch(r"\w[\w.]*", code):
            passages += [Passage(start, ".output "), *written]
        elif not code or re.search(r"(^|\s)[.#][a-z]+\s", code):
            passages += written
        elif ":-" in code or re.search(r"\)\s*\.\s*\w", code):
            passages += written + full_stop
        else:
            goals += 1
            passages += _goal(f"answer{goals if goals > 1 else ''}", written + full_stop)
    return passages


def _goal(name: str, body: list[Passage]) -> list[Passage]:
    """A rule that shows the variables that every case of `body` has, but for those that start with `_`."""
    start = body[0].start
    cases = [
        [variable.name for literal in rule.body for variable in variables_of(terms_of(literal))]
        for rule in parse([Passage(start, f"{name}() :- "), *body])
        if isinstance(rule, Rule)
    ]
    shown = [each for each in dict.fromkeys(cases[0]) if each[0] != "_" and all(each in case for case in cases)]
    return [Passage(start, f".output {name}"), Passage(start, f"{name}({', '.join(shown)}) :- "), *body]


def undeclared_heads(passages: Sequence[Passage], declared: set[str]) -> list[str]:
    """One for each rule, in order."""
    try:
        items = parse(passages)
    except UserError as error:
        if error.slug != UNSUPPORTED:
            raise
        return []
    return [item.head.relation for item in items if isinstance(item, Rule) and item.head.relation not in declared]


def inferred_declarations(passages: Sequence[Passage], heads: Sequence[str]) -> str:
    """Each of `heads` gets its types from the first of its rules that reads only known relations."""
    items = instantiate(parse(passages), {})
    types = Types(item for item in items if isinstance(item, TypeDefinition))
    relations = declare([item for item in items if isinstance(item, RelationDefinition)], types)
    waiting = [normalise(item) for item in items if isinstance(item, Rule) and item.head.relation in heads]
    lines = []
    while waiting := [rule for rule in waiting if rule.head.relation not in relations]:
        rule = next((rule for rule in waiting if relations_read([rule]) & set(heads) <= relations.keys()), None)
        if rule is None:
            head = waiting[0].head
            cause = f"each rule for '{head.relation}' needs a relation whose types are not known yet"
            raise head.place.error("datalog-type", cause, "add a rule that starts the recursion, or a '.decl'")
        names = [term.name if isinstance(term, Variable) else "" for term in rule.head.arguments]
        columns = tuple(
            Column(
                name if name.isidentifier() and name not in names[:index] else f"Column{index + 1}",
                found.name if found.name in types.resolved else found.kind,
                found.kind,
            )
            for index, (name, found) in enumerate(zip(names, head_types(rule, relations, types), strict=True))
        )
        relations[rule.head.relation] = Declaration(rule.head.relation, columns, "", rule.head.place)
        lines.append(f".decl {rule.head.relation}({', '.join(f'{each.name}: {each.type}' for each in columns)})")
    return "\n".join(lines)
