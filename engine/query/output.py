"""Writes answers as tables, CSV or JSON."""

import csv
import json
from collections.abc import Mapping
from typing import TextIO

from pathproof.facts.errors import UserError
from pathproof.query.answers import Answer, Cell, Location, holds_points
from pathproof.report.csv_format import safe_cell
from pathproof.wording import counted, printable

_WIDEST_PADDING = 60


def write_table(answers: Mapping[str, Answer], out: TextIO) -> None:
    for index, (name, answer) in enumerate(answers.items()):
        out.write("\n" * bool(index))
        if not answer.columns:
            out.write(f"{name}: {'true' if answer.rows else 'false'}\n")
            continue
        out.write(f"{name}: {counted(len(answer.rows), 'row')}\n")
        lines = [[each.name for each in answer.columns], *([_shown(cell) for cell in row] for row in answer.rows)]
        widths = [min(max(map(len, cells)), _WIDEST_PADDING) for cells in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        out.writelines("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines if answer.rows)


def _shown(cell: Cell) -> str:
    if isinstance(cell, Location):
        cell = f"{cell.file}:{cell.line}:{cell.column} {_text(cell)}" if cell.file else cell.text
    return printable(str(cell)).replace("\t", " ")


def _text(location: Location) -> str:
    return f"{location.text} [{location.outcome}]" if location.outcome else location.text


def write_json(answers: Mapping[str, Answer], out: TextIO) -> None:
    relations = []
    for name, answer in answers.items():
        rows = ",".join(f"\n  {json.dumps([_json_value(cell) for cell in row])}" for row in answer.rows)
        relations.append(f"{json.dumps(name)}: [{rows}]")
    out.write("{" + ",\n ".join(relations) + "}\n")


def _json_value(cell: Cell) -> object:
    if isinstance(cell, Location):
        return {key: value for key, value in cell._asdict().items() if key != "outcome" or value}
    return cell


def only_answer(answers: Mapping[str, Answer]) -> Answer:
    if len(answers) > 1:
        cause = f"a CSV file holds one relation, and the query has {len(answers)}: {', '.join(answers)}"
        raise UserError("query-csv", cause, "keep one `.output`, or use --format json")
    return next(iter(answers.values()))


def write_csv(answer: Answer, out: TextIO) -> None:
    writer = csv.writer(out)
    endings = {True: ("_file", "_line", "_column", "_text"), False: ("",)}
    writer.writerow(each.name + ending for each in answer.columns for ending in endings[holds_points(each)])
    writer.writerows([safe_cell(field) for cell in row for field in _fields(cell)] for row in answer.rows)


def _fields(cell: Cell) -> tuple[int | str, ...]:
    return (cell.file, cell.line, cell.column, _text(cell)) if isinstance(cell, Location) else (cell,)
