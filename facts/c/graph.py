"""Builds the graph of one function, in the order that its text is read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from pathproof.facts.c.limits import MOST_LINKS, TooLarge
from pathproof.facts.c.nodes import CannotModel
from pathproof.facts.c.types import CType
from pathproof.facts.ir import Action, Branch, Call, Load, Node, Outcome, Span, Store, Temp, Unsequenced, Value


@dataclass
class Label:
    node: Node = field(default_factory=Node)
    placed: bool = False


@dataclass
class OpenSwitch:
    type: CType
    outcomes: list[Outcome] = field(default_factory=list)
    targets: list[Node] = field(default_factory=list)
    exact: bool = True  # Every case label has a known value.


class GraphBuilder:
    def __init__(self, result: CType, is_discarded: bool = False) -> None:
        self.result = result
        self.is_discarded = is_discarded
        self.exit = Node()
        self.break_targets: list[Node] = []
        self.continue_targets: list[Node] = []
        self.switches: list[OpenSwitch] = []
        self.labels: list[dict[str, Label]] = [{}]  # The function's own, then those of `__label__` blocks.
        self.addressed_labels: list[Label] = []
        self.computed_gotos: list[Node] = []
        self.cleanups: list[list[Value]] = []  # The function and the address, for each such variable in scope.
        self.may_repeat = 0  # Above zero in a loop, and after a label.
        self.reads: list[Temp] = []  # Of the condition that is being lowered.
        self.conditions: list[Node] = []  # Of the decision that is being lowered.
        self.in_system_condition = False
        self.in_loop_header = False
        self.unsequenced: list[Unsequenced] = []
        self._nodes: list[Node] = []
        self._numbers: dict[Node, int] = {}
        self._successors: dict[Node, list[Node]] = {}
        self._events: list[Load | int] = []
        self._last_effect = -1
        self._links = 0
        self.current = self.start(Node())
        self.split()

    def start(self, node: Node) -> Node:
        self._numbers[node] = len(self._nodes)
        self._nodes.append(node)
        self.current = node
        return node

    def link(self, source: Node, targets: Sequence[Node]) -> None:
        self._successors[source] = list(targets)

    def count_links(self, count: int) -> None:
        self._links += count
        if self._links > MOST_LINKS:
            raise TooLarge("it has too many unordered operands, computed jumps or cleanups")

    def destinations(self, source: Node, stops: Sequence[Node]) -> list[Node]:
        """Where each edge of a node leads, past the nodes that do nothing."""

        def follow(node: Node) -> Node:
            while node not in stops and node.action is None and len(self._successors.get(node, ())) == 1:
                [node] = self._successors[node]
            return node

        return [follow(each) for each in self._successors[source]]

    def enter(self, node: Node) -> None:
        """Falls into a node."""
        self.link(self.current, [node])
        self.start(node)

    def split(self) -> None:
        self.enter(Node())

    def leave(self, *targets: Node) -> None:
        """What follows is unreachable until a label makes it otherwise."""
        self.link(self.current, targets)
        self.start(Node())

    def mark(self, span: Span | None) -> None:
        if self.current.span is None:
            self.current.span = span

    def load(self, load: Load) -> Value:
        self.current.loads.append(load)
        self.reads.append(load.result)
        self._events.append(load)
        return load.result

    def act(self, action: Action, is_visible: bool = True) -> None:
        """Other operands cannot tell when an action that is not visible happens."""
        self.current.action = action
        if is_visible and isinstance(action, Store | Call):
            self._last_effect = len(self._events)
            self._events.append(self._numbers[self.current])
        self.split()

    def forget_sites(self) -> None:
        """For the sizes of array parameters, which are written where no probe can go."""
        for node in self._nodes:
            for part in (*node.loads, node.action):
                if isinstance(part, Load | Store | Call | Branch):
                    part.site = None

    def label(self, name: str) -> Label:
        scope = next((scope for scope in reversed(self.labels) if name in scope), self.labels[0])
        return scope.setdefault(name, Label())

    def operands(self) -> "Operands":
        return Operands(self, self._numbers[self.current], [len(self._events)])

    def close_operands(self, first: int, bounds: list[int]) -> None:
        if self._last_effect < bounds[0]:
            return
        events = [self._events[start:stop] for start, stop in pairwise(bounds) if start < stop]
        self.count_links(bounds[-1] - bounds[0])
        if len(events) > 1:
            self.unsequenced.append(Unsequenced(first, len(self._nodes) - 1, events))
            self.split()

    @property
    def event_count(self) -> int:
        return len(self._events)

    def finish(self) -> list[Node]:
        """Numbers the nodes, and steps over the empty ones."""
        self.enter(self.exit)
        self.count_links(len(self.computed_gotos) * len(self.addressed_labels))
        for node in self.computed_gotos:
            self.link(node, [label.node for label in self.addressed_labels])
        if any(target not in self._numbers for targets in self._successors.values() for target in targets):
            raise CannotModel("a label is used but not defined")
        pinned = {0, len(self._nodes) - 1}
        pinned.update(number for group in self.unsequenced for number in (group.first, group.last, group.last + 1))
        forward: dict[Node, Node] = {}
        for number, node in enumerate(self._nodes):
            successors = self._successors.get(node, [])
            is_empty = not (node.loads or node.action or node.span or number in pinned)
            if is_empty and len(successors) == 1 and _resolve(forward, successors[0]) is not node:
                forward[node] = successors[0]
        kept = [node for node in self._nodes if node not in forward]
        numbers = {node: number for number, node in enumerate(kept)}
        for node in kept:
            node.successors = [numbers[_resolve(forward, each)] for each in self._successors.get(node, [])]

        def renumber(event: int) -> int:
            return numbers[self._nodes[event]]

        self.unsequenced = [
            Unsequenced(
                renumber(first),
                renumber(last),
                [[renumber(each) if isinstance(each, int) else each for each in events] for events in operands],
            )
            for first, last, operands in self.unsequenced
        ]
        return kept


@dataclass
class Operands:
    """Call `next` after lowering each of the operands that C leaves unordered, then `close`."""

    graph: GraphBuilder
    first: int
    bounds: list[int]

    def next(self) -> None:
        self.bounds.append(self.graph.event_count)

    def close(self) -> None:
        self.next()
        self.graph.close_operands(self.first, self.bounds)


def _resolve(forward: dict[Node, Node], node: Node) -> Node:
    passed = []
    while node in forward:
        passed.append(node)
        node = forward[node]
    forward.update(dict.fromkeys(passed, node))
    return node
