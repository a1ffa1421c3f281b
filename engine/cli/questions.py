"""What the commands share that answer a question about a program, and write no report."""

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from pathproof.facts.compilation import Compilation
from pathproof.measure.store import Store
from pathproof.report.output import check_output, open_output
from pathproof.settings import Settings


def add_output_options(add: Callable[..., object], layouts: Sequence[str]) -> None:
    add("--format", dest="layout", choices=layouts, help="default: what the suffix of -o suggests, or text")
    add("-o", "--output", dest="file", type=Path, metavar="FILE", help="write to this file")


def layout_of(arguments: Namespace, layouts: Sequence[str]) -> str:
    suffix = arguments.file.suffix[1:] if arguments.file else ""
    return arguments.layout or (suffix if suffix in layouts else "text")


def answer_file(file: Path | None) -> AbstractContextManager[TextIO]:
    """Checked now, and opened when it is entered."""
    if file is None:
        return nullcontext(sys.stdout)
    check_output(file, is_folder=False)
    return open_output(file)


def program_in_question(
    arguments: Namespace, settings: Settings, named: Sequence[Path] = ()
) -> tuple[list[Compilation], Store | None]:
    """What the command line gives; or what the store recorded; or the project's sources; or the files in question."""
    store = Store.find()
    if not (arguments.sources or arguments.build) and (built := store.compilations()):
        return built, store
    return given_program(settings, named), None


def given_program(settings: Settings, named: Sequence[Path]) -> list[Compilation]:
    return (settings if settings.sources or settings.build else replace(settings, sources=tuple(named))).compilations()
