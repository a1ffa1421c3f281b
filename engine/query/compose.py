"""Makes a whole program of a user's rules.

It is separate from pathproof's own rules: each of their relations that it names becomes one of its inputs. So a user
may declare any name, whatever pathproof calls its own relations.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pathproof.datalog import Declaration, Program
from pathproof.datalog.schema import NUMBER
from pathproof.datalog.sources import STRING, Passage, read_passages, without_comments
from pathproof.datalog.syntax import UNSUPPORTED, Place
from pathproof.datalog.values import Row
from pathproof.facts.errors import UserError
from pathproof.options import Options
from pathproof.query.expressions import as_passages, inferred_declarations, undeclared_heads
from pathproof.query.knowledge import INCLUDE_DIRS, Knowledge, vocabulary

_GENERATED = Place("(declarations)", 1, 1)
_NAME = r"[A-Za-z_?][\w?]*(?:\.[A-Za-z_?][\w?]*)*"


def split_rules(options: Options) -> tuple[list[Path], Options]:
    """The files that are queries, and the options with only those that extend the analysis."""
    queries = [
        file for file in options.datalog_files if not re.search(r"\bcriterion\s*\([^()]*\)\s*(\.|:-)", _heads(file))
    ]
    return queries, replace(options, rules=tuple(file for file in options.rules if file not in queries))


def _heads(file: Path) -> str:
    """Its code without the bodies of rules."""
    return re.sub(r":-.*?\.(?=\s|$)", ":-", _code(read_passages([file], INCLUDE_DIRS)), flags=re.DOTALL)


def _code(passages: Sequence[Passage]) -> str:
    return re.sub(STRING, '""', "\n".join(without_comments(passage.text) for passage in passages))


def compose(files: Sequence[Path], expressions: Sequence[str], shipped: Program, engine: str) -> Program:
    try:
        program = Program.load(_whole_text(files, expressions, shipped), engine=engine)
    except UserError as error:
        if engine == "embedded" or error.slug != UNSUPPORTED:
            raise
        remedy = "write a rule with its `.decl` and `.output`; the short forms of -e read only the embedded dialect"
        raise replace(error, remedy=remedy) from None
    if not any(each.is_output for each in program.relations.values()):
        remedy = "add `.output NAME` to the rules, or try -e 'calls(Caller, Callee)'"
        raise UserError("query-no-output", "the query has no output relation", remedy)
    return program


def _whole_text(files: Sequence[Path], expressions: Sequence[str], shipped: Program) -> list[Passage]:
    loose = as_passages(expressions)
    passages = read_passages([*files, *loose], INCLUDE_DIRS)
    code = _code(passages)
    declared = set(re.findall(_NAME, " ".join(re.findall(r"\.decl\s([^(]*)", code))))
    heads = undeclared_heads(loose, declared)
    # In `X = Y.b(Z)`, a clause ends in the middle of what looks like one name.
    named = {name for word in re.findall(_NAME, code) for name in (word, word.rpartition(".")[2])}
    others = [each for each in shipped.relations.values() if each.name not in declared and each.name not in heads]
    borrowed = [replace(each, is_input=True) for each in others if each.name in named or each.is_output]
    # The rest of the vocabulary is declared only so that a misspelt name gets a suggestion from it.
    unused = set(vocabulary(shipped)) - {each.name for each in borrowed}
    borrowed += [replace(each, is_input=False) for each in others if each.name in unused]
    own_types = set(re.findall(rf"\.type\s+({_NAME})", code))
    passages.append(Passage(_GENERATED, _declarations(borrowed, shipped, own_types)))
    if heads:
        shown = "" if ".output" in _code(loose) else f".output {heads[-1]}"
        passages.append(Passage(_GENERATED, f"{inferred_declarations(passages, heads)}\n{shown}"))
    return passages


def _declarations(borrowed: Sequence[Declaration], shipped: Program, own_types: set[str]) -> str:
    types = {each.name.text: each for each in shipped.types if each.name.text not in own_types}
    while lacking := [name for name, each in types.items() if any(part.text in own_types for part in each.parts)]:
        own_types = own_types.union(lacking)
        types = {name: each for name, each in types.items() if name not in lacking}
    lines = [
        f".type {name} {'<:' if each.is_subtype else '='} {' | '.join(part.text for part in each.parts)}"
        for name, each in types.items()
    ]
    for relation in borrowed:
        columns = (f"{each.name}: {each.type if each.type in types else each.kind}" for each in relation.columns)
        lines += [f".decl {relation.name}({', '.join(columns)})"]
        lines += [f".input {relation.name}"] * relation.is_input + [f".output {relation.name}"] * relation.is_output
    return "\n".join(lines)


def given_rows(inputs: Sequence[Declaration], knowledge: Knowledge) -> dict[str, list[Row]]:
    """An input that pathproof does not have is read from NAME.facts, beside the file that declares it."""
    known = knowledge.rules.relations
    own = {each.name: _read_facts(each) for each in inputs if each.name not in known}
    return own | knowledge.rows([each.name for each in inputs if each.name in known])


def _read_facts(relation: Declaration) -> list[Row]:
    file = Path(relation.place.file).with_name(f"{relation.name}.facts")
    try:
        lines = file.read_text(encoding="utf-8-sig", errors="surrogateescape").split("\n")
    except OSError as error:
        cause = f"cannot read the rows of '{relation.name}' from {file}: {error.strerror}"
        raise relation.place.error("query-facts", cause, "write them there, with tabs between columns") from None
    rows = []
    for number, line in enumerate(lines, 1):
        fields = zip(relation.columns, line.split("\t"), strict=True)
        try:
            rows += [tuple(int(text) if each.kind == NUMBER else text for each, text in fields)] if line else []
        except ValueError:
            remedy = f"give it {', '.join(each.kind for each in relation.columns)}, with tabs between"
            cause = f"this row does not fit '{relation.name}'"
            raise UserError("query-facts", cause, remedy, str(file), number) from None
    return rows
