"""What the contracts of library.toml promise of a call's result, and of the memory that it clears."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pathproof.facts.arithmetic import fits, limits
from pathproof.facts.export import library_contract
from pathproof.facts.ir import Call
from pathproof.facts.library import Contract
from pathproof.prove.cells import Cell, Definition, Spot
from pathproof.prove.scene import Visit
from pathproof.prove.strings import call_of, constrain_echo, constrain_search
from pathproof.prove.terms import TRUTH, Term

if TYPE_CHECKING:
    from pathproof.prove.values import Values


class Library:
    def __init__(self, values: Values) -> None:
        self._values, self._terms, self._circuit = values, values.terms, values.scene.circuit
        self._knowledge = values.scene.knowledge
        self._searches: list[tuple[Call, str | int, Visit, Term]] = []
        self._zeroed: dict[object, Visit] = {}  # By the pointer that the call returned.
        self._cleared: dict[int, tuple[Spot, bool] | None] = {}

    def result(self, call: Call, returned: Visit) -> Definition:
        type = call.result.type
        contract = library_contract(self._knowledge.program, returned.frame.body, call)
        if contract is None or not type.has_model:
            return Definition(self._terms.any(type))
        if self._follows_from_first_argument(call, contract):
            calling, inputs = call_of(self._values, returned)[0], list[Definition]()
            first = self._values.term(call.arguments[0], calling, inputs)
            term = self._values.floats.magnitude(first) if contract.absolute else first
            return Definition(term, calling.points[-1], inputs)
        bounds = contract.range if contract.range and type.is_ordered and fits(contract.range, type) else None
        if contract.counts is not None and type.kind == "int" and type.signed:
            bounds = -1, max(len(call.arguments) - contract.counts, 0)
        result = self._searched(call, contract, returned) or self._terms.any(type, bounds)
        if contract.echoes and bounds:
            constrain_echo(self._values, call, contract.echoes, returned, result)
        if contract.at_most is not None:
            self._bound(call, contract.at_most, returned, result)
        if contract.zeroed and type.kind == "pointer":
            self._zeroed[result] = returned
        return Definition(result)

    def _follows_from_first_argument(self, call: Call, contract: Contract) -> bool:
        is_alike = bool(call.arguments) and call.arguments[0].type == call.result.type
        return is_alike and (contract.absolute or contract.hands_back)

    def _searched(self, call: Call, contract: Contract, returned: Visit) -> Term | None:
        if contract.finds is None or not self._knowledge.searches_steady_memory(call):
            return None
        result = self._terms.any(call.result.type)
        if contract.finds == "end" and call.arguments[0].type.kind == "pointer" and call.result.type.kind == "int":
            calling, _ = call_of(self._values, returned)
            if calling.points[0] not in self._knowledge.tangled:
                string = self._values.term(call.arguments[0], calling, [])
                result = self._values.memory.length(call, string, calling) or result
        self._searches.append((call, contract.finds, returned, result))
        return result

    def constrain_searches(self) -> None:
        """Once every byte that a condition reads has its cell."""
        for search in self._searches:
            constrain_search(self._values, *search)

    def _bound(self, call: Call, position: int, returned: Visit, result: Term) -> None:
        if position >= len(call.arguments) or not call.arguments[position].type.kind == result.type.kind == "int":
            return
        calling, require = call_of(self._values, returned)
        most = self._values.term(call.arguments[position], calling, [])
        # With no prototype, a narrower argument or result may not be what the library saw.
        if not most.type.signed and most.type.bits == result.type.bits:
            is_within = self._terms.apply("<=", [self._terms.convert(result, most.type), most], TRUTH)
            require(self._circuit.test(result, -1, -1), self._circuit.test(is_within, 1, 1))

    def is_born_zero(self, cell: Cell, returned: Visit) -> bool:
        return self._zeroed.get(cell.spot.base) is returned

    def filled(self, returned: Visit) -> tuple[Spot, bool] | None:
        """All that the call which has just returned writes, and whether with zeros. None if that is not known."""
        if returned.number not in self._cleared:
            self._cleared[returned.number] = self._filled(returned)
        return self._cleared[returned.number]

    def _filled(self, returned: Visit) -> tuple[Spot, bool] | None:
        body = returned.frame.body
        call = None if returned.call is None else body.function.nodes[returned.call].action
        contract = library_contract(self._knowledge.program, body, call) if isinstance(call, Call) else None
        if not isinstance(call, Call) or contract is None or not contract.fills or len(call.arguments) != 3:
            return None
        calling, _ = call_of(self._values, returned)
        if call.arguments[0].type.kind != "pointer" or calling.points[0] in self._knowledge.tangled:
            return None
        target, byte, count = (self._values.term(each, calling, []) for each in call.arguments)
        if count.op != "const" or count.type.bits != target.type.bits or not 0 < count.low < limits(count.type)[1] >> 8:
            return None
        base, index, offset = self._values.split(target)
        size = 8 * count.low
        is_zero = contract.fills == "byte" and byte.type.kind == "int" and byte.range == (0, 0)
        return (Spot(base, None, offset, size, offset, offset + size), is_zero) if index is None else None
