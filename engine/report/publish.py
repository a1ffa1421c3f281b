"""From a result to the report that the user asked for, and the exit status."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TextIO

from pathproof.facts.errors import UserError
from pathproof.facts.program import Program
from pathproof.model import Result
from pathproof.report.coverage import coverage_by_criterion, percent
from pathproof.report.diagnostics import Excerpts, console_for, headline, print_lines
from pathproof.report.json_format import write_json
from pathproof.report.terminal import contradiction, write_text
from pathproof.settings import Settings

UNDER_THRESHOLD = 2
CONTRADICTED = 3


def check_destination(settings: Settings) -> None:
    """Call this before the long work, so that a slip costs no time and no source file."""
    output = settings.output
    if output is None:
        return
    if output.suffix in (".c", ".h", ".dl", ".toml") or output.name == "compile_commands.json":
        raise UserError("bad-output", "a report must not replace this file", "give -o another name", str(output))
    if output.exists() and output.is_dir() != (settings.report_format == "html"):
        cause = "this is a folder" if output.is_dir() else "this is a file"
        raise UserError("bad-output", cause, "give -o a folder for --format html, and a file otherwise", str(output))


def publish(result: Result, program: Program, settings: Settings) -> int:
    """Applies the project's scope and excuses, writes the report, and gives the exit status."""
    check_destination(settings)
    write_report(result, program, settings)
    return _exit_status(result, settings)


def write_report(result: Result, program: Program, settings: Settings) -> None:
    with open_output(settings.output) as out:
        match settings.report_format:
            case "json":
                write_json(result, out)
            case _:
                write_text(result, out, settings.all)


@contextmanager
def open_output(path: Path | None) -> Iterator[TextIO]:
    if path is None or str(path) == "-":
        yield sys.stdout
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="") as out:
            yield out


def _exit_status(result: Result, settings: Settings) -> int:
    console = console_for(sys.stderr)
    if contradicted := [each for each in result.obligations if each.is_contradicted]:
        if settings.output or settings.report_format != "text":
            excerpts = Excerpts()
            print_lines(console, (line for each in contradicted for line in contradiction(each, excerpts)))
        return CONTRADICTED
    shortfalls = list(_shortfalls(result, settings.fail_under)) if settings.fail_under and result.measured else []
    print_lines(console, (headline("pathproof", "error", each, "under-threshold") for each in shortfalls))
    return UNDER_THRESHOLD if shortfalls else 0


def _shortfalls(result: Result, threshold: float) -> Iterator[str]:
    for name, coverage in coverage_by_criterion(result).items():
        figure = coverage.with_excuses
        if name not in result.measured:
            yield f"{name} was not measured, so it cannot reach {threshold:g}%"
        elif figure is not None and figure * 100 < Fraction(str(threshold)):
            counts = f"{coverage.covered:,} of {coverage.required:,}"
            yield f"{name} is at {percent(figure)} ({counts}), which is under {threshold:g}%"
