"""The options that several commands take. Each is None unless given, so that pathproof.toml can supply it."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TypeVar

from pathproof.options import DEFAULT_CRITERIA, EFFORTS, ENGINES, Options, built_in_criteria
from pathproof.settings import EXCUSES_FILE, FORMATS, PROJECT_FILE, Settings, load_settings, percentage, positive

Number = TypeVar("Number", int, float)


def number_option(parse: Callable[[str], Number], check: Callable[[object], Number]) -> Callable[[str], Number]:
    def read(word: str) -> Number:
        try:
            value: object = parse(word)
        except ValueError:
            value = word
        try:
            return check(value)
        except ValueError as error:
            raise ArgumentTypeError(f"`{word}` is not {error}") from None

    return read


def add_source_options(parser: ArgumentParser) -> None:
    """SOURCES, -p, and compiler flags after `--`."""
    parser.usage = parser.usage or "%(prog)s [SOURCES] [-p BUILD_DIR] [OPTIONS] [-- COMPILER_FLAGS]"
    add = parser.add_argument_group("the program").add_argument
    add("sources", nargs="*", type=Path, metavar="SOURCES", help="C files, or folders of them")
    add("-p", "--build", type=Path, metavar="BUILD_DIR", help="take files and flags from its compile_commands.json")
    parser.set_defaults(rest_is_flags=True)


def add_analysis_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the analysis").add_argument
    criteria = f"what tests must cover; repeatable: {', '.join(built_in_criteria())}"
    criteria += f" (default: {', '.join(DEFAULT_CRITERIA)})"
    add("-c", "--criterion", dest="criteria", action="append", metavar="NAME", help=criteria)
    entries = "only F is called from outside; repeatable (default: every function that other code can name)"
    add("--entry", dest="entries", action="append", metavar="F", help=entries)
    add("--unit", action="store_true", default=None, help="every function is called from outside, static ones too")
    add("--stub", dest="stubs", action="append", metavar="G", help="G may do anything; repeatable")
    add("--function", dest="functions", action="append", metavar="F", help="report only what starts in F; repeatable")
    add("--rules", action="append", type=Path, metavar="FILE", help="your own .dl, .lp or contract file; repeatable")
    add("--engine", choices=ENGINES, help=f"what runs the rules (default: {Options.engine})")
    add("--effort", choices=EFFORTS, help=f"how hard the prover tries (default: {Options.effort})")
    limit = f"list at most N pairs of one object, or paths of one function (default: {Options.limit})"
    add("--limit", type=number_option(int, positive), metavar="N", help=limit)
    add_jobs_option(add)
    add("--config", type=Path, metavar="FILE", help=f"read defaults from FILE (default: {PROJECT_FILE})")


def add_scheduler_option(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help=f"run {what} on this Dask scheduler's workers")


def add_jobs_option(add: Callable[..., object]) -> None:
    add("-j", "--jobs", type=number_option(int, positive), metavar="N", help="use N processes (default: every core)")


def add_report_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the report").add_argument
    add("--format", choices=FORMATS, help="default: what the suffix of -o suggests, or text")
    add("-o", "--output", type=Path, metavar="PATH", help="write to this file, or for html this folder")
    add("--all", action="store_true", default=None, help="cut no list short in the text report")
    add("--include", action="append", metavar="GLOB", help="report only on these files; repeatable")
    add("--exclude", action="append", metavar="GLOB", help="leave these files out; repeatable")
    add("--excuses", type=Path, metavar="FILE", help=f"what is not to be tested, and why (default: {EXCUSES_FILE})")
    threshold = "exit with 2 if a criterion's adjusted coverage is below this"
    add("--fail-under", type=number_option(float, percentage), metavar="PERCENT", help=threshold)
    add_unreachable_option(add)


def add_unreachable_option(add: Callable[..., object]) -> None:
    unreachable = "in LCOV, flag infeasible branches instead of leaving them out; needs lcov 2.5"
    add("--flag-unreachable", action="store_true", default=None, help=unreachable)


def settings_of(arguments: Namespace) -> Settings:
    values = vars(arguments) | {"flags": arguments.rest if "rest_is_flags" in arguments else None}
    given = {each.name: value for each in fields(Settings) if (value := values.get(each.name)) not in (None, [])}
    given = {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
    return load_settings(given, values.get("config"))
