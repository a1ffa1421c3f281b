"""Orders relations so that each is computed after those that it reads."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from pathproof.datalog.syntax import Aggregation, Atom, Constant, Literal, Rule
from pathproof.datalog.values import Row
from pathproof.facts.errors import UserError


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


def _groups(reads: dict[str, list[str]]) -> list[set[str]]:
    """The sets of mutually recursive relations, each after those that it reads."""
    with suppress(CycleError):
        others = {name: [each for each in sources if each != name] for name, sources in reads.items()}
        return [{name} for name in TopologicalSorter(others).static_order()]
    import networkx  # It takes longer to import than most queries take to run.

    condensed = networkx.condensation(networkx.DiGraph(reads).reverse())
    return [condensed.nodes[node]["members"] for node in networkx.topological_sort(condensed)]


def _cycle_error(head: str, atom: Atom, through: str, reads: dict[str, list[str]]) -> UserError:
    import networkx

    cycle = " -> ".join([head, *networkx.shortest_path(networkx.DiGraph(reads), atom.relation, head)])
    remedy = f"'{atom.relation}' must be complete before this rule runs; derive it without '{head}'"
    return atom.place.error("datalog-cycle", f"'{head}' depends on itself through {through}: {cycle}", remedy)


def stratify(names: list[str], rules: list[Rule]) -> list[Stratum]:
    reads: dict[str, list[str]] = {name: [] for name in names}
    for rule in rules:
        reads[rule.head.relation] += [atom.relation for atom, _ in _uses(rule.body)]
    strata = [
        Stratum(sorted(group), [], sorted({source for name in group for source in reads[name]} - group))
        for group in _groups(reads)
    ]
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
                raise _cycle_error(rule.head.relation, atom, "an aggregate" if aggregated else "negation", reads)
    return strata
