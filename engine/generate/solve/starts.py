"""Chooses the calls that a search starts from: for each route, the entries nearest to its two ends."""

from collections.abc import Iterable, Iterator
from functools import cache

from pathproof.generate.solve.sketch import Sketch
from pathproof.prove.knowledge import Knowledge
from pathproof.routes import Demand, Route
from pathproof.walking import nearest_callers

_ENTRIES_FOR_ONE_FUNCTION = 3


def first_sketches(knowledge: Knowledge, routes: Iterable[Route]) -> Iterator[Sketch]:
    points = knowledge.program.points

    @cache
    def entries(function: int) -> list[str]:
        bodies = [knowledge.bodies[each] for each in nearest_callers(knowledge, function) if each in knowledge.roots]
        return [each.function.symbol.key for each in bodies[:_ENTRIES_FOR_ONE_FUNCTION]]

    if knowledge.whole_program:
        yield Sketch(None)
        return
    sequences: dict[tuple[str, ...], None] = {}
    for route in routes:
        firsts, lasts = (entries(points[each.point].body.number) for each in (route[0], route[-1]))
        shared = [each for each in lasts if each in firsts]
        sequences |= dict.fromkeys((each,) for each in shared or [*firsts, *lasts])
        if any(Demand.OTHER_ACTIVATION in each.gap.demands for each in route):
            sequences |= dict.fromkeys((first, last) for first in firsts[:1] for last in lasts[:1])
    for calls in sorted(sequences, key=len):
        if calls == ("main",):
            yield Sketch(None)
        elif "main" not in calls:
            yield Sketch(calls)
