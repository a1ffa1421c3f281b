"""Inserts text around runs of tokens, and leaves all else as the preprocessor wrote it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from operator import add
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
        starts = [*sorted(self._starting), len(self._words)]
        # A gap may hold directives, which must come once, and before any probe.
        words, gaps = self._words, list(self._gaps)
        out: list[str] = []
        pending: list[tuple[str | Tokens, int, _Rewrite | None]] = [(Tokens(0, len(words) - 1), -1, None)]
        while pending:
            piece, start, within = pending.pop()
            if isinstance(piece, str):
                out.append(piece)
                continue
            first, last = piece
            end, rewrite = self._next_rewrite(starts, piece, start, within)
            out += map(add, gaps[first:end], words[first:end])
            if rewrite:
                out += gaps[end], " "
                if rewrite.last < last:
                    pending.append((Tokens(rewrite.last + 1, last), -1, None))
                pending += [(each, end, rewrite) for each in (" ", *reversed(rewrite.pieces))]
                end += 1
            gaps[first:end] = " " * (end - first)
        return "".join(out) + gaps[-1]

    def _next_rewrite(
        self, starts: list[int], piece: Tokens, start: int, within: _Rewrite | None
    ) -> tuple[int, _Rewrite | None]:
        """The first that fits in a piece, with its token. At `start`, it must lie inside the rewrite `within`."""
        index = bisect_left(starts, piece.first)
        while (token := starts[index]) <= piece.last:
            for each in self._starting[token]:
                if each.last <= piece.last and (token != start or not within or each < within):
                    return token, each
            index += 1
        return piece.last + 1, None
