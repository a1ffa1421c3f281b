"""GNU C's expressions on top of pycparser, with the first and last token of each."""

from typing import Any

from pycparser import c_ast
from pycparser.c_parser import _ASSIGNMENT_OPS, _BINARY_PRECEDENCE

from pathproof.facts.c.cursor import Cursor
from pathproof.facts.c.nodes import Ast, LabelAddress, Range, Strings

_TYPE_ARGUMENTS = {"__builtin_types_compatible_p", "__builtin_convertvector", "__builtin_bit_cast"}
_POSTFIX = {"LBRACKET", "LPAREN", "PERIOD", "ARROW", "PLUSPLUS", "MINUSMINUS"}


class ExpressionParser(Cursor):
    def __init__(self) -> None:
        super().__init__()
        self.spans: dict[Ast, tuple[int, int]] = {}  # Without the parentheses around the whole.
        self.operators: dict[Ast, int] = {}  # The token of each `&&`, `||` and `?`.

    def _spanned(self, node: Ast, first: Any) -> Ast:
        """From the token `first` to the last one read, unless it has a span already."""
        self.spans.setdefault(node, (first.column, self._buffer[self._at - 1].column))
        return node

    def _starts_expression(self, tok: Any = None) -> bool:
        return bool(super()._starts_expression(tok)) or self._peek_type() == "LAND"

    def _parse_expression(self) -> Ast:
        first = self._buffer[self._at]
        return self._spanned(super()._parse_expression(), first)

    def _parse_assignment_expression(self) -> Ast:
        first = self._buffer[self._at]
        target = self._parse_conditional_expression()
        if (operator := self._buffer[self._at]) is None or operator.type not in _ASSIGNMENT_OPS:
            return target
        self._at += 1
        value = self._parse_assignment_expression()
        return self._spanned(c_ast.Assignment(operator.value, target, value, first), first)

    def _parse_constant_expression(self) -> Ast:
        first = self._buffer[self._at]
        low = self._parse_conditional_expression()
        if not self._accept("ELLIPSIS"):
            return low
        return self._spanned(Range(first, low, self._parse_conditional_expression()), first)

    def _parse_conditional_expression(self) -> Ast:
        first = self._buffer[self._at]
        test = self._parse_binary_expression()
        if not (question := self._accept("CONDOP")):
            return test
        if_true = None if self._peek_type() == "COLON" else self._parse_expression()
        self._expect("COLON")
        node = c_ast.TernaryOp(test, if_true, self._parse_conditional_expression(), first)
        self.operators[node] = question.column
        return self._spanned(node, first)

    def _parse_binary_expression(self, min_prec: int = 0, lhs: Ast = None) -> Ast:
        first = self._buffer[self._at]
        left = self._parse_cast_expression()
        while (token := self._buffer[self._at]) and (precedence := _BINARY_PRECEDENCE.get(token.type, -1)) >= min_prec:
            self._at += 1
            left = c_ast.BinaryOp(token.value, left, self._parse_binary_expression(precedence + 1), first)
            self.operators[left] = token.column
            self._spanned(left, first)
        return left

    def _parse_cast_expression(self) -> Ast:
        """The commonest operands go straight past the levels of the grammar that lie below."""
        first = self._advance()
        node: Ast
        if first.type == "ID":
            node = c_ast.ID(first.value, first)
        elif first.type == "CHAR_CONST":
            node = c_ast.Constant("char", first.value, first)
        elif first.type == "LPAREN" and not self._starts_declaration() and self._peek_type() != "LBRACE":
            node = self._parse_expression()
            self._expect("RPAREN")
        else:
            self._at -= 1
            return self._spanned(super()._parse_cast_expression(), first)
        return self._parse_suffixes(node, first)

    def _parse_unary_expression(self) -> Ast:
        first = self._next_token()
        if self._accept("LAND"):
            return self._spanned(LabelAddress(first, self._parse_identifier_or_typeid().name), first)
        return self._spanned(super()._parse_unary_expression(), first)

    def _parse_postfix_expression(self, parsed_type: Any = None) -> Ast:
        if (literal := parsed_type or self._try_parse_paren_type_name()) is None:
            first = self._next_token()
            return self._parse_suffixes(self._parse_primary_expression(), first)
        type, _, first, storage = literal
        if self._peek_type() != "LBRACE":
            self._parse_error("a cast is out of place", first)
        return self._parse_suffixes(c_ast.CompoundLiteral(type, self._parse_initializer(), storage, first), first)

    def _parse_suffixes(self, node: Ast, first: Any) -> Ast:
        self._spanned(node, first)
        while (token := self._buffer[self._at]) and token.type in _POSTFIX:
            self._at += 1
            if token.type == "LBRACKET":
                node = c_ast.ArrayRef(node, self._parse_expression(), first)
                self._expect("RBRACKET")
            elif token.type == "LPAREN":
                arguments = None if self._peek_type() == "RPAREN" else self._parse_argument_expression_list()
                node = c_ast.FuncCall(node, arguments, first)
                self._expect("RPAREN")
            elif token.type in ("PERIOD", "ARROW"):
                node = c_ast.StructRef(node, token.value, self._parse_identifier_or_typeid(), first)
            else:
                node = c_ast.UnaryOp(f"p{token.value}", node, first)
            self._spanned(node, first)
        return node

    def _parse_argument_expression_list(self) -> Ast:
        if self._buffer[self._at - 2].value not in _TYPE_ARGUMENTS:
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
        return Strings(first, pieces)
