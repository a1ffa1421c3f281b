"""One row for each obligation, for a spreadsheet."""

import csv
from functools import cache
from typing import TextIO

from pathproof.model import NOWHERE, Result
from pathproof.report.phrases import describe
from pathproof.wording import printable

_HEADER = (
    *("id", "criterion", "verdict", "function", "variables", "file", "line", "column", "last_file", "last_line"),
    *("description", "predicates", "patterns", "cause", "explanation", "excuse", "tests", "input"),
)


def write_csv(result: Result, out: TextIO) -> None:
    writer = csv.writer(out)
    writer.writerow(_HEADER)
    safe = cache(safe_cell)  # Most cells recur.
    for each in result.obligations:
        first, last = each.start, each.steps[-1] if each.steps else NOWHERE
        patterns = [result.patterns[name] for name in each.patterns]
        row: tuple[str | int, ...] = (
            *(each.id, each.criterion, each.verdict, each.function, " ".join(each.variables)),
            *(first.file, first.line, first.column, last.file, last.line),
            *(describe(each, first.file), each.predicates, " ".join(each.patterns)),
            " ".join(dict.fromkeys(pattern.cause for pattern in patterns)),
            "; ".join(pattern.explanation for pattern in patterns),
            "" if each.excuse is None else result.excuses[each.excuse].reason,
            "; ".join(each.tests),
            each.input or "",
        )
        writer.writerow(map(safe, row))


def safe_cell(cell: str | int) -> str | int:
    """A spreadsheet runs a cell such as `-x > 0` as a formula, unless an apostrophe leads it."""
    return cell if isinstance(cell, int) else "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + printable(cell)
