"""Points as steps in the user's source, and names for them that survive edits elsewhere."""

from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b

from pathproof.facts.ir import Call, Store
from pathproof.facts.program import Body, Kind, Program
from pathproof.model import Step

_ROLES = {Kind.NODE: "node", Kind.LOAD: "use", Kind.RESULT: "use", Kind.OUTCOME: "branch", Kind.DECIDED: "decision"}


def digest(parts: Iterable[str]) -> str:
    return blake2b("\0".join(parts).encode(errors="surrogateescape"), digest_size=6).hexdigest()


class Steps:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._steps: dict[tuple[int, str], Step] = {}
        self._names: dict[Step, str] = {}
        self._places: dict[tuple[str, str], dict[tuple[int, int, str], int]] = {}
        self._namesakes: dict[tuple[str, str], list[Body]] = {}
        for body in program.bodies:
            self._namesakes.setdefault((body.function.span.file, body.name), []).append(body)

    def step(self, number: int, role: str = "") -> Step:
        """With no role, it has the one that suits its point."""
        if (number, role) not in self._steps:
            point = self._program.points[number]
            body, span = point.body, point.span
            action = body.function.nodes[point.node].action
            own = _ROLES.get(point.kind) or (
                "def" if isinstance(action, Store) else "call" if isinstance(action, Call) else "node"
            )
            if span is None or not span.file:
                # What the user did not write is shown at the statement that it belongs to.
                earlier = (body.function.nodes[at].span for at in range(point.node, -1, -1))
                span = next((each for each in earlier if each and each.file), body.function.span)
            step = Step(span.file, span.line, span.column, role or own, body.name, span.text, point.outcome, span.width)
            self._steps[number, role] = step
            occurrence = self._occurrences(body).get((span.line, span.column, span.text), 0)
            self._names[step] = f"{span.file}\0{body.name}\0{step.role}\0{span.text}\0{step.outcome}\0{occurrence}"
        return self._steps[number, role]

    def name(self, step: Step) -> str:
        return self._names[step]

    def _occurrences(self, body: Body) -> dict[tuple[int, int, str], int]:
        """How often each text has been written before in its function, in any compilation."""
        key = body.function.span.file, body.name
        if key not in self._places:
            spans = (point.span for each in self._namesakes[key] for point in self._program.points_of(each))
            seen: Counter[str] = Counter()
            self._places[key] = {}
            for line, column, text in sorted({(span.line, span.column, span.text) for span in spans if span}):
                self._places[key][line, column, text] = seen[text]
                seen[text] += 1
        return self._places[key]
