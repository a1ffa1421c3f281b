"""Proves the routes of a whole program: legs function by function, then what the rules make of those patterns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from operator import attrgetter

from pathproof.datalog import Database
from pathproof.facts.program import Point
from pathproof.model import PatternClass
from pathproof.prove.carried import is_next_outcome, outcomes_beside
from pathproof.prove.explain import Proof
from pathproof.prove.function import Proofs
from pathproof.prove.knowledge import Knowledge
from pathproof.prove.legs import Cutter, Leg, Piece
from pathproof.routes import Demand, Gap, Route, Waypoint

ProveLegs = Callable[[dict[int, list[Leg]]], dict[int, Proofs]]

_SEGMENTS = ("open_segment", "refutable", "kills")
_MOST_CITED = 8
_point = attrgetter("point")


class ProgramProver:
    def __init__(self, knowledge: Knowledge, database: Database, routes: Mapping[str, Route]) -> None:
        self._knowledge, self._database, self._routes = knowledge, database, routes
        self._points = knowledge.program.points
        self._segments: dict[tuple[int, ...], Route] = {}
        self._remote_gaps: dict[tuple[int, int], Gap] = {}
        if any(Demand.OTHER_ACTIVATION in each.gap.demands for each in set(chain.from_iterable(routes.values()))):
            self._read_segments()
        self._cutter = Cutter(knowledge, self._remote_gaps)
        self._proofs: dict[int, Proofs] = {}
        self._numbered: dict[Proof, int] = {}

    def _read_segments(self) -> None:
        self._database.prefetch(_SEGMENTS)
        killers: dict[int, set[int]] = defaultdict(set)
        for _, place, point in self._database.rows("kills"):
            killers[place].add(point)
        same = frozenset([Demand.SAME_ACTIVATION])
        gaps = {place: Gap(f"keeping {place}", same, implies_no=frozenset(points)) for place, points in killers.items()}
        gaps[0] = Gap("keeping 0", same)
        self._remote_gaps = {(start, use): gaps[way] for way, start, use in self._database.rows("refutable")}
        deciding = cache(lambda end: Gap(f"before {end}", same, outcomes_beside(self._points[end])))
        for segment in self._database.rows("open_segment"):
            place, origin, use, end = segment
            route = [Waypoint("via", origin, gaps[0]), Waypoint("via", use or end, gaps[place])]
            route += [Waypoint("via", end, deciding(end))] if use not in (0, end) else []
            # With nothing to keep, a leg between two calls would only ask whether the second follows the first.
            self._segments[segment] = tuple(route if place or use else route[1:])

    def prove(self, prove_legs: ProveLegs) -> dict[str, tuple[Proof, ...]]:
        """The routes that are infeasible."""
        knowledge = self._knowledge
        pieces = {key: self._cutter.pieces(route) for key, route in self._routes.items()}
        segments = {key: self._cutter.pieces(route) for key, route in self._segments.items()}
        distinct = set(chain.from_iterable(pieces.values()))
        calls = {
            call: Piece(self._points[call].body.number, Leg((call,)))
            for call in self._calls_towards({each.function for each in distinct})
        }
        legs: dict[int, set[Leg]] = defaultdict(set)
        for piece in chain(distinct, *segments.values(), calls.values()):
            if piece.function in knowledge.reachable and not piece.is_refuted:
                legs[piece.function].add(piece.leg)
        self._proofs = prove_legs({function: sorted(each, key=_order) for function, each in sorted(legs.items())})
        self._supply("dead_call", {(call,): (piece,) for call, piece in calls.items()})
        self._supply("struck", segments)
        numbered = list(self._numbered)
        idle = self._idle_functions(numbered)
        associations: dict[tuple[int, ...], list[Proof]] = defaultdict(list)
        for start, use, target, number in sorted(self._database.rows("refuted_association")) if segments else ():
            associations[start, use, target].append(numbered[number])
        telling = {each for each in distinct if each.function in idle or any(self._refutations((each,)))}
        lost_defs = {start for start, _, _ in associations}
        found = {}
        for key, route in self._routes.items():
            if telling.isdisjoint(pieces[key]) and (not lost_defs or lost_defs.isdisjoint(map(_point, route))):
                continue
            proofs = next((idle[each.function] for each in pieces[key] if each.function in idle), None)
            options = (
                [proofs]
                if proofs
                else [*self._refutations(pieces[key]), *_contained(self._points, route, associations)]
            )
            if options:
                found[key] = min(options, key=_weight)[:_MOST_CITED]
        return found

    def _calls_towards(self, functions: set[int]) -> set[int]:
        """The calls whose being dead could keep a route's function from running."""
        knowledge = self._knowledge
        pending = list(seen := set(functions))
        calls: set[int] = set()
        while pending:
            if (function := pending.pop()) not in knowledge.roots:
                calls.update(knowledge.callers[function])
                callers = {self._points[call].body.number for call in knowledge.callers[function]} - seen
                seen |= callers
                pending += callers
        return calls

    def _refutations(self, pieces: Iterable[Piece]) -> Iterator[tuple[Proof, ...]]:
        for piece in pieces:
            function, leg, source = piece.function, piece.leg, piece.source
            if piece.is_refuted:
                yield (
                    self._with_source(
                        Proof(PatternClass.INTRINSIC, "assigned-value", "rules", leg.points), source, function
                    ),
                )
            elif function in self._proofs and (proofs := self._proofs[function].get(leg)):
                yield tuple(self._with_source(each, source, function) for each in proofs) if source else proofs

    def _with_source(self, proof: Proof, source: int, function: int) -> Proof:
        """The proof took the value that `source` stores as given."""
        body = self._points[source].body
        if body.number != function:
            proof = proof._replace(
                kind=PatternClass.INTERPROCEDURAL, depends_on=tuple(sorted({*proof.depends_on, body.name}))
            )
        return proof._replace(points=(source, *(each for each in proof.points if each != source)))

    def _supply(self, relation: str, subjects: Mapping[tuple[int, ...], tuple[Piece, ...]]) -> None:
        rows = [
            (*subject, self._numbered.setdefault(proof, len(self._numbered)))
            for subject, pieces in sorted(subjects.items())
            for proof in min(self._refutations(pieces), key=_weight, default=())
        ]
        self._database.insert(relation, rows)

    def _idle_functions(self, numbered: list[Proof]) -> dict[int, tuple[Proof, ...]]:
        """Those that never run, with the reasons."""
        idle: dict[int, tuple[Proof, ...]] = {
            function: (Proof(PatternClass.CALLER, "unreachable", "rules", (function,)),)
            for function in self._knowledge.bodies.keys() - self._knowledge.reachable
        }
        for function, number in sorted(self._database.rows("never_runs")):
            proof = numbered[number]
            needs_callees = proof.kind in (PatternClass.CALLEE, PatternClass.INTERPROCEDURAL)
            caller = self._points[proof.points[-1]].body.name
            proof = proof._replace(
                kind=PatternClass.INTERPROCEDURAL if needs_callees else PatternClass.CALLER,
                depends_on=tuple(sorted({*proof.depends_on, caller})),
                silences=function,
            )
            idle[function] = (*idle.get(function, ()), proof)
        return idle


def _contained(
    points: dict[int, Point], route: Route, associations: Mapping[tuple[int, ...], list[Proof]]
) -> Iterator[tuple[Proof, ...]]:
    """The proofs of the associations across calls that the route runs."""
    start, crossings = 0, 0
    for at, (role, point, gap) in enumerate(route if associations else ()):
        # With one step to another activation, and the others within theirs, the use is not in the def's.
        crossings += 1 if Demand.OTHER_ACTIVATION in gap.demands else 0 if Demand.SAME_ACTIVATION in gap.demands else 2
        if start and crossings == 1 and Demand.READS in gap.demands:
            for target in (point, *(each.point for each in route[at + 1 : at + 2] if is_next_outcome(points, each))):
                if proofs := associations.get((start, point, target)):
                    yield tuple(proofs)
        if role == "def":
            start, crossings = point, 0


def _weight(proofs: tuple[Proof, ...]) -> tuple[int, int, int]:
    """The weakest assumptions first, then the shortest to read."""
    classes = list(PatternClass)
    return max(classes.index(each.kind) for each in proofs), len(proofs), sum(len(each.points) for each in proofs)


def _order(leg: Leg) -> tuple[object, ...]:
    return (
        leg.points,
        leg.value is None,
        leg.value or 0,
        leg.through,
        leg.is_remote,
        [each.name for each in leg.channels],
    )
