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


def run(arguments: Namespace) -> int:
    from pathproof.report.publish import check_destination, publish

    settings = settings_of(arguments)
    # The project's threshold is for the commands that measure.
    settings = replace(settings, fail_under=arguments.fail_under)
    check_destination(settings)
    with analysing(settings, scheduler=arguments.scheduler) as analysis:
        result = analysis.result
    return publish(result, analysis.program, settings)
