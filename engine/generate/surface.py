"""What a test can call, set and stand in for, with its C types. Nothing else may be in an input.

A *home* is a file at whose end a test stands, so that it can name what is static there.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pathproof.analysis import Analysis
from pathproof.facts.c.lowering import Lowering, Named
from pathproof.facts.c.tokens import tokenize
from pathproof.facts.c.types import CType, FunctionType, Integer, Pointer, Void, parts_of
from pathproof.facts.c.unit import lower
from pathproof.facts.compiler import preprocess
from pathproof.facts.ir import Return, Trait
from pathproof.facts.library import Contract
from pathproof.generate.c_text import TypeNames, callback_name, stand_in
from pathproof.generate.leaves import called_type, is_stream
from pathproof.generate.linking import Linking

_ALLOCATORS = ("malloc", "calloc", "realloc", "free")
_SIZE_IF_UNKNOWN = 4096


class Entry(NamedTuple):
    name: str
    parameters: tuple[CType, ...]
    result: CType


class Stub(NamedTuple):
    """A function with no body, or one that is made up to be passed as a callback. It returns what an input says."""

    name: str
    result: CType
    returns: bool = True
    bounds: tuple[int, int] | None = None  # From the user's contract.
    is_barred: bool = False  # The contract says where its result points, which a made-up one could break.


@dataclass(eq=False)
class Home:
    """All go by their keys."""

    unit: int
    linked: tuple[int, ...]
    type_names: TypeNames
    taken_names: Collection[str]
    main: Entry | None = None
    entries: dict[str, Entry] = field(default_factory=dict)
    variables: dict[str, Named] = field(default_factory=dict)
    functions: dict[str, Named] = field(default_factory=dict)  # Those that a pointer may point at.
    callbacks: dict[str, str] = field(default_factory=dict)  # The stub for each signature.


class Surface:
    def __init__(self, analysis: Analysis, units: Collection[int]) -> None:
        self.analysis, self.linking = analysis, Linking(analysis.program)
        linked = {unit: self.linking.units_with(unit) for unit in sorted(units)}
        self.lowered = {unit: self._lower(unit) for unit in sorted({each for own in linked.values() for each in own})}
        self.stubs: dict[str, Stub] = {}
        self.missing_variables: dict[str, int] = {}  # With their sizes.
        self.uncallable: set[str] = set()  # Entries for which no arguments can be made.
        for unit in self.lowered:
            self._note_missing(unit)
        knowledge = analysis.knowledge
        self._roots = {knowledge.bodies[each].function.symbol.key for each in knowledge.roots & knowledge.bodies.keys()}
        self.homes = {unit: self._home(unit, own) for unit, own in linked.items()}

    def _lower(self, unit: int) -> Lowering:
        compilation = self.analysis.compilations[unit]
        return lower(compilation, tokenize(preprocess(compilation), compilation.directory), unit)

    def _note_missing(self, unit: int) -> None:
        program = self.analysis.program
        for named in self.lowered[unit].declarations.linked.values():
            symbol, type = named.symbol, named.type
            if symbol.key not in self.linking.used[unit] or not self.linking.is_missing(symbol):
                continue
            if not isinstance(type, FunctionType):
                self.missing_variables[symbol.name] = type.size or _SIZE_IF_UNKNOWN
            elif stand_in(type.result, "result"):
                contract = program.contracts.get(symbol.name) or Contract()
                returns = contract.returns and Trait.NO_RETURN not in program.traits(symbol)
                bounds = contract.range if isinstance(type.result, Integer) else None
                is_barred = isinstance(type.result, Pointer) and contract.result != "outside"
                self.stubs.setdefault(symbol.key, Stub(symbol.name, type.result, returns, bounds, is_barred))

    def _home(self, unit: int, linked: tuple[int, ...]) -> Home:
        cx, is_whole = self.lowered[unit], self.analysis.knowledge.whole_program
        scope = cx.scopes[0]
        home = Home(unit, linked, TypeNames(scope), {*scope.names, *cx.tokens.macros})
        used = {key for each in linked for key in self.linking.used[each]}
        for named in scope.names.values():
            if not isinstance(named, Named):
                continue
            symbol, type = named.symbol, named.type
            if not isinstance(type, FunctionType):
                is_fixed = self.analysis.program.traits(symbol) & (Trait.SYSTEM | Trait.UNCONTROLLED | Trait.WEAK)
                if symbol.key in used and type.size and not (is_whole or is_fixed or type.const):
                    home.variables[symbol.key] = named
            elif symbol.key == "main":
                if symbol in cx.parameters and symbol.key in self._roots:
                    home.main = Entry("main", (), self._result(symbol.key, type))
            elif symbol.key in self._roots and not is_whole and self._is_linked(symbol.key, linked):
                home.functions[symbol.key] = named
                own = cx.parameters.get(symbol)
                parameters = type.parameters if own is None else tuple(each.type for each in own)
                if parameters is not None and not type.variadic and all(map(home.type_names.of, parameters)):
                    home.entries[symbol.key] = Entry(symbol.name, parameters, self._result(symbol.key, type))
                elif own is not None:
                    self.uncallable.add(symbol.name)
            elif symbol.key in self._roots and symbol in cx.parameters and not is_whole:
                self.uncallable.add(symbol.name)
            elif symbol.key in _ALLOCATORS and Trait.SYSTEM in symbol.traits:
                home.functions[symbol.key] = named
        self._make_callbacks(home)
        return home

    def _result(self, key: str, type: FunctionType) -> CType:
        """Old code returns from an int function with no value, and no test may expect what is left in its place."""
        functions = (each.function for each in self.analysis.program.definitions[key])
        lasts = (node for each in functions for node in each.nodes if each.exit in node.successors)
        is_junk = isinstance(type.result, Integer) and not all(isinstance(each.action, Return) for each in lasts)
        return Void() if is_junk else type.result

    def _is_linked(self, key: str, linked: tuple[int, ...]) -> bool:
        bodies = (each for each in self.analysis.program.definitions.get(key, ()) if each.unit in linked)
        return any(each.function.site and not each.function.site.may_lack_address for each in bodies)

    def _make_callbacks(self, home: Home) -> None:
        given = [type for each in home.entries.values() for type in each.parameters]
        given += [*(each.type for each in home.variables.values()), *(each.result for each in self.stubs.values())]
        for type in _reachable(given):
            if (called := called_type(type)) and stand_in(called.result, "result"):
                name = home.callbacks[called.alias_class] = callback_name(called.result.alias_class)
                self.stubs.setdefault(name, Stub(name, called.result))


def _reachable(types: list[CType]) -> Iterator[CType]:
    seen: set[CType] = set()
    for type in types:
        for part in parts_of(type):
            if part not in seen:
                seen.add(part)
                yield part
                if called := called_type(part):
                    types.append(called.result)
                elif isinstance(part, Pointer) and not is_stream(part) and not isinstance(part.target, Void):
                    types.append(part.target)
