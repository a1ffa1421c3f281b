"""pathproof correct"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rich.text import Text

from pathproof.cli.progress import analysing
from pathproof.cli.shared import add_analysis_options, add_source_options, add_unreachable_option, settings_of
from pathproof.facts.errors import UserError
from pathproof.model import Result
from pathproof.report.coverage import percent, share
from pathproof.report.diagnostics import console_for, headline, plain, print_lines
from pathproof.report.gcov import Fate, Finding, Tracefile, match_branches
from pathproof.report.output import check_output, open_output
from pathproof.report.phrases import describe_step, place_of
from pathproof.wording import counted

EXAMPLES = """
    lcov --capture --directory build --rc lcov_branch_coverage=1 -o gcov.info
    pathproof correct gcov.info -p build -o corrected.info
    genhtml --branch-coverage corrected.info -o html
"""


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s TRACEFILE [SOURCES] [-p BUILD_DIR] [OPTIONS] [-- COMPILER_FLAGS]"
    parser.add_argument("tracefile", type=Path, metavar="TRACEFILE", help="as lcov or gcovr wrote it, with branches")
    where = "write the corrected tracefile here (default: standard output)"
    parser.add_argument("-o", "--output", dest="corrected", type=Path, metavar="FILE", help=where)
    add_unreachable_option(parser.add_argument)
    add_source_options(parser)
    add_analysis_options(parser)


def run(arguments: Namespace) -> int:
    settings = replace(settings_of(arguments), criteria=("all-conditions",))
    check_output(arguments.corrected, is_folder=False)
    tracefile = Tracefile(arguments.tracefile)
    with analysing(settings) as analysis:
        result = analysis.result
    if not tracefile.branches.keys() & {body.function.span.file for body in analysis.program.bodies}:
        cause = f"none of its files, such as {next(iter(tracefile.branches))}, is among the sources"
        remedy = "name the sources that it was made from, at the same paths"
        raise UserError("bad-tracefile", cause, remedy, str(arguments.tracefile))
    findings = list(match_branches(tracefile, result, analysis.program))
    removed = [branch for each in findings for branch in each.branches]
    with open_output(arguments.corrected) as out:
        out.writelines(f"{row}\n" for row in tracefile.without(removed, settings.flag_unreachable))
    print_lines(console_for(sys.stderr), [*_messages(findings, result), _conclusion(findings, tracefile)])
    return 0


def _messages(findings: list[Finding], result: Result) -> Iterator[Text]:
    for finding in findings:
        for obligation in finding.infeasible:
            place, branch = place_of(obligation.start), describe_step(obligation.start)
            if finding.fate is Fate.REMOVED:
                first, *others = obligation.patterns
                more = f" (and {counted(len(others), 'more pattern')})" if others else ""
                yield headline(place, "infeasible", f"{branch}: {result.patterns[first].explanation}{more}")
            elif finding.fate is Fate.AMBIGUOUS:
                message = f"{branch}: infeasible, but left in, since {finding.why}"
                yield headline(place, "warning", message, "ambiguous-branch")


def _conclusion(findings: list[Finding], tracefile: Tracefile) -> Text:
    branches = tracefile.all_branches()
    taken, removed = sum(each.is_taken for each in branches), sum(len(each.branches) for each in findings)
    ambiguous = sum(len(each.infeasible) for each in findings if each.fate is Fate.AMBIGUOUS)
    return plain(
        f"Set aside {removed:,} of {counted(len(branches) - taken, 'untaken branch', 'untaken branches')} as"
        f" infeasible, and left {ambiguous:,} as ambiguous. Branch coverage: {percent(share(taken, len(branches)))}"
        f" raw, {percent(share(taken, len(branches) - removed))} corrected.",
        "bold",
    )
