"""pathproof query"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import cache

from pathproof.cli.progress import show_progress
from pathproof.cli.questions import add_output_options, answer_file, layout_of
from pathproof.cli.shared import add_analysis_options, add_source_options, settings_of
from pathproof.facts.errors import UserError
from pathproof.measure.store import Store

EXAMPLES = """
    pathproof query src/ -e 'calls(Caller, "malloc")'
    pathproof query -p build -e 'recursive(F) :- calls_eventually(F, F).'
    pathproof query -p build -e 'verdict(Id, "infeasible"), obligation_step(Id, 0, _, Start)'
    pathproof query -p build --rules my_query.dl -o rows.csv
"""
_LAYOUTS = ("text", "csv", "json")


def configure(parser: ArgumentParser) -> None:
    add_source_options(parser)
    add = parser.add_argument_group("the query").add_argument
    forms = "a relation's name, a rule's body, or rules, which need no `.decl`; repeatable"
    add("-e", "--expression", dest="expressions", action="append", default=[], metavar="RULE", help=forms)
    measured = "instead of SOURCES, take what `pathproof run` built, with the coverage of its tests"
    add("--measured", action="store_true", help=measured)
    add_output_options(add, _LAYOUTS)
    add_analysis_options(parser)


def run(arguments: Namespace) -> int:
    from pathproof.query import ask, expressions, output
    from pathproof.verdicts import measured_compilations

    settings = settings_of(arguments)
    destination = answer_file(arguments.file)
    store = Store.find() if arguments.measured else None
    if store and (arguments.sources or arguments.build):
        raise UserError("usage", "--measured takes its files from the store", "leave out SOURCES and -p")
    compilations = measured_compilations(store) if store else settings.compilations()
    try:
        with show_progress() as progress:
            answers = ask(compilations, settings.options, arguments.expressions, progress, store)
    except UserError as error:
        if error.file != expressions.FILE:
            raise
        _show_in_expressions(error, arguments.expressions)
        return 1
    layout = layout_of(arguments, _LAYOUTS)
    single = output.only_answer(answers) if layout == "csv" else None
    with destination as out:
        if single:
            output.write_csv(single, out)
        elif layout == "json":
            output.write_json(answers, out)
        else:
            output.write_table(answers, out)
    return 0


def _show_in_expressions(error: UserError, expressions: Sequence[str]) -> None:
    """The usual message, but the line to quote is in no file."""
    from pathproof.report.diagnostics import Excerpts, Mark, console_for, headline, print_lines
    from pathproof.wording import printable

    excerpts = Excerpts()
    excerpts.lines_of = cache(lambda _: [printable(line) for line in "\n".join(expressions).split("\n")])
    quoted = excerpts.show([Mark("", error.line or 1, error.column or 0)], "")
    lines = [headline(error.place, "error", error.cause, error.slug), *quoted]
    print_lines(console_for(sys.stderr), [*lines, headline(error.place, "note", error.remedy)])
