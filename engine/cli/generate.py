"""pathproof generate"""

import math
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event
from time import monotonic

from pathproof.cli.progress import analysing, show_progress
from pathproof.cli.questions import given_program, program_in_question
from pathproof.cli.shared import (
    add_analysis_options,
    add_report_options,
    add_source_options,
    number_option,
    settings_of,
)
from pathproof.facts.compilation import SUITE_MARKER, Compilation, display_path
from pathproof.facts.errors import UserError
from pathproof.measure.store import Store
from pathproof.settings import Settings
from pathproof.wording import counted

EXAMPLES = """
    pathproof generate parser.c --suite tests/generated
    pathproof generate src/ --entry main --time 300 -- -Iinclude -lz
    pathproof generate                       after `pathproof run`: for what your tests left
    pathproof generate --for parser.c:120    only for the obligations on that line
"""

_DEFAULT_SECONDS = 60


def configure(parser: ArgumentParser) -> None:
    add_source_options(parser)
    add = parser.add_argument_group("the search").add_argument
    subjects = "only for this obligation, or those at FILE:LINE[:COLUMN][:OUTCOME]; repeatable"
    add("--for", dest="subjects", action="append", default=[], metavar="ID", help=subjects)
    time = f"search for this long (default: until nothing more is found, and at most {_DEFAULT_SECONDS})"
    add("--time", type=number_option(float, _seconds), metavar="SECONDS", help=time)
    add("--seed", type=int, default=0, metavar="N", help="fixes the random choices (default: 0)")
    add("--suite", type=Path, metavar="DIR", help="write the tests and their makefile here (default: in the store)")
    add_analysis_options(parser)
    add_report_options(parser)


def _seconds(value: object) -> float:
    if not isinstance(value, float) or not 0 < value < math.inf:
        raise ValueError("a number of seconds above 0")
    return value


def run(arguments: Namespace) -> int:
    started = monotonic()

    from pathproof.explain.subjects import named_obligations, read_subject
    from pathproof.generate.build import check_platform, library_flags
    from pathproof.generate.campaign import Limits
    from pathproof.generate.generation import Request, generate
    from pathproof.generate.suite import check_suite_folder
    from pathproof.measure.coverage import add_coverage
    from pathproof.report.diagnostics import console_for, plain, print_lines
    from pathproof.report.publish import check_destination, publish, tailor

    settings, store = replace(settings_of(arguments), fail_under=arguments.fail_under), Store.find()
    subjects, suite = list(map(read_subject, arguments.subjects)), arguments.suite or store.folder / "tests"
    check_platform()
    check_destination(settings)
    check_suite_folder(suite)
    named = tuple(Path(each.file) for each in subjects if not isinstance(each, str))
    compilations, is_measured = _program(arguments, settings, named, suite)
    with analysing(settings, compilations) as analysis:
        names = {name for each in subjects for name in named_obligations(analysis, analysis.routes, each)}
        result = add_coverage(analysis, compilations, store) if is_measured else analysis.result
    shown = tailor(result, analysis, settings).obligations
    wanted = [each for each in shown if (each.id in names if subjects else each.is_left_to_test)]
    seconds = arguments.time or _DEFAULT_SECONDS
    with show_progress() as progress, _interruptible() as is_interrupted:
        limits = Limits(started + seconds, arguments.seed, arguments.time is None, is_interrupted)
        request = Request(wanted, limits, seconds / 2, suite, library_flags(settings.flags))
        result, count = generate(analysis, request, store, progress)
    if subjects:
        result = result.only(names)
        settings = replace(settings, all=True)
    status = publish(result, analysis, settings)
    if count:
        message = f"pathproof: wrote {counted(count, 'test')} to {display_path(suite)}; `make` there runs them"
        print_lines(console_for(sys.stderr), [plain(message)])
    return status or (128 + signal.SIGINT) * is_interrupted()


def _program(
    arguments: Namespace, settings: Settings, named: tuple[Path, ...], suite: Path
) -> tuple[list[Compilation], bool]:
    """The compilations, and whether tests were measured on them. A file that `run` built is taken as it was built."""
    found, measured = program_in_question(arguments, settings, named)
    if measured and any(map(_is_generated, found)) and (settings.sources or settings.build or named):
        found, measured = given_program(settings, named), None
    if test := next(filter(_is_generated, found), None):
        remedy = "name your own sources: pathproof generate SOURCES"
        raise UserError("usage", "this generated file is no part of the program", remedy, display_path(test.file))
    if measured:
        return found, True
    built, files = Store.find().compilations(), {each.file.resolve() for each in found}
    # What the suite covered must stay in the one that replaces it.
    if any(each.file.resolve().parent == suite.resolve() for each in built):
        return found, False
    same = [each for each in built if each.file.resolve() in files]
    if {each.file.resolve() for each in same} == files and (not settings.flags or same == found):
        return same, True
    return found, False


def _is_generated(compilation: Compilation) -> bool:
    return (compilation.file.parent / SUITE_MARKER).exists()


@contextmanager
def _interruptible() -> Iterator[Callable[[], bool]]:
    """The first Ctrl-C ends the search and keeps what was found. A second ends the command."""
    pressed = Event()

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, before)

    before = signal.signal(signal.SIGINT, note)
    try:
        yield pressed.is_set
    except UserError:
        if pressed.is_set():
            raise KeyboardInterrupt from None  # The signal has ended a compiler too, which is no fault of the code.
        raise
    finally:
        signal.signal(signal.SIGINT, before)
