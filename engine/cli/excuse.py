"""pathproof excuse"""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from pathproof.cli.progress import analysing
from pathproof.cli.shared import add_analysis_options, add_source_options, settings_of
from pathproof.excuses_file import WrittenExcuse, WrittenStep, append_excuse, check_not_excused
from pathproof.facts.errors import UserError
from pathproof.measure.store import Store
from pathproof.model import Obligation, Step, Verdict
from pathproof.report.flow import Flows
from pathproof.report.phrases import describe
from pathproof.settings import EXCUSES_FILE
from pathproof.wording import printable

EXAMPLES = """
    pathproof excuse 9f3a1c --reason "needs a second device"      after `pathproof run`
    pathproof excuse 4be07d -p build --pattern --reason "malloc cannot fail on the target"
"""


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s ID [SOURCES] [-p BUILD_DIR] --reason TEXT [OPTIONS] [-- COMPILER_FLAGS]"
    add = parser.add_argument
    add("id", metavar="ID", help="an obligation, as reports name it")
    add("--reason", required=True, metavar="TEXT", help="why no test is wanted")
    add("--pattern", action="store_true", help="also excuse every obligation that needs the same steps")
    add("--excuses", type=Path, metavar="FILE", help=f"the file to add to (default: {EXCUSES_FILE})")
    add_source_options(parser)
    add_analysis_options(parser)


def run(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    path = settings.excuses or EXCUSES_FILE
    if not arguments.reason.strip():
        raise UserError("usage", "the reason is empty", "say why no test is wanted")
    check_not_excused(path, arguments.id)
    store = Store.find()
    is_about_last_run = store.exists and not settings.sources and not settings.build
    with analysing(settings, store.compilations() if is_about_last_run else None) as analysis:
        obligation = next((each for each in analysis.result.obligations if each.id == arguments.id), None)
    if obligation is None:
        remedy = "give the same sources and criteria as in the report that names it"
        raise UserError("bad-excuse", f"there is no obligation {arguments.id}", remedy)
    if obligation.verdict is Verdict.INFEASIBLE:
        raise UserError("bad-excuse", f"{arguments.id} is proved infeasible", "it needs no excuse")
    excuse = _excuse(obligation, Flows(analysis.program), arguments.reason, arguments.pattern)
    append_excuse(path, excuse, comment=describe(obligation, obligation.start.file))
    print(printable(f"pathproof: added to {path}: {describe(obligation)}"), file=sys.stderr)
    return 0


def _excuse(obligation: Obligation, flows: Flows, reason: str, as_pattern: bool) -> WrittenExcuse:
    code = flows.fingerprint((step.function, step[:3]) for step in obligation.steps)
    excuse = WrittenExcuse(reason, file=obligation.start.file or None, function=obligation.function, code=code)
    if as_pattern and obligation.steps:
        return replace(excuse, steps=tuple(_written(each, flows) for each in obligation.steps))
    return replace(excuse, obligation=obligation.id, criterion=obligation.criterion)


def _written(step: Step, flows: Flows) -> WrittenStep:
    written = WrittenStep(step.function, step.text, step.outcome, step.file)
    places = written.places(flows)
    return written._replace(nth=places.index(step[:3]) + 1) if len(places) > 1 and step[:3] in places else written
