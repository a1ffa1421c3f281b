"""GNU C's declarations on top of pycparser, one external at a time."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from pycparser import c_ast, c_lexer, c_parser

from pathproof.facts.c.attributes import Attribute
from pathproof.facts.c.lexer import keywords, lex
from pathproof.facts.c.limits import DEEPEST_NESTING, TooLarge
from pathproof.facts.c.nodes import Ast, CannotModel
from pathproof.facts.c.pruning import prune, top_level_ranges
from pathproof.facts.c.statement_parser import StatementParser
from pathproof.facts.c.tokens import Preprocessed

_LOOKAHEAD = 4
# pycparser trips over its own assumptions on some malformed declarations.
_MISREADINGS = (c_parser.ParseError, AssertionError, AttributeError, IndexError)


class External(NamedTuple):
    """One declaration or function at file scope. Without `nodes`, `failure` says why it was not parsed."""

    tokens: range
    nodes: list[Ast]
    failure: CannotModel | None = None


class Parser(StatementParser):
    """The tables of nodes hold only those of the latest external, so that the trees of the others can be freed."""

    def __init__(self, tokens: Preprocessed, all_prototypes: bool) -> None:
        super().__init__()
        self.attributes: dict[Ast, list[Attribute]] = {}  # Of declarations, type names, records and enums.
        self.labels: dict[Ast, str] = {}  # The assembler names of declarations.
        self._source, self._keywords = tokens, keywords(tokens)
        needed, self.unused_prototypes = prune(tokens, self._keywords, all_prototypes)
        self._load(needed)

    def _load(self, ranges: list[range]) -> None:
        buffer, self._unclaimed = lex(self._source, ranges, self._keywords)
        self._buffer, self._at = [*buffer, *[None] * _LOOKAHEAD], 1

    def externals(self) -> Iterator[External]:
        while (first := self._peek()) is not None:
            mark = self._at
            self.spans, self.operators, self.attributes, self.labels = {}, {}, {}, {}
            try:
                self._check_nesting(first.column)
                nodes = self._parse_external_declaration()
            except CannotModel as error:
                yield self._skip_external(mark, error)
            except RecursionError:
                yield self._skip_external(mark, TooLarge())
            except _MISREADINGS:
                yield self._skip_external(mark, CannotModel("it cannot be parsed"))
            else:
                yield External(range(first.column, self._buffer[self._at - 1].column + 1), nodes)

    def _check_nesting(self, first: int) -> None:
        if brackets := self._source.too_deep:
            stop = next(top_level_ranges(self._source, first)).stop
            if bisect_left(brackets, first) < bisect_left(brackets, stop):
                raise TooLarge

    def _skip_external(self, mark: int, failure: CannotModel) -> External:
        first = self._buffer[mark].column
        failed_at = next(token for token in reversed(self._buffer[mark : max(self._at, mark) + 1]) if token).column
        stop = next(span.stop for span in top_level_ranges(self._source, first) if span.stop > failed_at)
        while len(self._scope_stack) > 1:
            self._pop_scope()
        self._at = mark
        while (token := self._peek()) is not None and token.column < stop:
            self._at += 1
        return External(range(first, stop), [], failure)

    def argument(self, attribute: Attribute) -> Ast:
        """An attribute's argument, as an expression."""
        saved = self._buffer, self._at, self._unclaimed
        self._load([attribute.arguments])
        try:
            return self._parse_conditional_expression()
        except _MISREADINGS:
            raise CannotModel(f"the argument of {attribute.name} cannot be parsed") from None
        finally:
            self._buffer, self._at, self._unclaimed = saved

    # Attributes

    def _claim(self, first: int, last: int) -> list[Attribute]:
        """Takes the attributes written before these positions. Inner constructs have taken theirs already."""
        positions = range(first, last + 1)
        if self._unclaimed.keys().isdisjoint(positions):
            return []
        return [each for position in positions for each in self._unclaimed.pop(position, ())]

    def _parse_struct_or_union_specifier(self) -> Ast:
        return self._with_tag_attributes(self._at, super()._parse_struct_or_union_specifier())

    def _parse_enum_specifier(self) -> Ast:
        return self._with_tag_attributes(self._at, super()._parse_enum_specifier())

    def _with_tag_attributes(self, first: int, node: Ast) -> Ast:
        found = self._claim(first + 1, first + 1)
        if self._buffer[self._at - 1].type == "RBRACE":
            self._claim(first + 1, self._at - 1)
            found += self._claim(self._at, self._at)
        self.attributes[node] = found
        return self._spanned(node, self._buffer[first])

    def _parse_specifiers(self, *, allow_storage_and_function: bool) -> Any:
        first = self._at
        spec: Any
        spec, saw_type, coord = super()._parse_specifiers(allow_storage_and_function=allow_storage_and_function)
        if spec is not None:
            spec["gnu"] = self._claim(first, self._at)
        return spec, saw_type, coord

    def _parse_declarator_kind(self, kind: str) -> Ast:
        first = self._at
        declarator = super()._parse_declarator_kind(kind)
        if self._accept("ASM"):
            self._expect("LPAREN")
            self.labels[_innermost(declarator)] = self._string_contents()
            self._expect("RPAREN")
        found = self._claim(first, self._at)
        if self._buffer[first - 1].type == "LPAREN":
            # Inside parentheses this describes a pointed-to function, not the one declared.
            found = [each for each in found if each.name != "noreturn"]
        self.attributes.setdefault(_innermost(declarator), []).extend(found)
        return declarator

    def _parse_struct_declarator(self) -> Any:
        info = super()._parse_struct_declarator()
        self.attributes.setdefault(_innermost(info["decl"]), []).extend(self._claim(self._at, self._at))
        return info

    def _parse_parameter_declaration(self) -> Ast:
        first = self._at
        declaration = super()._parse_parameter_declaration()
        self._claim(first, self._at)
        return declaration

    def _attach_type_attributes(self, decl: Ast, spec: Any) -> Ast:
        """pycparser calls this once for every declaration, typedef and type name."""
        innermost = _innermost(decl.type)
        own = self.attributes.pop(innermost, []) if isinstance(innermost, c_ast.TypeDecl) else []
        if found := spec.get("gnu", []) + own:
            self.attributes[decl] = found
        if innermost in self.labels:
            self.labels[decl] = self.labels.pop(innermost)
        return decl

    # Declarations

    def _fix_decl_name_type(self, decl: Ast, typename: list[Ast]) -> Ast:
        return super()._fix_decl_name_type(decl, typename or [c_ast.IdentifierType(["int"], decl.coord)])

    def _type_modify_decl(self, decl: Any, modifier: Any) -> Ast:
        """pycparser walks the whole declarator for each part that it adds."""
        _innermost(declarator := super()._type_modify_decl(decl, modifier))
        return declarator

    def _is_inferred_auto(self, spec: Any) -> bool:
        return "constexpr" in self._keywords and bool(super()._is_inferred_auto(spec))

    def _parse_external_declaration(self) -> list[Ast]:
        token = self._peek()
        if token.type == "ASM":
            return [self._parse_asm()]
        if token.type in ("ID", "TIMES", "LPAREN"):
            # The implicit `int` takes the place of the token before, which is done with.
            self._at -= 1
            self._buffer[self._at] = c_lexer.Token("INT", "int", 0, token.column, "")
            self._unclaimed.pop(self._at, None)
        return list(super()._parse_external_declaration())

    def _parse_initializer(self) -> Ast:
        first = self._next_token()
        return self._spanned(super()._parse_initializer(), first)

    def _parse_initializer_item(self) -> Ast:
        if not self._starts_label():
            return super()._parse_initializer_item()
        name = self._parse_identifier_or_typeid()
        self._expect("COLON")
        return c_ast.NamedInitializer([name], self._parse_initializer())

    def _parse_designation(self) -> list[Ast]:
        designators = self._parse_designator_list()
        self._accept("EQUALS")
        return list(designators)


def _innermost(declarator: Ast) -> Ast:
    for _ in range(DEEPEST_NESTING + 1):
        if not isinstance(declarator, (c_ast.PtrDecl, c_ast.ArrayDecl, c_ast.FuncDecl)):
            return declarator
        declarator = declarator.type
    raise TooLarge
