"""Says where preprocessed tokens lie in the user's own text, how they read there, and who supplied them."""

from functools import lru_cache
from itertools import islice
from pathlib import Path

from pathproof.facts.c.alignment import Alignment, Written
from pathproof.facts.c.source_text import SourceText
from pathproof.facts.c.tokens import Preprocessed, is_identifier, split_tokens
from pathproof.facts.ir import Span

_LONGEST_TEXT = 200
_MOST_SEARCHED = 5000  # Tokens of one invocation, which may hold as many expressions to search for.
_scan = lru_cache(maxsize=64)(SourceText)


def read_source(path: str) -> str:
    """Empty if there is no such file: a #line directive may name anything."""
    file = Path(path)
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""


class SourceMap:
    def __init__(self, tokens: Preprocessed, directory: Path) -> None:
        self._tokens, self._directory = tokens, directory
        self._alignments: dict[str, Alignment] = {}
        self._macro_words: dict[str, set[str]] = {}
        self._arguments: dict[Written, str] = {}
        self._invocation_words: dict[Written, set[str]] = {}

    def span(self, first: int, last: int) -> Span:
        origin = self._tokens.origins[first]
        alignment = self._alignment(first)
        if isinstance(low := alignment[first], int) and isinstance(high := alignment[last], int) and low <= high:
            return _span(origin.file, alignment, low, high)
        start, end = alignment.written(first), alignment.written(last)
        if start is None:
            return Span(origin.file, origin.line, 1, 0, self._expanded(first, last))
        if end is None or end.last < start.first:
            return _span(origin.file, alignment, start.first, start.last, self._expanded(first, last))
        if self._is_whole(start, first, end, last):
            return _span(origin.file, alignment, start.first, end.last)
        if start is end and (at := self._argument(alignment.source.words, start, first, last)):
            return _span(origin.file, alignment, at, at + last - first)
        return _span(origin.file, alignment, start.first, end.last, self._expanded(first, last))

    def is_system(self, token: int) -> bool:
        """Whether a system header or one of its macros supplied the token."""
        if self._tokens.origins[token].from_system_macro:
            return True
        if "__clang__" not in self._tokens.predefined:
            return False
        alignment = self._alignment(token)
        written = alignment[token]
        if not isinstance(written, Written):
            return False
        if written not in self._invocation_words:
            invocation = set(alignment.source.words[written.first : written.last + 1])
            self._invocation_words[written] = invocation.union(*map(self._words_of_user_macro, invocation))
        return self._invocation_words[written].isdisjoint((self._tokens.words[token], "#"))

    def is_inside_system_macro(self, first: int, last: int) -> bool:
        """True of the workings of `isdigit(c)`, and not of `errno`, which the user wrote."""
        if not ((self.is_system(first) and self.is_system(last)) or self._starts_with_system_name(first, last)):
            return False
        start = self._alignment(first).written(first)
        return start is None or start.first != start.last or not self._is_whole(start, first, start, last)

    def _starts_with_system_name(self, first: int, last: int) -> bool:
        """For clang: a bracket or `*` in the expansion of a system macro is spelled like those of its arguments."""
        if "__clang__" not in self._tokens.predefined:
            return False
        alignment, words = self._alignment(first), self._tokens.words
        if not isinstance(written := alignment[first], Written) or last > written.expansion_last:
            return False
        macro = self._tokens.macros.get(alignment.source.words[written.first])
        name = next((at for at in range(first, last) if is_identifier(words[at])), None)
        return bool(macro and macro.system and name and self.is_system(name)) and words[last] in (")", "]")

    def _alignment(self, token: int) -> Alignment:
        path = self._tokens.origins[token].holder
        if path not in self._alignments:
            self._alignments[path] = Alignment(self._tokens, path, _scan(read_source(path)), self._directory)
        return self._alignments[path]

    def _is_whole(self, start: Written, first: int, end: Written, last: int) -> bool:
        """Whether the macros at the two ends add nothing but parentheses around these tokens."""
        words, extra = self._tokens.words, first - start.expansion_first
        return (
            end.expansion_last - last == extra
            and words[start.expansion_first : first].count("(") == extra
            and words[last + 1 : end.expansion_last + 1].count(")") == extra
        )

    def _argument(self, written: list[str], invocation: Written, first: int, last: int) -> int | None:
        """Where these tokens first stand among the arguments of an invocation."""
        if invocation.last - invocation.first <= last - first + 1:
            return None
        if invocation not in self._arguments:
            self._arguments[invocation] = _searchable(written[invocation.first + 1 : invocation.last][:_MOST_SEARCHED])
        text = self._arguments[invocation]
        found = text.find(_searchable(self._tokens.words[first : last + 1]))
        return None if found < 0 else invocation.first + 1 + text.count("\0", 0, found)

    def _words_of_user_macro(self, name: str) -> set[str]:
        if name not in self._macro_words:
            words = self._macro_words[name] = set()
            pending = [name]
            while pending:
                if (macro := self._tokens.macros.get(pending.pop())) and not macro.system:
                    found = set(split_tokens(macro.body)) - words
                    words |= found
                    pending += found
        return self._macro_words[name]

    def _expanded(self, first: int, last: int) -> str:
        text = _spell(self._tokens.words[first : min(last, first + _LONGEST_TEXT) + 1])
        return text.encode(errors="surrogateescape").decode(errors="replace")


def _searchable(words: list[str]) -> str:
    return "\0".join(["", *words, ""])


def _span(path: str, alignment: Alignment, first: int, last: int, text: str | None = None) -> Span:
    source = alignment.source
    line = source.line_of(first)
    start = source.starts[first]
    if first == last and is_identifier(written := source.words[first]):
        width, text = len(written), text or _shorten(written)
    else:
        written = source.text[start : min(source.starts[last] + len(source.words[last]), start + 4 * _LONGEST_TEXT)]
        width = len(written.partition("\n")[0])
        if text is None and width == len(written) and "/*" not in written and "\t" not in written:
            text = _shorten(written)
        elif text is None:
            text = _spell(list(islice(alignment.compiled_words(first, last), _LONGEST_TEXT + 1)))
    return Span(path, alignment.reported_line(line), start - source.line_starts[line - 1] + 1, width, text)


def _spell(words: list[str]) -> str:
    """Tokens as text, spaced as people write them."""
    text, previous, previous_is_prefix = [], "(", False
    for word in words:
        follows_operand = previous[-1].isalnum() or previous[-1] in "_)]\"'"
        tight = previous in ("(", "[", ".", "->") or word in (")", "[", "]", ",", ";", ".", "->") or previous_is_prefix
        text.append(word if tight or (follows_operand and word in ("(", "++", "--")) else f" {word}")
        previous_is_prefix = word in ("!", "~") or (word in ("*", "&", "-", "++", "--") and not follows_operand)
        previous = ")" if follows_operand and word in ("++", "--") else word
    return _shorten("".join(text))


def _shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "..."
