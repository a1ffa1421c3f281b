"""Lowers the program again, and keeps what running it needs but no proof reads.

That is the text of strings, floating constants that may round either way, and the sizes of variables and of the
elements between two pointers. The graphs are the same, so every point keeps its number.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pathproof.facts.c import literals
from pathproof.facts.c.calls import Calls
from pathproof.facts.c.conditions import Conditions
from pathproof.facts.c.declarations import Declarations
from pathproof.facts.c.expressions import Expressions
from pathproof.facts.c.lowering import Lowering, Named
from pathproof.facts.c.machine import Machine
from pathproof.facts.c.nodes import Ast, Strings
from pathproof.facts.c.operands import Lvalue, Operand, Operators
from pathproof.facts.c.statements import Statements
from pathproof.facts.c.tokens import tokenize
from pathproof.facts.c.type_reader import TypeReader
from pathproof.facts.c.types import Array, CType, Floating, Opaque, Pointer, Record
from pathproof.facts.c.unit import _lower_external
from pathproof.facts.compilation import Compilation
from pathproof.facts.compiler import preprocess
from pathproof.facts.ir import (
    OTHER,
    Aggregate,
    Const,
    Operation,
    Part,
    Storage,
    Store,
    Symbol,
    Unit,
    Value,
    operands_of,
)
from pathproof.facts.program import Program

STRINGS = "(string)"
"""The one symbol that all literals lie in."""


@dataclass(slots=True, eq=False)
class Text(Operation):
    """Where a string literal starts in STRINGS or, with no scalar type, the bytes that it gives an array."""

    content: bytes


@dataclass(slots=True, eq=False)
class Real(Operation):
    number: float


class Source:
    def __init__(self, compilations: Sequence[Compilation]) -> None:
        self.sizes: dict[str, int] = {}  # In bytes, by the key of a variable or the name of a record.
        self.variables: dict[str, dict[str, None]] = {}  # The keys of those that are not local, by their types.
        self.program = Program([self._lower(each, number) for number, each in enumerate(compilations)])

    def _lower(self, compilation: Compilation, number: int) -> Unit:
        cx = Lowering(compilation, tokenize(preprocess(compilation), compilation.directory), number)
        cx.operators = _Operators(cx.machine, cx.operators.wraps, self.sizes)
        self.pointer = cx.operators.address
        texts: list[Text] = []
        cx.types, cx.declarations = TypeReader(cx), _Declarations(cx, texts)
        cx.expressions = _Expressions(cx, texts, self)
        cx.conditions, cx.calls, cx.statements = Conditions(cx), Calls(cx), Statements(cx)
        for external in cx.parser.externals():
            if not external.failure:
                _lower_external(cx, external)
        return cx.unit


class _Operators(Operators):
    def __init__(self, machine: Machine, wraps: bool, sizes: dict[str, int]) -> None:
        super().__init__(machine, wraps)
        self._sizes = sizes

    def _measure(self, type: CType) -> None:
        if isinstance(type, Record) and type.size:
            self._sizes[type.alias_class] = type.size

    def element(self, array: Lvalue, type: CType, position: Operand) -> Lvalue:
        self._measure(type)
        return super().element(array, type, position)

    def member(self, record: Lvalue, name: str) -> Lvalue:
        self._measure(record.type)
        self._measure((found := super().member(record, name)).type)
        return found

    def binary(self, op: str, left: Operand, right: Operand) -> Operand:
        result = super().binary(op, left, right)
        if op != "-" or not isinstance(left.type, Pointer) or not isinstance(right.type, Pointer):
            return result
        type, size = result.value.type, left.type.target.size or 1
        value = self.apply("-", type, *(self.apply("convert", type, each.value) for each in (left, right)))
        return replace(result, value=value if size == 1 else self.apply("/", type, value, Const(size, type)))

    def is_nonzero(self, operand: Operand) -> Value:
        if isinstance(operand.type, Floating | Opaque):
            return Operation("!=", (operand.value, Const(0, self.machine.int.scalar)), self.machine.int.scalar)
        return super().is_nonzero(operand)


class _Expressions(Expressions):
    def __init__(self, lowering: Lowering, texts: list[Text], source: Source) -> None:
        super().__init__(lowering)
        self._texts, self._sizes, self._variables = texts, source.sizes, source.variables

    def _identifier(self, node: Ast) -> Operand | Lvalue:
        found = super()._identifier(node)
        if isinstance(found, Lvalue) and isinstance(found.root, Symbol) and found.type.size:
            self._sizes[found.root.key] = found.type.size
            if found.root.storage is not Storage.LOCAL:
                self._variables.setdefault(found.type.alias_class, {})[found.root.key] = None
        return found

    def _constant(self, node: Ast) -> Operand:
        operand = super()._constant(node)
        if not isinstance(operand.type, Floating) or getattr(operand.value, "op", "") == "rank":
            return operand
        digits = node.value.lower().replace("'", "").rstrip("fl")
        number = float.fromhex(digits) if digits.startswith("0x") else float(digits)
        return replace(operand, value=Real("unknown", (), operand.type.scalar, number))

    def _string(self, node: Strings) -> Lvalue:
        lvalue = super()._string(node)
        assert lvalue.index is not None and isinstance(lvalue.type, Array)
        width, text = lvalue.type.element.size or 1, literals.string_text(node.pieces, self._cx.machine) + "\0"
        content = b"".join(ord(each).to_bytes(width, "little") for each in text)
        self._texts.append(index := Text("unknown", (), lvalue.index.type, content))
        return replace(lvalue, index=index)


class _Declarations(Declarations):
    def __init__(self, lowering: Lowering, texts: list[Text]) -> None:
        super().__init__(lowering)
        self._texts = texts

    def initialize_static(self, named: Named, initializer: Ast) -> Operand:
        known = len(self._texts)
        operand = super().initialize_static(named, initializer)
        self._cx.unit.initialisers[-1].value = _with_texts(operand.value, self._texts[known:])
        return operand

    def _initialize_local(self, node: Ast, named: Named) -> None:
        known = len(self._texts)
        super()._initialize_local(node, named)
        if isinstance(store := self._cx.graph._nodes[-2].action, Store):
            store.value = _with_texts(store.value, self._texts[known:])


def _with_texts(value: Value, texts: list[Text]) -> Value:
    """Of the strings in an initialiser, those that nothing points at fill its arrays, in order."""
    if not isinstance(value, Aggregate) or not texts:
        return value
    pointed_at = set(operands_of(value))
    fillers = [Text("unknown", (), OTHER, each.content) for each in texts if each not in pointed_at]
    if not value.parts:
        return fillers[0]
    parts: list[Part] = []
    for part in value.parts:
        is_array = isinstance(part.value, Operation) and part.value.type == OTHER and not part.value.operands
        parts.append(part._replace(value=fillers.pop(0)) if is_array and fillers else part)
    return replace(value, parts=parts)
