"""Says whether a path that the user typed can run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from pathproof.analysis import Analysis
from pathproof.explain.places import Place, points_at
from pathproof.explain.readings import MOST_ROUTES, Reader, Stop
from pathproof.explain.typed_path import Link, TypedStep, read_path, write_path
from pathproof.facts.errors import UserError
from pathproof.facts.program import Kind, Program
from pathproof.model import Notice, Pattern, Step, Verdict
from pathproof.routes import Route


@dataclass(frozen=True)
class PathVerdict:
    path: str
    steps: tuple[tuple[Step, ...], ...]  # For each typed step, what it was taken to mean.
    patterns: tuple[Pattern, ...]  # None unless it is infeasible.
    narrower: "PathVerdict | None" = None  # The path without its `...`, if only that is infeasible.
    notices: tuple[Notice, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return Verdict.INFEASIBLE if self.patterns else Verdict.UNKNOWN


def check_path(analysis: Analysis, text: str) -> PathVerdict:
    from pathproof.prove.knowledge import RELATIONS  # Slow to import, and only a typed path needs it.

    typed = read_path(text)
    stops = list(_stops(analysis.program, typed))
    analysis.database.prefetch(RELATIONS)
    reader = Reader(analysis.knowledge)
    closer = stops[:1]
    for (before, stop), (earlier, step) in zip(pairwise(stops), pairwise(typed), strict=True):
        if not reader.directions(before, stop):
            raise _unlinked(earlier.place, step)
        joined = stop._replace(link=Link.LATER)
        closer.append(joined if stop.link is Link.ANYTHING and reader.directions(before, joined) else stop)
    parts = list(reader.parts(stops))
    message = f"the path has over {MOST_ROUTES} readings, so it was checked in stretches; give outcomes or columns"
    notices = (Notice("many-readings", message),) if reader.was_cut else ()
    patterns, closer_patterns = _refute(analysis, [parts, list(reader.parts(closer)) if closer != stops else []])
    shown = tuple(_shown(analysis, step.place, stop) for step, stop in zip(typed, stops, strict=True))
    narrower = None
    if closer_patterns and not patterns:
        retyped = [step._replace(link=stop.link) for step, stop in zip(typed, closer, strict=True)]
        narrower = PathVerdict(write_path(retyped), shown, closer_patterns)
    return PathVerdict(write_path(typed), shown, patterns, narrower, notices)


def _stops(program: Program, typed: Sequence[TypedStep]) -> Iterator[Stop]:
    """A line means any of its points. Those that only follow another in their node add no reading."""
    points = program.points
    found = [points_at(program, each.place) for each in typed]
    nodes = [{points[number][:2] for number in each} for each in found]
    for at, (link, place) in enumerate(typed):
        kept = {Kind.NODE, Kind.RESULT, Kind.DECIDED}
        ends_decision = any(points[number].kind is Kind.DECIDED for number in found[at])
        if not ends_decision and any(each.link is Link.NEXT for each in typed[at + 1 : at + 2]):
            kept.add(Kind.OUTCOME)
        shared = {node for each in (*nodes[max(at - 1, 0) : at], *nodes[at + 1 : at + 2]) for node in each}
        started, meant = set(), []
        for number in found[at]:
            node, kind = points[number][:2], points[number].kind
            if place.outcome or kind in kept or node in shared or node not in started:
                meant.append(number)
            if kind not in (Kind.OUTCOME, Kind.DECIDED):
                started.add(node)
        yield Stop(link, meant)


def _unlinked(earlier: Place, step: TypedStep) -> UserError:
    problem = {
        Link.LATER: "lie in functions of which neither calls the other",
        Link.NEXT: "lie in different functions",
        Link.CALLS: "lie in functions of which the first does not call the second",
        Link.RETURNS: "lie in functions of which the second does not call the first",
    }[step.link]
    return UserError("bad-path", f"{earlier} and {step.place} {problem}", "put `...` between them")


def _refute(analysis: Analysis, paths: Sequence[list[list[Route]]]) -> list[tuple[Pattern, ...]]:
    """For each path, the patterns of its most simply refuted part."""
    routes = dict.fromkeys(route for parts in paths for part in parts for route in part)
    keys = {route: str(number) for number, route in enumerate(routes)}
    refuted = analysis.prove({key: route for route, key in keys.items()})

    def patterns_of(part: list[Route]) -> tuple[Pattern, ...]:
        return tuple({each.id: each for route in part for each in refuted[keys[route]]}.values())

    return [
        min((patterns_of(part) for part in parts if all(keys[each] in refuted for each in part)), key=len, default=())
        for parts in paths
    ]


def _shown(analysis: Analysis, place: Place, stop: Stop) -> tuple[Step, ...]:
    steps = sorted(
        {analysis.steps.step(point, "" if place.outcome else "node") for point in stop.points}, key=_leftmost
    )
    return tuple(steps if place.outcome else steps[:1])


def _leftmost(step: Step) -> tuple[int, int, str, str]:
    return step.column, -step.width, step.text, step.role
