"""A pointer that has been gone through is not null at a later test, since no access is through a null pointer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pathproof.facts.ir import Load, Store, Temp
from pathproof.prove.circuit import Reason
from pathproof.prove.scene import Visit
from pathproof.prove.terms import Term

if TYPE_CHECKING:
    from pathproof.prove.values import Values


def constrain_dereferenced(values: Values, null_tests: list[tuple[Visit, Term, list[int]]]) -> None:
    """Only the tests are bound. The way to a null pointer's access stays open, since a test of it finds a crash."""
    circuit = values.scene.circuit
    tested = {pointer for _, pointer, _ in null_tests}
    accesses: dict[Term, dict[int, tuple[Visit, int]]] = defaultdict(dict)
    for visit in values.scene.visits[: max((each.number for each, _, _ in null_tests), default=0)]:
        for point, root in _accesses_through_pointers(visit):
            if (pointer := values.temp(root, visit).term.plain) in tested:
                accesses[pointer].setdefault(visit.guard, (visit, point))
    for test, pointer, guards in null_tests:
        for visit, point in accesses[pointer].values():
            for guard in guards if visit.number < test.number else ():
                is_null = circuit.test(pointer, 0, 0)
                circuit.require(guard, circuit.all(guard, visit.guard), -is_null, Reason("contract", point))


def _accesses_through_pointers(visit: Visit) -> Iterator[tuple[int, Temp]]:
    """Only of members: a volatile or indexed access may be meant to reach a fixed address from zero."""
    if visit.node is not None:
        node = visit.frame.body.function.nodes[visit.node]
        for point, access in zip(visit.points[1:], (*node.loads, node.action), strict=False):
            if isinstance(access, Load | Store) and access.span and isinstance(root := access.place.root, Temp):
                place = access.place
                if place.view.member and place.index is None and not place.volatile:
                    yield point, root
