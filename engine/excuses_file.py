"""The file in which testers say what is not to be tested, and why."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pathproof.facts.compilation import display_path
from pathproof.facts.errors import UserError
from pathproof.files import locked, write_whole
from pathproof.model import Step
from pathproof.report.flow import Flows, Place
from pathproof.settings import positive
from pathproof.toml_tables import Table, read_toml
from pathproof.wording import printable

_STEP_EXAMPLE = 'steps = [{ text = "p == NULL", outcome = "true" }]'


class WrittenStep(NamedTuple):
    """Has no line, so that it survives edits elsewhere. With no outcome, it stands for reaching the text."""

    function: str
    text: str
    outcome: str | None = None
    file: str | None = None
    nth: int | None = None  # Which of the function's places with this text, from 1. None means each.

    def places(self, flows: Flows) -> list[Place]:
        steps = (step for flow in flows.named(self.function) for step in flow.steps)
        found = sorted({step[:3] for step in steps if self.reads_as(step)})
        return found[self.nth - 1 : self.nth] if self.nth else found

    def reads_as(self, step: Step) -> bool:
        return (
            self.outcome in (None, step.outcome)
            and self.file in (None, step.file)
            and "".join(step.text.split()) == "".join(self.text.split())
        )


@dataclass(frozen=True)
class WrittenExcuse:
    """Names one obligation, or has steps."""

    reason: str
    obligation: str | None = None
    steps: tuple[WrittenStep, ...] = ()
    criterion: str | None = None
    file: str | None = None
    function: str | None = None
    code: str | None = None  # The fingerprint of its functions when the tester last read them.
    line: int = 0


def read_excuses(path: Path) -> list[WrittenExcuse]:
    document = read_toml(path, "bad-excuse")
    document.allow_only(["excuse"])
    return [_excuse(table) for table in document.tables("excuse")]


def _excuse(table: Table) -> WrittenExcuse:
    examples = {"obligation": "9f3a1c", "criterion": "all-uses", "function": "parse", "code": "5d41402a"}
    table.allow_only(["reason", "steps", "file", *examples])
    reason = " ".join(table.text("reason", "why no test is wanted").split())
    given = {key: table.text(key, example).strip() for key, example in examples.items() if key in table.values}
    steps = tuple(_step(each, table) for each in table.tables("steps"))
    if bool(steps) == ("obligation" in given):
        cause = "an excuse needs either `obligation` or `steps`"
        raise table.error(cause, f"run `pathproof excuse ID --reason TEXT`, or write {_STEP_EXAMPLE}")
    return WrittenExcuse(reason, steps=steps, file=_file(table), line=table.start or 1, **given)


def _step(table: Table, excuse: Table) -> WrittenStep:
    table.allow_only(["text", "outcome", "function", "file", "nth"])
    nth = table.read("nth", positive) if "nth" in table.values else None
    outcome = table.values.get("outcome")
    if outcome is not None:
        outcome = str(outcome).lower() if isinstance(outcome, bool) else table.text("outcome", "true")
    function = (table if "function" in table.values else excuse).text("function", "parse")
    file = _file(table) or (None if "function" in table.values else _file(excuse))
    return WrittenStep(function, table.text("text", "p == NULL"), outcome, file, nth)


def _file(table: Table) -> str | None:
    return display_path(table.path.parent / table.text("file", "src/parse.c")) if "file" in table.values else None


def check_not_excused(path: Path, obligation: str | None) -> None:
    for earlier in read_excuses(path) if path.exists() else ():
        if obligation and earlier.obligation == obligation:
            raise UserError("bad-excuse", f"{obligation} is already excused", "edit it here", str(path), earlier.line)


def append_excuse(path: Path, excuse: WrittenExcuse, comment: str) -> None:
    """What the file holds stays as it is, whatever else writes to it or goes wrong."""
    lines = _table_lines(excuse, comment, path.parent)
    path.resolve().parent.mkdir(parents=True, exist_ok=True)
    with locked(path.resolve().parent):
        check_not_excused(path, excuse.obligation)
        earlier = path.read_bytes() if path.exists() else b""
        if earlier and not (whole := read_toml(path, "bad-excuse")).can_add_table("excuse"):
            raise whole.error("no table can follow this list", "write each excuse under [[excuse]]", "excuse")
        newline = "\r\n" if b"\r\n" in earlier else "\n"
        write_whole(path, earlier + newline.join([""] * bool(earlier) + lines + [""]).encode())


def _table_lines(excuse: WrittenExcuse, comment: str, folder: Path) -> list[str]:
    def pairs(**values: str | None) -> list[str]:
        if file := values.get("file"):
            values["file"] = os.path.relpath(file, folder.resolve())
        return [f"{key} = {_quoted(value)}" for key, value in values.items() if value is not None]

    keys = ("reason", "obligation", "criterion", "file", "function", "code")
    lines = ["[[excuse]]", f"# {printable(comment)}", *pairs(**{key: getattr(excuse, key) for key in keys})]
    if excuse.steps:
        lines.append("steps = [")
        for step in excuse.steps:
            is_local = (step.function, step.file) == (excuse.function, excuse.file)
            place = [] if is_local else pairs(function=step.function, file=step.file)
            place += [f"nth = {step.nth}"] if step.nth else []
            lines.append(f"    {{ {', '.join(pairs(text=step.text, outcome=step.outcome) + place)} }},")
        lines.append("]")
    return lines


def _quoted(text: str) -> str:
    """A JSON string of printable text is a TOML string too."""
    return json.dumps(printable(text), ensure_ascii=False)
