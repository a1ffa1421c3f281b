"""Turns declarators and specifiers into types."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pycparser import c_ast

from pathproof.facts.arithmetic import fits
from pathproof.facts.c.attributes import Attribute
from pathproof.facts.c.limits import DEEPEST_RECORD, LARGEST_TYPE, TooLarge
from pathproof.facts.c.lowering import Lowering
from pathproof.facts.c.machine import MemberDeclaration
from pathproof.facts.c.nodes import Ast, CannotModel
from pathproof.facts.c.packing import Packing
from pathproof.facts.c.types import (
    Array,
    Basic,
    CType,
    FunctionType,
    Integer,
    Layout,
    Opaque,
    Record,
    Void,
    is_variably_modified,
    parts_of,
    record_depth,
)

_MODE_BYTES = {"QI": 1, "byte": 1, "HI": 2, "SI": 4, "DI": 8, "TI": 16}
_WIDEST_BYTES = 1 << 20  # Of a _BitInt.
_BY_SIZE = ("int", "signed char", "short", "long", "long long", "__int128")
_OPAQUE_ATTRIBUTES = {"vector_size", "ext_vector_type", "neon_vector_type", "matrix_type", "hardbool"}
_FOREIGN_LAYOUTS = {"ms_struct", "gcc_struct", "scalar_storage_order", "randomize_layout", "copy"}


class TypeReader:
    def __init__(self, lowering: Lowering) -> None:
        self._cx = lowering
        self._machine = lowering.machine
        self._packing = Packing(lowering.tokens.pragmas)

    def attributes(self, node: Ast) -> list[Attribute]:
        return self._cx.parser.attributes.get(node, [])

    def of(self, declaration: Ast) -> CType:
        """The type of a declaration, typedef or type name. Evaluates the sizes of variable-length arrays."""
        type = self._read(declaration.type)
        if type.complexity > LARGEST_TYPE:
            raise TooLarge("a type has too many parts")
        for attribute in self.attributes(declaration):
            if attribute.name in _OPAQUE_ATTRIBUTES:
                type = self._with_opaque_base(type)
            elif attribute.name == "mode":
                type = self._with_mode(type, self._cx.tokens.words[attribute.arguments.start].strip("_"))
        if not isinstance(declaration, c_ast.Decl) and any(
            each.name == "aligned" for each in self.attributes(declaration)
        ):
            type = replace(type, aligned=self._requested_alignment(declaration) or 0)
        return type

    def parameter(self, declaration: Ast) -> CType:
        type = self.of(declaration)
        if isinstance(type, Array):
            return self._qualify(self._machine.pointer(type.element), getattr(declaration.type, "dim_quals", ()))
        return self._machine.pointer(type) if isinstance(type, FunctionType) else type

    def _read(self, node: Ast) -> CType:
        match node:
            case c_ast.TypeDecl():
                return self._qualify(self._read(node.type), node.quals or ())
            case c_ast.IdentifierType():
                named = self._cx.lookup(node.names[0]) if len(node.names) == 1 else None
                return named if isinstance(named, CType) else self._machine.basic(node.names)
            case c_ast.PtrDecl():
                return self._qualify(self._machine.pointer(self._read(node.type)), node.quals)
            case c_ast.ArrayDecl():
                return self._array(node)
            case c_ast.FuncDecl():
                return self._function(node)
            case c_ast.Struct() | c_ast.Union():
                return self._record(node)
            case c_ast.Enum():
                return self._enum(node)
            case c_ast.TypeOf():
                type = self.of_operand(node.expr)
                return type.unqualified() if "unqual" in node.op else type
            case c_ast.Typename():
                return self.of(node)
        return Opaque()

    def of_operand(self, node: Ast) -> CType:
        """For sizeof and typeof, which evaluate only what has a variable size."""
        if isinstance(node, c_ast.Typename):
            return self.of(node)
        with self._cx.unevaluated():
            type = self._cx.expressions.lower(node).type
        if is_variably_modified(type):
            self._cx.conditions.perhaps(node)
        return type

    def _qualify(self, type: CType, qualifiers: Sequence[str]) -> CType:
        if "_Atomic" in qualifiers:
            type = replace(type, aligned=(type.size if isinstance(type, Basic) else None) or 0)
        return type.qualified("const" in qualifiers, "volatile" in qualifiers or "_Atomic" in qualifiers)

    def _with_opaque_base(self, type: CType) -> CType:
        if isinstance(type, Array):
            return replace(type, element=self._with_opaque_base(type.element))
        if isinstance(type, FunctionType):
            return replace(type, result=self._with_opaque_base(type.result))
        return Opaque(const=type.const, volatile=type.volatile)

    def _with_mode(self, type: CType, mode: str) -> CType:
        if isinstance(type, Integer):
            for name in _BY_SIZE:
                sized = self._machine.integers[name if type.signed else f"unsigned {name.removeprefix('signed ')}"]
                if sized.bytes == _MODE_BYTES.get(mode):
                    return sized.qualified(type.const, type.volatile)
        return self._with_opaque_base(type)

    def _array(self, node: Ast) -> Array:
        element = self._read(node.type)
        array = Array(element, None, node.dim is None, const=element.const, volatile=element.volatile)
        if node.dim is None or (isinstance(node.dim, c_ast.ID) and node.dim.name == "*"):
            return array
        length = self._cx.inspect(node.dim)
        if (length.known or 0) < 0:
            raise CannotModel("an array has a negative length")
        if length.constant:
            return replace(array, length=length.known)
        self._cx.conditions.perhaps(node.dim)
        return replace(array, variable=True)

    def _function(self, node: Ast) -> FunctionType:
        result = self._read(node.type).unqualified()
        written = node.args.params if node.args else []
        if not written or isinstance(written[0], c_ast.ID):
            return FunctionType(result, None)
        types = []
        with self._cx.prototype():
            for each in written:
                if not isinstance(each, c_ast.EllipsisParam):
                    types.append(self._cx.declarations.declare_parameter(each).type.unqualified())
        return FunctionType(result, () if types == [Void()] else tuple(types), len(types) < len(written))

    def _tag(self, name: str | None) -> CType | None:
        return next((scope.tags[name] for scope in reversed(self._cx.scopes) if name in scope.tags), None)

    def declare_tag(self, node: Ast) -> None:
        """`struct s;` alone hides any outer struct of that name."""
        if not isinstance(node, c_ast.Enum) and node.decls is None and node.name not in self._cx.scopes[-1].tags:
            self._new_record(node)
        self._read(node)

    def _new_record(self, node: Ast) -> Record:
        is_union = isinstance(node, c_ast.Union)
        origin = self._cx.tokens.origins[node.coord.column]
        name = node.name or f"at {origin.file}:{origin.line}"
        record = Record(Layout(f"{'union' if is_union else 'struct'} {name}", is_union))
        if node.name:
            self._cx.scopes[-1].tags[node.name] = record
        return record

    def _record(self, node: Ast) -> CType:
        if node.decls is None:
            return self._tag(node.name) or self._new_record(node)
        if node in self._cx.scopes[-1].defined:
            return self._cx.scopes[-1].defined[node]
        record = self._cx.scopes[-1].tags.get(node.name)
        if not isinstance(record, Record) or record.layout.members:
            record = self._new_record(node)
        names = {each.name for each in self.attributes(node)}
        with self._cx.unevaluated():
            found = [self._member(each, "packed" in names) for each in node.decls if isinstance(each, c_ast.Decl)]
        members = [member for member in found if member]
        if any(is_variably_modified(member.type) for member in members):
            raise CannotModel("a record has a member of variable size")
        if any(record_depth(member.type) >= DEEPEST_RECORD for member in members):
            raise TooLarge
        pack, pack_at_end = map(self._packing.at, self._cx.parser.spans[node])
        certain = not names & _FOREIGN_LAYOUTS and pack == pack_at_end != 0
        self._machine.lay_out(record.layout, members, self._requested_alignment(node) if certain else None, pack)
        self._cx.unit.record_parts |= {(record.alias_class, part.alias_class) for part in parts_of(record)}
        self._cx.scopes[-1].defined[node] = record
        return record

    def _member(self, node: Ast, packed: bool) -> MemberDeclaration | None:
        type, width = self.of(node), None
        if node.bitsize is not None:
            width = self._cx.inspect(node.bitsize).known
            if width is not None and not bool(node.name) <= width <= 8 * (type.size or _WIDEST_BYTES):
                raise CannotModel("a bit-field has an impossible width")
            if width is None or self._cx.compilation.has_flag(["-funsigned-bitfields", "-fno-signed-bitfields"]):
                type, width = Opaque(volatile=type.volatile), 1
        elif node.name is None and not (isinstance(node.type, c_ast.Struct | c_ast.Union) and node.type.name is None):
            # Only an extension makes a member of a named record with no declarator.
            extensions = self._cx.compilation.has_flag(["-fms-extensions", "-fplan9-extensions"])
            if not (extensions and isinstance(type, Record)):
                return None
        packed |= any(each.name == "packed" for each in self.attributes(node))
        return MemberDeclaration(node.name, type, width, packed, self._requested_alignment(node))

    def _requested_alignment(self, node: Ast) -> int | None:
        requests: list[Any] = [each.alignment for each in getattr(node, "align", None) or ()]
        for attribute in self.attributes(node):
            if attribute.name == "aligned":
                if not attribute.arguments:
                    return None
                requests.append(self._cx.parser.argument(attribute))
        amounts = [
            self.alignment_of(self.of(each)) if isinstance(each, c_ast.Typename) else self._cx.inspect(each).known
            for each in requests
        ]
        return None if None in amounts else max([1, *filter(None, amounts)])

    def alignment_of(self, type: CType) -> int | None:
        return type.alignment if self._machine.target.alignof_is_plain else None

    def _enum(self, node: Ast) -> CType:
        if node in self._cx.scopes[-1].defined:
            return self._cx.scopes[-1].defined[node]
        fixed = self.of(node.underlying_type).unqualified() if node.underlying_type else None
        if node.values is None:
            type = self._tag(node.name) or fixed or Opaque()
        else:
            type = self._cx.scopes[-1].defined[node] = self._enumerate(node, fixed)
        if node.name and (node.values or fixed):
            self._cx.scopes[-1].tags[node.name] = type
        return type

    def _enumerate(self, node: Ast, fixed: CType | None) -> CType:
        values: list[int | None] = []
        for each in node.values.enumerators:
            previous = values[-1] if values else -1
            value = self._cx.inspect(each.value).known if each.value else None if previous is None else previous + 1
            values.append(value)
            # Compilers differ on the type of an enumerator that does not fit an int.
            is_int = value is not None and fits((value, value), self._machine.int.scalar)
            type = fixed or (self._machine.int if is_int else Opaque())
            self._cx.scopes[-1].names[each.name] = self._cx.operators.integer(value if is_int or fixed else None, type)
        known = [value for value in values if value is not None]
        attributes = {each.name for each in self.attributes(node)}
        if fixed or len(known) < len(values) or attributes & {"mode", "aligned"}:
            return replace(fixed, enum=node) if isinstance(fixed, Integer) else Opaque()
        ranks = ["int", "long", "long long"]
        if self._machine.target.short_enums or "packed" in attributes:
            ranks = ["char", "short", *ranks]
        names = [f"unsigned {name}" if min(known) >= 0 else name.replace("char", "signed char") for name in ranks]
        underlying = self._machine.smallest_holding(min(known), max(known), names)
        if underlying is None:
            return Opaque()
        if not fits((min(known), max(known)), self._machine.int.scalar):
            for each, value in zip(node.values.enumerators, known, strict=True):
                if not fits((value, value), self._machine.int.scalar):
                    self._cx.scopes[-1].names[each.name] = self._cx.operators.integer(value, underlying)
                elif not self._machine.enumerators_stay_int:
                    self._cx.scopes[-1].names[each.name] = self._cx.operators.integer(None, Opaque())
        return replace(underlying, enum=node)
