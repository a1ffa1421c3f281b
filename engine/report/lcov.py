"""An LCOV tracefile. A count is 1 or 0: what ran is recorded, and not how often."""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from pathproof.model import Verdict
from pathproof.report.lines import Line, by_function, is_covered, is_required
from pathproof.wording import printable


def write_lcov(files: dict[str, list[Line]], out: TextIO, flag_unreachable: bool = False) -> None:
    for file, lines in files.items():
        if any(line.is_required for line in lines):
            out.writelines(f"{printable(record)}\n" for record in _records(file, lines, flag_unreachable))


def _records(file: str, lines: list[Line], flag_unreachable: bool) -> Iterator[str]:
    yield "TN:"
    yield f"SF:{Path(file).absolute()}"
    functions = by_function(lines)
    was_called = {name: any(line.is_hit for line in own) for name, own in functions.items()}
    yield from (f"FN:{own[0].number},{name}" for name, own in functions.items())
    yield from (f"FNDA:{int(hit)},{name}" for name, hit in was_called.items())
    yield f"FNF:{len(functions)}"
    yield f"FNH:{sum(was_called.values())}"
    lines = [line for line in lines if line.is_required]
    for line in lines:
        yield from _branches(line, flag_unreachable)
    branches = [each for line in lines for each in line.required_branches]
    yield f"BRF:{len(branches)}"
    yield f"BRH:{sum(map(is_covered, branches))}"
    yield from (f"DA:{line.number},{int(line.is_hit)}" for line in lines)
    yield f"LF:{len(lines)}"
    yield f"LH:{sum(line.is_hit for line in lines)}"
    yield "end_of_record"


def _branches(line: Line, flag_unreachable: bool) -> Iterator[str]:
    for block, outcomes in enumerate(line.conditions):
        was_evaluated = any(map(is_covered, outcomes))
        for index, outcome in enumerate(outcomes):
            taken = int(is_covered(outcome)) if was_evaluated else "-"
            if is_required(outcome):
                yield f"BRDA:{line.number},{block},{index},{taken}"
            elif flag_unreachable and outcome.verdict is Verdict.INFEASIBLE:
                yield f"BRDA:{line.number},U{block},{index},{taken}"
