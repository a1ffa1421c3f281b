"""Finds the steps of a result in the graph of their function."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from pathproof.facts.ir import ENTRY, Branch
from pathproof.facts.program import Body, Kind, Point, Program
from pathproof.model import Step

Place = tuple[str, int, int]  # File, line and column.


class Position(NamedTuple):
    """A node, or one outcome of its branch."""

    node: int
    outcome: int | None = None


class Flow:
    def __init__(self, body: Body, points: dict[int, Point]) -> None:
        self.body = body
        self.function = body.function
        self._points = points

    def locate(self, step: Step) -> list[Position]:
        """Several, if a macro repeats the step or several conditions can settle its decision."""
        here = self.points_at.get(step[:3], [])
        wanted = {"branch": Kind.OUTCOME, "decision": Kind.DECIDED}.get(step.role)
        found = {
            number: point
            for number in here
            if (point := self._points[number]).outcome == step.outcome and wanted in (None, point.kind)
        }
        exact = [number for number, point in found.items() if point.span and point.span.text == step.text]
        numbers = [each for number in exact or found for each in self._settled_by.get(number, [number])]
        return [_position(self._points[number]) for number in numbers]

    @cached_property
    def steps(self) -> list[Step]:
        """Every place that an obligation could name."""
        return [self._step(point) for point in self._points.values() if point.span]

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the code, and not with its layout or comments."""
        texts = ["".join(step.text.split()) for step in self.steps]
        return sha256(ascii((texts, [node.successors for node in self.function.nodes])).encode()).hexdigest()

    def _step(self, point: Point) -> Step:
        span = point.span
        assert span
        role = {Kind.OUTCOME: "branch", Kind.DECIDED: "decision"}.get(point.kind, "node")
        return Step(span.file, span.line, span.column, role, self.body.name, span.text, point.outcome, span.width)

    def outcomes_before(self, position: Position) -> list[Step]:
        chain = []
        while (above := self._dominators.get(position, position)) != position:
            position = above
            if position.outcome is not None:
                chain.append(self._step(Point(self.body, position.node, Kind.OUTCOME, position.outcome)))
        return chain[::-1]

    @cached_property
    def _dominators(self) -> dict[Position, Position]:
        import networkx as nx  # Slow to import, and only excuses by pattern need it.

        graph: nx.DiGraph[Position] = nx.DiGraph()
        graph.add_node(Position(ENTRY))
        for number, node in enumerate(self.function.nodes):
            for index, successor in enumerate(node.successors):
                through = [Position(number, index)] if isinstance(node.action, Branch) else []
                nx.add_path(graph, [Position(number), *through, Position(successor)])
        return dict(nx.immediate_dominators(graph, Position(ENTRY)))

    @cached_property
    def points_at(self) -> dict[Place, list[int]]:
        found = defaultdict(list)
        for number, point in self._points.items():
            if span := point.span:
                found[span[:3]].append(number)
        return dict(found)

    @cached_property
    def _settled_by(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for outcome, decided in self.body.decided.items():
            found[decided].append(outcome)
        return dict(found)


def _position(point: Point) -> Position:
    return Position(point.node, point.index if point.kind is Kind.OUTCOME else None)


class Flows:
    """A function that is compiled several times has a flow for each."""

    def __init__(self, program: Program) -> None:
        self.by_name: dict[str, list[Flow]] = {}
        points: dict[Body, dict[int, Point]] = defaultdict(dict)
        for number, point in program.points.items():
            points[point.body][number] = point
        for body, own in points.items():
            self.by_name.setdefault(body.name, []).append(Flow(body, own))

    def named(self, function: str) -> list[Flow]:
        return self.by_name.get(function, [])

    def at(self, function: str, place: Place) -> list[Flow]:
        return [each for each in self.named(function) if place in each.points_at]

    def outcomes_before(self, step: Step) -> list[Step]:
        """The branches that every way to the step takes within its function, in order."""
        chains = [flow.outcomes_before(each) for flow in self.named(step.function) for each in flow.locate(step)]
        return [each for each in chains[0] if all(each in other for other in chains[1:])] if chains else []

    def fingerprint(self, places: Iterable[tuple[str, Place]]) -> str:
        """Of the functions that hold these places."""
        prints = {flow.fingerprint for function, place in places for flow in self.at(function, place)}
        return sha256(" ".join(sorted(prints)).encode()).hexdigest()[:8]
