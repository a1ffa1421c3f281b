"""Pairs preprocessed tokens with those that the user wrote.

The preprocessor keeps lines but not columns. So each run of lines is matched token by token, with a macro
invocation standing for any balanced run of preprocessed tokens.
"""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, repeat
from pathlib import Path

from pathproof.facts.c.source_text import SourceText
from pathproof.facts.c.tokens import Preprocessed, marked_path

_BUILT_IN_MACROS = {"__LINE__", "__FILE__", "__DATE__", "__TIME__", "__COUNTER__", "_Pragma"}
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_STEPS_PER_TOKEN = 200


@dataclass(slots=True, eq=False)
class Written:
    """A token or a macro invocation as written, and the preprocessed tokens that it became."""

    first: int
    last: int
    is_macro: bool
    expansion_first: int
    expansion_last: int


class Alignment:
    def __init__(self, tokens: Preprocessed, path: str, source: SourceText, directory: Path) -> None:
        self.source = source
        self.written: dict[int, Written] = {}  # A token is missing if its line could not be matched.
        self._shifts = [(0, 0)]  # From each of these lines on, what #line takes off its number.
        self._tokens = tokens
        self._by_line: dict[int, list[int]] = defaultdict(list)
        self._sort_into_lines(path, directory)
        done = 0
        for line in sorted(self._by_line):
            if line > done and (first := source.first_token_after(line - 1)) < len(source.words):
                done = self._align(first, line)

    def reported_line(self, line: int) -> int:
        """The number that #line directives give to a line of the file."""
        return line - self._shifts[bisect_left(self._shifts, (line + 1,)) - 1][1]

    def _sort_into_lines(self, path: str, directory: Path) -> None:
        """Each #line directive that is obeyed leaves a marker with its own number, and they come in order."""
        directives: dict[tuple[int, str | None], deque[int]] = defaultdict(deque)
        for next_line, line, name in self.source.line_directives():
            directives[line, name and marked_path(name, directory)].append(next_line)
        shift = reached = 0
        for origin, tokens in self._tokens.stretches[path]:
            for key in ((origin.line, origin.file), (origin.line, None)):
                waiting = directives.get(key)
                while waiting and waiting[0] <= reached:
                    waiting.popleft()
                if waiting:
                    reached = waiting.popleft()
                    self._shifts.append((reached, shift := reached - origin.line))
                    break
            for each, run in groupby(tokens, self._tokens.origins.__getitem__):
                reached = each.line + shift
                self._by_line[reached] += run

    def _align(self, first: int, line: int) -> int:
        """Returns the last of the lines that go with this one."""
        stop = self.source.first_token_after(line)
        words, expanded = self._tokens.words, self._by_line[line]
        if self.source.words[first:stop] == [words[index] for index in expanded] and self._has_no_macro(first, stop):
            own = range(first, stop)
            self.written.update(zip(expanded, map(Written, own, own, repeat(False), expanded, expanded), strict=True))
            return line
        items, last_line = self._items(first, line)
        expanded = sorted(index for each in range(line, last_line + 1) for index in self._by_line.get(each, ()))
        pattern = [None if is_macro else self.source.words[first] for first, _, is_macro in items]
        bounds = _fit(pattern, [words[index] for index in expanded])
        for item, start, stop in zip(items, bounds, bounds[1:], strict=False):
            if start < stop:
                written = Written(*item, expanded[start], expanded[stop - 1])
                for index in expanded[start:stop]:
                    self.written[index] = written
        return last_line

    def _has_no_macro(self, first: int, stop: int) -> bool:
        return self._tokens.macros.keys().isdisjoint(self.source.words[first:stop])

    def _items(self, token: int, line: int) -> tuple[list[tuple[int, int, bool]], int]:
        """The tokens and invocations of a line, and of the lines that its invocations run on to."""
        items, words, macros = [], self.source.words, self._tokens.macros
        stop = self.source.first_token_after(line)
        while token < stop:
            macro = macros.get(words[token])
            is_macro, last = macro is not None or words[token] in _BUILT_IN_MACROS, token
            invoked = macro and (macro if macro.takes_arguments else macros.get(macro.body))
            if (invoked and invoked.takes_arguments) or words[token] == "_Pragma":
                last = _closing_parenthesis(words, token + 1)
                is_macro = last > token or not (macro and macro.takes_arguments)
                if last >= stop:
                    line = self.source.line_of(last)
                    stop = self.source.first_token_after(line)
            items.append((token, last, is_macro))
            token = last + 1
        return items, line


def _closing_parenthesis(words: list[str], opener: int) -> int:
    """The token before `opener` if no argument list starts there."""
    depth = 0
    for index in range(opener, len(words)):
        depth += (words[index] == "(") - (words[index] == ")")
        if depth <= 0:
            return index if index > opener else opener - 1
    return opener - 1


def _fit(pattern: list[str | None], words: list[str]) -> list[int]:
    """Where each item of the pattern starts among the words, and where the last ends. None matches a run.

    Empty if no fit is found.
    """
    bounds: list[int] = []
    choices: list[Iterator[int]] = [iter([0])]  # Where each item that is placed, and the next, may yet start.
    tried: set[tuple[int, int]] = set()
    for _ in range(_STEPS_PER_TOKEN * (len(pattern) + len(words))):
        item = len(bounds)
        if (at := next(choices[-1], None)) is None:
            if not bounds:
                break
            del bounds[-1], choices[-1]
        elif item == len(pattern):
            if at == len(words):
                return [*bounds, at]
        elif (item, at) not in tried:
            literal = pattern[item]
            if literal is None or (at < len(words) and (literal == words[at] or _is_respelled(literal, words[at]))):
                tried.add((item, at))
                bounds.append(at)
                choices.append(_run_ends(words, at) if literal is None else iter([at + 1]))
    return []


def _is_respelled(written: str, preprocessed: str) -> bool:
    """Preprocessing joins the lines of a string, and spells what is not ASCII in its own way."""
    return written[-1] == '"' == preprocessed[-1] or not written.isascii()


def _run_ends(words: list[str], start: int) -> Iterator[int]:
    """Where an expansion may end, likeliest first: the shortest balanced run, then the empty or an unbalanced one."""
    depth = 0
    for index in range(start, len(words)):
        depth += _DEPTH.get(words[index], 0)
        if depth < 0:
            break
        if depth == 0:
            yield index + 1
    yield from (start, len(words))
