"""Messages in a compiler's style: a place, a sentence, and the source with marks under it."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple, TextIO

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segments
from rich.text import Text

from pathproof.facts.c.source_map import read_source
from pathproof.facts.errors import UserError
from pathproof.wording import printable

STYLES = {"error": "bold red", "warning": "bold magenta", "note": "bold cyan", "infeasible": "bold yellow"}
_WIDEST_LINE = 160
_MARGIN = 6


class Mark(NamedTuple):
    """With no column, the line is shown and nothing is underlined."""

    file: str
    line: int
    column: int = 0
    width: int = 0
    label: str = ""


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with status 1, which means an error here."""
        raise BrokenPipeError


def console_for(out: TextIO) -> Console:
    """Never wraps or crops, and never reads markup in users' text."""
    return _Console(file=out, markup=False, emoji=False, highlight=False, soft_wrap=True, width=10_000)


def plain(text: str, style: str = "") -> Text:
    return Text.styled(printable(text), style)


def headline(place: str, severity: str, message: str, tag: str = "") -> Text:
    return Text.assemble(
        plain(f"{place}: ", "bold"),
        (f"{severity}: ", STYLES[severity]),
        plain(message),
        plain(f" [{tag}]" if tag else "", "dim"),
    )


class Excerpts:
    """Reads each file once."""

    def __init__(self) -> None:
        self.lines_of = cache(source_lines)

    def show(self, marks: Sequence[Mark], here: str) -> Iterator[Text]:
        """In the order given. A file other than `here` is named as the marks enter it."""
        for (file, number), group in groupby(marks, lambda mark: (mark.file, mark.line)):
            if file != here:
                yield plain(f"{'-->':>{_MARGIN + 2}} {file}:{number}", "dim")
                here = file
            lines = self.lines_of(file)
            yield from _marked_line(lines[number - 1] if 0 < number <= len(lines) else "", number, list(group))


def source_lines(file: str) -> list[str]:
    try:
        return [printable(line) for line in read_source(file).replace("\f", " ").removesuffix("\n").split("\n")]
    except OSError:
        return []


def _marked_line(line: str, number: int, marks: list[Mark]) -> Iterator[Text]:
    skipped = max(0, marks[0].column - _WIDEST_LINE // 2) if len(line) > _WIDEST_LINE else 0
    shown = line[skipped : skipped + _WIDEST_LINE]
    if shown.strip() or any(mark.label for mark in marks):
        yield Text.assemble((f"{number:>{_MARGIN}} | ", "dim"), shown.expandtabs().rstrip())
    for mark in marks:
        if mark.label or (mark.column and shown):
            offset = max(0, mark.column - 1 - skipped)
            start, end = (cell_len(shown[:stop].expandtabs()) for stop in (offset, offset + mark.width))
            underline = f"{' ' * start}^{'~' * (end - start - 1)} {mark.label}".rstrip()
            yield Text.assemble((f"{'':>{_MARGIN}} | ", "dim"), plain(underline, "green"))


def print_lines(console: Console, lines: Iterable[Text]) -> None:
    """Several times faster than printing each, which lays it out for wrapping."""
    console.print(Segments(segment for line in lines for segment in line.render(console, end="\n")))


def show_error(error: UserError) -> None:
    marks = [Mark(error.file, error.line, error.column or 0)] if error.file and error.line else []
    lines = [
        headline(error.place, "error", error.cause, error.slug),
        *Excerpts().show(marks, error.file or ""),
        headline(error.place, "note", error.remedy),
    ]
    print_lines(console_for(sys.stderr), lines)


def as_user_error(error: BaseException) -> UserError:
    if isinstance(error, UserError):
        return error
    if isinstance(error, OSError) and error.strerror:
        file = None if error.filename is None else str(error.filename)
        return UserError("file-system", error.strerror, "check the path, its permissions and the free space", file)
    if isinstance(error, MemoryError):
        return UserError("out-of-memory", "there is not enough memory", "lower -j or --limit, or analyse fewer files")
    remedy = "this is a fault in pathproof; please report it with the traceback that PATHPROOF_DEBUG=1 prints"
    summary = str(error).partition("\n")[0]
    return UserError("internal-error", f"{type(error).__name__}: {summary}", remedy)
