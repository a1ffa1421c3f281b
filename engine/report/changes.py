"""The report of `analyze --changes`."""

import json
from collections.abc import Iterator, Sequence
from typing import TextIO

from rich.text import Text

from pathproof.changes import Change
from pathproof.facts.errors import UserError
from pathproof.model import Result, Verdict
from pathproof.report.diagnostics import console_for, headline, plain, print_lines
from pathproof.report.json_format import FORMAT
from pathproof.settings import Settings
from pathproof.wording import counted


def check_format(settings: Settings) -> None:
    if settings.report_format not in ("text", "json"):
        raise UserError("usage", f"--changes has no {settings.report_format} form", "use --format text or json")
    if settings.fail_under is not None:
        raise UserError("usage", "--changes reports no coverage to compare with --fail-under", "leave one of them out")


def write_changes(changes: Sequence[Change] | None, result: Result, settings: Settings, out: TextIO) -> None:
    if settings.report_format == "json":
        records = [each._asdict() for each in changes or ()]
        print(json.dumps({"format": FORMAT, "first_run": changes is None, "changes": records}, indent=1), file=out)
    else:
        print_lines(console_for(out), _lines(changes, result, settings.all))


def _lines(changes: Sequence[Change] | None, result: Result, show_all: bool) -> Iterator[Text]:
    if changes is None:
        yield plain("No earlier run has these sources and options. The next will be compared with this one.", "bold")
        return
    # Any edit adds and removes open obligations, and they would hide the few that matter.
    shown = [each for each in changes if show_all or {each.before, each.after} != {None, Verdict.UNKNOWN}]
    for each in shown:
        message = f"{each.before or 'new'} -> {each.after or 'gone'}: {each.description}"
        yield headline(f"{each.file}:{each.line}", "note", message, f"{each.criterion} {each.id}")
        yield from (plain(f"    {name}: {result.patterns[name].explanation}", "dim") for name in each.patterns)
    if hidden := len(changes) - len(shown):
        yield plain(f"{counted(hidden, 'unknown obligation')} came or went; --all lists them", "dim")
    new, gone = sum(each.before is None for each in changes), sum(each.after is None for each in changes)
    changed = counted(len(changes) - new - gone, "verdict")
    yield plain(f"Since the last run: {changed} changed, {counted(new, 'obligation')} new, {gone:,} gone.", "bold")
