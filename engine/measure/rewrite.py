"""Inserts text around runs of tokens, and leaves all else as the preprocessor wrote it."""

from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from pathproof.facts.sites import Tokens

Pieces = list[str | Tokens]
"""Text, and runs of tokens that are rewritten in their turn."""


class Layer(IntEnum):
    """Of rewrites of the very same tokens, the later goes outside."""

    VALUE = 0
    CONDITION = 1
    STATEMENT = 2


class _Rewrite(NamedTuple):
    last: int
    layer: Layer
    serial: int
    pieces: Pieces


class Rewriter:
    def __init__(self, words: Sequence[str], gaps: Sequence[str]) -> None:
        self._words, self._gaps = list(words), gaps
        self._starting: dict[int, list[_Rewrite]] = defaultdict(list)

    def replace(self, tokens: Tokens, pieces: Pieces, layer: Layer = Layer.VALUE) -> None:
        """Among the pieces, `tokens` stands for what they would be without this."""
        others = self._starting[tokens.first]
        others.append(_Rewrite(tokens.last, layer, len(others), pieces))

    def drop(self, token: int) -> None:
        self._words[token] = ""

    def text(self) -> str:
        for rewrites in self._starting.values():
            rewrites.sort(reverse=True)
        out: list[str] = []
        spaced: set[int] = set()
        pending: list[tuple[str | Tokens, int, _Rewrite | None]] = [(Tokens(0, len(self._words) - 1), -1, None)]
        while pending:
            piece, start, within = pending.pop()
            if isinstance(piece, str):
                out.append(piece)
                continue
            for token in range(piece.first, piece.last + 1):
                # A gap may hold directives, which must come once, and before any probe.
                out.append(" " if token in spaced else self._gaps[token])
                spaced.add(token)
                fitting = (each for each in self._starting.get(token, ()) if each.last <= piece.last)
                if rewrite := next((each for each in fitting if token != start or not within or each < within), None):
                    pending.append((Tokens(rewrite.last + 1, piece.last), -1, None))
                    pending += [(each, token, rewrite) for each in reversed([" ", *rewrite.pieces, " "])]
                    break
                out.append(self._words[token])
        return "".join(out) + self._gaps[-1]
