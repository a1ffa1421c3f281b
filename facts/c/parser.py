"""GNU C on top of pycparser, with the first and last token of every expression and statement."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from pycparser import c_ast, c_lexer, c_parser

from pathproof.facts.c.lexer import Attribute, keywords, lex
from pathproof.facts.c.pruning import needed_ranges, top_level_ranges
from pathproof.facts.c.tokens import Preprocessed

Ast = Any
_TYPE_ARGUMENTS = {"__builtin_types_compatible_p", "__builtin_convertvector", "__builtin_bit_cast"}
_POSTFIX = {"LBRACKET", "LPAREN", "PERIOD", "ARROW", "PLUSPLUS", "MINUSMINUS"}
_LOOKAHEAD = 4


class CannotModel(Exception):
    """Either an error in the source or a gap in the front end. The user's compiler decides which."""


@dataclass(eq=False)
class Extension(c_ast.Node):
    coord: Any


@dataclass(eq=False)
class Asm(Extension):
    template: str = ""
    operands: list[tuple[str, Ast]] = field(default_factory=list)  # Constraint and expression.
    labels: list[str] = field(default_factory=list)


@dataclass(eq=False)
class LocalLabels(Extension):
    names: list[str]


@dataclass(eq=False)
class ComputedGoto(Extension):
    target: Ast


@dataclass(eq=False)
class LabelAddress(Extension):
    name: str


@dataclass(eq=False)
class Range(Extension):
    low: Ast
    high: Ast


@dataclass(eq=False)
class Strings(Extension):
    pieces: list[str]


class External(NamedTuple):
    """One declaration or function at file scope. Without `nodes`, `failure` says why it was not parsed."""

    tokens: range
    nodes: list[Ast]
    failure: str = ""


class Parser(c_parser.CParser):
    def __init__(self, tokens: Preprocessed) -> None:
        super().__init__(dialect="c23")
        self.source = tokens
        self.spans: dict[Ast, tuple[int, int]] = {}
        self.operators: dict[Ast, int] = {}  # The token of each `&&`, `||` and `?`.
        self.attributes: dict[Ast, list[Attribute]] = {}  # Of declarations, type names, records and enums.
        self.labels: dict[Ast, str] = {}  # The assembler names of declarations.
        self._keywords = keywords(tokens)
        self._load(needed_ranges(tokens, self._keywords))

    def _load(self, ranges: list[range]) -> None:
        buffer, self._unclaimed = lex(self.source, ranges, self._keywords)
        self._buffer: list[Any] = [*buffer, *[None] * _LOOKAHEAD]
        self._tokens = c_parser._TokenStream(lambda: None)
        self._tokens._buffer = self._buffer

    def externals(self) -> Iterator[External]:
        while (first := self._peek()) is not None:
            mark = self._mark()
            try:
                nodes = self._parse_external_declaration()
            except (
                CannotModel,
                c_parser.ParseError,
                RecursionError,
                AssertionError,
                AttributeError,
                IndexError,
            ) as error:
                # pycparser trips over its own assumptions on some malformed declarations.
                reason = str(error) if isinstance(error, CannotModel) else "it cannot be parsed"
                yield External(self._skip_external(first.column, mark), [], reason)
            else:
                yield External(range(first.column, self._last_token() + 1), nodes)

    def _skip_external(self, first: int, mark: int) -> range:
        failed_at = next(token for token in reversed(self._buffer[mark : self._mark() + 1]) if token).column
        stop = next(span.stop for span in top_level_ranges(self.source, first) if span.stop > failed_at)
        del self._scope_stack[1:]
        self._reset(mark)
        while (token := self._peek()) is not None and token.column < stop:
            self._advance()
        return range(first, stop)

    def argument(self, attribute: Attribute) -> Ast:
        """An attribute's argument, as an expression."""
        saved = self._buffer, self._tokens, self._unclaimed
        self._load([attribute.arguments])
        try:
            return self._parse_conditional_expression()
        finally:
            self._buffer, self._tokens, self._unclaimed = saved

    # Tokens

    def _peek(self, k: int = 1) -> Any:
        token = self._buffer[self._tokens._index + k - 1]
        if token is not self._typedef_checked_token:
            self._classify_identifier(token)
        return token

    def _last_token(self) -> int:
        return int(self._buffer[self._tokens._index - 1].column)

    def _spanned(self, node: Ast, first: int) -> Ast:
        if node not in self.spans:
            self.spans[node] = (first, self._last_token())
        return node

    def _next_token(self) -> Any:
        return self._peek() or self._parse_error("at the end of the file", None)

    def _parse_error(self, msg: str, coord: Any) -> NoReturn:
        raise CannotModel(f"it cannot be parsed ({msg})")

    # Attributes

    def _claim(self, first: int, last: int) -> list[Attribute]:
        """Takes the attributes written before these positions. Inner constructs have taken theirs already."""
        if not self._unclaimed:
            return []
        return [each for position in range(first, last + 1) for each in self._unclaimed.pop(position, ())]

    def _parse_struct_or_union_specifier(self) -> Ast:
        return self._with_tag_attributes(self._mark(), super()._parse_struct_or_union_specifier())

    def _parse_enum_specifier(self) -> Ast:
        return self._with_tag_attributes(self._mark(), super()._parse_enum_specifier())

    def _with_tag_attributes(self, first: int, node: Ast) -> Ast:
        found = self._claim(first + 1, first + 1)
        if self._buffer[self._mark() - 1].type == "RBRACE":
            self._claim(first + 1, self._mark() - 1)
            found += self._claim(self._mark(), self._mark())
        self.attributes[node] = found
        return self._spanned(node, self._buffer[first].column)

    def _parse_specifiers(self, *, allow_storage_and_function: bool) -> Any:
        first = self._mark()
        spec: Any
        spec, saw_type, coord = super()._parse_specifiers(allow_storage_and_function=allow_storage_and_function)
        if spec is not None:
            spec["gnu"] = self._claim(first, self._mark())
        return spec, saw_type, coord

    def _parse_declarator_kind(self, kind: str) -> Ast:
        first = self._mark()
        declarator = super()._parse_declarator_kind(kind)
        if self._accept("ASM"):
            self._expect("LPAREN")
            self.labels[_innermost(declarator)] = self._string_contents()
            self._expect("RPAREN")
        found = self._claim(first, self._mark())
        if first and self._buffer[first - 1].type == "LPAREN":
            # Inside parentheses this describes a pointed-to function, not the one declared.
            found = [each for each in found if each.name != "noreturn"]
        self.attributes.setdefault(_innermost(declarator), []).extend(found)
        return declarator

    def _parse_struct_declarator(self) -> Any:
        info = super()._parse_struct_declarator()
        self.attributes.setdefault(_innermost(info["decl"]), []).extend(self._claim(self._mark(), self._mark()))
        return info

    def _parse_parameter_declaration(self) -> Ast:
        first = self._mark()
        declaration = super()._parse_parameter_declaration()
        self._claim(first, self._mark())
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

    def _is_inferred_auto(self, spec: Any) -> bool:
        return "constexpr" in self._keywords and bool(super()._is_inferred_auto(spec))

    def _parse_external_declaration(self) -> list[Ast]:
        token = self._peek()
        if token.type == "ASM":
            return [self._parse_asm()]
        if token.type in ("ID", "TIMES", "LPAREN"):
            self._buffer.insert(self._mark(), c_lexer.Token("INT", "int", 0, token.column, ""))
            self._unclaimed = {at + (at > self._mark()): found for at, found in self._unclaimed.items()}
        return list(super()._parse_external_declaration())

    def _parse_initializer(self) -> Ast:
        first = self._next_token().column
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

    # Statements

    def _starts_statement(self) -> bool:
        return self._peek_type() == "ASM" or bool(super()._starts_statement())

    def _parse_statement(self) -> Ast:
        token = self._next_token()
        coord = self._tok_coord(token)
        if token.type == "ASM":
            node: Ast = self._parse_asm()
        elif self._accept("LOCAL_LABEL"):
            node = LocalLabels(coord, self._names())
            self._expect("SEMI")
        elif token.type == "GOTO" and self._peek_type(2) == "TIMES":
            self._reset(self._mark() + 2)
            node = ComputedGoto(coord, self._parse_expression())
            self._expect("SEMI")
        elif self._accept("SWITCH"):
            # pycparser would regroup the statements under their cases, which the lowering has no use for.
            self._push_scope()
            self._expect("LPAREN")
            value = self._parse_expression()
            self._expect("RPAREN")
            node = c_ast.Switch(value, self._parse_statement_body(), coord)
            self._pop_scope()
        else:
            node = super()._parse_statement()
        return self._spanned(node, token.column)

    def _names(self) -> list[str]:
        names = [self._parse_identifier_or_typeid().name]
        while self._accept("COMMA"):
            names.append(self._parse_identifier_or_typeid().name)
        return names

    def _string_contents(self) -> str:
        return "".join(piece.partition('"')[2][:-1] for piece in self._parse_unified_string_literal().pieces)

    def _parse_asm(self) -> Asm:
        asm = Asm(self._tok_coord(self._advance()))
        while not self._accept("LPAREN"):
            self._advance()
        asm.template = self._string_contents()
        while not self._accept("RPAREN"):
            if self._accept("LBRACKET"):
                self._names()
                self._expect("RBRACKET")
            elif self._peek_type() == "STRING_LITERAL":
                constraint = self._string_contents()
                if self._accept("LPAREN"):
                    asm.operands.append((constraint, self._parse_expression()))
                    self._expect("RPAREN")
            elif not (self._accept("COLON") or self._accept("COMMA")):
                asm.labels += self._names()
        self._expect("SEMI")
        return asm

    # Expressions

    def _starts_expression(self, tok: Any = None) -> bool:
        return bool(super()._starts_expression(tok)) or self._peek_type() == "LAND"

    def _parse_expression(self) -> Ast:
        first = self._next_token().column
        return self._spanned(super()._parse_expression(), first)

    def _parse_assignment_expression(self) -> Ast:
        first = self._next_token().column
        return self._spanned(super()._parse_assignment_expression(), first)

    def _parse_constant_expression(self) -> Ast:
        first = self._next_token().column
        low = self._parse_conditional_expression()
        if not self._accept("ELLIPSIS"):
            return low
        return self._spanned(Range(low.coord, low, self._parse_conditional_expression()), first)

    def _parse_conditional_expression(self) -> Ast:
        first = self._next_token().column
        test = self._parse_binary_expression()
        if not (question := self._accept("CONDOP")):
            return test
        if_true = None if self._peek_type() == "COLON" else self._parse_expression()
        self._expect("COLON")
        node = c_ast.TernaryOp(test, if_true, self._parse_conditional_expression(), test.coord)
        self.operators[node] = question.column
        return self._spanned(node, first)

    def _parse_binary_expression(self, min_prec: int = 0, lhs: Ast = None) -> Ast:
        first = self._next_token().column
        left = self._spanned(self._parse_cast_expression(), first)
        while (token := self._peek()) and (precedence := c_parser._BINARY_PRECEDENCE.get(token.type, -1)) >= min_prec:
            self._advance()
            left = c_ast.BinaryOp(token.value, left, self._parse_binary_expression(precedence + 1), left.coord)
            self.operators[left] = token.column
            self._spanned(left, first)
        return left

    def _parse_cast_expression(self) -> Ast:
        token = self._next_token()
        node = super()._parse_cast_expression() if token.type == "LPAREN" else self._parse_unary_expression()
        return self._spanned(node, token.column)

    def _parse_unary_expression(self) -> Ast:
        token = self._next_token()
        if token.type == "ID":
            return self._parse_postfix_expression()
        if self._accept("LAND"):
            node: Ast = LabelAddress(self._tok_coord(token), self._parse_identifier_or_typeid().name)
        else:
            node = super()._parse_unary_expression()
        return self._spanned(node, token.column)

    def _parse_postfix_expression(self, parsed_type: Any = None) -> Ast:
        token = parsed_type[2] if parsed_type else self._next_token()
        if token.type == "ID" and (
            (following := self._buffer[self._mark() + 1]) is None or following.type not in _POSTFIX
        ):
            return self._spanned(self._parse_identifier(), token.column)
        whole = inner = super()._parse_postfix_expression(parsed_type)
        last = self._last_token()
        while inner not in self.spans:
            self.spans[inner] = (token.column, last)
            if isinstance(inner, c_ast.ArrayRef | c_ast.FuncCall):
                inner, last = inner.name, self.source.partner[last] - 1
            elif isinstance(inner, c_ast.StructRef):
                inner, last = inner.name, last - 2
            elif isinstance(inner, c_ast.UnaryOp):
                inner, last = inner.expr, last - 1
        return whole

    def _parse_argument_expression_list(self) -> Ast:
        if self._buffer[self._mark() - 2].value not in _TYPE_ARGUMENTS:
            return super()._parse_argument_expression_list()
        arguments: list[Ast] = []
        while not arguments or self._accept("COMMA"):
            is_type = self._starts_declaration()
            arguments.append(self._parse_type_name() if is_type else self._parse_assignment_expression())
        return c_ast.ExprList(arguments)

    def _parse_unified_string_literal(self) -> Any:
        first = self._expect("STRING_LITERAL")
        pieces = [first.value]
        while token := self._accept("STRING_LITERAL"):
            pieces.append(token.value)
        return Strings(self._tok_coord(first), pieces)


def _innermost(declarator: Ast) -> Ast:
    while isinstance(declarator, c_ast.PtrDecl | c_ast.ArrayDecl | c_ast.FuncDecl):
        declarator = declarator.type
    return declarator
