"""Works out which part of an object each item of a braced initialiser sets."""

from dataclasses import dataclass, replace

from pycparser import c_ast

from pathproof.facts.c.lowering import Lowering
from pathproof.facts.c.nodes import Ast, CannotModel, Range, Strings
from pathproof.facts.c.operands import Operand
from pathproof.facts.c.types import Array, CType, Integer, Member, Opaque, Record, parts_of
from pathproof.facts.ir import FAR, OTHER, Aggregate, Const, Part, Value, unknown


@dataclass
class _Cursor:
    """A position among the members or elements of one aggregate."""

    type: Array | Record
    offset: int | None
    position: int = 0

    def current(self) -> Member | None:
        """None once it is full."""
        if isinstance(self.type, Array):
            if self.type.length is not None and self.position >= self.type.length:
                return None
            size = self.type.element.size
            member = Member(None, self.type.element, None if size is None else 8 * size * self.position)
        else:
            members = self.type.layout.members
            while (
                self.position < len(members)
                and members[self.position].width is not None
                and not members[self.position].name
            ):
                self.position += 1
            if self.position >= len(members):
                return None
            member = members[self.position]
        offset = None if self.offset is None or member.offset is None else self.offset + member.offset
        return Member(member.name, member.type, offset, member.width)

    def advance(self) -> None:
        is_union = isinstance(self.type, Record) and self.type.layout.is_union
        self.position = FAR if is_union else self.position + 1


class _Reader:
    def __init__(self, lowering: Lowering) -> None:
        self._cx = lowering
        self.operands = lowering.graph.operands()
        self.parts: list[Part] = []
        self.plain = True
        self.lost = False  # The position is not known, so neither is an open array's length.

    def braced(self, node: Ast, member: Member) -> int:
        """Returns how many elements the list reaches."""
        if not isinstance(member.type, Array | Record) or _is_braced_string(node, member.type):
            for item in node.exprs:
                self.plain &= len(node.exprs) == 1
                self._item(item, member, [])
            return 0
        cursors, length = [_Cursor(member.type, member.offset)], 0
        for item in node.exprs:
            if isinstance(item, c_ast.NamedInitializer):
                del cursors[1:]
                self._designate(cursors, item.name)
                item = item.expr
            while (target := cursors[-1].current()) is None and len(cursors) > 1:
                cursors.pop()
                cursors[-1].advance()
            if target is None:
                self.plain, target = False, Member(None, Opaque(), None)
            self._item(item, target, cursors)
            length = max(length, cursors[0].position + 1)
            cursors[-1].advance()
        return length

    def _designate(self, cursors: list[_Cursor], designators: list[Ast]) -> None:
        for number, designator in enumerate(designators):
            if number:
                self._descend(cursors)
            type = cursors[-1].type
            if isinstance(designator, c_ast.ID) and isinstance(type, Record):
                path = type.layout.paths.get(designator.name)
                if not path:
                    raise CannotModel(f"the member {designator.name} is not known")
                for depth, position in enumerate(path):
                    if depth:
                        self._descend(cursors)
                    cursors[-1].position = position
            elif isinstance(designator, c_ast.ArrayDesignator) and isinstance(type, Array):
                is_range = isinstance(designator.expr, Range)
                last = self._cx.inspect(designator.expr.high if is_range else designator.expr).known
                cursors[-1].position = last or 0
                self.lost |= last is None
                if is_range or last is None:
                    cursors[-1].offset = None
            else:
                raise CannotModel("a designator does not fit its type")

    def _descend(self, cursors: list[_Cursor]) -> Member:
        member = cursors[-1].current()
        if member is None or not isinstance(member.type, Array | Record):
            raise CannotModel("an initialiser does not fit its type")
        cursors.append(_Cursor(member.type, member.offset))
        return cursors[-1].current() or Member(None, Opaque(), None)

    def _item(self, node: Ast, member: Member, cursors: list[_Cursor]) -> None:
        if isinstance(node, c_ast.InitList):
            # Braces reset the whole member, and so override whatever was set in it before.
            self.plain &= not self.parts or (member.offset is not None and self.parts[-1].end <= member.offset)
            self.braced(node, member)
            return
        operand = self._cx.expressions.value(node)
        self.operands.next()
        while isinstance(member.type, Array | Record) and cursors and not _fills(node, operand, member.type):
            self.lost |= isinstance(member.type, Array) and member.type.length is None
            member = self._descend(cursors)
        self.lost |= isinstance(member.type, Opaque)
        value: Value = unknown(OTHER) if isinstance(member.type, Array) else self._converted(operand, member)
        if member.offset is None or member.type.size is None or self.lost:
            self.plain = False
            self.parts.append(Part(0, FAR, value))
        else:
            self.plain &= not self.parts or self.parts[-1].end <= member.offset
            self.parts.append(Part(member.offset, member.offset + (member.width or 8 * member.type.size), value))

    def _converted(self, operand: Operand, member: Member) -> Value:
        value = self._cx.operators.convert(operand, member.type).value
        if member.width is None:
            return value
        return self._cx.operators.apply("convert", value.type._replace(bits=member.width), value)


def read_initializer(lowering: Lowering, node: Ast, type: CType) -> Operand:
    """The value that an object of this type starts with. Its type completes an array of open length."""
    if _is_braced_string(node, type) or (isinstance(node, c_ast.InitList) and node.exprs and type.scalar != OTHER):
        return read_initializer(lowering, node.exprs[0], type)
    length: int | None
    if isinstance(node, c_ast.InitList):
        if type.scalar.is_ordered:
            return Operand(Const(0, type.scalar), type, constant=True)
        reader = _Reader(lowering)
        length = reader.braced(node, Member(None, type, 0))
        reader.operands.close()
        has_union = any(isinstance(each, Record) and each.layout.is_union for each in parts_of(type))
        value: Value = Aggregate(reader.parts, reader.plain and not has_union)
        length = None if reader.lost else length
    elif isinstance(type, Array):
        with lowering.unevaluated():
            source = lowering.expressions.lower(node).type
        if not isinstance(node, Strings) or not isinstance(source, Array):
            raise CannotModel("an array is initialised from something that is not a list or a string")
        value, length = Aggregate([], plain=False), source.length
    else:
        return lowering.operators.convert(lowering.expressions.value(node), type)
    if isinstance(type, Array) and type.open_ended:
        type = replace(type, length=length, open_ended=False)
    return Operand(value, type)


def _is_text(type: CType) -> bool:
    return isinstance(type, Array) and isinstance(type.element, Integer)


def _is_braced_string(node: Ast, type: CType) -> bool:
    return (
        _is_text(type)
        and isinstance(node, c_ast.InitList)
        and len(node.exprs) == 1
        and isinstance(node.exprs[0], Strings)
    )


def _fills(node: Ast, operand: Operand, type: CType) -> bool:
    """Whether the item sets this whole aggregate, and not just its first member."""
    if isinstance(type, Record):
        return isinstance(operand.type, Record) and operand.type.layout is type.layout
    return isinstance(node, Strings) and _is_text(type)
