"""pycparser's place among the tokens, over a list that is already lexed. Most of parsing is spent in these calls."""

from collections import defaultdict
from typing import Any, NoReturn

from pycparser import c_parser

from pathproof.facts.c.limits import DEEPEST_NESTING, TooLarge
from pathproof.facts.c.nodes import CannotModel


class Cursor(c_parser.CParser):
    def __init__(self) -> None:
        super().__init__(dialect="c23")
        self._buffer: list[Any] = []  # It ends in enough Nones to look ahead.
        self._at = 0
        self._typedefs: set[str] = set()  # Only these names are ever anything but identifiers.
        self._binding_scopes: dict[str, list[dict[str, bool]]] = defaultdict(list)  # Of each name, innermost last.

    def _peek(self, k: int = 1) -> Any:
        token = self._buffer[self._at + k - 1]
        if token is not None and token.value in self._typedefs:
            self._classify_identifier(token)
        return token

    def _peek_type(self, k: int = 1) -> Any:
        token = self._buffer[self._at + k - 1]
        if token is None:
            return None
        if token.value in self._typedefs:
            self._classify_identifier(token)
        return token.type

    def _next_token(self) -> Any:
        return self._peek() or self._parse_error("at the end of the file", None)

    def _advance(self) -> Any:
        token = self._peek() or self._next_token()
        self._at += 1
        return token

    def _accept(self, token_type: str) -> Any:
        """Never asked for a name."""
        token = self._buffer[self._at]
        if token is None or token.type != token_type:
            return None
        self._at += 1
        return token

    def _mark(self) -> int:
        return self._at

    def _reset(self, mark: int) -> None:
        self._at = mark

    def _tok_coord(self, tok: Any) -> Any:
        """Only the `column` of a coordinate is read, and the token has it."""
        return tok

    def _parse_error(self, msg: str, coord: Any) -> NoReturn:
        raise CannotModel(f"it cannot be parsed ({msg})")

    # The lexer has lifted these out.

    def _parse_attribute_specifier_sequence(self) -> list[Any]:
        return []

    def _parse_pppragma_directive_list(self) -> list[Any]:
        return []

    # Which names are types, in a time that does not depend on the depth of the scope

    def _classify_identifier(self, tok: Any) -> None:
        tok.type = "TYPEID" if self._is_type_in_scope(tok.value) else "ID"

    def _is_type_in_scope(self, name: str) -> bool:
        scopes = self._binding_scopes[name]
        return scopes[-1][name] if scopes else False

    def _add_typedef_name(self, name: str, coord: Any) -> None:
        self._typedefs.add(name)
        self._bind(name, is_type=True)

    def _add_identifier(self, name: str, coord: Any) -> None:
        self._bind(name, is_type=False)

    def _bind(self, name: str, is_type: bool) -> None:
        scope = self._scope_stack[-1]
        if name not in scope:
            scope[name] = is_type
            self._binding_scopes[name].append(scope)
        elif scope[name] != is_type:
            self._parse_error(f"{name} is both a type and not one", None)

    def _push_scope(self) -> None:
        if len(self._scope_stack) > 2 * DEEPEST_NESTING + 1:  # A statement has one, and its body another.
            raise TooLarge
        self._scope_stack.append({})

    def _pop_scope(self) -> None:
        for name in self._scope_stack.pop():
            self._binding_scopes[name].pop()
