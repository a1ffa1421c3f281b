"""Pairs preprocessed tokens with those that the user wrote.

The preprocessor keeps lines but not columns. So each run of lines is matched token by token, with a macro
invocation standing for any balanced run of preprocessed tokens.
"""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from pathproof.facts.c.source_text import SourceText
from pathproof.facts.c.tokens import Preprocessed, marked_path

_BUILT_IN_MACROS = {"__LINE__", "__FILE__", "__DATE__", "__TIME__", "__COUNTER__", "_Pragma"}
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_STEPS_PER_TOKEN = 200


@dataclass(slots=True, eq=False)
class Written:
    """A macro invocation or a token as written, and the preprocessed tokens that it became."""

    first: int
    last: int
    expansion_first: int
    expansion_last: int


class _Run(NamedTuple):
    """A line, with the lines that its invocations and backslashes run on to."""

    written: range
    invocations: dict[int, int]  # From the first token of each to its last.
    expanded: list[int]


class Alignment(dict[int, Written | int | None]):
    """For each preprocessed token, the invocation that gave it, or else the number of the token as written.

    A line is matched when it is first asked for, and its tokens have None if it cannot be.
    """

    def __init__(self, tokens: Preprocessed, path: str, source: SourceText, directory: Path) -> None:
        self.source = source
        self._shifted_lines, self._shifts = [0], [0]  # From each of these lines on, what #line takes off its number.
        self._tokens = tokens
        self._macro_names = tokens.macros.keys() | _BUILT_IN_MACROS
        self._runs: dict[int, _Run] = {}
        self._compiled_lines: set[int] = set()
        by_line, done = self._sort_into_lines(path, directory), 0
        for line in sorted(by_line):
            if line > done and (first := source.first_token_after(line - 1)) < len(source.words):
                done, stop, invocations = self._invocations(first, line)
                expanded = by_line[line]
                for each in range(line + 1, done + 1):
                    expanded += by_line.get(each, ())
                self._compiled_lines.update(range(line, done + 1))
                self._runs.update(dict.fromkeys(expanded, _Run(range(first, stop), invocations, expanded)))

    def __missing__(self, token: int) -> Written | int | None:
        if (run := self._runs.get(token)) is None:
            return None
        self._match(run)
        return self[token]

    def written(self, token: int) -> Written | None:
        found = self[token]
        return Written(found, found, token, token) if isinstance(found, int) else found

    def compiled_words(self, first: int, last: int) -> Iterator[str]:
        """These tokens as written, without the lines that an #if leaves out."""
        source = self.source
        return (source.words[at] for at in range(first, last + 1) if source.line_of(at) in self._compiled_lines)

    def reported_line(self, line: int) -> int:
        """The number that #line directives give to a line of the file."""
        return line - self._shifts[bisect_right(self._shifted_lines, line) - 1]

    def _sort_into_lines(self, path: str, directory: Path) -> dict[int, list[int]]:
        """Each #line directive that is obeyed leaves a marker with its own number, and they come in order."""
        directives: dict[tuple[int, str | None], deque[int]] = defaultdict(deque)
        for next_line, line, name in self.source.line_directives():
            directives[line, name and marked_path(name, directory)].append(next_line)
        by_line: dict[int, list[int]] = defaultdict(list)
        shift = reached = 0
        for origin, tokens in self._tokens.stretches[path]:
            for key in ((origin.line, origin.file), (origin.line, None)):
                waiting = directives.get(key)
                while waiting and waiting[0] <= reached:
                    waiting.popleft()
                if waiting:
                    reached = waiting.popleft()
                    self._shifted_lines.append(reached)
                    self._shifts.append(shift := reached - origin.line)
                    break
            for each, run in groupby(tokens, self._tokens.origins.__getitem__):
                reached = each.line + shift
                by_line[reached] += run
        return by_line

    def _invocations(self, token: int, line: int) -> tuple[int, int, dict[int, int]]:
        """The last line of the run that starts here, the token after it, and its invocations."""
        words, macros = self.source.words, self._tokens.macros
        stop = self.source.first_token_after(line := self.source.last_joined_line(line))
        found: dict[int, int] = {}
        if self._macro_names.isdisjoint(words[token:stop]):
            return line, stop, found
        while token < stop:
            if (word := words[token]) in self._macro_names:
                macro, last = macros.get(word), token
                invoked = macro and (macro if macro.takes_arguments else macros.get(macro.body))
                if (invoked and invoked.takes_arguments) or word == "_Pragma":
                    last = _closing_parenthesis(words, token + 1)
                if last > token or not (macro and macro.takes_arguments):
                    found[token] = last
                    token = last
                if last >= stop:
                    line = self.source.last_joined_line(self.source.line_of(last))
                    stop = self.source.first_token_after(line)
            token += 1
        return line, stop, found

    def _match(self, run: _Run) -> None:
        own, invocations, expanded = run
        expanded.sort()
        words = list(map(self._tokens.words.__getitem__, expanded))
        if not invocations and self.source.words[own.start : own.stop] == words:
            self.update(zip(expanded, own, strict=True))
            return
        self.update(dict.fromkeys(expanded))
        firsts = [own.start]
        while firsts[-1] < own.stop:
            firsts.append(invocations.get(firsts[-1], firsts[-1]) + 1)
        bounds = _fit([None if each in invocations else self.source.words[each] for each in firsts[:-1]], words)
        for (first, following), (start, stop) in zip(pairwise(firsts), pairwise(bounds), strict=False):
            if first not in invocations:
                self[expanded[start]] = first
            elif start < stop:
                written = Written(first, following - 1, expanded[start], expanded[stop - 1])
                self.update(dict.fromkeys(expanded[start:stop], written))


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
