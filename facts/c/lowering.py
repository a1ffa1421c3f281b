"""What the parts of the front end share while they lower one file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pycparser import c_ast

from pathproof.facts import sites
from pathproof.facts.c.float_flags import has_strict_floats
from pathproof.facts.c.graph import GraphBuilder
from pathproof.facts.c.machine import Machine
from pathproof.facts.c.nodes import Ast
from pathproof.facts.c.operands import Lvalue, Operand, Operators, variable
from pathproof.facts.c.parser import Parser
from pathproof.facts.c.source_map import SourceMap
from pathproof.facts.c.tokens import Preprocessed
from pathproof.facts.c.types import CType, Opaque, Void
from pathproof.facts.compilation import Compilation
from pathproof.facts.ir import OTHER, Call, Load, Span, Storage, Store, StoreSite, Symbol, Temp, Trait, Unit, Value
from pathproof.facts.recursion import make_room
from pathproof.facts.target import target_of

if TYPE_CHECKING:
    from pathproof.facts.c.calls import Calls
    from pathproof.facts.c.conditions import Conditions
    from pathproof.facts.c.declarations import Declarations
    from pathproof.facts.c.expressions import Expressions
    from pathproof.facts.c.statements import Statements
    from pathproof.facts.c.type_reader import TypeReader


@dataclass
class Named:
    """A variable or function."""

    symbol: Symbol
    type: CType
    constant: Operand | None = None  # Of a constexpr.


@dataclass
class Scope:
    names: dict[str, Named | Operand | CType] = field(default_factory=dict)  # Enumerators and typedefs too.
    tags: dict[str, CType] = field(default_factory=dict)
    defined: dict[Ast, CType] = field(default_factory=dict)  # Records and enums, whose bodies may be read twice.


class Lowering:
    types: TypeReader
    declarations: Declarations
    expressions: Expressions
    conditions: Conditions
    calls: Calls
    statements: Statements

    def __init__(
        self, compilation: Compilation, tokens: Preprocessed, number: int, all_prototypes: bool = True
    ) -> None:
        make_room()
        self.compilation = compilation
        self.tokens = tokens
        self.parser = Parser(tokens, all_prototypes)
        self.source = SourceMap(tokens, compilation.directory)
        self.machine = Machine(target_of(compilation), tokens.predefined, has_strict_floats(compilation, tokens))
        self.operators = Operators(self.machine, compilation.has_flag(["-fwrapv"], ["-fno-wrapv", "-ftrapv"]))
        self.unit = Unit(hosted=not compilation.has_flag(["-ffreestanding", "-fno-builtin"], ["-fhosted", "-fbuiltin"]))
        self.unit.interposable = compilation.has_flag(["-fPIC", "-fpic"], ["-fno-PIC", "-fno-pic", "-fPIE", "-fpie"])
        self.scopes = [Scope()]
        self.parameters: dict[Symbol, list[Named]] = {}  # Of each function with a body.
        self.graph = GraphBuilder(Void())
        self.is_silent = True  # What is lowered now makes no obligation.
        self._inspected: dict[Ast, Operand] = {}  # Or each level of nesting would double the work.
        self._spans: dict[Ast, Span] = {}
        self.number = number
        self._serial = 0

    def end_external(self) -> None:
        self.is_silent = True
        self._inspected.clear()
        self._spans.clear()

    def lookup(self, name: str) -> Named | Operand | CType | None:
        for scope in reversed(self.scopes):
            if name in scope.names:
                return scope.names[name]
        return None

    @contextmanager
    def scope(self) -> Iterator[None]:
        self.scopes.append(Scope())
        try:
            yield
        finally:
            self.scopes.pop()

    @contextmanager
    def unevaluated(self) -> Iterator[None]:
        """Lowers into a graph that is thrown away, to learn a type or a constant."""
        graph, is_silent = self.graph, self.is_silent
        self.graph, self.is_silent = GraphBuilder(graph.result, is_discarded=True), True
        try:
            yield
        finally:
            self.graph, self.is_silent = graph, is_silent

    @contextmanager
    def prototype(self) -> Iterator[None]:
        """Its symbols use up no keys, so the keys of others are the same whichever prototypes are skipped."""
        serial = self._serial
        with self.scope(), self.unevaluated():
            yield
        self._serial = serial

    def inspect(self, node: Ast) -> Operand:
        if isinstance(node, c_ast.Constant):
            return self.expressions.value(node)
        if node not in self._inspected:
            with self.unevaluated():
                self._inspected[node] = self.expressions.value(node)
        return self._inspected[node]

    def new_symbol(self, name: str, storage: Storage, traits: Trait = Trait.NONE) -> Symbol:
        """One that no other declaration can name."""
        symbol = Symbol(f"{name}@{self.number}.{self._serial}", name, storage, traits | Trait.DEFINED)
        self._serial += 1
        if storage is not Storage.LOCAL:
            self.unit.symbols.append(symbol)
        return symbol

    def temporary(self, type: CType) -> Lvalue:
        return variable(self.new_symbol("", Storage.LOCAL, Trait.REASSIGNED), type.unqualified())

    def span(self, node: Ast) -> Span:
        if (span := self._spans.get(node)) is None:
            span = self._spans[node] = self.source.span(*self.parser.spans[node])
        return span

    def user_span(self, node: Ast) -> Span | None:
        """None for what the user neither wrote nor has to test."""
        if self.is_silent or self.source.is_inside_system_macro(*self.parser.spans[node]):
            return None
        return self.span(node)

    def written(self, node: Ast) -> sites.Tokens:
        return sites.Tokens(*self.parser.spans[node])

    def access(self, node: Ast, lvalue: Lvalue) -> sites.Access | None:
        """None for what has neither an address nor known bits in a record that has one."""
        if self.is_silent or (isinstance(lvalue.type, Opaque) and lvalue.index is not None):
            return None
        if lvalue.width is None:
            return sites.Access(self.written(node))
        if not isinstance(node, c_ast.StructRef) or lvalue.member_offset is None:
            return None
        reads_as_int = lvalue.width < self.machine.int.scalar.bits
        record, name = self.written(node.name), node.field.name
        field = sites.BitField(record, node.type == "->", name, lvalue.member_offset, lvalue.width, reads_as_int)
        return sites.Access(self.written(node), field)

    def load(self, lvalue: Lvalue, node: Ast = None) -> Operand:
        """`node` is the lvalue as written, unless the front end made it up."""
        place = lvalue.place()
        span = None if node is None else self.user_span(node)
        load = Load(Temp(place.type), place, span, span and self.access(node, lvalue))
        return self.operators.read(self.graph.load(load), lvalue)

    def store(
        self, lvalue: Lvalue, operand: Operand, span: Span | None = None, target: str = "", site: StoreSite = None
    ) -> Operand:
        """Returns the value as stored."""
        place = lvalue.place()
        value = self.operators.convert(operand, lvalue.type).value
        if value.type != place.type:
            value = self.operators.apply("convert", place.type, value)
        is_temporary = isinstance(lvalue.root, Symbol) and not lvalue.root.name
        self.graph.act(Store(place, value, span, target, site), is_visible=not is_temporary)
        return self.operators.read(value, lvalue)

    def run_unknown_code(self, *arguments: Value, outputs: tuple[sites.Access, ...] = ()) -> None:
        self.graph.act(Call(Temp(OTHER), None, list(arguments), None, outputs=outputs))
