"""Declares variables, functions and typedefs, and gives variables their first values."""

from pycparser import c_ast

from pathproof.facts import sites
from pathproof.facts.c.attributes import ALIASES, TRAITS
from pathproof.facts.c.initializers import read_initializer
from pathproof.facts.c.lowering import Lowering, Named
from pathproof.facts.c.nodes import Ast, CannotModel
from pathproof.facts.c.operands import Lvalue, Operand, variable
from pathproof.facts.c.types import Array, CType, FunctionType
from pathproof.facts.ir import Address, Aggregate, Const, Declare, Storage, Store, Symbol, Trait

_LARGEST_TABLE = 512


class Declarations:
    def __init__(self, lowering: Lowering) -> None:
        self._cx = lowering
        self.linked: dict[str, Named] = {}  # Everything with linkage, in whatever scope it was declared.

    def declare(self, node: Ast) -> None:
        if isinstance(node, c_ast.Typedef):
            self._cx.scopes[-1].names[node.name] = self._cx.types.of(node)
        elif isinstance(node, c_ast.Decl) and node.name is None:
            self._cx.types.declare_tag(node.type)
        elif isinstance(node, c_ast.Decl):
            self._declare_object(node)

    def declare_parameter(self, node: Ast) -> Named:
        named = Named(self._cx.new_symbol(node.name or "", Storage.LOCAL), self._cx.types.parameter(node))
        if node.name:
            self._cx.scopes[-1].names[node.name] = named
        return named

    def declare_implicitly(self, name: str, type: FunctionType) -> Named:
        if name not in self.linked:
            self.linked[name] = Named(Symbol(name, name, Storage.EXTERN, signature=type.alias_class), type)
            self._cx.unit.symbols.append(self.linked[name].symbol)
        return self.linked[name]

    def declare_linked(self, node: Ast, type: CType) -> Named:
        """A function, or a variable that other declarations may name too."""
        cx, name = self._cx, node.name
        is_system = cx.tokens.origins[node.coord.column].in_system_header
        named = self.linked.get(name)
        if named is None:
            is_static = "static" in node.storage or "constexpr" in node.storage
            symbol = Symbol(
                f"{name}@{cx.number}" if is_static else name, name, Storage.STATIC if is_static else Storage.EXTERN
            )
            named = self.linked[name] = Named(symbol, type)
            cx.unit.symbols.append(symbol)
        elif not _says_less(type, named.type):
            named.type = type
        if isinstance(type, FunctionType):
            named.symbol.signature = named.type.alias_class
        if (label := cx.parser.labels.get(node)) and not is_system:
            # Another name may be bound to the same label or register.
            named.symbol.traits |= Trait.UNCONTROLLED | Trait.WEAK
            cx.unit.uncontrolled_names.add(label)
        named.symbol.traits |= self._traits(node, type) | (Trait.SYSTEM if is_system else Trait.NONE)
        cx.scopes[-1].names[name] = named
        return named

    def _traits(self, node: Ast, type: CType) -> Trait:
        traits = Trait.NO_RETURN if "_Noreturn" in node.funcspec else Trait.NONE
        for attribute in self._cx.types.attributes(node):
            traits |= TRAITS.get(attribute.name, Trait.NONE)
            if attribute.name in ALIASES:
                self._cx.unit.uncontrolled_names |= {self._cx.tokens.words[at].strip('"') for at in attribute.arguments}
        if not isinstance(type, FunctionType):
            traits &= ~(Trait.NO_RETURN | Trait.PURE)
        return traits

    def _declare_object(self, node: Ast) -> None:
        cx = self._cx
        at_file_scope = len(cx.scopes) == 1
        type = self._declared_type(node)
        if at_file_scope or "extern" in node.storage or isinstance(type, FunctionType):
            named = self.declare_linked(node, type)
            if not isinstance(type, FunctionType) and (node.init or "extern" not in node.storage):
                self._define_static(named, node.init)
        elif "static" in node.storage:
            named = Named(cx.new_symbol(node.name, Storage.STATIC, self._traits(node, type)), type)
            cx.scopes[-1].names[node.name] = named
            self._define_static(named, node.init)
        else:
            named = self._define_local(node, type)
        if "constexpr" in node.storage and node.init and type.scalar.is_ordered:
            with cx.unevaluated():
                named.constant = read_initializer(cx, node.init, type.unqualified())

    def _declared_type(self, node: Ast) -> CType:
        if _is_inferred(node):
            if node.init is None:
                raise CannotModel("an inferred type has no initialiser")
            type = self._cx.inspect(node.init).type.qualified("const" in node.quals, "volatile" in node.quals)
        else:
            type = self._cx.types.of(node)
        return type.qualified("constexpr" in node.storage, volatile=False)

    def _define_static(self, named: Named, initializer: Ast) -> None:
        named.symbol.traits |= Trait.DEFINED
        if initializer is not None:
            value = self.initialize_static(named, initializer)
            # The linker may place a variable with a section of its own in memory that something else writes.
            if named.type.const and not named.type.volatile and Trait.KEPT not in named.symbol.traits:
                named.symbol.traits |= Trait.READ_ONLY
                named.symbol.constant = value.known

    def initialize_static(self, named: Named, initializer: Ast) -> Operand:
        cx = self._cx
        graph = cx.graph
        with cx.unevaluated():
            cx.graph.labels, cx.graph.addressed_labels = graph.labels, graph.addressed_labels
            operand = read_initializer(cx, initializer, named.type)
        named.type = operand.type
        value = operand.value
        if isinstance(value, Aggregate) and len(value.parts) > _LARGEST_TABLE:
            # The rules need the addresses in it, and no proof reads so many numbers.
            parts = [each for each in value.parts if not isinstance(each.value, Const) or each.value.type.kind != "int"]
            value = Aggregate(parts, plain=False)
        cx.unit.initialisers.append(Store(variable(named.symbol, named.type).place(), value, None))
        return operand

    def _define_local(self, node: Ast, type: CType) -> Named:
        cx = self._cx
        if node in cx.parser.labels:
            type = type.qualified(const=False, volatile=True)
        traits = Trait.REASSIGNED if cx.graph.may_repeat else Trait.NONE
        named = cx.scopes[-1].names[node.name] = Named(cx.new_symbol(node.name, Storage.LOCAL, traits), type)
        if node.init is None:
            cx.graph.act(Declare(variable(named.symbol, type).place(), self._declarator(node)))
        else:
            self._initialize_local(node, named)
        for attribute in cx.types.attributes(node):
            if attribute.name == "cleanup":
                # Each way out of the scope then runs unknown code, which may make this call.
                function = cx.expressions.value(cx.parser.argument(attribute))
                cx.graph.cleanups.append([function.value, Address(named.symbol, cx.operators.address)])
        return named

    def _initialize_local(self, node: Ast, named: Named) -> None:
        cx = self._cx
        (first, last), start = self._extent(node), cx.parser.spans[node.init][0]
        if node.name in cx.tokens.words[start : last + 1]:
            cx.graph.act(Declare(variable(named.symbol, named.type).place()))
        span = None if cx.is_silent or cx.source.is_system(name_token(node)) else cx.source.span(first, last)
        cx.graph.mark(span)
        operand = read_initializer(cx, node.init, named.type)
        named.type = operand.type
        cx.store(variable(named.symbol, named.type), operand, span, node.name, self._declarator(node))

    def _declarator(self, node: Ast) -> sites.Declarator | None:
        cx = self._cx
        if cx.is_silent or node in cx.parser.labels:
            return None
        end = self._extent(node).last + 1
        lone = _is_inferred(node) or any(each.name == "cleanup" for each in cx.types.attributes(node))
        return sites.Declarator(end, cx.tokens.words[end] == ";" and not cx.graph.in_loop_header, lone)

    def _extent(self, node: Ast) -> sites.Tokens:
        """From its name, or the parenthesis around that, to the end of its initialiser."""
        tokens = self._cx.tokens
        first = end = name_token(node)
        while tokens.words[end] not in (",", ";"):
            partner = tokens.partner.get(end, end)
            first, end = min(first, partner), max(end, partner) + 1
        return sites.Tokens(first, end - 1)

    def compound_literal(self, node: Ast) -> Lvalue:
        cx = self._cx
        type = cx.types.of(node.type)
        if len(cx.scopes) == 1 or "static" in node.storage:
            named = Named(cx.new_symbol("(literal)", Storage.STATIC), type)
            self.initialize_static(named, node.init)
            return variable(named.symbol, named.type)
        operand = read_initializer(cx, node.init, type)
        lvalue = variable(cx.new_symbol("(literal)", Storage.LOCAL, Trait.REASSIGNED), operand.type)
        site = None if cx.is_silent else sites.Literal(cx.written(node), operand.type.size, operand.type.alignment)
        cx.store(lvalue, operand, site=site)
        return lvalue


def name_token(declaration: Ast) -> int:
    node = declaration.type
    while not isinstance(node, c_ast.TypeDecl):
        node = node.type
    return int((node.coord or declaration.coord).column)


def _is_inferred(declaration: Ast) -> bool:
    base = getattr(declaration.type, "type", None)
    return isinstance(base, c_ast.InferredType) or getattr(base, "names", None) == ["__auto_type"]


def _says_less(new: CType, old: CType) -> bool:
    if isinstance(new, FunctionType) and isinstance(old, FunctionType):
        return new.parameters is None and new.result == old.result
    return isinstance(new, Array) and new.open_ended
