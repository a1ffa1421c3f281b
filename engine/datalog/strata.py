"""Orders relations so that each is computed after those that it reads."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pathproof.datalog.syntax import Aggregation, Atom, Constant, Literal, Rule
from pathproof.datalog.values import Row


@dataclass(eq=False)
class Stratum:
    """Relations that depend on one another, and so are computed together."""

    relations: list[str]
    rules: list[Rule]
    reads: list[str]
    """The relations of earlier strata that its rules mention."""
    facts: dict[str, list[Row]] = field(default_factory=dict)
    """The rows that are written as facts, which are not among `rules`."""
    loops: bytes | None = None
    """Its rules as Python code, if they can be."""

    @property
    def name(self) -> str:
        return ", ".join(self.relations)


def _uses(body: list[Literal], aggregated: bool = False) -> Iterator[tuple[Atom, bool]]:
    """Each atom of `body`, and whether it is inside an aggregate."""
    for literal in body:
        if isinstance(literal, Atom):
            yield literal, aggregated
        elif isinstance(literal, Aggregation):
            yield from _uses(literal.aggregate.body, aggregated=True)


def relations_read(rules: list[Rule]) -> set[str]:
    return {atom.relation for rule in rules for atom, _ in _uses(rule.body)}


def stratify(names: list[str], rules: list[Rule]) -> list[Stratum]:
    import networkx  # Slow to import, and a cached program does not need it.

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
        row = tuple(term.value for term in rule.head.arguments if isinstance(term, Constant))
        if rule.body or len(row) < len(rule.head.arguments):
            stratum.rules.append(rule)
        else:
            stratum.facts.setdefault(rule.head.relation, []).append(row)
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
