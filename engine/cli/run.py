"""pathproof run"""

import shutil
import sys
from argparse import ArgumentParser, Namespace

from pathproof.cli import report
from pathproof.cli.shared import settings_of
from pathproof.facts.errors import UserError
from pathproof.measure.shims import wrapped_environment
from pathproof.measure.store import Probes, Store
from pathproof.options import DEFAULT_CRITERIA, Options, built_in_criteria
from pathproof.processes import call
from pathproof.wording import did_you_mean

EXAMPLES = """
    pathproof run -- make check
    pathproof run -c all-conditions --fail-under 90 -- sh -c './configure && make -j8 check'
    pathproof run --no-report -- sh -c 'cmake -B build && cmake --build build'
"""

# Only to save time: the fullest probes measure every criterion, and a report checks what each one needs.
_CHEAPEST = {
    **dict.fromkeys(("all-conditions", "all-edges"), Probes.BRANCHES),
    **dict.fromkeys(("all-nodes", "all-modules", "all-call-sites", "int-all-defs", "int-all-uses"), Probes.PAIRS),
    **dict.fromkeys(("all-defs", "all-c-uses", "all-p-uses", "all-uses"), Probes.PAIRS),
}


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] -- COMMAND"
    add = parser.add_argument_group("the run").add_argument
    add("--fresh", action="store_true", help="first forget what earlier tests covered")
    add("--no-report", action="store_true", help="only build and test; `pathproof report` can follow")
    choices = [each.name.lower() for each in Probes if each]
    add("--probes", choices=choices, help="record at least this (default: the least that the criteria need)")
    report.configure(parser)


def cheapest_probes(options: Options) -> Probes:
    if options.datalog_files:
        return Probes.ROUTES
    if unknown := [name for name in options.criteria if name not in built_in_criteria()]:
        remedy = did_you_mean(unknown[0], built_in_criteria(), "see `pathproof run --help`")
        raise UserError("usage", f"there is no criterion `{unknown[0]}`", remedy)
    return max(_CHEAPEST.get(name, Probes.ROUTES) for name in options.criteria or DEFAULT_CRITERIA)


def run(arguments: Namespace) -> int:
    from pathproof.measure.sharing import measuring
    from pathproof.report.diagnostics import show_error
    from pathproof.report.publish import CONTRADICTED, check_destination

    if not arguments.rest:
        raise UserError("usage", "no command was given", "put it after `--`: pathproof run -- make check")
    settings = settings_of(arguments)
    check_destination(settings)
    probes = max(cheapest_probes(settings.options), Probes[(arguments.probes or "none").upper()])
    if not shutil.which(arguments.rest[0]):  # A slip must not cost what --fresh forgets.
        raise _bad_command(arguments.rest[0], "there is no such program")
    store = Store.find().create()
    is_report_parsed = (
        settings.report_format not in ("text", "html") and not settings.output and not arguments.no_report
    )
    with measuring(store, settings.options, probes, arguments.fresh):
        status = _call(arguments.rest, wrapped_environment(store, probes), stdout=2 if is_report_parsed else None)
    has_report = not arguments.no_report and (not status or bool(store.build_files()))
    verdict = report.report(store, settings, dict(arguments.thresholds)) if has_report else 0
    if not status:
        return verdict
    sys.stdout.flush()
    ending = f"exited with {status}" if status > 0 else f"was ended by signal {-status}"
    show_error(UserError("command-failed", f"`{arguments.rest[0]}` {ending}", "what ran until then is recorded"))
    return CONTRADICTED if verdict == CONTRADICTED else 1


def _call(words: list[str], environment: dict[str, str], stdout: int | None) -> int:
    try:
        return call(words, environment, stdout)
    except OSError as error:
        raise _bad_command(words[0], error.strerror) from None


def _bad_command(name: str, reason: str | None) -> UserError:
    remedy = "for a line of shell, use: pathproof run -- sh -c '...'"
    return UserError("bad-command", f"cannot run `{name}`: {reason}", remedy)
