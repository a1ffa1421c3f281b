"""A function's graph in basic blocks, for the viewer to draw."""

from collections import Counter
from typing import Any

from pathproof.facts.ir import ENTRY, Branch, Node, Span, Store
from pathproof.model import Step
from pathproof.prove.loops import reached_from
from pathproof.report.flow import Flow


class Drawing:
    """Block 0 is the entry."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._nodes = nodes = flow.function.nodes
        # Code after a `return` makes empty nodes, which are not worth a box. Dead code with text is.
        starts = [number for number, node in enumerate(nodes) if number == ENTRY or _spans(node)]
        kept = reached_from(starts, [node.successors for node in nodes])
        entered = Counter(each for number in kept for each in nodes[number].successors)
        continues = {
            number: following
            for number in kept
            if len(nodes[number].successors) == 1 and not isinstance(nodes[number].action, Branch)
            if entered[following := nodes[number].successors[0]] == 1 and number < following < flow.function.exit
        }
        self._chains: list[list[int]] = []
        for leader in sorted(kept - set(continues.values())):
            self._chains.append(chain := [leader])
            while chain[-1] in continues:
                chain.append(continues[chain[-1]])
        self._block_of = {node: block for block, chain in enumerate(self._chains) for node in chain}

    @property
    def blocks(self) -> list[dict[str, Any]]:
        return list(map(self._block, self._chains))

    def locate(self, step: Step) -> list[tuple[int, int, int | None]]:
        """Block, node and outcome."""
        found = dict.fromkeys(self._flow.locate(step))
        return [(self._block_of[node], node, outcome) for node, outcome in found if node in self._block_of]

    def _block(self, chain: list[int]) -> dict[str, Any]:
        nodes = [self._nodes[number] for number in chain]
        spans = [span for node in nodes for span in _spans(node)]
        branch = nodes[-1].action if isinstance(nodes[-1].action, Branch) else None
        shown = branch.span if branch and branch.span.text else spans[0] if spans else None
        return {
            "text": "exit" if chain[0] == self._flow.function.exit else shown.text if shown else "",
            "lines": sorted({span.line for span in spans if span.file == self._flow.function.span.file}),
            "next": [self._block_of[each] for each in nodes[-1].successors],
            "labels": [each.label for each in branch.outcomes] if branch else [],
            "writes": [node.action.target for node in nodes if isinstance(node.action, Store) and node.action.target],
        }


def _spans(node: Node) -> list[Span]:
    return [span for span in (node.span, getattr(node.action, "span", None)) if span and span.text]
