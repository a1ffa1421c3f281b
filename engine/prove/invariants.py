"""Guesses what holds after every round of a loop. A solver then keeps the guesses that do."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations, islice, permutations
from typing import NamedTuple

from pathproof.facts.arithmetic import COMPARISONS, fits, limits
from pathproof.facts.floats import INFINITY, number_at
from pathproof.prove.cells import Cell, Definition
from pathproof.prove.circuit import FALSE, TRUE, Claim, Cone
from pathproof.prove.scene import Skip, Visit
from pathproof.prove.terms import TRUTH, Term
from pathproof.prove.tracking import Stage, Tracker
from pathproof.prove.values import Values

_MOST_CONSTANTS = 8
_MOST_RELATED = 5


class _Guess(NamedTuple):
    text: str
    literal: Callable[[Visit], int]  # After a visit.


class Guesser:
    def __init__(self, values: Values, tracker: Tracker) -> None:
        self._values, self._terms, self._memory = values, values.terms, values.memory
        self._circuit = values.scene.circuit
        self._tracker = tracker
        self._constants: dict[Term, set[int]] = defaultdict(set)  # What each unknown is compared with.
        self._partners: dict[Term, dict[Term, None]] = defaultdict(dict)
        self._sources: dict[Term, frozenset[Term]] = {}

    def claims(self, goals: list[int], most: int) -> list[Claim]:
        """The loops share the budget, and each gets its simplest guesses first."""
        cone = Cone(self._circuit, goals)
        self._survey(cone)
        present, claims = set(cone.terms), []
        skips = [
            each for each in self._values.scene.skips if not present.isdisjoint(self._memory.skipped[each].values())
        ]
        for skip in skips:
            cells = {cell: term for cell, term in self._memory.skipped[skip].items() if term in present}
            head = skip.visit.frame.body.starts[skip.loop.heads[0]]
            for text, literal in islice(self._guesses(skip, cells), most // len(skips)):
                assumed, kept = literal(skip.visit), literal(skip.end)
                if assumed != TRUE and kept != FALSE:
                    switch = self._circuit.free()
                    self._circuit.require(switch, self._circuit.all(switch, skip.visit.guard), assumed)
                    claims.append(
                        Claim(
                            switch, self._circuit.all(skip.end.guard, -kept), text if "`" in text else f"`{text}`", head
                        )
                    )
        self._tracker.settle()
        return claims

    def _survey(self, cone: Cone) -> None:
        for term in cone.terms:
            if term.op in COMPARISONS:
                for one, other in permutations(each.plain for each in term.operands):
                    for source in self._sources_of(one):
                        if other.op == "const":
                            self._constants[source].add(other.low)
                        else:
                            self._partners[source][other] = None
        for gate in (self._circuit.gates[number] for number in cone.gates):
            if gate.term is not None and gate.low == gate.high:
                for source in self._sources_of(gate.term):
                    self._constants[source].add(gate.low)

    def _sources_of(self, term: Term) -> frozenset[Term]:
        """The unknowns that the term may be, or be a constant away from."""
        if term not in self._sources:
            is_near = term.op in ("+", "-", "step") and term.operands[1].op == "const"
            inner = term.operands if term.op in ("merge", "convert") else term.operands[:is_near]
            self._sources[term] = frozenset([term] if term.op == "any" else []).union(*map(self._sources_of, inner))
        return self._sources[term]

    def _guesses(self, skip: Skip, cells: dict[Cell, Term]) -> Iterator[_Guess]:
        equalities: dict[Cell, list[_Guess]] = {}
        numbers = {cell: self._numbers_for(skip, cell, term) for cell, term in cells.items()}
        for cell in cells:
            constants = [self._terms.const(number, cell.type) for number in numbers[cell]]
            for constant in constants:
                for op in ("<=", ">=", "!=") if cell.type.kind != "pointer" else ("!=",):
                    yield self._relation(cell, op, constant, _spelled(constant))
            equalities[cell] = [self._relation(cell, "==", each, _spelled(each)) for each in constants]
        for cell, term in cells.items():
            yield from self._against_steady_values(skip, cell, term)
        related = [cell for cell in cells if cell.type.kind == "int" and cell.type.bits > 1][:_MOST_RELATED]
        for one, other in permutations(related, 2):
            if one.type == other.type:
                yield self._relation(one, "<=", other, _name(other))
        flags = [cell for cell in cells if numbers[cell] and set(numbers[cell]) <= {0, 1}]
        for flag, other in ((flag, other) for flag in flags for other in cells if other is not flag):
            for guess in equalities[other][:2]:
                yield from (self._either(a, b) for a in _both_ways(equalities[flag][0]) for b in _both_ways(guess))
        yield from self._sums(skip, related)
        yield from self._strides(skip, related)
        for stage, _ in list(self._tracker.skipped[skip]):
            yield from self._about_stage(stage, [each[0] for each in equalities.values() if 0 < len(each) <= 3])

    def _about_stage(self, stage: Stage, equalities: list[_Guess]) -> Iterator[_Guess]:
        span = self._values.scene.knowledge.program.points[stage.point].span
        since = f"`{span.text}`" if span else "the last step"
        gone = _Guess(f"the effect of {since} undone", lambda visit: -self._tracker.after(stage, visit))
        yield gone
        for way in (way for each in equalities for way in _both_ways(each)):
            yield self._either(way, gone)._replace(text=f"`{way.text}` unless the effect of {since} is undone")

    def _numbers_for(self, skip: Skip, cell: Cell, term: Term) -> list[int]:
        """What it starts as, is compared with or is set to, nearest to zero first."""
        found = set(self._constants[term])
        seen, pending = set(), [self._memory.before(cell, skip.visit).term, self._memory.after(cell, skip.end).term]
        while pending:
            if (each := pending.pop().plain) not in seen:
                seen.add(each)
                pending += each.operands if each.op == "merge" else ()
                found.update([each.low] if each.op == "const" else each.detail[1::2] if each.op == "table" else ())
        low, high = (-INFINITY, INFINITY) if cell.type.is_ieee else limits(cell.type)
        possible = (each for each in found if low <= each <= high)
        return sorted(possible, key=lambda each: (abs(each), each))[:_MOST_CONSTANTS]

    def _against_steady_values(self, skip: Skip, cell: Cell, term: Term) -> Iterator[_Guess]:
        first = self._memory.before(cell, skip.visit).term
        if first.op != "const":
            for op in ("<=", ">=") if cell.type.kind == "int" else ("==",):
                yield self._relation(cell, op, first, f"({_name(cell)} before the loop)")
        for other in islice(self._partners[term], _MOST_RELATED):
            if other.type == cell.type and other is not first and (name := self._steady_name(other, skip)):
                yield from (self._relation(cell, op, other, name) for op in ("<=", ">="))

    def _steady_name(self, term: Term, skip: Skip) -> str:
        """Of a cell that holds the term all through the loop, if one does."""
        for cell in self._memory.holders.get(term, ()):
            if self._memory.before(cell, skip.visit).term is term is self._memory.after(cell, skip.visit).term:
                return _name(cell)
        return ""

    def _sums(self, skip: Skip, cells: list[Cell]) -> Iterator[_Guess]:
        """Counters that move together keep a sum or difference, even when they wrap."""
        shapes: list[list[tuple[str, Cell]]] = []
        for one, other in combinations(cells, 2):
            shapes += [[("", one), (op, other)] for op in "-+"]
        for one, other in combinations(cells, 2):
            shapes += [[("", one), ("+", other), ("-", total)] for total in cells if total not in (one, other)]
        return (self._kept_sum(skip, shape) for shape in shapes if len({cell.type for _, cell in shape}) == 1)

    def _kept_sum(self, skip: Skip, shape: list[tuple[str, Cell]], factor: int = 1) -> _Guess:
        """The factor applies to all but the first."""

        def total(read: Callable[[Cell, Visit], Definition], visit: Visit) -> Term:
            result, *others = (read(cell, visit).term for _, cell in shape)
            for (op, _), term in zip(shape[1:], others, strict=True):
                if factor > 1:
                    term = self._terms.apply("*", [term, self._terms.const(factor, term.type)], term.type)
                result = self._terms.apply(op, [result, term], result.type)
            return result

        first = total(self._memory.before, skip.visit)
        text = " ".join(f"{op} {f'{factor} * ' * (bool(op) and factor > 1)}{_name(cell)}" for op, cell in shape).strip()
        text = f"{text} == {first.low}" if first.op == "const" else f"`{text}` as it was before the loop"
        return _Guess(text, lambda visit: self._compare("==", total(self._memory.after, visit), first))

    def _strides(self, skip: Skip, cells: list[Cell]) -> Iterator[_Guess]:
        """A counter that moves by several keeps its remainder, and its ratio to one that moves by one."""
        steps = {cell: _step(self._memory.after(cell, skip.end).term) for cell in cells}
        for cell, step in steps.items():
            first = self._memory.before(cell, skip.visit).term
            if abs(step) > 1 and first.op == "const" and first.low >= 0 and fits((abs(step),) * 2, cell.type):
                yield self._kept_remainder(cell, abs(step), first.low % abs(step))
                for other in (each for each in cells if abs(steps[each]) == 1 and each.type == cell.type):
                    op = "-" if (step > 0) == (steps[other] > 0) else "+"
                    yield self._kept_sum(skip, [("", cell), (op, other)], abs(step))

    def _kept_remainder(self, cell: Cell, divisor: int, remainder: int) -> _Guess:
        by, left = (self._terms.const(each, cell.type) for each in (divisor, remainder))

        def literal(visit: Visit) -> int:
            term = self._terms.apply("%", [self._memory.after(cell, visit).term, by], cell.type)
            return self._compare("==", term, left)

        return _Guess(f"{_name(cell)} % {divisor} == {remainder}", literal)

    def _compare(self, op: str, left: Term, right: Term) -> int:
        return self._circuit.test(self._terms.apply(op, [left, right], TRUTH), 1, 1)

    def _relation(self, cell: Cell, op: str, other: Cell | Term, name: str) -> _Guess:
        def literal(visit: Visit) -> int:
            right = other if isinstance(other, Term) else self._memory.after(other, visit).term
            return self._compare(op, self._memory.after(cell, visit).term, right)

        is_true_of_nan = cell.type.is_ieee and op == ">="
        return _Guess(f"!({_name(cell)} < {name})" if is_true_of_nan else f"{_name(cell)} {op} {name}", literal)

    def _either(self, one: _Guess, other: _Guess) -> _Guess:
        return _Guess(
            f"{one.text} || {other.text}", lambda visit: self._circuit.any(one.literal(visit), other.literal(visit))
        )


def _both_ways(equality: _Guess) -> tuple[_Guess, _Guess]:
    return equality, _Guess(equality.text.replace(" == ", " != "), lambda visit: -equality.literal(visit))


def _step(term: Term) -> int:
    """The constant that was last added to it on some path, or 0."""
    seen, pending = set(), [term]
    while pending:
        if (each := pending.pop()) not in seen:
            seen.add(each)
            if each.op in ("+", "-") and each.operands[1].op == "const":
                return each.operands[1].low * (1 if each.op == "+" else -1)
            pending += each.operands if each.op in ("merge", "convert") else ()
    return 0


def _spelled(constant: Term) -> str:
    return str(number_at(constant.low) if constant.type.is_ieee else constant.low)


def _name(cell: Cell) -> str:
    return cell.name or "(a value in memory)"
