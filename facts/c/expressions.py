"""Lowers expressions, but for calls and those that branch."""

from collections.abc import Callable
from dataclasses import replace

from pycparser import c_ast

from pathproof.facts import sites
from pathproof.facts.c import literals
from pathproof.facts.c.lowering import Lowering, Named
from pathproof.facts.c.nodes import Ast, CannotModel, LabelAddress, Strings
from pathproof.facts.c.operands import Lvalue, Operand, variable
from pathproof.facts.c.types import Array, CType, FunctionType, Opaque, Record, Void, compatible
from pathproof.facts.ir import OTHER, Storage, Symbol, Trait, unknown

_FUNCTION_NAMES = {"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"}
_TALLEST = 60  # Taller values pass through a temporary, so that nothing later recurses deeply.


class Expressions:
    def __init__(self, lowering: Lowering) -> None:
        self._cx = lowering
        self._operators = lowering.operators
        self._strings = lowering.new_symbol("(string)", Storage.STATIC, Trait.READ_ONLY)
        self._utf8 = not any("charset=" in word for word in lowering.compilation.command)
        self._constants: dict[str, Operand] = {}
        self._lowerers: dict[type, Callable[[Ast], Operand | Lvalue]] = {
            c_ast.ID: self._identifier,
            c_ast.Constant: self._constant,
            Strings: self._string,
            c_ast.ArrayRef: self._subscript,
            c_ast.StructRef: self._member,
            c_ast.UnaryOp: self._unary,
            c_ast.BinaryOp: self._binary,
            c_ast.Assignment: self._assignment,
            c_ast.Cast: self._cast,
            c_ast.ExprList: self._comma,
            c_ast.GenericSelection: self._generic,
            LabelAddress: self._label_address,
            c_ast.TernaryOp: lambda node: lowering.conditions.choice(node),
            c_ast.FuncCall: lambda node: lowering.calls.call(node),
            c_ast.Compound: lambda node: lowering.statements.statement_expression(node),
            c_ast.CompoundLiteral: lambda node: lowering.declarations.compound_literal(node),
        }

    def lower(self, node: Ast) -> Operand | Lvalue:
        """Leaves an lvalue unread."""
        if type(node) not in self._lowerers:
            raise CannotModel("something that is not an expression is used as one")
        return self._lowerers[type(node)](node)

    def value(self, node: Ast) -> Operand:
        return self.read(self.lower(node), node)

    def read(self, result: Operand | Lvalue, node: Ast) -> Operand:
        if isinstance(result, Operand):
            if result.height < _TALLEST:
                return result
            if result.known is not None:
                return replace(result, height=0)
            return replace(self._cx.load(self._spill(result)), constant=result.constant)
        if isinstance(result.type, Array):
            return self._operators.address_of(result, result.type.element)
        if isinstance(result.type, FunctionType):
            return self._operators.address_of(result, result.type)
        if isinstance(result.type, Void):
            return Operand(unknown(OTHER), Void())
        is_temporary = isinstance(result.root, Symbol) and result.root.name in ("", "(literal)")
        return self._cx.load(result, None if is_temporary else node)

    def _spill(self, operand: Operand) -> Lvalue:
        temporary = self._cx.temporary(operand.type)
        self._cx.store(temporary, operand)
        return temporary

    def lvalue(self, node: Ast) -> Lvalue:
        result = self.lower(node)
        if not isinstance(result, Lvalue):
            raise CannotModel("something that is not an lvalue is used as one")
        return result

    def _identifier(self, node: Ast) -> Operand | Lvalue:
        found = self._cx.lookup(node.name)
        if isinstance(found, Named):
            return found.constant or variable(found.symbol, found.type)
        if isinstance(found, Operand):
            return found
        if node.name in _FUNCTION_NAMES:
            return Lvalue(self._strings, Array(self._cx.machine.integers["char"].qualified(True, False), None))
        raise CannotModel(f"{node.name} is not declared")

    def _constant(self, node: Ast) -> Operand:
        if node.value not in self._constants:
            type, value = literals.constant(node.value, self._cx.machine)
            self._constants[node.value] = self._operators.integer(value, type)
        return self._constants[node.value]

    def _string(self, node: Strings) -> Lvalue:
        type = literals.string_type(node.pieces, self._cx.machine, self._utf8)
        # All literals are one symbol, so where this one starts is unknown.
        return Lvalue(self._strings, type, index=unknown(self._cx.machine.size_t.scalar), constant=True)

    def _subscript(self, node: Ast) -> Lvalue:
        operands = self._cx.graph.operands()
        base = self.lower(node.name)
        if not (isinstance(base, Lvalue) and isinstance(base.type, Array | Opaque)):
            base = self.read(base, node.name)
        operands.next()
        position = self.value(node.subscript)
        operands.close()
        if isinstance(base.type, Opaque):
            # It may be a vector, or a pointer that a built-in function returned.
            whole = base if isinstance(base, Lvalue) else self._spill(base)
            somewhere = self._operators.address_of(whole, whole.type).value
            pointer = unknown(self._operators.address, somewhere, position.value)
            return Lvalue(pointer, Opaque(volatile=whole.type.volatile), index=unknown(OTHER))
        if isinstance(base, Lvalue):
            assert isinstance(base.type, Array)
            return self._operators.element(base, base.type.element, position)
        if position.value.type.kind == "pointer":
            base, position = position, base
        first = self._operators.dereference(base)
        return self._operators.element(first, first.type, position)

    def _member(self, node: Ast) -> Lvalue:
        record = self._operators.dereference(self.value(node.name)) if node.type == "->" else self.lower(node.name)
        return self._operators.member(record if isinstance(record, Lvalue) else self._spill(record), node.field.name)

    def _unary(self, node: Ast) -> Operand | Lvalue:
        cx, op = self._cx, node.op.strip("_")
        if op == "*":
            return self._operators.dereference(self.value(node.expr))
        if op == "&":
            lvalue = self.lvalue(node.expr)
            return self._operators.address_of(lvalue, lvalue.type)
        if op.endswith(("++", "--")):
            lvalue = self.lvalue(node.expr)
            old = self.read(lvalue, node.expr)
            new = self._operators.binary(op[-1], old, self._operators.integer(1, cx.machine.int))
            stored = self._assign(node, node.expr, lvalue, new)
            return old if op.startswith("p") else stored
        if op == "sizeof":
            type = cx.types.of_operand(node.expr)
            is_fixed = not any(each.variable for each in _dimensions(type))
            return replace(self._operators.integer(type.size, cx.machine.size_t), constant=is_fixed)
        if op.lower() == "alignof":
            with cx.unevaluated():
                type = cx.types.of_operand(node.expr)
            alignment = cx.types.alignment_of(type) if isinstance(node.expr, c_ast.Typename) else None
            return self._operators.integer(alignment, cx.machine.size_t)
        if op in ("real", "imag"):
            return self._some_part(self.lower(node.expr))
        return self._operators.unary(op, self.value(node.expr))

    def _some_part(self, whole: Operand | Lvalue) -> Lvalue:
        """Of a complex number."""
        whole = whole if isinstance(whole, Lvalue) else self._spill(whole)
        part = Opaque(volatile=whole.type.volatile)
        return self._operators.element(whole, part, Operand(unknown(self._cx.machine.int.scalar), self._cx.machine.int))

    def _binary(self, node: Ast) -> Operand:
        if node.op in ("&&", "||"):
            return self._cx.conditions.truth(node)
        operands = self._cx.graph.operands()
        left = self.value(node.left)
        operands.next()
        right = self.value(node.right)
        operands.close()
        return self._operators.binary(node.op, left, right)

    def _assignment(self, node: Ast) -> Operand:
        operands = self._cx.graph.operands()
        lvalue = self.lvalue(node.lvalue)
        old = None if node.op == "=" else self.read(lvalue, node.lvalue)
        operands.next()
        new = self.value(node.rvalue)
        operands.close()
        return self._assign(node, node.lvalue, lvalue, self._operators.binary(node.op[:-1], old, new) if old else new)

    def _assign(self, node: Ast, target: Ast, lvalue: Lvalue, operand: Operand) -> Operand:
        if isinstance(lvalue.type, Array | FunctionType | Void):
            raise CannotModel("something that holds no value is assigned")
        if isinstance(lvalue.root, Symbol) and lvalue.root.storage is Storage.LOCAL:
            lvalue.root.traits |= Trait.REASSIGNED
        written = self._cx.user_span(target)
        span, text = (self._cx.span(node), written.text) if written else (None, "")
        stored = self._cx.store(lvalue, operand, span, text, self._assignment_site(node, target, lvalue))
        # A compiler may read a volatile or atomic object again for the value of the assignment.
        return Operand(unknown(stored.value.type, stored.value), stored.type) if lvalue.type.volatile else stored

    def _assignment_site(self, node: Ast, target: Ast, lvalue: Lvalue) -> sites.Assignment | None:
        access = self._cx.access(target, lvalue)
        value = self._cx.written(node.rvalue) if isinstance(node, c_ast.Assignment) else None
        operator = node.op.removeprefix("p")
        return access and sites.Assignment(self._cx.written(node), access, operator, value, operator != node.op)

    def _cast(self, node: Ast) -> Operand:
        type = self._cx.types.of(node.to_type).unqualified()
        operand = self.value(node.expr)
        if isinstance(type, Record) and operand.type != type:
            return Operand(unknown(OTHER, operand.value), type)
        return self._operators.convert(operand, type)

    def _comma(self, node: Ast) -> Operand:
        for each in node.exprs:
            result = self.value(each)
        return replace(result, constant=False)

    def _generic(self, node: Ast) -> Operand | Lvalue:
        with self._cx.unevaluated():
            selector = self.lower(node.expr)
            if isinstance(selector, Lvalue) and selector.width is not None:
                raise CannotModel("compilers differ on _Generic of a bit-field")
            type = self.read(selector, node.expr).type.unqualified()
            fits = [each.type and compatible(type, self._cx.types.of(each.type)) for each in node.associations]
        typed = [fit for fit, each in zip(fits, node.associations, strict=True) if each.type]
        if True in typed:
            return self.lower(node.associations[fits.index(True)].expr)
        default = [each for each in node.associations if not each.type]
        if None in typed or not default:
            raise CannotModel("the choice of a _Generic is not certain")
        return self.lower(default[0].expr)

    def _label_address(self, node: LabelAddress) -> Operand:
        self._cx.graph.addressed_labels.append(self._cx.graph.label(node.name))
        return self._operators.integer(None, self._cx.machine.void_pointer)


def _dimensions(type: CType) -> list[Array]:
    return [type, *_dimensions(type.element)] if isinstance(type, Array) else []
