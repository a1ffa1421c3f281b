"""Gives an input's objects their C types, and checks that it stays within what a home allows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from pathproof.facts.c.types import Array, CType, Pointer, Void
from pathproof.generate.inputs import Block, Input, ObjectAt, ResultOf, StreamOf, SymbolAt
from pathproof.generate.leaves import MOST_BYTES, called_type, is_stream, leaves_of
from pathproof.generate.surface import Home, Surface


class Fitted(NamedTuple):
    given: Input
    home: Home
    types: dict[int, CType]  # Of the elements of each object, where that is known.


def fit(given: Input, surface: Surface, preferred: int | None = None) -> Fitted | None:
    """None if no home allows it. An object is padded to a whole number of elements."""
    last = given.calls[-1].function if given.calls and given.argv is None else "main"
    own = {body.unit for body in surface.analysis.program.definitions.get(last, ())}
    for home in sorted(surface.homes.values(), key=lambda each: (each.unit != preferred, each.unit not in own)):
        if fitted := fit_at(given, home, surface):
            return fitted
    return None


def fit_at(given: Input, home: Home, surface: Surface) -> Fitted | None:
    if not (_names_fit(given, home, surface) and all(_pointers_fit(given, home, surface))):
        return None
    types = _object_types(given, home, surface)
    objects = tuple(_padded(each, types.get(number)) for number, each in enumerate(given.objects))
    return Fitted(replace(given, objects=objects), home, types)


def is_plain_file_name(name: str) -> bool:
    return name.isascii() and name.isprintable() and "/" not in name and name not in ("", ".", "..") and len(name) < 200


def _names_fit(given: Input, home: Home, surface: Surface) -> bool:
    if given.argv is not None:
        can_start = home.main is not None and not given.calls
    else:
        can_start = bool(given.calls) and all(
            call.function in home.entries and len(call.arguments) == len(home.entries[call.function].parameters)
            for call in given.calls
        )
    return (
        can_start
        and all(map(is_plain_file_name, given.files))
        and all(key in surface.stubs for key in given.results)
        and all(
            key in home.variables and 0 <= offset <= (home.variables[key].type.size or 0) - len(value.data)
            for key, offset, value in given.assignments
        )
    )


def _pointers_fit(given: Input, home: Home, surface: Surface) -> Iterator[bool]:
    owners = [(number, each) for number, call in enumerate(given.calls) for each in call.arguments]
    owners += ((0, each) for each in list(given.blocks())[len(owners) :])
    for earlier_calls, block in owners:
        for pointer in block.pointers.values():
            match pointer:
                case ObjectAt(number, offset):
                    yield 0 <= number < len(given.objects) and 0 <= offset <= len(given.objects[number].data)
                case StreamOf(number):
                    yield 0 <= number < len(given.objects)
                case ResultOf(call):
                    is_earlier = 0 <= call < earlier_calls
                    yield is_earlier and isinstance(home.entries[given.calls[call].function].result, Pointer)
                case SymbolAt(key, offset) if key in home.variables:
                    yield 0 <= offset <= (home.variables[key].type.size or 0)
                case SymbolAt(key, offset):
                    yield not offset and (key in home.functions or key in home.callbacks.values())


def _object_types(given: Input, home: Home, surface: Surface) -> dict[int, CType]:
    pending: list[tuple[CType, int, Block]] = []
    for call in given.calls:
        parameters = home.entries[call.function].parameters
        pending += ((type, 0, each) for type, each in zip(parameters, call.arguments, strict=True))
    pending += ((home.variables[key].type, offset, value) for key, offset, value in given.assignments)
    pending += ((surface.stubs[key].result, 0, each) for key, values in given.results.items() for each in values)
    types: dict[int, CType] = {}
    for type, start, block in pending:
        for offset, pointer in sorted(block.pointers.items()):
            leaves = leaves_of(type, offset=-8 * ((start + offset) % (type.size or 1)), end=1)
            place = next((each.type for each in leaves if isinstance(each.type, Pointer) and not each.offset), None)
            if not isinstance(pointer, ObjectAt) or pointer.number in types or pointer.offset or place is None:
                continue
            target = place.target
            while isinstance(target, Array):
                target = target.element
            if 0 < (target.size or 0) <= MOST_BYTES and not (
                isinstance(target, Void) or called_type(place) or is_stream(place)
            ):
                types[pointer.number] = target.unqualified()
                pending.append((target, 0, given.objects[pointer.number]))
    return types


def _padded(block: Block, element: CType | None) -> Block:
    size = element.size if element and element.size else 1
    return replace(block, data=block.data + bytes(-len(block.data) % size))
