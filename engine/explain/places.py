"""Places as a user types them, and the points of the program that they can mean."""

import re
from pathlib import Path, PurePath
from typing import NamedTuple

from pathproof.facts.compilation import display_path
from pathproof.facts.errors import UserError
from pathproof.facts.ir import Span
from pathproof.facts.program import Kind, Point, Program
from pathproof.wording import did_you_mean

_PLACE = re.compile(r"(.+?):([0-9]{1,9})(?::([0-9]{1,9}))?(?::(.+))?")


class Place(NamedTuple):
    file: str
    line: int
    column: int = 0
    outcome: str = ""

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


def read_place(word: str) -> Place | None:
    """FILE:LINE[:COLUMN][:OUTCOME]"""
    found = _PLACE.fullmatch(word)
    return Place(found[1], int(found[2]), int(found[3] or 0), found[4] or "") if found else None


def points_at(program: Program, place: Place) -> list[int]:
    """In order, for every compilation and every expansion of a macro. There is at least one."""
    place = place._replace(file=_file_named(program, place.file))
    found = {number: point for number, point in program.points.items() if _starts_at(_span_of(number, point), place)}
    if not found:
        remedy = "name the line, and column if any, where a statement or an expression starts"
        raise UserError("no-code", "no code of a function starts here", remedy, place.file, place.line, place.column)
    return _outcomes_among(found, place) if place.outcome else list(found)


def _span_of(number: int, point: Point) -> Span | None:
    return point.body.function.span if number == point.body.number else point.span


def _starts_at(span: Span | None, place: Place) -> bool:
    return span is not None and (span.line, span.file) == (place.line, place.file) and place.column in (0, span.column)


def _file_named(program: Program, name: str) -> str:
    """Its path, or the end of its path if no other file ends so."""
    files = {span.file for number, point in program.points.items() if (span := _span_of(number, point)) and span.file}
    if (shown := display_path(Path(name))) in files:
        return shown
    ending = PurePath(name).parts
    found = sorted(each for each in files if PurePath(each).parts[-len(ending) :] == ending)
    if len(found) == 1 and not Path(name).exists():
        return found[0]
    if len(found) > 1:
        raise UserError("unknown-file", f"several files are called `{name}`", f"name one of {', '.join(found)}")
    remedy = did_you_mean(name, files, "add it to SOURCES")
    raise UserError("unknown-file", f"no function that was read lies in `{name}`", remedy)


def _outcomes_among(points: dict[int, Point], place: Place) -> list[int]:
    """A line means its whole decisions, and a column means the condition that starts there, as reports give it."""
    decisions = {number: each for number, each in points.items() if each.kind is Kind.DECIDED}
    conditions = {number: each for number, each in points.items() if each.kind is Kind.OUTCOME}
    if place.column:
        meant = conditions or decisions
    else:
        whole = {each.body.branch(each.node).decision for each in decisions.values()}
        meant = decisions | {
            n: each for n, each in conditions.items() if each.body.branch(each.node).decision not in whole
        }
    if found := [number for number, each in meant.items() if _bare(place.outcome) in _spellings(each)]:
        return sorted(found)
    outcomes = list(dict.fromkeys(_bare(each.outcome or "") for each in meant.values()))
    remedy = f"choose from {', '.join(outcomes)}" if outcomes else "leave the outcome out, or name a condition's line"
    cause = f"no condition here has the outcome `{place.outcome}`"
    raise UserError("no-outcome", cause, remedy, place.file, place.line, place.column)


def _bare(label: str) -> str:
    """A step is one word, and a label such as `case 1 + 2` is not."""
    return "".join(label.split())


def _spellings(point: Point) -> set[str]:
    label = point.outcome or ""
    return {_bare(label), _bare(label.removeprefix("case "))}
