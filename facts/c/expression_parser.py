"""GNU C's expressions on top of pycparser, with the first and last token of each."""

from typing import Any, NoReturn

from pycparser import c_ast, c_parser

from pathproof.facts.c.nodes import Ast, CannotModel, LabelAddress, Range, Strings
from pathproof.facts.c.tokens import Preprocessed

_TYPE_ARGUMENTS = {"__builtin_types_compatible_p", "__builtin_convertvector", "__builtin_bit_cast"}
_POSTFIX = {"LBRACKET", "LPAREN", "PERIOD", "ARROW", "PLUSPLUS", "MINUSMINUS"}


class ExpressionParser(c_parser.CParser):
    def __init__(self, tokens: Preprocessed) -> None:
        super().__init__(dialect="c23")
        self.source = tokens
        self.spans: dict[Ast, tuple[int, int]] = {}
        self.operators: dict[Ast, int] = {}  # The token of each `&&`, `||` and `?`.
        self._buffer: list[Any] = []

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
