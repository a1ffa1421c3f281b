"""pathproof analyze"""

from argparse import ArgumentParser, Namespace

from pathproof.cli.progress import analysing
from pathproof.cli.shared import add_analysis_options, add_report_options, add_source_options, settings_of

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


def run(arguments: Namespace) -> int:
    from pathproof.report.publish import check_destination, publish

    settings = settings_of(arguments)
    check_destination(settings)
    with analysing(settings) as analysis:
        result = analysis.result
    return publish(result, analysis.program, settings)
