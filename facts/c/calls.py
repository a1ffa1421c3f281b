"""Lowers calls, and the compiler's built-in functions that are really syntax."""

from collections.abc import Callable

from pycparser import c_ast

from pathproof.facts import sites
from pathproof.facts.c import literals
from pathproof.facts.c.lowering import Lowering, Named
from pathproof.facts.c.nodes import Ast, CannotModel, Strings
from pathproof.facts.c.operands import Lvalue, Operand
from pathproof.facts.c.types import Array, CType, FunctionType, Opaque, Pointer, Void, callbacks_in, compatible
from pathproof.facts.ir import OTHER, Address, Call, Const, Load, Temp, Trait, unknown
from pathproof.facts.library import contracts

_BUILT_IN_PREFIXES = ("__builtin_", "__atomic_", "__sync_", "__c11_atomic_")
_RETURNS_POINTEE = ("load_n", "exchange_n", "atomic_load", "atomic_exchange", "val_compare_and_swap", "test_and_set")


class Calls:
    def __init__(self, lowering: Lowering) -> None:
        self._cx = lowering
        self._special: dict[str, Callable[[list[Ast]], Operand | Lvalue]] = {
            "__builtin_expect": self._expect,
            "__builtin_expect_with_probability": self._expect,
            "__builtin_constant_p": self._is_constant,
            "__builtin_choose_expr": self._choose,
            "__builtin_types_compatible_p": self._types_compatible,
            "__builtin_offsetof": self._offsetof,
            "__builtin_va_arg": self._va_arg,
            "__builtin_va_start": self._va_start,
            "__builtin_c23_va_start": self._va_start,
            "__builtin_va_copy": self._va_start,
            "__builtin_va_end": self._va_start,
            "__builtin_convertvector": self._convert_vector,
            "__builtin_unreachable": self._stop,
            **dict.fromkeys(
                (
                    "__builtin_object_size",
                    "__builtin_dynamic_object_size",
                    "__builtin_classify_type",
                    "__builtin_assume",
                ),
                lambda _: Operand(unknown(OTHER), Opaque()),
            ),
        }

    def call(self, node: Ast) -> Operand | Lvalue:
        cx = self._cx
        written = node.args.exprs if node.args else []
        operands = cx.graph.operands()
        if isinstance(node.name, c_ast.ID) and not isinstance(cx.lookup(node.name.name), Named):
            if node.name.name in self._special:
                try:
                    return self._special[node.name.name](written)
                except (ValueError, IndexError):
                    raise CannotModel(f"{node.name.name} has the wrong arguments") from None
            named = cx.declarations.declare_implicitly(node.name.name, self._implicit_type(node.name.name, written))
            callee = Operand(Address(named.symbol, cx.operators.address), cx.machine.pointer(named.type))
            if node.name.name.startswith(_BUILT_IN_PREFIXES):
                callee.type = cx.machine.pointer(self._implicit_type(node.name.name, written))
        else:
            callee = cx.expressions.value(node.name)
        type = callee.type.target if isinstance(callee.type, Pointer) else callee.type
        if not isinstance(type, FunctionType | Opaque):
            raise CannotModel("something that is not a function is called")
        type = type if isinstance(type, FunctionType) else FunctionType(Opaque(), None)
        call = Call(Temp(type.result.scalar), callee.value, [], cx.user_span(node), type.alias_class)
        declared = type.parameters or ()
        passed = []
        for position, argument in enumerate(written):
            operands.next()
            passed.append(self._pass(call, argument, declared[position] if position < len(declared) else None))
        operands.close()
        cx.graph.reads.append(call.result)
        symbol = callee.value.symbol if isinstance(callee.value, Address) else None
        if not cx.is_silent and not (symbol and symbol.name.startswith("__builtin_va_arg_pack")):
            has_result = None if type == FunctionType(Opaque(), None) else not isinstance(type.result, Void)
            call.site = sites.Invocation(cx.written(node), cx.written(node.name), tuple(passed), has_result)
        calling = cx.graph.current
        cx.graph.act(call)
        if symbol and (Trait.NO_RETURN in symbol.traits or symbol.name == "__builtin_trap"):
            cx.graph.link(calling, [])
        return Operand(call.result, type.result)

    def _pass(self, call: Call, argument: Ast, declared: CType | None) -> sites.Argument:
        cx, position = self._cx, len(call.arguments)
        unread = cx.expressions.lower(argument)
        operand = cx.expressions.read(unread, argument)
        if load := self.bare_variable(argument, operand):
            call.carried[position] = load
        if isinstance(argument, Strings):
            call.literals[position] = literals.string_text(argument.pieces, cx.machine)
        is_named_function = isinstance(operand.value, Address) and operand.value.symbol.signature is not None
        if not is_named_function and not isinstance(operand.value, Const):
            call.callbacks |= callbacks_in(operand.type)
            if isinstance(operand.type, Pointer):
                call.callbacks |= callbacks_in(operand.type.target)
        call.arguments.append(
            (cx.operators.convert(operand, declared) if declared else cx.operators.argument(operand)).value
        )
        tokens = cx.written(argument)
        is_fixed = operand.constant or cx.tokens.words[tokens.first] == "__builtin_va_arg_pack"
        return sites.Argument(tokens, is_fixed, 0 if is_fixed else _writable_bytes(unread.type, declared))

    def bare_variable(self, node: Ast, operand: Operand) -> Load | None:
        """The load that just gave `operand`, if the expression is only a variable's name."""
        loads = self._cx.graph.current.loads
        return loads[-1] if isinstance(node, c_ast.ID) and loads and loads[-1].result is operand.value else None

    def _implicit_type(self, name: str, arguments: list[Ast]) -> FunctionType:
        """A compiler gives the functions that it knows their real types, declared or not."""
        cx = self._cx
        result: CType = Opaque()
        if name.startswith(_BUILT_IN_PREFIXES):
            if (
                arguments
                and (name.endswith(_RETURNS_POINTEE) or "fetch" in name.split("_"))
                and "__atomic_test" not in name
            ):
                pointer = cx.inspect(arguments[0]).type
                is_generic = name in ("__atomic_load", "__atomic_exchange")
                result = pointer.target.unqualified() if isinstance(pointer, Pointer) and not is_generic else result
        elif name not in contracts() and name not in cx.unit.uncontrolled_names:
            result = cx.machine.int
        return FunctionType(result, None)

    def _expect(self, arguments: list[Ast]) -> Operand:
        operands = self._cx.graph.operands()
        value = self._cx.expressions.value(arguments[0])
        for hint in arguments[1:]:
            operands.next()
            self._cx.expressions.value(hint)
        operands.close()
        return self._cx.operators.convert(value, self._cx.machine.integers["long"])

    def _is_constant(self, arguments: list[Ast]) -> Operand:
        return self._cx.operators.integer(
            None if self._cx.inspect(arguments[0]).known is None else 1, self._cx.machine.int
        )

    def _choose(self, arguments: list[Ast]) -> Operand | Lvalue:
        test, if_true, if_false = arguments
        choice = self._cx.inspect(test).known
        if choice is None:
            raise CannotModel("the choice of a __builtin_choose_expr is not certain")
        return self._cx.expressions.lower(if_true if choice else if_false)

    def _types_compatible(self, arguments: list[Ast]) -> Operand:
        with self._cx.unevaluated():
            left, right = (self._cx.types.of_operand(each).unqualified() for each in arguments)
        answer = compatible(left, right)
        return self._cx.operators.integer(None if answer is None else int(answer), self._cx.machine.int)

    def _offsetof(self, arguments: list[Ast]) -> Operand:
        cx = self._cx

        def locate(designator: Ast) -> Lvalue:
            if isinstance(designator, c_ast.ID):
                origin = Lvalue(Const(0, cx.operators.address), cx.types.of(arguments[0]), constant=True)
                return cx.operators.member(origin, designator.name)
            outer = locate(designator.name)
            if isinstance(designator, c_ast.StructRef):
                return cx.operators.member(outer, designator.field.name)
            element = getattr(outer.type, "element", Opaque())
            return cx.operators.element(outer, element, cx.expressions.value(designator.subscript))

        return cx.operators.convert(cx.operators.address_of(locate(arguments[1]), Void()), cx.machine.size_t)

    def _va_start(self, arguments: list[Ast]) -> Operand:
        """A va_list is opaque: the arguments behind it escaped at the call, and it may point anywhere."""
        target = self._cx.expressions.lower(arguments[0])
        if isinstance(target, Lvalue):
            self._cx.store(target, Operand(unknown(OTHER), Opaque()), site=self._cx.access(arguments[0], target))
        return Operand(unknown(OTHER), Void())

    def _va_arg(self, arguments: list[Ast]) -> Operand:
        self._va_start(arguments)
        type = self._cx.types.of(arguments[1]).unqualified()
        return Operand(unknown(type.scalar), type)

    def _convert_vector(self, arguments: list[Ast]) -> Operand:
        return Operand(unknown(OTHER, self._cx.expressions.value(arguments[0]).value), Opaque())

    def _stop(self, _: list[Ast]) -> Operand:
        self._cx.graph.leave()
        return Operand(unknown(OTHER), Void())


def _writable_bytes(passed: CType, declared: CType | None) -> int:
    """The whole of an array, or the one object that a pointer points at."""
    pointee = passed.target if isinstance(passed, Pointer) else passed if isinstance(passed, Array) else None
    if pointee is None or pointee.const or isinstance(pointee, FunctionType):
        return 0
    return 0 if isinstance(declared, Pointer) and declared.target.const else pointee.size or 1
