"""From a result to the report that the user asked for, and the exit status."""

import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TextIO

from pathproof import collector
from pathproof.analysis import Analysis
from pathproof.excuses import apply_excuses, written_excuses
from pathproof.model import Result
from pathproof.report.cobertura import write_cobertura
from pathproof.report.coverage import coverage_by_criterion, percent
from pathproof.report.csv_format import write_csv
from pathproof.report.diagnostics import Excerpts, console_for, headline, plain, print_lines
from pathproof.report.json_format import write_json
from pathproof.report.lcov import write_lcov
from pathproof.report.lines import lines_by_file
from pathproof.report.output import check_output, open_output
from pathproof.report.sarif import write_sarif
from pathproof.report.terminal import contradiction, write_text
from pathproof.settings import LINE_FORMATS, Settings

DEFAULT_HTML_FOLDER = Path("pathproof-html")
UNDER_THRESHOLD = 2
CONTRADICTED = 3


def check_destination(settings: Settings) -> None:
    """Call this before the long work, so that a slip costs no time and no source file."""
    written_excuses(settings)
    check_output(settings.output, is_folder=settings.report_format == "html")
    if settings.report_format == "html":
        from pathproof.report.html import check_folder

        check_folder(settings.output or DEFAULT_HTML_FOLDER)


@collector.paused()
def publish(result: Result, analysis: Analysis, settings: Settings) -> int:
    """Writes the report, and gives the exit status."""
    check_destination(settings)
    result = tailor(result, analysis, settings)
    write_report(result, analysis, settings)
    return _exit_status(result, settings)


def tailor(result: Result, analysis: Analysis, settings: Settings) -> Result:
    """The result as the project wants to see it: within its scope, and with its excuses."""
    if settings.include or settings.exclude:
        result = settings.scope.narrow(result, analysis.program)
    return apply_excuses(result, analysis, settings)


def write_report(result: Result, analysis: Analysis, settings: Settings) -> None:
    if settings.report_format == "html":
        from pathproof.report.html import write_html

        index = write_html(result, analysis.program, settings.output or DEFAULT_HTML_FOLDER)
        print_lines(console_for(sys.stderr), [plain(f"pathproof: wrote {index}")])
        return
    write = _writer(result, settings)
    with open_output(settings.output) as out:
        write(out)


def _writer(result: Result, settings: Settings) -> Callable[[TextIO], None]:
    """Whatever can be refused is refused here, while the last report is still whole."""
    if settings.report_format in LINE_FORMATS:
        files = lines_by_file(result)
        if not result.measured:
            message = "no tests were measured, so every count is 0; `pathproof run` measures them"
            print_lines(console_for(sys.stderr), [headline("pathproof", "note", message)])
        if settings.report_format == "lcov":
            return partial(write_lcov, files, flag_unreachable=settings.flag_unreachable)
        return partial(write_cobertura, files)
    if settings.report_format == "text":
        return partial(write_text, result, show_all=settings.all)
    return partial({"json": write_json, "csv": write_csv, "sarif": write_sarif}[settings.report_format], result)


def _exit_status(result: Result, settings: Settings) -> int:
    console = console_for(sys.stderr)
    if contradicted := [each for each in result.obligations if each.is_contradicted]:
        if settings.output or settings.report_format != "text":
            excerpts = Excerpts()
            print_lines(console, (line for each in contradicted for line in contradiction(each, excerpts)))
        return CONTRADICTED
    shortfalls = list(shortfalls_of(result, settings.fail_under)) if settings.fail_under else []
    print_lines(console, (headline("pathproof", "error", each, "under-threshold") for each in shortfalls))
    return UNDER_THRESHOLD if shortfalls else 0


def shortfalls_of(result: Result, threshold: float) -> Iterator[str]:
    for name, coverage in coverage_by_criterion(result).items():
        figure = coverage.with_excuses
        if name not in result.measured:
            yield f"{name} was not measured, so it cannot reach {threshold:g}%"
        elif figure is not None and figure * 100 < Fraction(str(threshold)):
            counts = f"{coverage.covered:,} of {coverage.required:,}"
            yield f"{name} is at {percent(figure)} ({counts}), which is under {threshold:g}%"
