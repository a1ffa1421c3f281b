"""What the C library's functions on bytes and strings promise of their results."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from pathproof.facts.arithmetic import fits
from pathproof.facts.ir import Call, Scalar, Store
from pathproof.prove.cells import Cell
from pathproof.prove.circuit import Reason
from pathproof.prove.scene import Visit
from pathproof.prove.terms import TRUTH, Term

if TYPE_CHECKING:
    from pathproof.prove.values import Values

_BYTE = Scalar("int", 8)
_EOF = -1


def call_of(values: Values, returned: Visit) -> tuple[Visit, Callable[..., None]]:
    """Where the call started, and a function that requires one of some literals once it has returned."""
    circuit = values.scene.circuit
    calling = next(each for each in returned.path_back() if each.frame is returned.frame and each.node == returned.call)
    reason = Reason("contract", calling.points[-1])
    return calling, lambda *options: circuit.require(returned.guard, returned.guard, circuit.any(*options), reason)


def constrain_echo(values: Values, call: Call, echoes: str, returned: Visit, result: Term) -> None:
    """`echoes` is as in library.toml."""
    if call.arguments and call.arguments[0].type == result.type:
        terms, circuit = values.terms, values.scene.circuit
        calling, require = call_of(values, returned)
        given, failed = values.term(call.arguments[0], calling, []), circuit.test(result, _EOF, _EOF)
        byte = terms.convert(terms.convert(given, _BYTE), result.type)
        require(failed, circuit.test(terms.apply("==", [result, byte], TRUTH), 1, 1))
        if echoes == "unless EOF":
            require(failed, -circuit.test(given, _EOF, _EOF))


def constrain_search(values: Values, call: Call, finds: str | int, returned: Visit, result: Term) -> None:
    """`finds` is as in library.toml."""
    terms, circuit = values.terms, values.scene.circuit
    if len(call.arguments) <= (finds if isinstance(finds, int) else 0) or not all(
        each.type.is_ordered for each in call.arguments
    ):
        return
    if result.type == TRUTH:
        return
    calling, require = call_of(values, returned)

    def byte(cell: Cell) -> Term:
        return terms.convert(values.memory.after(cell, returned).term, _BYTE)

    cells = [cell for cell in values.memory.cells.values() if cell.type.bits == cell.spot.size == 8]
    if isinstance(finds, int):
        wanted = terms.convert(values.term(call.arguments[finds], calling, []), _BYTE)
        for cell in (each for each in cells if each.spot[:3] == (result, None, 0)):
            require(circuit.test(result, 0, 0), circuit.test(terms.apply("==", [byte(cell), wanted], TRUTH), 1, 1))
        return
    base, index, offset = values.split(values.term(call.arguments[0], calling, []))
    if index is not None or result.type.signed:
        return
    for earlier in calling.path_back():
        action = None if earlier.node is None else earlier.frame.body.function.nodes[earlier.node].action
        if (
            isinstance(action, Store)
            and action.place.type.bits == 8
            and (spot := values.spot(action.place, earlier))[:2] == (base, None)
        ):
            cells.append(values.memory.cell(action.place, spot, action.place.type, action.target))
    for cell in (each for each in dict.fromkeys(cells) if each.spot.base == base and each.spot.size == 8):
        position, misfit = divmod(cell.spot.offset - offset, 8)
        if not misfit and position >= 0 and fits((position, position), result.type):
            is_null = circuit.test(byte(cell), 0, 0)
            if cell.spot.index is None:
                require(-is_null, circuit.test(result, 0, position))
                require(is_null, -circuit.test(result, position, position))
            elif cell.spot.index is result and not position:
                require(is_null)
