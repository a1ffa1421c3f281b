"""Exports how addresses flow through the values of one function."""

from collections import Counter
from collections.abc import Callable, Iterator

from pathproof.facts.arithmetic import COMPARISONS
from pathproof.facts.ir import (
    FAR,
    Address,
    Aggregate,
    Call,
    Const,
    Declare,
    Operation,
    Parameter,
    Place,
    Scalar,
    Storage,
    Store,
    Symbol,
    Temp,
    Value,
    View,
    operands_of,
    values_of,
)
from pathproof.facts.library import Contract
from pathproof.facts.program import Body
from pathproof.facts.tables import OUTSIDE_FUNCTION, Tables

UNKNOWN = 0
_BY_ARITHMETIC = -1
_BYTES = View("char")


class Pointers:
    """With no body, it reads static initialisers."""

    def __init__(self, tables: Tables, numbers: Iterator[int], body: Body | None) -> None:
        self._tables, self._numbers, self._body = tables, numbers, body
        self._function = body.number if body else OUTSIDE_FUNCTION
        self._pointers: dict[object, int | None] = {}
        self._sources: dict[Temp, Callable[[], int | None]] = {}
        self.used: set[Temp] = set()
        self._plain: set[Symbol] = set()  # Private scalars, which need no model of memory.
        if body is not None:
            self._survey(body)

    def _survey(self, body: Body) -> None:
        addressed: set[Symbol] = set()
        shapes: dict[Symbol, set[tuple[int, Scalar, bool]]] = {}
        stores: Counter[Symbol] = Counter()
        nodes = body.function.nodes
        loops = [(each, at) for at, node in enumerate(nodes) for each in node.successors if each <= at]
        for at, node in enumerate(nodes):
            for part in (part for value in values_of(node) for part in operands_of(value)):
                if isinstance(part, Address):
                    addressed.add(part.symbol)
                elif isinstance(part, Temp):
                    self.used.add(part)
            places = [load.place for load in node.loads]
            if isinstance(node.action, Store | Declare):
                places.append(node.action.place)
            for place in places:
                if isinstance(place.root, Symbol) and place.root.storage is Storage.LOCAL:
                    is_plain = place.index is None and not place.volatile and place.type.kind != "other"
                    shapes.setdefault(place.root, set()).add((place.start, place.type, is_plain))
            if isinstance(node.action, Store) and isinstance(root := node.action.place.root, Symbol):
                stores[root] += 1 + (node.action.place.type.kind == "pointer" and any(a <= at <= b for a, b in loops))
        for symbol, seen in shapes.items():
            if symbol not in addressed:
                self._tables.add("private", self._tables.object(symbol, body))
                [(_, type, is_plain), *others] = seen
                if is_plain and not others:
                    self._plain.add(symbol)
                    if type.kind == "pointer" and stores[symbol] == 1:
                        self._tables.add("fixed", self._variable(symbol))

    def _variable(self, key: object) -> int:
        if key not in self._pointers:
            self._pointers[key] = next(self._numbers)
        return self._pointers[key] or UNKNOWN

    def _derived(self, relation: str, *rest: int) -> int:
        """The pointer that is the first column of this row."""
        if (relation, rest) not in self._pointers:
            self._tables.add(relation, self._variable((relation, rest)), *rest)
        return self._variable((relation, rest))

    def of(self, value: Value) -> int | None:
        """None if it holds no address. Addresses that it turns into numbers leak."""
        if value not in self._pointers:
            self._pointers[value] = self._trace(value)
        return self._pointers[value]

    def _trace(self, value: Value) -> int | None:
        if isinstance(value, Operation):
            return self._operation(value)
        if not value.type.may_hold_address:
            return None
        if isinstance(value, Const):
            return UNKNOWN if value.value else None
        if isinstance(value, Temp):
            return self._sources[value]() if value in self._sources else UNKNOWN
        if isinstance(value, Address):
            target = self._tables.object(value.symbol, self._body)
            if value.symbol.signature is not None:
                self._tables.add("mentions", self._function, target)
            return self._derived("address_of", target)
        joined = self._variable(value)
        if isinstance(value, Parameter):
            self._tables.add("parameter", self._function, value.index, joined)
        else:
            for part in value.parts:
                self._row("copy", joined, self.as_stored(part.value))
        return joined

    def _operation(self, value: Operation) -> int | None:
        first, *others = [self.of(each) for each in value.operands] or [None]
        if value.op in ("member", "step"):
            amount = value.operands[1]
            bits = 8 * amount.value if value.op == "member" and isinstance(amount, Const) else _BY_ARITHMETIC
            # Arithmetic on a null pointer is one way to spell an address.
            return self._derived("shift", first, bits if bits < FAR else _BY_ARITHMETIC) if first else UNKNOWN
        if value.op == "convert" and value.type.kind == value.operands[0].type.kind == "pointer":
            return first
        if value.op not in COMPARISONS and value.op != "distance":
            for each in (first, *others):
                self.leak(each)
        return UNKNOWN if value.type.may_hold_address else None

    def as_stored(self, value: Value) -> int | None:
        """A number may be read back as any address."""
        pointer = self.of(value)
        is_zero = isinstance(value, Const) and not value.value
        return pointer if value.type.may_hold_address or is_zero else UNKNOWN

    def leak(self, pointer: int | None) -> None:
        if pointer:
            self._tables.add("leaks", pointer)

    def _row(self, relation: str, first: int, pointer: int | None) -> None:
        if pointer is not None:
            self._tables.add(relation, first, pointer)

    def access(self, place: Place, part: tuple[int, int] | None = None) -> int:
        if place.index is not None:
            self.of(place.index)
        if isinstance(place.root, Symbol):
            relation, root = "access_to", self._tables.object(place.root, self._body)
            if place.volatile:
                self._tables.add("trait", root, "volatile")
        else:
            relation, root = "access_via", self.of(place.root) or UNKNOWN
        return self._tables.access(relation, root, *part or (place.start, place.end), place.index is None, place.view)

    def load(self, result: Temp, place: Place) -> int:
        access = self._tables.accesses[place] = self.access(place)
        if place.root in self._plain:
            self._sources[result] = lambda: self._variable(place.root)
        elif result.type.may_hold_address:
            self._sources[result] = lambda: self._derived("loads_pointer", access)
        else:
            self._tables.add("loads_bytes", access)
        return access

    def store(self, place: Place, value: Value | None) -> int:
        access = self._tables.accesses[place] = self.access(place)
        if isinstance(value, Aggregate) and place.index is None:
            for start, end, part in value.parts:
                if (pointer := self.as_stored(part)) is not None:
                    extent = place.start + start, min(place.start + end, FAR)
                    self._tables.add("stores_pointer", self.access(place, extent), pointer)
        elif value is not None and place.root not in self._plain:
            self._row("stores_pointer", access, self.as_stored(value))
        elif value is not None and (pointer := self.of(value)) is not None:
            self._tables.add("copy", self._variable(place.root), pointer)
        return access

    def call(self, point: int, call: Call) -> None:
        for index, argument in enumerate(call.arguments):
            if (pointer := self.as_stored(argument)) is not None:
                self._tables.add("argument", point, index, pointer)
        if call.result in self.used:
            pointer = self._variable(call) if call.result.type.may_hold_address else UNKNOWN
            self._tables.add("result", point, pointer)
            self._sources[call.result] = lambda: pointer

    def library_call(self, point: int, call: Call, contract: Contract) -> None:
        add = self._tables.add
        pointers = [self.of(each) for each in call.arguments]
        # A function that was not declared may be passed its pointers as numbers.
        pointers = [self.as_stored(a) if p is None else p for a, p in zip(call.arguments, pointers, strict=True)]
        result = self._library_result(call, contract, pointers)
        self._sources[call.result] = lambda: result
        if not call.result.type.may_hold_address and call.result in self.used:
            self.leak(result)

        def behind(position: int) -> int | None:
            pointer = result if position < 0 else pointers[position] if position < len(pointers) else None
            return None if pointer is None else self._tables.access("access_via", pointer, 0, FAR, False, _BYTES)

        for position, letter in enumerate(contract.uses(call)):
            is_read_number = letter == "r" and not call.arguments[position].type.may_hold_address
            if letter == "k":
                self.leak(pointers[position])
            if letter != "-" and not is_read_number and (access := behind(position)):
                add("library_reads", point, access)
                add("loads_bytes", access)
                if letter != "r" and call.arguments[position].type.may_hold_address:
                    add("library_writes", point, access)
                    add("stores_pointer", access, UNKNOWN)
        if contract.finds is not None and (searched := behind(0)):
            self._tables.accesses[call] = searched
        if contract.copies and (target := behind(contract.copies[0])) and (origin := behind(contract.copies[1])):
            add("library_reads", point, origin)
            add("library_writes", point, target)
            add("stores_pointer", target, self._derived("loads_pointer", origin))
        if contract.points and (target := behind(contract.points[0])):
            into = pointers[contract.points[1]]
            add("library_writes", point, target)
            add("stores_pointer", target, self._derived("shift", into, _BY_ARITHMETIC) if into else UNKNOWN)

    def _library_result(self, call: Call, contract: Contract, pointers: list[int | None]) -> int:
        if contract.result == "fresh":
            name = f"memory from line {call.span.line}" if call.span else "allocated memory"
            return self._derived("address_of", self._tables.new_object(name, "heap"))
        if isinstance(contract.result, int) and contract.result < len(pointers) and (into := pointers[contract.result]):
            return self._derived("shift", into, _BY_ARITHMETIC)
        return UNKNOWN
