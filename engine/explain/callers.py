"""Looks for an entry under which an obligation that its callers rule out is no longer proved infeasible."""

from collections.abc import Sequence
from dataclasses import replace

from pathproof.analysis import Analysis
from pathproof.model import Obligation, Verdict

ENTRIES_TRIED = 4


def opening_entries(analysis: Analysis, obligations: Sequence[Obligation]) -> dict[str, tuple[str, ...]]:
    """By the id of each obligation, the functions that leave it open when one of them is the only entry."""
    found: dict[str, tuple[str, ...]] = {each.id: () for each in obligations}
    criteria = tuple(sorted({each.criterion for each in obligations}))
    functions = tuple(sorted({each.function for each in obligations}))
    for entry in _entries_to_try(analysis, obligations) if obligations else ():
        options = replace(analysis.options, criteria=criteria, functions=functions, entries=(entry,), unit=False)
        other = Analysis(analysis.compilations, options)
        other.program = analysis.program
        for each in other.result.obligations:
            if each.id in found and each.verdict is not Verdict.INFEASIBLE:
                found[each.id] += (entry,)
    return found


def _entries_to_try(analysis: Analysis, obligations: Sequence[Obligation]) -> list[str]:
    """Callers that the entries leave out come first, then the nearest of the others, then the functions themselves."""
    from networkx import bfs_layers  # Slow to import, and most explanations need no graph.

    from pathproof.graphs import call_graph

    knowledge, graph = analysis.knowledge, call_graph(analysis, patterns=False)
    own = {step.function for each in obligations for step in each.steps}
    entries = {knowledge.bodies[each].name for each in knowledge.roots if each in knowledge.bodies}
    running = {knowledge.bodies[each].name for each in knowledge.reachable if each in knowledge.bodies}
    ends = [node for node in graph if graph.nodes[node]["text"] in own]
    callers = [
        (name in running, distance, name)
        for distance, layer in enumerate(bfs_layers(graph.reverse(copy=False), ends))
        for node in layer
        if (name := graph.nodes[node]["text"]) not in own | entries
    ]
    nearest = list(dict.fromkeys(name for _, _, name in sorted(callers)))
    return [*nearest[: ENTRIES_TRIED - 1], *sorted(own - entries)][:ENTRIES_TRIED]
