"""The rows of facts/schema.dl, and the numbers that they give to objects and accesses."""

from collections import defaultdict
from itertools import count

from pathproof.facts.ir import Call, Place, Storage, Symbol, Trait, View
from pathproof.facts.library import contracts
from pathproof.facts.program import Body, Program

Row = tuple[int | str, ...]

OUTSIDE_FUNCTION = 1
OUTSIDE_OBJECT, LIBRARY_OBJECT = 0, 1
_RETURN_TWICE = {"setjmp", "sigsetjmp", "savectx", "vfork", "getcontext", "swapcontext"}
_EXPORTED_TRAITS = ~(Trait.NO_RETURN | Trait.PURE | Trait.REASSIGNED)


class Tables:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.rows: dict[str, list[Row]] = defaultdict(list)
        self.accesses: dict[Place | Call, int] = {}  # Of every load and store, and of the string that a call searches.
        self._objects: dict[str, int] = {}
        self._object_numbers = count(LIBRARY_OBJECT + 1)
        self._accesses: dict[tuple[object, ...], int] = {}
        self._views: dict[View, int] = {}
        self.add("object", OUTSIDE_OBJECT, "(outside)", "extern")
        self.add("object", LIBRARY_OBJECT, "(library)", "extern")

    def add(self, relation: str, *row: int | str) -> None:
        self.rows[relation].append(row)

    def new_object(self, name: str, kind: str) -> int:
        number = next(self._object_numbers)
        self.add("object", number, name, kind)
        return number

    def object(self, symbol: Symbol, owner: Body | None = None) -> int:
        """`owner` is the function that names it."""
        bodies = self.program.definitions.get(symbol.key, [])
        key, kind = symbol.key, symbol.storage.value
        if len(bodies) > 1 and owner is not None and (own := self._own_definition(symbol, bodies, owner.unit)):
            key, kind, bodies = f"{key}@{owner.unit}", Storage.STATIC.value, own
        if key not in self._objects:
            number = self._objects[key] = self.new_object(symbol.name, kind)
            if symbol.storage is Storage.LOCAL and owner is not None:
                self.add("local", number, owner.number)
            else:
                self._describe(symbol, number, bodies)
        return self._objects[key]

    def _own_definition(self, symbol: Symbol, bodies: list[Body], unit: int) -> list[Body]:
        """The linker gives a unit its own strong definition, whatever other programs of the build define."""
        if Trait.WEAK in self.program.traits(symbol) or self.program.units[unit].interposable:
            return []
        own = [each for each in bodies if each.unit == unit]
        # A call to an inline definition may go to the external one instead.
        return own if all(each.function.site and not each.function.site.may_lack_address for each in own) else []

    def _describe(self, symbol: Symbol, number: int, bodies: list[Body]) -> None:
        traits = self.program.traits(symbol) & _EXPORTED_TRAITS
        if symbol.signature is not None:
            self.add("signature", number, symbol.signature)
            for body in bodies:
                self.add("body", number, body.number)
                # A compiler may use its own version of a standard function instead of the user's.
                if body.hosted and symbol.name in contracts() and contracts()[symbol.name].standard:
                    traits |= Trait.WEAK
            if symbol.name.removeprefix("__builtin_").lstrip("_") in _RETURN_TWICE:
                traits |= Trait.RETURNS_TWICE
        for trait in traits:
            self.add("trait", number, str(trait.name).lower())

    def access(self, relation: str, root: int, start: int, end: int, exact: bool, view: View) -> int:
        """`relation` says whether `root` is an object or a pointer."""
        key = relation, root, start, end, exact, view
        if key not in self._accesses:
            if view not in self._views:
                self._views[view] = len(self._views)
                self.add("view", self._views[view], *view)
            number = self._accesses[key] = len(self._accesses) + 1
            self.add("access", number, start, end, int(exact), self._views[view])
            self.add(relation, number, root)
        return self._accesses[key]
