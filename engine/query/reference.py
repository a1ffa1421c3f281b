"""Writes the relation reference from the declarations: python -m pathproof.query.reference > docs/relations.md"""

from collections.abc import Iterable, Iterator

from pathproof.datalog import Declaration
from pathproof.options import RULES, SCHEMA, Options
from pathproof.query.knowledge import VOCABULARY, shipped_rules, vocabulary

_INTRODUCTION = """# Relations

Generated from the declarations by `python -m pathproof.query.reference > docs/relations.md`.
[Queries](queries.md) shows how to use them. A query may also name any relation that the files in `rules/` declare;
those are documented where they are declared, and may change."""

_SECTIONS = {
    VOCABULARY: ("Vocabulary", "Stable, and in the terms of the source. A `Point` is one moment in one function."),
    RULES / "obligation.dl": ("Criteria", "A criterion is a rule file that derives these rows."),
    SCHEMA: (
        "Facts",
        "What pathproof reads from C, and `pathproof facts` exports. A `Node`, a `Call` and a `Function` are\n"
        "points; a function is numbered as its entry, and function 1 is all code outside the program. Object 0 is\n"
        "all memory that outside code can reach. Offsets count bits.",
    ),
}


def reference() -> str:
    rules = shipped_rules(Options())
    parts = [_INTRODUCTION]
    for file, (title, summary) in _SECTIONS.items():
        names = vocabulary(rules) if file == VOCABULARY else rules.relations
        relations = [rules.relations[name] for name in names if rules.relations[name].place.file == str(file)]
        parts += [f"## {title}", summary, "\n".join(_table(relations))]
    return "\n\n".join(parts) + "\n"


def _table(relations: Iterable[Declaration]) -> Iterator[str]:
    yield "| Relation | A row means |"
    yield "|---|---|"
    for relation in relations:
        columns = ", ".join(f"{column.name}: {column.type}" for column in relation.columns)
        meaning = " ".join(relation.doc.replace("\n  ", "<br>").split()).replace("|", "\\|")
        yield f"| `{relation.name}({columns})` | {meaning} |"


if __name__ == "__main__":
    print(reference(), end="")
