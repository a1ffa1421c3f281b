"""What is still to be found, and which marks of the probes would show that it was."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from pathproof.analysis import Analysis
from pathproof.facts.compilation import display_path
from pathproof.facts.program import Body, Kind
from pathproof.measure.evidence import Witness
from pathproof.measure.recordings import Mark
from pathproof.measure.store import Probes, Store
from pathproof.measure.table import plans_of, write_table
from pathproof.model import Obligation, Verdict
from pathproof.routes import Gap, Route, Waypoint
from pathproof.walking import nearest_callers

_NO_GAP = Gap("")


class Goals:
    def __init__(self, analysis: Analysis, wanted: Iterable[Obligation], scratch: Store) -> None:
        self._analysis, self._program = analysis, analysis.program
        plans = plans_of(analysis.program, analysis.compilations, scratch)
        self._witness = Witness(analysis.program, plans)
        self._shown_by: dict[int, list[str]] = defaultdict(list)
        self.probes = Probes.BRANCHES
        self.obligations = {
            each.id: each for each in analysis.result.obligations if each.verdict is not Verdict.COVERED
        }
        for name in self.obligations:
            for evidence in map(self._witness.evidence, analysis.routes[name]):
                self.probes = max(self.probes, evidence.needs)
                for mark in evidence.marks:
                    self._shown_by[_number(mark)].append(name)
        if self.probes is Probes.ROUTES:
            routes = (route for name in self.obligations for route in analysis.routes[name])
            write_table(analysis.program, routes, analysis.criteria, plans, scratch)
        visible = {name for names in self._shown_by.values() for name in names}
        self.open = {each.id: each for each in wanted if each.id in visible and each.verdict is Verdict.UNKNOWN}
        # An input that runs one of these is a contradiction, and is always kept.
        self._proved = {name for name, each in self.obligations.items() if each.patterns}
        self._files = [display_path(each.file) for each in analysis.compilations]
        self._callers_of = cache(self._callers)
        self._marks_near = cache(self._near)

    def shown_by(self, marks: Iterable[int]) -> frozenset[str]:
        return frozenset(name for mark in marks for name in self._shown_by.get(mark, ()))

    def is_news(self, names: Collection[str]) -> bool:
        return any(name in self.open or name in self._proved for name in names)

    def settle(self, names: Collection[str]) -> None:
        self._proved.difference_update(names)
        for name in names:
            self.open.pop(name, None)

    def home_units(self, obligations: Iterable[Obligation]) -> set[int]:
        """The files with the nearest entries. Of source that is compiled several times, one copy is enough."""
        routes = (min(self._analysis.routes[each.id], key=self._foreignness) for each in obligations)
        roots = self._analysis.knowledge.roots
        nearest = (
            next((each for each in self._callers_of(body) if each.number in roots and self._starts(each)), None)
            for body in {body for route in routes for body in self._bodies(route)}
        )
        return {each.unit for each in nearest if each}

    def _starts(self, body: Body) -> bool:
        return body.name == "main" or not self._analysis.knowledge.whole_program

    def functions_that_reach(self) -> set[str]:
        """The keys of those from which something open may run."""
        bodies = {body for route in self._open_routes() for body in self._bodies(route)}
        return {caller.function.symbol.key for body in bodies for caller in self._callers_of(body)}

    def frontier(self) -> list[int]:
        """The marks of the points on open routes, each as often as it is needed."""
        return [mark for route in self._open_routes() for each in route for mark in self._marks_near(each.point)]

    def _open_routes(self) -> Iterator[Route]:
        return (route for name in self.open for route in self._analysis.routes[name])

    def _bodies(self, route: Route) -> list[Body]:
        return [self._program.points[each.point].body for each in route if each.point in self._program.points]

    def _foreignness(self, route: Route) -> list[tuple[bool, int]]:
        """A file's own compilation is better than one that includes it."""
        return [(self._files[body.unit] != body.function.span.file, body.unit) for body in self._bodies(route)]

    def _callers(self, body: Body) -> list[Body]:
        knowledge = self._analysis.knowledge
        return [knowledge.bodies[each] for each in nearest_callers(knowledge, body.number)]

    def _near(self, number: int) -> list[int]:
        if (point := self._program.points.get(number)) is None:
            return []
        numbers = [number]
        if point.kind in (Kind.OUTCOME, Kind.DECIDED):
            outcomes = range(len(point.body.branch(point.node).outcomes))
            numbers = [point.body.outcome(point.node, each) for each in outcomes]
        evidence = (self._witness.evidence((Waypoint("", each, _NO_GAP),)) for each in numbers)
        return [_number(mark) for each in evidence for mark in each.marks]


def _number(mark: Mark) -> int:
    """As runtime/recorder.c gives it."""
    return mark if isinstance(mark, int) else sum(mark) % (1 << 64)
