"""What the program's own text suggests for its inputs."""

from contextlib import suppress
from typing import NamedTuple

from pathproof.facts.c import literals
from pathproof.facts.c.nodes import CannotModel
from pathproof.facts.ir import Address, Branch, Call, Const, Node, Operation, operands_of, values_of
from pathproof.generate.fitting import is_plain_file_name
from pathproof.generate.inputs import FILE_NAME
from pathproof.generate.surface import Home, Surface

_READS_STDIN = {"stdin", "getchar", "getchar_unlocked", "gets", "scanf", "vscanf", "getwchar", "read", "fdopen"}
_OPENS = {"fopen", "fopen64", "freopen", "open", "open64"}
_LONGEST_WORD = 48


class Dictionary(NamedTuple):
    numbers: list[int]
    words: list[bytes]
    file_names: list[str]
    reads_stdin: bool


def dictionary_of(home: Home, surface: Surface) -> Dictionary:
    units = [surface.analysis.program.units[each] for each in home.linked]
    used = {key for each in home.linked for key in surface.linking.used[each]}
    nodes = [node for unit in units for function in unit.functions for node in function.nodes]
    numbers = {number for node in nodes for number in _numbers(node)}
    for store in (store for unit in units for store in unit.initialisers):
        numbers |= {each.value for each in operands_of(store.value) if isinstance(each, Const)}
    opened = {
        call.literals.get(0, "")
        for node in nodes
        if isinstance(call := node.action, Call)
        and isinstance(call.callee, Address)
        and call.callee.symbol.name in _OPENS
    }
    return Dictionary(
        sorted({each % (1 << 64) for each in numbers}),
        sorted({word for each in home.linked for word in _words(surface, each)}),
        sorted({FILE_NAME, *filter(is_plain_file_name, opened)}) if opened else [],
        bool(used & _READS_STDIN),
    )


def _numbers(node: Node) -> set[int]:
    """Those that only compute addresses are left out."""
    values = [each for value in values_of(node) for each in operands_of(value)]
    offsets = {each.operands[1] for each in values if isinstance(each, Operation) and each.op == "member"}
    found = {each.value for each in values if isinstance(each, Const) and each not in offsets}
    if isinstance(node.action, Branch):
        found |= {bound for each in node.action.outcomes for bound in (each.low, each.high) if bound is not None}
    return found


def _words(surface: Surface, unit: int) -> set[bytes]:
    cx, found = surface.lowered[unit], set()
    for word, origin in zip(cx.tokens.words, cx.tokens.origins, strict=True):
        if word[0] == '"' and len(word) > 2 and not origin.in_system_header and not origin.from_system_macro:
            with suppress(CannotModel):
                found.add(literals.string_text([word], cx.machine).encode("latin-1", "replace"))
    return {each for each in found if len(each) <= _LONGEST_WORD}
