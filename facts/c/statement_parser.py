"""GNU C's statements on top of pycparser."""

from pycparser import c_ast

from pathproof.facts.c.expression_parser import ExpressionParser
from pathproof.facts.c.nodes import Asm, Ast, ComputedGoto, LocalLabels


class StatementParser(ExpressionParser):
    def _starts_statement(self) -> bool:
        return self._peek_type() == "ASM" or bool(super()._starts_statement())

    def _parse_statement(self) -> Ast:
        token = self._next_token()
        if token.type == "ASM":
            node: Ast = self._parse_asm()
        elif self._accept("LOCAL_LABEL"):
            node = LocalLabels(token, self._names())
            self._expect("SEMI")
        elif token.type == "GOTO" and self._peek_type(2) == "TIMES":
            self._at += 2
            node = ComputedGoto(token, self._parse_expression())
            self._expect("SEMI")
        elif token.type == "IF":
            node = self._parse_scoped_statement(self._parse_if)
        elif token.type == "SWITCH":
            node = self._parse_scoped_statement(self._parse_switch)
        else:
            node = super()._parse_statement()
        return self._spanned(node, token)

    def _parse_if(self) -> Ast:
        """A chain of `else if`s is no nesting, however long it is."""
        whole = last = self._parse_arm()
        while self._accept("ELSE"):
            if self._peek_type() != "IF":
                last.iffalse = self._parse_statement_body()
                break
            last.iffalse = self._parse_arm()
            last = last.iffalse
        return whole

    def _parse_arm(self) -> Ast:
        keyword = self._advance()
        return c_ast.If(self._parse_controlling_expression(), self._parse_statement_body(), None, keyword)

    def _parse_switch(self) -> Ast:
        """pycparser would regroup the statements under their cases, which the lowering has no use for."""
        keyword = self._advance()
        return c_ast.Switch(self._parse_controlling_expression(), self._parse_statement_body(), keyword)

    def _parse_controlling_expression(self) -> Ast:
        self._expect("LPAREN")
        expression = self._parse_expression()
        self._expect("RPAREN")
        return expression

    def _names(self) -> list[str]:
        names = [self._parse_identifier_or_typeid().name]
        while self._accept("COMMA"):
            names.append(self._parse_identifier_or_typeid().name)
        return names

    def _string_contents(self) -> str:
        return "".join(piece.partition('"')[2][:-1] for piece in self._parse_unified_string_literal().pieces)

    def _parse_asm(self) -> Asm:
        asm = Asm(self._advance())
        while self._peek_type() in ("VOLATILE", "INLINE", "GOTO", "CONST"):
            self._advance()
        self._expect("LPAREN")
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
