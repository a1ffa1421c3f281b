"""Replaces each `.init` with a renamed copy of its component."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count

from pathproof.datalog.syntax import (
    Aggregate,
    Atom,
    Call,
    Cast,
    Comparison,
    Component,
    Directive,
    Instance,
    Item,
    Literal,
    Name,
    RelationDefinition,
    Rule,
    Term,
    TypeDefinition,
    suggest,
)

_MAX_INSTANCES = 10_000


def instantiate(items: list[Item], outer: Mapping[str, Component]) -> list[Item]:
    """`items` without components and instances. `outer` holds the components of the enclosing scopes."""
    return _flatten(items, outer, (), count(1))


def _flatten(
    items: list[Item], outer: Mapping[str, Component], within: tuple[Component, ...], instances: Iterator[int]
) -> list[Item]:
    _check_unique("component", [item.name for item in items if isinstance(item, Component)])
    _check_unique("instance", [item.name for item in items if isinstance(item, Instance)])
    visible = {**outer, **{item.name.text: item for item in items if isinstance(item, Component)}}
    flat: list[Item] = []
    for item in items:
        if isinstance(item, Instance):
            component = _find(item.component, visible, within)
            if next(instances) > _MAX_INSTANCES:
                cause = f"the components multiply out to over {_MAX_INSTANCES:,} instances"
                raise item.name.place.error("datalog-limit", cause, "tell the copies apart by a column instead")
            content = _flatten(component.items, visible, (*within, component), instances)
            renaming = _Renaming(
                prefix=item.name.text,
                relations={part.name.text for part in content if isinstance(part, RelationDefinition)},
                types={part.name.text for part in content if isinstance(part, TypeDefinition)},
            )
            flat += map(renaming.item, content)
        elif not isinstance(item, Component):
            flat.append(item)
    return flat


def _check_unique(what: str, names: list[Name]) -> None:
    first: dict[str, Name] = {}
    for name in names:
        if name.text in first:
            remedy = f"rename it, or the one at {first[name.text].place}"
            raise name.place.error("datalog-duplicate", f"{what} '{name.text}' is defined twice", remedy)
        first[name.text] = name


def _find(name: Name, visible: Mapping[str, Component], within: tuple[Component, ...]) -> Component:
    if name.text not in visible:
        remedy = suggest(name.text, visible, "define it with '.comp'")
        raise name.place.error("datalog-unknown-name", f"there is no component '{name.text}'", remedy)
    if any(component is visible[name.text] for component in within):
        raise name.place.error("datalog-cycle", f"component '{name.text}' contains itself", "remove this '.init'")
    return visible[name.text]


@dataclass
class _Renaming:
    """Prefixes the names that a component declares, and leaves the others to the scopes around it."""

    prefix: str
    relations: set[str]
    types: set[str]

    def item(self, item: Item) -> Item:
        if isinstance(item, Rule):
            return Rule(self._atom(item.head), [self._literal(literal) for literal in item.body])
        if isinstance(item, TypeDefinition):
            parts = [self._name(part, self.types) for part in item.parts]
            return replace(item, name=self._name(item.name, self.types), parts=parts)
        if isinstance(item, RelationDefinition):
            columns = [(column, self._name(type_name, self.types)) for column, type_name in item.columns]
            return replace(item, name=self._name(item.name, self.relations), columns=columns)
        assert isinstance(item, Directive)
        return replace(item, relation=self._name(item.relation, self.relations))

    def _name(self, name: Name, declared: set[str]) -> Name:
        return Name(f"{self.prefix}.{name.text}", name.place) if name.text in declared else name

    def _atom(self, atom: Atom) -> Atom:
        name = self._name(Name(atom.relation, atom.place), self.relations)
        return Atom(name.text, [self._term(term) for term in atom.arguments], atom.place, atom.negated)

    def _literal(self, literal: Literal) -> Literal:
        if isinstance(literal, Atom):
            return self._atom(literal)
        assert isinstance(literal, Comparison)
        return replace(literal, left=self._term(literal.left), right=self._term(literal.right))

    def _term(self, term: Term) -> Term:
        if isinstance(term, Call):
            return replace(term, arguments=[self._term(argument) for argument in term.arguments])
        if isinstance(term, Cast):
            return Cast(self._term(term.term), self._name(term.type, self.types), term.place)
        if isinstance(term, Aggregate):
            body = [self._literal(literal) for literal in term.body]
            return replace(term, target=term.target and self._term(term.target), body=body)
        return term
