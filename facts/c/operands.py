"""Typed values and lvalues, with the conversions and operators that need no control flow."""

from dataclasses import dataclass, fields
from operator import attrgetter

from pathproof.facts.arithmetic import COMPARISONS, fits, fold, limits
from pathproof.facts.c.machine import Machine
from pathproof.facts.c.nodes import CannotModel
from pathproof.facts.c.types import CType, Floating, Integer, Opaque, Pointer, Record, Void
from pathproof.facts.ir import FAR, Address, Const, Operation, Place, Scalar, Symbol, Value, View, unknown


@dataclass(slots=True)
class Operand:
    value: Value
    type: CType
    constant: bool = False  # A constant expression, though its value may be unknown.
    height: int = 0

    @property
    def known(self) -> int | None:
        return self.value.value if self.constant and isinstance(self.value, Const) else None


@dataclass(slots=True)
class Lvalue:
    root: Symbol | Value
    type: CType
    limit: int = FAR  # The end of the variable, in bits.
    offset: int = 0
    index: Value | None = None
    bounds: tuple[int, int] | None = None  # Of the outermost array or record that an index may move within.
    at_end: bool = True  # Nothing follows it in its record, so an array here may run past its declared length.
    width: int | None = None
    member_offset: int | None = None  # Of a member, from the start of the record that it was selected from.
    record: str = ""
    member: str = ""
    in_union: bool = False
    constant: bool = False  # Its address is a constant expression.

    def place(self) -> Place:
        type, size = self.type, self.type.size
        scalar = type.scalar if self.width is None else type.scalar._replace(bits=self.width)
        bits = self.width or (None if size is None else 8 * size)
        index = self.index
        if index is not None:
            start, end = self.bounds or (-FAR, FAR)
        elif bits is not None:
            start, end = self.offset, self.offset + bits
        else:
            # Of a whole variable this is exact. Of anything else, only the start is known.
            start, end = self.offset, FAR
            index = None if isinstance(self.root, Symbol) and not self.record and not self.bounds else unknown(scalar)
        if isinstance(self.root, Symbol):
            start, end = max(start, 0), min(end, self.limit) if index is not None else end
        view = View(type.alias_class, self.record, self.member)
        return Place(self.root, self.offset, index, start, end, scalar, view, type.volatile)

    def copy(self) -> "Lvalue":
        return Lvalue(*_LVALUE_FIELDS(self))


_LVALUE_FIELDS = attrgetter(*(each.name for each in fields(Lvalue)))


def variable(symbol: Symbol, type: CType) -> Lvalue:
    # A record may be initialised past its size, through a flexible array member.
    size = None if isinstance(type, Record) and type.layout.is_flexible else type.size
    return Lvalue(symbol, type, limit=8 * size if size else FAR)


def _constant(value: int, type: Scalar) -> Value:
    return Operation("rank", (Const(value, Scalar("int", 64, True)),), type) if type.is_ieee else Const(value, type)


class Operators:
    def __init__(self, machine: Machine, wraps: bool) -> None:
        self.machine = machine
        self.wraps = wraps
        self.address = machine.void_pointer.scalar
        self._bytes = Scalar("int", self.address.bits)

    def integer(self, value: int | None, type: CType) -> Operand:
        """A constant expression."""
        return Operand(unknown(type.scalar) if value is None else _constant(value, type.scalar), type, constant=True)

    def apply(self, op: str, type: Scalar, *values: Value) -> Value:
        if type.is_ordered:
            known = [each.value for each in values if isinstance(each, Const)]
            if len(known) == len(values) and (result := fold(op, known, type, self.wraps)) is not None:
                return Const(result, type)
        return Operation(op, values, type)

    def convert(self, operand: Operand, type: CType) -> Operand:
        value, source, target = operand.value, operand.value.type, type.scalar
        if isinstance(type, Void):
            value = unknown(target)
        elif isinstance(type, Integer) and type.name == "_Bool" and source != target:
            value = self.apply("convert", target, self.is_nonzero(operand))
        elif source != target:
            # How a pointer widens is the compiler's choice.
            widens_pointer = source.kind == "pointer" and target.bits > source.bits
            value = unknown(target, value) if widens_pointer else self.apply("convert", target, value)
        return Operand(value, type, operand.constant, operand.height + 1)

    def is_nonzero(self, operand: Operand) -> Value:
        value, truth = operand.value, self.machine.int.scalar
        if isinstance(operand.type, Void | Record):
            raise CannotModel("a condition is not a scalar")
        if isinstance(value, Operation) and value.op in COMPARISONS:
            return value
        return self.apply("!=", truth, value, _constant(0, value.type)) if value.type.has_model else unknown(truth)

    def unary(self, op: str, operand: Operand) -> Operand:
        if op == "!":
            type: CType = self.machine.int
            value = self.apply("==", type.scalar, self.is_nonzero(operand), Const(0, type.scalar))
        else:
            type = self.machine.promoted(operand.type)
            value = self.convert(operand, type).value
            value = value if op == "+" else self.apply("neg" if op == "-" else op, type.scalar, value)
        return Operand(value, type, operand.constant, operand.height + 1)

    def binary(self, op: str, left: Operand, right: Operand) -> Operand:
        if isinstance(left.type, Void | Record) or isinstance(right.type, Void | Record):
            raise CannotModel(f"an operand of {op} is not a scalar")
        if op == "+" and isinstance(right.type, Pointer):
            left, right = right, left
        type: CType
        if op in COMPARISONS:
            pointers = isinstance(left.type, Pointer) or isinstance(right.type, Pointer)
            common = self.machine.void_pointer if pointers else self.machine.common(left.type, right.type)
            type = common if isinstance(common, Opaque) else self.machine.int
            value = self.apply(op, type.scalar, self.convert(left, common).value, self.convert(right, common).value)
        elif isinstance(left.type, Pointer) and isinstance(right.type, Pointer):
            type = self.machine.ptrdiff_t
            value = Operation("distance", (left.value, right.value), type.scalar)
        elif isinstance(left.type, Pointer) and (op == "+" or (op == "-" and not isinstance(right.type, Opaque))):
            type, step = left.type, self.scaled(right, left.type.target)
            step = step if op == "+" else self.apply("neg", self._bytes, step)
            value = self.apply("step", self.address, left.value, step)
        elif op in ("<<", ">>") and not isinstance(right.type, Opaque):
            type = self.machine.promoted(left.type)
            value = self.apply(op, type.scalar, self.convert(left, type).value, right.value)
        else:
            type = self.machine.common(left.type, right.type)
            value = self.apply(op, type.scalar, self.convert(left, type).value, self.convert(right, type).value)
        return Operand(value, type, left.constant and right.constant, max(left.height, right.height) + 1)

    def scaled(self, count: Operand, element: CType) -> Value:
        """The bytes in so many elements."""
        if element.size is None:
            return unknown(self._bytes, count.value)
        value = self.apply("convert", self._bytes, count.value)
        return value if element.size == 1 else self.apply("*", self._bytes, value, Const(element.size, self._bytes))

    def dereference(self, pointer: Operand) -> Lvalue:
        if isinstance(pointer.type, Opaque):
            return Lvalue(self.apply("convert", self.address, pointer.value), Opaque())
        if not isinstance(pointer.type, Pointer):
            raise CannotModel("something that is not a pointer is dereferenced")
        return Lvalue(pointer.value, pointer.type.target, constant=pointer.constant)

    def address_of(self, lvalue: Lvalue, type: CType) -> Operand:
        value = Address(lvalue.root, self.address) if isinstance(lvalue.root, Symbol) else lvalue.root
        if lvalue.offset:
            op = "member" if lvalue.bounds is None else "step"
            value = self.apply(
                op, self.address, value, Const(lvalue.offset // 8 % (1 << self._bytes.bits), self._bytes)
            )
        if lvalue.index is not None:
            value = self.apply("step", self.address, value, lvalue.index)
        return Operand(value, self.machine.pointer(type), lvalue.constant)

    def element(self, array: Lvalue, type: CType, position: Operand) -> Lvalue:
        """`array` is an array, or the first of the elements that a pointer points at."""
        bounds = array.bounds
        if bounds is None:
            size = None if array.at_end else array.type.size
            start = array.offset if array.record else -FAR
            bounds = start, array.offset + 8 * size if size else FAR
        result = array.copy()
        result.type, result.bounds, result.at_end = type, bounds, False
        result.constant &= position.constant
        if isinstance(position.value, Const) and type.size is not None and abs(position.value.value) < 1 << 31:
            result.offset += 8 * type.size * position.value.value
        else:
            step = self.scaled(position, type)
            result.index = step if array.index is None else self.apply("+", self._bytes, array.index, step)
        return result

    def member(self, record: Lvalue, name: str) -> Lvalue:
        if not isinstance(record.type, Record) or not (path := record.type.layout.paths.get(name)):
            raise CannotModel(f"the member {name} is not known")
        result = record.copy()
        result.member_offset = 0
        for position in path:
            assert isinstance(result.type, Record)
            layout = result.type.layout
            member = layout.members[position]
            if not result.in_union:
                # All the members of a union are one field, whatever they are called.
                result.record, result.member = layout.name, "*" if layout.is_union else member.name or str(position)
                result.in_union = layout.is_union
            if member.offset is None:
                result.bounds = result.bounds or (result.offset, FAR)
                result.index = unknown(self._bytes)
            is_known = result.member_offset is not None and member.offset is not None
            result.offset += member.offset or 0
            result.member_offset = result.offset - record.offset if is_known else None
            result.at_end &= layout.is_union or position == len(layout.members) - 1
            result.type, result.width = member.type.qualified(result.type.const, result.type.volatile), member.width
        return result

    def read(self, value: Value, lvalue: Lvalue) -> Operand:
        """A value as the lvalue holds it. A bit-field's is promoted by its width."""
        type = lvalue.type.unqualified()
        if lvalue.width is None or not isinstance(type, Integer) or lvalue.width >= type.scalar.bits:
            return Operand(value, type)
        for promoted in (self.machine.int, self.machine.integers["unsigned int"]):
            if fits(limits(value.type), promoted.scalar):
                return self.convert(Operand(value, type), promoted)
        # gcc computes in the field's own width, and clang in that of its type.
        return Operand(unknown(Opaque().scalar, value), Opaque())

    def argument(self, operand: Operand) -> Operand:
        """The default argument promotions."""
        is_float = isinstance(operand.type, Floating) and operand.type.name == "float"
        return self.convert(operand, self.machine.floats["double"] if is_float else self.machine.promoted(operand.type))
