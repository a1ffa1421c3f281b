"""Finds the loops of a graph, however they are entered, and puts its nodes in an order to visit them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property


@dataclass(eq=False)
class Loop:
    """A round starts at a head and ends on the next edge to one."""

    nodes: frozenset[int]
    heads: list[int]
    items: list[int | Loop]

    @cached_property
    def height(self) -> int:
        return 1 + max((each.height for each in self.items if isinstance(each, Loop)), default=0)


@dataclass
class Layout:
    """Only the nodes that the entry leads to are among the items."""

    successors: list[list[int]]
    items: list[int | Loop]

    @cached_property
    def reached(self) -> frozenset[int]:
        return frozenset(node for item in self.items for node in (item.nodes if isinstance(item, Loop) else [item]))

    @cached_property
    def loops(self) -> list[Loop]:
        found, pending = [], list(self.items)
        while pending:
            if isinstance(item := pending.pop(), Loop):
                found.append(item)
                pending += item.items
        return found

    @cached_property
    def sizes(self) -> list[int]:
        """How many visits it takes, by the height up to which loops show two rounds."""
        return [sum(each.values()) for each in self.copies]

    @cached_property
    def copies(self) -> list[dict[int, int]]:
        """How often each node is visited, by the height up to which loops show two rounds."""
        found = [dict.fromkeys(self.reached, 1)]
        for height in range(1, 1 + max((loop.height for loop in self.loops), default=0)):
            doubled = {node for loop in self.loops if loop.height == height for node in loop.nodes}
            found.append({node: count << (node in doubled) for node, count in found[-1].items()})
        return found

    @cached_property
    def surely_ends(self) -> bool:
        """Whether every path gets to the last node."""
        return not self.loops and all(
            self.successors[each] or each == len(self.successors) - 1 for each in self.reached
        )

    def leading_to(self, ends: list[int]) -> set[int]:
        predecessors: list[list[int]] = [[] for _ in self.successors]
        for node, successors in enumerate(self.successors):
            for each in successors:
                predecessors[each].append(node)
        return reached_from(ends, predecessors)


def lay_out(successors: list[list[int]]) -> Layout:
    return Layout(successors, _order(successors, reached_from([0], successors), {0}, set()))


def reached_from(starts: list[int], neighbours: list[list[int]] | dict[int, list[int]]) -> set[int]:
    reached, pending = set(starts), list(starts)
    while pending:
        fresh = [each for each in neighbours[pending.pop()] if each not in reached]
        reached.update(fresh)
        pending += fresh
    return reached


def _order(successors: list[list[int]], nodes: set[int], entered: set[int], heads: set[int]) -> list[int | Loop]:
    """Edges to `heads` are left out. `entered` holds the nodes that something outside `nodes` leads to."""
    edges = [(node, each) for node in sorted(nodes) for each in successors[node] if each in nodes and each not in heads]
    if all(source < target for source, target in edges):
        return [*sorted(nodes)]
    import networkx as nx  # It takes longer to import than a function with no loop takes to prove.

    graph: nx.DiGraph[int] = nx.DiGraph(edges)
    graph.add_nodes_from(nodes)
    parts = nx.condensation(graph)
    part_of = parts.graph["mapping"]
    entered = entered | {target for source, target in edges if part_of[source] != part_of[target]}
    items: list[int | Loop] = []
    for part in nx.lexicographical_topological_sort(parts, key=lambda each: min(parts.nodes[each]["members"])):
        members: set[int] = parts.nodes[part]["members"]
        first = min(members)
        if len(members) == 1 and not graph.has_edge(first, first):
            items.append(first)
        else:
            own_heads = members & entered
            items.append(Loop(frozenset(members), sorted(own_heads), _order(successors, members, own_heads, own_heads)))
    return items
