"""A checked program, split into strata."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import networkx

from pathproof.datalog.check import check
from pathproof.datalog.components import instantiate
from pathproof.datalog.normalise import normalise
from pathproof.datalog.parser import parse
from pathproof.datalog.schema import Declaration, Types, declare
from pathproof.datalog.souffle_tool import declared_relations
from pathproof.datalog.sources import Passage, read_passages
from pathproof.datalog.syntax import UNSUPPORTED, Aggregation, Atom, Literal, Rule, TypeDefinition
from pathproof.facts.errors import UserError


@dataclass(eq=False)
class Stratum:
    """Relations that depend on one another, and so are computed together."""

    relations: list[str]
    rules: list[Rule]
    reads: list[str]
    """The relations of earlier strata that its rules mention."""

    @property
    def name(self) -> str:
        return ", ".join(self.relations)


@dataclass
class Program:
    relations: dict[str, Declaration]
    strata: list[Stratum]
    """Each comes after those that it reads."""
    passages: list[Passage]
    """Its text, with includes followed."""
    needs_souffle: bool = False
    """Its rules are unknown, and all relations count as one stratum."""

    @classmethod
    def load(
        cls, files: Sequence[Path | Passage], include_dirs: Sequence[Path] = (), engine: str = "embedded"
    ) -> "Program":
        """For an `engine` other than the embedded one, the rules may use anything that Soufflé has."""
        passages = read_passages(files, include_dirs)
        try:
            return cls._checked(passages)
        except RecursionError:
            raise UserError("datalog-limit", "the rules are nested too deeply", "split the longest term") from None
        except UserError as error:
            if engine == "embedded" or error.slug != UNSUPPORTED:
                raise
        relations = declared_relations(passages)
        return cls(relations, [Stratum(list(relations), [], [])], passages, needs_souffle=True)

    @classmethod
    def _checked(cls, passages: list[Passage]) -> "Program":
        items = instantiate(parse(passages), {})
        types = Types(item for item in items if isinstance(item, TypeDefinition))
        relations = declare(items, types)
        rules = [normalise(item) for item in items if isinstance(item, Rule)]
        for rule in rules:
            check(rule, relations, types)
        return cls(relations, _stratify(list(relations), rules), passages)


def _uses(body: list[Literal], aggregated: bool = False) -> Iterator[tuple[Atom, bool]]:
    """Each atom of `body`, and whether it is inside an aggregate."""
    for literal in body:
        if isinstance(literal, Atom):
            yield literal, aggregated
        elif isinstance(literal, Aggregation):
            yield from _uses(literal.aggregate.body, aggregated=True)


def relations_read(rules: list[Rule]) -> set[str]:
    return {atom.relation for rule in rules for atom, _ in _uses(rule.body)}


def _stratify(names: list[str], rules: list[Rule]) -> list[Stratum]:
    feeds: networkx.DiGraph[str] = networkx.DiGraph()
    feeds.add_nodes_from(names)
    feeds.add_edges_from((atom.relation, rule.head.relation) for rule in rules for atom, _ in _uses(rule.body))
    condensed = networkx.condensation(feeds)
    strata = []
    for node in networkx.topological_sort(condensed):
        members = condensed.nodes[node]["members"]
        reads = {source for member in members for source in feeds.predecessors(member)} - members
        strata.append(Stratum(sorted(members), [], sorted(reads)))
    stratum_of = {name: stratum for stratum in strata for name in stratum.relations}
    for rule in rules:
        stratum = stratum_of[rule.head.relation]
        stratum.rules.append(rule)
        for atom, aggregated in _uses(rule.body):
            if (aggregated or atom.negated) and stratum_of[atom.relation] is stratum:
                cycle = [
                    rule.head.relation,
                    *reversed(networkx.shortest_path(feeds, rule.head.relation, atom.relation)),
                ]
                raise atom.place.error(
                    "datalog-cycle",
                    f"'{cycle[0]}' depends on itself through {'an aggregate' if aggregated else 'negation'}: "
                    + " -> ".join(cycle),
                    f"'{atom.relation}' must be complete before this rule runs; derive it without '{cycle[0]}'",
                )
    return strata
