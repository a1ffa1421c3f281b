"""Which files go into one executable, and which names nothing defines."""

from collections import defaultdict
from collections.abc import Iterator

from pathproof.facts.ir import Address, Storage, Store, Symbol, Trait, Unit, operands_of, values_of
from pathproof.facts.library import contracts
from pathproof.facts.program import Program


class Linking:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.used = [{each.key for each in _mentions(unit)} for unit in program.units]
        self.definers: dict[str, list[int]] = defaultdict(list)
        for number, unit in enumerate(program.units):
            for symbol in unit.symbols:
                if symbol.storage is Storage.EXTERN and Trait.DEFINED in symbol.traits:
                    self.definers[symbol.key].append(number)

    def units_with(self, home: int) -> tuple[int, ...]:
        """In the order of linking, in which the first definition of a name wins."""
        units = self._program.units
        if not self._program.redefined:
            return tuple(range(len(units)))
        found, mains = [home], self.definers.get("main", ())
        for unit in found:
            for key in sorted(self.used[unit] & self.definers.keys()):
                if set(found).isdisjoint(self.definers[key]):
                    found.append(min(self.definers[key], key=lambda each: (each in mains, len(units[each].functions))))
        return tuple(found)

    def is_missing(self, symbol: Symbol) -> bool:
        """Whether neither the program nor a system's library defines it."""
        return not (
            symbol.storage is not Storage.EXTERN
            or symbol.key in self.definers
            or self._program.traits(symbol) & (Trait.SYSTEM | Trait.UNCONTROLLED | Trait.WEAK)
            or symbol.name.startswith(("__builtin_", "__sync_", "__atomic_", "__c11_"))
            or symbol.name in (contracts() if symbol.signature else ("environ", "optarg", "optind", "opterr", "optopt"))
        )


def _mentions(unit: Unit) -> Iterator[Symbol]:
    nodes = [node for function in unit.functions for node in function.nodes]
    values = [*(value for node in nodes for value in values_of(node)), *(each.value for each in unit.initialisers)]
    yield from (each.symbol for value in values for each in operands_of(value) if isinstance(each, Address))
    places = [load.place for node in nodes for load in node.loads]
    places += (node.action.place for node in nodes if isinstance(node.action, Store))
    yield from (each.root for each in places if isinstance(each.root, Symbol))
