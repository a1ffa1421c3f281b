"""Types and relation declarations."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from pathproof.datalog.syntax import Directive, Item, Name, Place, RelationDefinition, TypeDefinition, suggest

NUMBER = "number"
SYMBOL = "symbol"


@dataclass(frozen=True, slots=True)
class Type:
    """A union of subtypes, each given as its path from `number` or `symbol`. Constants have no path: they fit all."""

    name: str
    kind: str
    paths: frozenset[tuple[str, ...]] = frozenset()

    def within(self, other: "Type") -> bool:
        return self is other or (self.kind == other.kind and all(other._holds(path) for path in self.paths))

    def meet(self, other: "Type") -> "Type | None":
        """The type of the values that belong to both, if there can be any."""
        if self.kind != other.kind:
            return None
        if not other.paths or (self.paths and self.within(other)):
            return self
        if not self.paths or other.within(self):
            return other
        paths = frozenset([*filter(other._holds, self.paths), *filter(self._holds, other.paths)])
        return Type(" | ".join(sorted(path[-1] for path in paths)), self.kind, paths) if paths else None

    def _holds(self, path: tuple[str, ...]) -> bool:
        return any(path[: len(own)] == own for own in self.paths)


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: str
    """The type as declared."""
    kind: str
    """`"number"` or `"symbol"`."""
    supertypes: frozenset[str] = field(default=frozenset(), compare=False)
    """The subtypes that hold all its values. An alias is not listed."""


@dataclass(frozen=True, slots=True)
class Declaration:
    name: str
    columns: tuple[Column, ...]
    doc: str
    place: Place = field(compare=False)
    is_input: bool = False
    is_output: bool = False


class Types:
    def __init__(self, definitions: Iterable[TypeDefinition]) -> None:
        self.resolved = {kind: Type(kind, kind, frozenset([(kind,)])) for kind in (NUMBER, SYMBOL)}
        self._definitions: dict[str, TypeDefinition] = {}
        for definition in definitions:
            text, place = definition.name
            if text in self._definitions or text in (NUMBER, SYMBOL, "float", "unsigned"):
                remedy = "rename it; a file that is included twice needs '#pragma once'"
                raise place.error("datalog-duplicate", f"type '{text}' is already defined", remedy)
            self._definitions[text] = definition
        for definition in self._definitions.values():
            self.find(definition.name)

    def find(self, name: Name, within: tuple[str, ...] = ()) -> Type:
        text, place = name
        if text in self.resolved:
            return self.resolved[text]
        if text in ("float", "unsigned"):
            raise place.unsupported(f"the type '{text}'", "use 'number', which is a signed 64-bit integer")
        if text not in self._definitions:
            remedy = suggest(text, [NUMBER, SYMBOL, *self._definitions], f"define it: '.type {text} <: symbol'")
            raise place.error("datalog-unknown-name", f"there is no type '{text}'", remedy)
        if text in within:
            raise place.error("datalog-cycle", f"type '{text}' is defined by itself", "base it on 'number' or 'symbol'")
        definition = self._definitions[text]
        parts = [self.find(part, (*within, text)) for part in definition.parts]
        self.resolved[text] = _combine(definition, parts)
        return self.resolved[text]


def _combine(definition: TypeDefinition, parts: list[Type]) -> Type:
    text, place = definition.name
    if len({part.kind for part in parts}) > 1:
        raise place.error("datalog-type", f"union '{text}' mixes numbers and symbols", "use one type for each kind")
    paths = frozenset(path for part in parts for path in part.paths)
    if definition.is_subtype:
        if len(paths) > 1:
            raise place.error("datalog-type", f"'{text}' is a subtype of a union", "derive it from one of the members")
        paths = frozenset((*path, text) for path in paths)
    return Type(text, parts[0].kind, paths)


def declare(items: list[Item], types: Types) -> dict[str, Declaration]:
    relations: dict[str, Declaration] = {}
    for item in items:
        if isinstance(item, RelationDefinition):
            text, place = item.name
            if text in relations:
                remedy = f"it is also at {relations[text].place}; a file that is included twice needs '#pragma once'"
                raise place.error("datalog-duplicate", f"relation '{text}' is declared twice", remedy)
            relations[text] = Declaration(text, _columns(item, types), item.doc, place)
    for item in items:
        if isinstance(item, Directive):
            declaration = find_relation(relations, *item.relation)
            if item.keyword == ".input":
                relations[declaration.name] = replace(declaration, is_input=True)
            elif item.keyword == ".output":
                relations[declaration.name] = replace(declaration, is_output=True)
    return relations


def _columns(definition: RelationDefinition, types: Types) -> tuple[Column, ...]:
    columns: dict[str, Column] = {}
    for (text, place), type_name in definition.columns:
        if text in columns:
            raise place.error("datalog-duplicate", f"column '{text}' is declared twice", "rename one of them")
        found = types.find(type_name)
        columns[text] = Column(text, type_name.text, found.kind, frozenset.intersection(*map(frozenset, found.paths)))
    return tuple(columns.values())


def find_relation(relations: dict[str, Declaration], name: str, place: Place) -> Declaration:
    if name not in relations:
        remedy = suggest(name, relations, "declare it with '.decl'")
        raise place.error("datalog-unknown-name", f"there is no relation '{name}'", remedy)
    return relations[name]
