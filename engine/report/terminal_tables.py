"""The figures at the end of the text report."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.box import Box
from rich.table import Table

from pathproof.model import PatternClass, Result, Tally
from pathproof.report.coverage import (
    Coverage,
    coverage_by,
    coverage_by_criterion,
    measured_obligations,
    percent,
    share,
)
from pathproof.report.diagnostics import plain
from pathproof.wording import counted

_RULE_UNDER_HEADER = Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)

Row = Sequence[str | int]


def tables(result: Result, most_rows: int | None) -> Iterator[Table]:
    if result.patterns:
        yield _causes(result)
    if result.measured:
        yield from _coverage_of_parts(result, most_rows)
        yield _coverage_of_criteria(result)
    if result.inputs:
        yield _settled(result)
    elif not result.measured:
        yield _verdicts(result)


def _table(header: Sequence[str], rows: Sequence[Row]) -> Table:
    table = Table(box=_RULE_UNDER_HEADER, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for index, title in enumerate(header):
        table.add_column(title, justify="right" if index else "left", no_wrap=True)
    for row in rows:
        table.add_row(*(plain(f"{cell:,}" if isinstance(cell, int) else cell) for cell in row))
    return table


def _causes(result: Result) -> Table:
    counts = Counter((each.cause, each.kind) for each in result.patterns.values())
    causes = Counter(each.cause for each in result.patterns.values())
    rows: list[Row] = [
        (cause, *(counts[cause, kind] for kind in PatternClass), total) for cause, total in causes.most_common()
    ]
    if len(rows) > 1:
        kinds = Counter(each.kind for each in result.patterns.values())
        rows.append(("all", *(kinds[kind] for kind in PatternClass), len(result.patterns)))
    return _table(("patterns by cause", *PatternClass, "all"), rows)


def _verdicts(result: Result) -> Table:
    excused = ["excused"] if result.excuses else []
    rows = [
        (name, each.total, each.infeasible, percent(share(each.infeasible, each.total)))
        + (each.excused,) * len(excused)
        + (each.left,)
        for name, each in coverage_by_criterion(result).items()
    ]
    return _table(("criterion", "total", "infeasible", "share", *excused, "to test"), rows)


def _settled(result: Result) -> Table:
    rows = [
        (name, *each, percent(share(each.total - each.unknown, each.total))) for name, each in result.summary().items()
    ]
    return _table(("criterion", *Tally._fields, "settled"), rows)


def _coverage_table(title: str, result: Result, rows: Sequence[tuple[str, Coverage, bool]]) -> Table:
    """Each row says whether it was measured."""
    header = [title, "total", "infeasible", "excused", "covered", "left", "raw", "adjusted", "with excuses"]
    kept = [index for index, name in enumerate(header) if result.excuses or "excuse" not in name]
    cells = []
    for name, each, is_measured in rows:
        figures: Row = (each.covered, each.left, *map(percent, (each.raw, each.adjusted, each.with_excuses)))
        row = (name, each.total, each.infeasible, each.excused)
        cells.append((*row, *(figures if is_measured else ("-", "-", "-", "not measured", "-"))))
    return _table([header[index] for index in kept], [[row[index] for index in kept] for row in cells])


def _coverage_of_criteria(result: Result) -> Table:
    rows = [(name, each, name in result.measured) for name, each in coverage_by_criterion(result).items()]
    return _coverage_table("criterion", result, rows)


def _coverage_of_parts(result: Result, most_rows: int | None) -> Iterator[Table]:
    """Every file, and the functions with the most left to test."""
    measured = measured_obligations(result)
    functions = coverage_by(measured, lambda each: f"{each.function} ({each.start.file})")
    worst = sorted(functions.items(), key=lambda item: (-item[1].left, item[0]))[:most_rows]
    table = _coverage_table("function", result, [(name, each, True) for name, each in worst])
    if len(worst) < len(functions):
        table.caption = f"and {counted(len(functions) - len(worst), 'more function')}; --all lists them"
        table.caption_justify = "left"
    yield table
    files = coverage_by(measured, lambda each: each.start.file)
    yield _coverage_table("file", result, [(name, each, True) for name, each in sorted(files.items())])
