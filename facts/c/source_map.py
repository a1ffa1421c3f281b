"""Finds preprocessed tokens in the text that the user wrote.

The preprocessor keeps lines but not columns. So each run of lines is matched token by token, with a macro
invocation standing for any balanced run of preprocessed tokens.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from pathproof.facts.c.tokens import TOKEN, Preprocessed, split_tokens
from pathproof.facts.ir import Span

_COMMENT = r"/\*(?s:.*?)\*/|//(?:\\\n|.)*"
_SOURCE_TOKEN = re.compile(
    rf"""{_COMMENT} | ^[ \t]*\#(?:{_COMMENT}|"(?:[^"\\\n]|\\.)*"|\\\n|.)* | \\\n | ({TOKEN})""",
    re.VERBOSE | re.MULTILINE,
)
_BUILT_IN_MACROS = {"__LINE__", "__FILE__", "__DATE__", "__TIME__", "__COUNTER__", "_Pragma"}
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_LONGEST_TEXT = 200
_MATCH_BUDGET = 200_000


class _File:
    def __init__(self, text: str) -> None:
        self.text = text
        self.line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        found = [each for each in _SOURCE_TOKEN.finditer(text) if each[1]]
        self.words = [each[1] for each in found]
        self.starts = [each.start() for each in found]

    def line_of(self, token: int) -> int:
        return bisect_right(self.line_starts, self.starts[token])

    def first_token_after(self, line: int) -> int:
        return bisect_left(self.starts, self.line_starts[line]) if line < len(self.line_starts) else len(self.words)


def read_source(path: str) -> str:
    """Empty if there is no such file: a #line directive may name anything."""
    file = Path(path)
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""


@lru_cache(maxsize=64)
def _scan(text: str) -> _File:
    return _File(text)


class _Written(NamedTuple):
    """A token or a macro invocation as written, and the preprocessed tokens that it became."""

    first: int
    last: int
    is_macro: bool
    expansion_first: int
    expansion_last: int


class SourceMap:
    def __init__(self, tokens: Preprocessed) -> None:
        self._tokens = tokens
        self._files: dict[str, _File] = {}
        self._written: dict[int, _Written] = {}
        self._user_words = cache(self._words_of_user_macro)

    def span(self, first: int, last: int) -> Span:
        origin = self._tokens.origins[first]
        file = self._file(origin.file)
        start, end = self._written.get(first), self._written.get(last)
        if start is None:
            return Span(origin.file, origin.line, 1, 0, self._expanded(first, last))
        if end is None or self._tokens.origins[last].file != origin.file or end.last < start.first:
            return self._span(origin.file, start.first, start.last, self._expanded(first, last))
        if self._is_whole(start, first, end, last):
            return self._span(origin.file, start.first, end.last)
        if start is end:
            wanted = self._tokens.words[first : last + 1]
            for at in range(start.first + 1, start.last - len(wanted) + 1):
                if file.words[at] == wanted[0] and file.words[at : at + len(wanted)] == wanted:
                    return self._span(origin.file, at, at + len(wanted) - 1)
        return self._span(origin.file, start.first, end.last, self._expanded(first, last))

    def is_system(self, token: int) -> bool:
        """Whether a system header or one of its macros supplied the token."""
        origin = self._tokens.origins[token]
        if origin.from_system_macro:
            return True
        file = self._file(origin.file)
        written = self._written.get(token)
        if written is None or not written.is_macro or "__clang__" not in self._tokens.predefined:
            return False
        word = self._tokens.words[token]
        invocation = file.words[written.first : written.last + 1]
        return word not in invocation and not any({word, "#"} & self._user_words(each) for each in invocation)

    def is_inside_system_macro(self, first: int, last: int) -> bool:
        """True of the workings of `isdigit(c)`, and not of `errno`, which the user wrote."""
        if not (self.is_system(first) and self.is_system(last)):
            return False
        start = self._written.get(first)
        return start is None or start.first != start.last or not self._is_whole(start, first, start, last)

    def _is_whole(self, start: _Written, first: int, end: _Written, last: int) -> bool:
        words = self._tokens.words
        before, after = words[start.expansion_first : first], words[last + 1 : end.expansion_last + 1]
        return len(before) == len(after) == before.count("(") == after.count(")") and last <= end.expansion_last

    def _words_of_user_macro(self, name: str) -> set[str]:
        words: set[str] = set()
        pending = [name]
        while pending:
            if (macro := self._tokens.macros.get(pending.pop())) and not macro.system:
                found = set(split_tokens(macro.body)) - words
                words |= found
                pending += found
        return words

    def _span(self, path: str, first: int, last: int, text: str | None = None) -> Span:
        file = self._files[path]
        line = file.line_of(first)
        start, stop = file.starts[first], file.starts[last] + len(file.words[last])
        written = file.text[start : min(stop, start + 4 * _LONGEST_TEXT)]
        width = len(written.partition("\n")[0])
        if text is None:
            text = written if width == len(written) and "/*" not in written else _spell(file.words[first : last + 1])
        return Span(path, line, start - file.line_starts[line - 1] + 1, width, _shorten(text))

    def _expanded(self, first: int, last: int) -> str:
        text = _spell(self._tokens.words[first : min(last, first + _LONGEST_TEXT) + 1])
        return _shorten(text.encode(errors="surrogateescape").decode(errors="replace"))

    def _file(self, path: str) -> _File:
        if path not in self._files:
            self._files[path] = _scan(read_source(path))
            self._align(path)
        return self._files[path]

    def _align(self, path: str) -> None:
        file = self._files[path]
        by_line: dict[int, list[int]] = defaultdict(list)
        for index, origin in enumerate(self._tokens.origins):
            if origin.file == path:
                by_line[origin.line].append(index)
        done = 0
        for line in sorted(by_line):
            if line > done and (first := file.first_token_after(max(line - 1, 0))) < len(file.words):
                items, done = self._items(file, first, line)
                expanded = sorted(index for each in range(line, done + 1) for index in by_line.get(each, ()))
                self._match(file, items, expanded)

    def _items(self, file: _File, token: int, line: int) -> tuple[list[tuple[int, int, bool]], int]:
        """The tokens and invocations of a line, and of the lines that its invocations run on to."""
        items, words = [], file.words
        stop = file.first_token_after(line)
        while token < stop:
            macro = self._tokens.macros.get(words[token])
            is_macro, last = macro is not None or words[token] in _BUILT_IN_MACROS, token
            if (macro and (macro.takes_arguments or self._names_function_macro(macro.body))) or words[
                token
            ] == "_Pragma":
                last = _closing_parenthesis(words, token + 1)
                is_macro = last > token or not (macro and macro.takes_arguments)
                if last >= stop:
                    line = file.line_of(last)
                    stop = file.first_token_after(line)
            items.append((token, last, is_macro))
            token = last + 1
        return items, line

    def _names_function_macro(self, body: str) -> bool:
        macro = self._tokens.macros.get(body)
        return macro is not None and macro.takes_arguments

    def _match(self, file: _File, items: list[tuple[int, int, bool]], expanded: list[int]) -> None:
        words = [self._tokens.words[index] for index in expanded]
        pattern = [None if is_macro else file.words[first] for first, _, is_macro in items]
        if bounds := _fit(pattern, words):
            for (first, last, is_macro), start, stop in zip(items, bounds, bounds[1:], strict=False):
                if start < stop:
                    written = _Written(first, last, is_macro, expanded[start], expanded[stop - 1])
                    for index in expanded[start:stop]:
                        self._written[index] = written


def _closing_parenthesis(words: list[str], opener: int) -> int:
    """The token before `opener` if no argument list starts there."""
    depth = 0
    for index in range(opener, len(words)):
        depth += (words[index] == "(") - (words[index] == ")")
        if depth <= 0:
            return index if index > opener else opener - 1
    return opener - 1


def _fit(pattern: list[str | None], words: list[str]) -> list[int] | None:
    """Where each item of the pattern starts among the words, and where the last ends. None matches a run."""
    if pattern == words:
        return list(range(len(words) + 1))
    pending: list[tuple[int, int, int]] = [(0, 0, -1)]
    came_from: dict[tuple[int, int], int] = {}
    while pending and len(came_from) < _MATCH_BUDGET:
        item, at, before = pending.pop()
        if (item, at) in came_from:
            continue
        came_from[item, at] = before
        if item == len(pattern):
            if at == len(words):
                bounds = [at]
                for each in range(item, 0, -1):
                    bounds.append(came_from[each, bounds[-1]])
                return bounds[::-1]
        elif (literal := pattern[item]) is None:
            pending += [(item + 1, stop, at) for stop in _run_ends(words, at)]
        elif at < len(words) and (words[at] == literal or words[at][-1] == '"' == literal[-1]):
            pending.append((item + 1, at + 1, at))
    return None


def _run_ends(words: list[str], start: int) -> list[int]:
    """Where an expansion may end, likeliest last: the shortest balanced run, then the empty or an unbalanced one."""
    balanced, depth = [], 0
    for index in range(start, len(words)):
        depth += _DEPTH.get(words[index], 0)
        if depth < 0:
            break
        if depth == 0:
            balanced.append(index + 1)
    return [len(words), start, *reversed(balanced)]


def _spell(words: list[str]) -> str:
    """Tokens as text, spaced as people write them."""
    text, previous, previous_is_prefix = [], "(", False
    for word in words:
        follows_operand = previous[-1].isalnum() or previous[-1] in "_)]\"'"
        tight = previous in ("(", "[", ".", "->") or word in (")", "[", "]", ",", ";", ".", "->") or previous_is_prefix
        text.append(word if tight or (follows_operand and word in ("(", "++", "--")) else f" {word}")
        previous_is_prefix = word in ("!", "~") or (word in ("*", "&", "-", "++", "--") and not follows_operand)
        previous = ")" if follows_operand and word in ("++", "--") else word
    return "".join(text)


def _shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "..."
