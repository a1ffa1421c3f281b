"""What a function's graph tells without running it, and so saves a probe."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from pathproof.facts import sites
from pathproof.facts.ir import (
    Address,
    Call,
    Declare,
    Function,
    Node,
    Parameter,
    Place,
    Storage,
    Store,
    Symbol,
    Temp,
    Trait,
    operands_of,
    values_of,
)

UNDEFINED = -1
_RETURNS_TWICE = ("setjmp", "vfork", "getcontext", "savectx")


def has_probe(action: Store | Declare) -> bool:
    if isinstance(action.site, sites.Declarator):
        return action.site.ends_statement or not action.site.lone
    return action.site is not None or is_parameter(action)


def is_parameter(action: Store | Declare) -> bool:
    return isinstance(action, Store) and isinstance(action.value, Parameter) and bool(action.target)


class Flow:
    def __init__(self, function: Function) -> None:
        self.nodes = function.nodes
        self.predecessors: dict[int, list[int]] = defaultdict(list)
        self.addressed: set[Symbol] = set()  # For anything but a call.
        self.used: set[Temp] = set()
        for number, node in enumerate(self.nodes):
            for successor in node.successors:
                self.predecessors[successor].append(number)
            callee = node.action.callee if isinstance(node.action, Call) else None
            for value in (each for whole in values_of(node) for each in operands_of(whole)):
                if isinstance(value, Temp):
                    self.used.add(value)
                elif isinstance(value, Address) and value is not callee:
                    self.addressed.add(value.symbol)

    @cached_property
    def registers(self) -> set[Symbol]:
        """The scalar locals that only their names reach. After a longjmp, even those may not be what they seem."""
        if any(_returns_twice(node) for node in self.nodes):
            return set()
        named: set[Symbol] = set()
        in_memory: set[object] = set(self.addressed)
        for node in self.nodes:
            places = [load.place for load in node.loads]
            if isinstance(action := node.action, Store | Declare):
                places.append(action.place)
                if isinstance(action, Store) and (not has_probe(action) or isinstance(action.site, sites.Access)):
                    in_memory.add(action.place.root)
            for place in places:
                if isinstance(place.root, Symbol) and place.root.storage is Storage.LOCAL:
                    named.add(place.root)
                    if not _is_whole_scalar(place):
                        in_memory.add(place.root)
        return named - in_memory

    def defs_reaching(self, node: int, register: Symbol) -> list[int]:
        """The nodes of the stores, and UNDEFINED."""
        writes, masks, reaching = self._reaching
        found, mask = [], reaching[node] & masks.get(register, 0)
        while mask:
            found.append(writes[mask.bit_length() - 1])
            mask ^= 1 << mask.bit_length() - 1
        return found

    @cached_property
    def _reaching(self) -> tuple[list[int], dict[Symbol, int], list[int]]:
        writes = [UNDEFINED] * len(self.registers)
        undefined = {register: 1 << bit for bit, register in enumerate(self.registers)}
        masks, made = dict(undefined), {}
        for number, node in enumerate(self.nodes):
            if isinstance(action := node.action, Store | Declare) and (root := action.place.root) in undefined:
                assert isinstance(root, Symbol)
                made[number] = root, 1 << len(writes) if isinstance(action, Store) else undefined[root]
                masks[root] |= made[number][1]
                writes.append(number)
        reaching = [0] * len(self.nodes)
        reaching[0], pending = sum(undefined.values()), {0}
        while pending:
            for number in range(min(pending), len(self.nodes)):
                if number in pending:
                    pending.remove(number)
                    leaving = reaching[number]
                    if number in made:
                        leaving = leaving & ~masks[made[number][0]] | made[number][1]
                    for successor in self.nodes[number].successors:
                        if leaving & ~reaching[successor]:
                            reaching[successor] |= leaving
                            pending.add(successor)
        return writes, masks, reaching

    def only_next(self, number: int) -> int | None:
        """The node that nothing but this one leads to, if this leads nowhere else."""
        successors = self.nodes[number].successors
        is_only = len(successors) == 1 and self.predecessors[successors[0]] == [number] and successors[0] != number
        return successors[0] if is_only else None

    def always_precedes(self, first: int, last: int) -> bool:
        while first != last:
            if (following := self.only_next(first)) is None or following < first:
                return False
            first = following
        return True

    def stretches(self) -> Iterator[list[int]]:
        """Runs of nodes that are entered only at the top, and make no call before the last."""
        following = {
            number: after
            for number, node in enumerate(self.nodes)
            if not (node.action and not isinstance(node.action, Store | Declare))
            and (after := self.only_next(number)) is not None
            and after > number
        }
        for first in sorted(set(range(len(self.nodes))) - set(following.values())):
            stretch = [first]
            while stretch[-1] in following:
                stretch.append(following[stretch[-1]])
            yield stretch


def _is_whole_scalar(place: Place) -> bool:
    return place.type.kind != "other" and place.index is None and not place.offset and not place.view.record


def _returns_twice(node: Node) -> bool:
    if not (isinstance(node.action, Call) and isinstance(callee := node.action.callee, Address)):
        return False
    return Trait.RETURNS_TWICE in callee.symbol.traits or callee.symbol.name.endswith(_RETURNS_TWICE)
