"""Links units into one program, and numbers every point that an obligation can name."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

from pathproof.facts.ir import Branch, Call, Decision, Function, Span, Store, Symbol, Trait, Unit
from pathproof.facts.library import Contract


class Kind(Enum):
    """In the order that a node passes them."""

    NODE = "node"
    LOAD = "load"
    ACTION = "action"  # The store is made, or the call starts.
    RESULT = "result"  # The call has returned.
    OUTCOME = "outcome"
    DECIDED = "decided"  # A whole decision has an outcome. This coincides with some outcome of a condition.


class Point(NamedTuple):
    """`index` counts a node's loads or outcomes. A DECIDED point names the first outcome that gives it."""

    body: "Body"
    node: int
    kind: Kind
    index: int = 0  # type: ignore[assignment]

    @property
    def span(self) -> Span | None:
        node = self.body.function.nodes[self.node]
        if self.kind is Kind.NODE:
            return node.span
        if self.kind is Kind.LOAD:
            return node.loads[self.index].span
        if self.kind is Kind.DECIDED and isinstance(node.action, Branch) and node.action.decision:
            return node.action.decision.span
        return node.action.span if isinstance(node.action, Store | Call | Branch) else node.span

    @property
    def outcome(self) -> str | None:
        branch = self.body.function.nodes[self.node].action
        if not isinstance(branch, Branch) or self.kind not in (Kind.OUTCOME, Kind.DECIDED):
            return None
        return branch.outcomes[self.index].label if self.kind is Kind.OUTCOME else branch.decides[self.index]


@dataclass(eq=False)
class Body:
    """One compilation of one function. Its number is that of its entry point."""

    function: Function
    unit: int
    hosted: bool
    starts: list[int] = field(default_factory=list)  # The NODE point of each node.
    decided: dict[int, int] = field(default_factory=dict)  # From an OUTCOME point to its DECIDED point.

    @property
    def number(self) -> int:
        return self.starts[0]

    @property
    def name(self) -> str:
        return self.function.symbol.name

    @cached_property
    def size(self) -> int:
        """How many points it has."""
        return max([self.action(self.function.exit), *(each + 1 for each in self.decided.values())]) - self.number

    @cached_property
    def calls(self) -> list[int]:
        return [self.action(at) for at, node in enumerate(self.function.nodes) if isinstance(node.action, Call)]

    def branch(self, node: int) -> Branch:
        action = self.function.nodes[node].action
        assert isinstance(action, Branch)
        return action

    def load(self, node: int, index: int) -> int:
        return self.starts[node] + 1 + index

    def action(self, node: int) -> int:
        return self.load(node, len(self.function.nodes[node].loads))

    def result(self, node: int) -> int:
        return self.action(node) + 1

    def outcome(self, node: int, index: int) -> int:
        return self.action(node) + 1 + index


class Program:
    """Points count from FIRST_POINT. Those below belong to the code outside the program."""

    FIRST_POINT = 8

    def __init__(self, units: Sequence[Unit], contracts: Mapping[str, Contract | None] | None = None) -> None:
        self.units = units
        self.contracts = contracts or {}  # The user's own. A stub has None.
        self.points: dict[int, Point] = {}
        self.bodies = [Body(each, number, unit.hosted) for number, unit in enumerate(units) for each in unit.functions]
        self.definitions: dict[str, list[Body]] = defaultdict(list)
        for body in self.bodies:
            self.definitions[body.function.symbol.key].append(body)
            self._number_points(body)
        self.symbols: dict[str, Symbol] = {}
        self._traits: dict[str, Trait] = {}
        self.initialisers: dict[str, list[Store]] = defaultdict(list)
        for number, unit in enumerate(units):
            self._link(unit, number)
        defined = Counter(each.key for unit in units for each in unit.symbols if Trait.DEFINED in each.traits)
        self.redefined = {key for key, times in defined.items() if times > 1}

    def traits(self, symbol: Symbol) -> Trait:
        """All that any unit says of it."""
        return self._traits.get(symbol.key, symbol.traits)

    def rivals(self) -> set[tuple[int, int]]:
        """The pairs of units that no linker would join."""
        found: set[tuple[int, int]] = set()
        for bodies in self.definitions.values():
            if len(bodies) > 1 and Trait.WEAK not in self.traits(bodies[0].function.symbol):
                units = {each.unit for each in bodies if each.function.site and not each.function.site.may_lack_address}
                found.update(permutations(units, 2))
        return found

    def points_of(self, body: Body) -> Iterator[Point]:
        return (self.points[number] for number in range(body.number, body.number + body.size))

    def _link(self, unit: Unit, number: int) -> None:
        for symbol in unit.symbols:
            self.symbols.setdefault(symbol.key, symbol)
            self._traits[symbol.key] = self.traits(symbol) | symbol.traits
        for name in unit.uncontrolled_names:
            for key in (name, f"{name}@{number}"):
                self._traits[key] = self._traits.get(key, Trait.NONE) | Trait.UNCONTROLLED | Trait.WEAK
        for store in unit.initialisers:
            assert isinstance(store.place.root, Symbol)
            self.initialisers[store.place.root.key].append(store)

    def _number_points(self, body: Body) -> None:
        for point in _points_in_order(body):
            if point.kind is Kind.NODE:
                body.starts.append(self.FIRST_POINT + len(self.points))
            self._add(point)
        decided: dict[tuple[Decision, str], int] = {}
        for number, node in enumerate(body.function.nodes):
            if isinstance(branch := node.action, Branch) and branch.decision:
                for index, label in enumerate(branch.decides):
                    if label is not None:
                        if (branch.decision, label) not in decided:
                            decided[branch.decision, label] = self._add(Point(body, number, Kind.DECIDED, index))
                        body.decided[body.outcome(number, index)] = decided[branch.decision, label]

    def _add(self, point: Point) -> int:
        number = self.FIRST_POINT + len(self.points)
        self.points[number] = point
        return number


def _points_in_order(body: Body) -> Iterator[Point]:
    for number, node in enumerate(body.function.nodes):
        yield Point(body, number, Kind.NODE)
        yield from (Point(body, number, Kind.LOAD, index) for index in range(len(node.loads)))
        if node.action is not None:
            yield Point(body, number, Kind.ACTION)
        if isinstance(node.action, Call):
            yield Point(body, number, Kind.RESULT)
        elif isinstance(node.action, Branch):
            yield from (Point(body, number, Kind.OUTCOME, index) for index in range(len(node.action.outcomes)))
