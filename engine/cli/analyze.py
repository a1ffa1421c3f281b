"""pathproof analyze"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from pathproof.cli.progress import analysing
from pathproof.cli.shared import (
    add_analysis_options,
    add_report_options,
    add_scheduler_option,
    add_source_options,
    settings_of,
)

EXAMPLES = """
    pathproof analyze parser.c
    pathproof analyze src/ --entry main -- -Iinclude -DNDEBUG
    pathproof analyze -p build -c all-conditions --function parse_header
    pathproof analyze -p build --format html -o html
"""


def configure(parser: ArgumentParser) -> None:
    add_source_options(parser)
    add_analysis_options(parser)
    add_report_options(parser)
    add_scheduler_option(parser, "the proofs")
    changes = "instead of the report, list the verdicts that changed since the last run of these sources and options"
    parser.add_argument("--changes", action="store_true", help=changes)


def run(arguments: Namespace) -> int:
    from pathproof.changes import History
    from pathproof.generate.stored import add_feasible
    from pathproof.measure.store import Store
    from pathproof.query import remembering
    from pathproof.report.changes import check_format, write_changes
    from pathproof.report.output import open_output
    from pathproof.report.publish import check_destination, publish

    settings = settings_of(arguments)
    # The project's threshold is for the commands that measure.
    settings = replace(settings, fail_under=arguments.fail_under)
    check_destination(settings)
    if arguments.changes:
        check_format(settings)
    with analysing(settings, scheduler=arguments.scheduler) as analysis, remembering(analysis):
        result = analysis.result
    history, status = History(settings, result.criteria), 0
    if arguments.changes:
        with open_output(settings.output) as out:
            write_changes(history.changes(result), result, settings, out)
    else:
        status = publish(add_feasible(result, analysis, Store.find()), analysis, settings)
    history.keep(analysis.packed)
    return status
