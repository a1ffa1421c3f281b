"""Finds what a cell holds at a visit, by looking back along every path for what wrote it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pathproof.facts.ir import (
    FAR,
    Aggregate,
    Call,
    Const,
    Declare,
    Load,
    Place,
    Scalar,
    Storage,
    Store,
    Symbol,
    Temp,
    Trait,
)
from pathproof.prove.cells import Cell, Definition, Spot, Variable
from pathproof.prove.knowledge import ANY_STUB, EVERYTHING
from pathproof.prove.scene import Frame, Skip, Visit
from pathproof.prove.terms import Term

if TYPE_CHECKING:
    from pathproof.prove.values import Values

_WRITES = (Store, Declare)


class Memory:
    def __init__(self, values: Values, real_callers: bool) -> None:
        self._values, self._terms, self._scene = values, values.terms, values.scene
        self._knowledge = self._scene.knowledge
        self._real_callers = real_callers
        # Where a pointer may point depends on the callers, unless they may pass anything.
        self._trusts_pointers = real_callers or self._scene.root.body.number in self._knowledge.roots
        self.cells: dict[tuple[object, ...], Cell] = {}
        self._loop_writes: dict[Skip, tuple[set[str], int, list[tuple[int, Place]]]] = {}
        self.skipped: dict[Skip, dict[Cell, Term]] = defaultdict(dict)  # What each skip gives any value.
        self.holders: dict[Term, dict[Cell, None]] = defaultdict(dict)  # The cells that each term was read from.
        self._latest: list[Visit] = []  # For each visit, the last so far at which any cell can change.
        for visit in self._scene.visits:
            self._latest.append(visit if _may_change_cells(visit) else self._latest[visit.sources[0].number])

    def load(self, load: Load, visit: Visit) -> Definition:
        return self._load(
            load, visit, self._values.spot(load.place, visit), load.place.type, load.span.text if load.span else ""
        )

    def load_part(self, load: Load, visit: Visit, offset: int, size: int, type: Scalar) -> Definition:
        whole = self._values.spot(load.place, visit)
        return self._load(load, visit, whole._replace(offset=whole.offset + offset, size=size), type, "")

    def _load(self, load: Load, visit: Visit, spot: Spot, type: Scalar, name: str) -> Definition:
        place = load.place
        if self._knowledge.is_racy(place):
            return Definition(self._terms.any(type))
        cell = self.cell(place, spot, type, name)
        found = self.before(cell, visit)
        self.holders[found.term][cell] = None
        if not found.unset:
            return found
        return Definition(self._read_anew(found.term, found.unset, {}), None, [found])

    def cell(self, place: Place, spot: Spot, type: Scalar, name: str) -> Cell:
        key = *spot[:4], type
        if key not in self.cells:
            symbol = place.root if isinstance(place.root, Symbol) else self._symbol_at(spot.base)
            changers = self._knowledge.changers(place) if symbol or self._trusts_pointers else EVERYTHING
            self.cells[key] = Cell(spot, type, changers, symbol, name, bool(place.view.member))
        return self.cells[key]

    def length(self, call: Call, string: Term, visit: Visit) -> Term | None:
        """As a cell that every write to the string's object changes, so that it is the same until then."""
        key = string, "length", call.result.type
        if key not in self.cells:
            spot = Spot(self._values.split(string)[0], _VARYING, -FAR, 2 * FAR, -FAR, FAR)
            changers = self._knowledge.changers(call) if self._trusts_pointers else EVERYTHING
            self.cells[key] = Cell(spot, call.result.type, changers, None, call.span.text if call.span else "")
        found = self.before(self.cells[key], visit)
        return None if found.unset else found.term

    def _symbol_at(self, base: Variable | Term) -> Symbol | None:
        return next((symbol for variable, symbol in self._values.addressed.values() if variable == base), None)

    def _read_anew(self, term: Term, unset: frozenset[Term], done: dict[Term, Term]) -> Term:
        """A variable that was never set need not read the same twice."""
        if term not in done:
            if term.op == "merge":
                done[term] = self._terms.merge(
                    [*zip(term.detail, (self._read_anew(each, unset, done) for each in term.operands), strict=True)]
                )
            else:
                done[term] = self._terms.any(term.type) if term in unset else term
        return done[term]

    def before(self, cell: Cell, visit: Visit) -> Definition:
        if not cell.changers & ~ANY_STUB and (constant := self._constant(cell)):
            return constant
        if len(visit.sources) == 1:
            return self.after(cell, visit.sources[0])
        if -visit.number not in cell.values:
            arms = [(source.guard, self.after(cell, source)) for source in visit.sources]
            cell.values[-visit.number] = self.merged(arms) if arms else self._at_start(cell)
        return cell.values[-visit.number]

    def after(self, cell: Cell, visit: Visit) -> Definition:
        start = visit = self._latest[visit.number]
        known = cell.values
        while (found := known.get(visit.number) if visit.number else None) is None:
            if found := self._written(cell, visit):
                known[visit.number] = found
                break
            if len(visit.sources) != 1:
                found = self.before(cell, visit)
                break
            visit = self._latest[visit.sources[0].number]
        if start.number:
            known[start.number] = found
        return found

    def merged(self, arms: Sequence[tuple[int, Definition]]) -> Definition:
        first = arms[0][1]
        if all(each is first for _, each in arms):
            return first
        grouped: dict[Term, list[tuple[int, Definition]]] = defaultdict(list)
        for arm in arms:
            grouped[arm[1].term].append(arm)
        circuit = self._scene.circuit
        term = self._terms.merge(
            [(circuit.any(*(guard for guard, _ in group)), each) for each, group in grouped.items()]
        )
        unset = frozenset[Term]().union(*(each.unset for _, each in arms))
        return Definition(term, arms=[[each for _, each in group] for group in grouped.values()], unset=unset)

    def _unknown(self, cell: Cell, is_unset: bool = False) -> Definition:
        term = self._terms.any(cell.type)
        return Definition(term, unset=frozenset([term] if is_unset else []))

    def _written(self, cell: Cell, visit: Visit) -> Definition | None:
        """What the visit leaves in the cell, if it may write it."""
        if visit.node is None:
            if visit.skip is not None:
                return self._after_skip(cell, visit.skip)
            if self._values.library.is_born_zero(cell, visit):
                return self._zero(cell, visit)
            if visit.forgets:
                return self._unknown(cell)
            return self._after_call(cell, visit) if visit.clobbers & cell.changers else None
        frame, base = visit.frame, cell.spot.base
        action = frame.body.function.nodes[visit.node].action
        if not isinstance(action, _WRITES):
            is_born = visit.node == 0 and isinstance(base, Variable) and base.frame is frame
            return self._unknown(cell, is_unset=True) if is_born else None
        place, point = action.place, visit.points[-1]
        if not self._may_overlap(cell, place, point, frame):
            return None
        spot = self._values.spot(place, visit)
        if self._is_apart(spot, cell.spot):
            return None
        if isinstance(action, Declare):
            return self._unknown(cell, is_unset=base == spot.base)
        if not spot.holds(cell.spot) or visit.points[0] in self._knowledge.tangled:
            return self._unknown(cell)
        inputs: list[Definition] = []
        if place.type.kind == "other":
            term = self._values.part(
                action.value, visit, cell.spot.offset - spot.offset, cell.spot.size, cell.type, inputs
            )
        elif _reads_back(place.type, cell.type) and spot.size == cell.spot.size:
            term = self._terms.convert(self._values.term(action.value, visit, inputs), cell.type)
        else:
            return self._unknown(cell)
        return Definition(term, point, inputs)

    def _after_call(self, cell: Cell, visit: Visit) -> Definition | None:
        if (filled := self._values.library.filled(visit)) is None:
            return self._unknown(cell)
        spot, is_zero = filled
        if self._is_apart(spot, cell.spot):
            return None
        is_inside = cell.spot.base == spot.base and spot.start <= cell.spot.start and cell.spot.end <= spot.end
        return self._zero(cell, visit) if is_zero and is_inside else self._unknown(cell)

    def _zero(self, cell: Cell, returned: Visit) -> Definition:
        return Definition(self._terms.const(0, cell.type), returned.points[0] - 1)

    def _may_overlap(self, cell: Cell, place: Place, point: int, frame: Frame) -> bool:
        base = cell.spot.base
        if isinstance(place.root, Symbol):
            if isinstance(base, Variable):
                return base.key == place.root.key and base.frame in (None, frame)
        elif not self._trusts_pointers:
            return bool(cell.changers)
        return bool(self._knowledge.writes(point) & cell.changers)

    def _is_apart(self, one: Spot, other: Spot) -> bool:
        for local, pointer in ((one.base, other.base), (other.base, one.base)):
            # What the outermost function was passed is older than any local here.
            if isinstance(local, Variable) and local.frame is not None and pointer in self._values.passed_in:
                return True
        return one.is_apart_from(other)

    def _after_skip(self, cell: Cell, skip: Skip) -> Definition | None:
        frame = skip.visit.frame
        assigned, clobbers, stores = self._writes_of(skip)
        changes = clobbers & cell.changers or any(
            self._may_overlap(cell, place, point, frame) and not self._stays_apart(place, skip, assigned, cell.spot)
            for point, place in stores
        )
        if not changes and not (clobbers == EVERYTHING and frame.body.number in self._knowledge.has_setjmp):
            return None
        is_local = isinstance(cell.spot.base, Variable) and cell.spot.base.frame is not None
        found = self._unknown(cell, is_local and bool(self.before(cell, skip.visit).unset))
        if not found.unset:
            self.skipped[skip][cell] = found.term
        return found

    def _writes_of(self, skip: Skip) -> tuple[set[str], int, list[tuple[int, Place]]]:
        """The variables that a loop names in stores, what its calls may write, and its stores."""
        if skip not in self._loop_writes:
            body, clobbers, stores = skip.visit.frame.body, 0, []
            for at in sorted(skip.loop.nodes):
                node, point = body.function.nodes[at], body.action(at)
                if isinstance(node.action, Store | Declare):
                    stores.append((point, node.action.place))
                elif isinstance(node.action, Call):
                    clobbers |= EVERYTHING if point in self._knowledge.setjmps else self._scene.call_writes(point)
                clobbers |= self._knowledge.outside_writes if self._knowledge.is_barrier(node) else 0
            assigned = {place.root.key for _, place in stores if isinstance(place.root, Symbol)}
            self._loop_writes[skip] = assigned, clobbers, stores
        return self._loop_writes[skip]

    def _stays_apart(self, place: Place, skip: Skip, assigned: set[str], spot: Spot) -> bool:
        """Whether a store in a loop misses the spot in every round."""
        visit = skip.visit
        if isinstance(place.root, Symbol):
            return self._is_apart(_anywhere_in(place, self._values.variable(place.root, visit), 0), spot)
        found = self._knowledge.origin(visit.frame.body, place.root) if isinstance(place.root, Temp) else None
        if found is None or not isinstance(load := found[1], Load) or found[0] not in skip.loop.nodes:
            return False
        pointer = load.place
        is_steady = isinstance(pointer.root, Symbol) and pointer.root.key not in assigned and pointer.index is None
        if not is_steady or self._knowledge.changers(pointer) or visit.frame.body.number in self._knowledge.has_setjmp:
            return False
        moved, varying, bits = self._values.split(self.load(load, visit).term)
        return varying is None and self._is_apart(_anywhere_in(place, moved, bits), spot)

    def _constant(self, cell: Cell) -> Definition | None:
        """For a cell that nothing writes."""
        if cell.symbol is None or cell.symbol.storage is Storage.LOCAL:
            return None
        is_read_only = Trait.READ_ONLY in self._knowledge.program.traits(cell.symbol)
        keeps_first_value = self._knowledge.whole_program and self._real_callers and self._scene.real_callees
        return self._initial(cell, cell.symbol) if is_read_only or keeps_first_value else None

    def _at_start(self, cell: Cell) -> Definition:
        is_static = cell.symbol is not None and cell.symbol.storage is not Storage.LOCAL
        if cell.symbol and is_static and self._real_callers and self._knowledge.starts_program(self._scene.root.body):
            return self._initial(cell, cell.symbol) or self._unknown(cell)
        return self._unknown(cell)

    def _initial(self, cell: Cell, symbol: Symbol) -> Definition | None:
        program, start = self._knowledge.program, self._scene.visits[0]
        traits, stores = program.traits(symbol), program.initialisers.get(symbol.key, [])
        if Trait.DEFINED not in traits or traits & (Trait.WEAK | Trait.KEPT) or symbol.name == "(string)":
            return None
        if symbol.key in program.redefined:
            return None
        if len(stores) != 1:
            return None if stores else Definition(self._terms.const(0, cell.type))
        value, spot = stores[0].value, cell.spot
        if spot.index is not None:
            return (
                self._look_up(cell, value, spot.index)
                if isinstance(value, Aggregate) and spot.index.type.bits > 8 and cell.type.is_ordered
                else None
            )
        if value.type.kind == "other":
            term = self._values.part(value, start, spot.offset, spot.size, cell.type, [])
        elif value.type == cell.type and spot.offset == 0:
            term = self._values.term(value, start, [])
        else:
            return None
        return None if term.op == "any" and term not in self._values.addressed else Definition(term)

    def _look_up(self, cell: Cell, table: Aggregate, index: Term) -> Definition | None:
        entries = {}
        for start, end, value in table.parts:
            if value.type == cell.type and isinstance(value, Const) and end - start <= cell.spot.size:
                if (start - cell.spot.offset) % 8 == 0:
                    entries[(start - cell.spot.offset) // 8 % (1 << index.type.bits)] = value.value
            elif value.type == cell.type or value.type.kind == "other" or not cell.is_member:
                return None
        return Definition(self._terms.table(index, entries, cell.type)) if table.plain else None


def _may_change_cells(visit: Visit) -> bool:
    if len(visit.sources) != 1:
        return True
    if visit.node is None:
        return bool(visit.clobbers or visit.skip or visit.call is not None)
    return not visit.node or isinstance(visit.frame.body.function.nodes[visit.node].action, _WRITES)


def _reads_back(written: Scalar, read: Scalar) -> bool:
    """Whether reading is converting. It is not between the bits of a float and those of an integer."""
    return written.bits == read.bits and ((written.is_ordered and read.is_ordered) or written.is_ieee & read.is_ieee)


def _anywhere_in(place: Place, base: Variable | Term, offset: int) -> Spot:
    start, end = max(place.start + offset, -FAR), min(place.end + offset, FAR)
    return Spot(base, _VARYING, start, end - start, start, end)


_VARYING = Term(0, "any", (), Scalar("int", 1), 0, 1)
