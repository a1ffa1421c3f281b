"""pathproof report"""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace

from pathproof.cli.progress import analysing
from pathproof.cli.shared import add_analysis_options, add_report_options, number_option, settings_of
from pathproof.facts.errors import UserError
from pathproof.measure.store import Store
from pathproof.settings import Settings, percentage

EXAMPLES = """
    pathproof report
    pathproof report --exclude 'tests/*' --fail-under 80 --fail-under-criterion all-conditions=100
    pathproof report --format html -o html
"""


def configure(parser: ArgumentParser) -> None:
    add_analysis_options(parser)
    add_report_options(parser)
    parser.add_argument(
        "--fail-under-criterion",
        dest="thresholds",
        action="append",
        default=[],
        type=_threshold,
        metavar="NAME=PERCENT",
        help="like --fail-under, for one criterion; repeatable",
    )


def _threshold(word: str) -> tuple[str, float]:
    name, equals, amount = word.partition("=")
    if not equals:
        raise ArgumentTypeError(f"`{word}` is not like all-uses=80")
    return name, number_option(float, percentage)(amount)


def run(arguments: Namespace) -> int:
    from pathproof.report.publish import check_destination

    settings = settings_of(arguments)
    check_destination(settings)
    return report(Store.find(), settings, dict(arguments.thresholds))


def report(store: Store, settings: Settings, thresholds: dict[str, float]) -> int:
    from pathproof.report.diagnostics import console_for, headline, print_lines
    from pathproof.report.publish import UNDER_THRESHOLD, publish, shortfalls_of, tailor
    from pathproof.verdicts import all_verdicts, measured_compilations

    with analysing(settings, measured_compilations(store)) as analysis:
        result = all_verdicts(analysis, store)
    if unknown := sorted(thresholds.keys() - set(result.criteria)):
        raise UserError("usage", f"a threshold names {unknown[0]}, which is not reported", f"add -c {unknown[0]}")
    status = publish(result, analysis, settings)
    shown = tailor(result, analysis, settings) if thresholds else result
    shortfalls = [
        each
        for name, threshold in thresholds.items()
        for each in shortfalls_of(replace(shown, criteria=(name,)), threshold)
    ]
    print_lines(
        console_for(sys.stderr), (headline("pathproof", "error", each, "under-threshold") for each in shortfalls)
    )
    return status or (UNDER_THRESHOLD if shortfalls else 0)
