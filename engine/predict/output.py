"""Writes a ranking as text or JSON."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TextIO

from rich.text import Text

from pathproof.model import Obligation
from pathproof.report.diagnostics import console_for, plain, print_lines
from pathproof.report.json_format import FORMAT, obligation_record
from pathproof.report.phrases import describe
from pathproof.wording import counted

_SHOWN_AT_EACH_END = 10
_DIGITS = 3


def write_ranking(
    ranked: Sequence[Obligation], chances: Mapping[str, float], layout: str, out: TextIO, show_all: bool
) -> None:
    if layout == "json":
        records = (obligation_record(each) | {"chance": round(chances[each.id], _DIGITS)} for each in ranked)
        lines = ",".join(f"\n  {json.dumps(record)}" for record in records)
        out.write(f'{{"format": {FORMAT},\n "obligations": [{lines}]}}\n')
    else:
        print_lines(console_for(out), _lines(ranked, chances, show_all))


def _lines(ranked: Sequence[Obligation], chances: Mapping[str, float], show_all: bool) -> Iterator[Text]:
    if not ranked:
        yield plain("Nothing is unknown.", "bold")
        return
    width = max(len(each.criterion) for each in ranked)
    hidden = range(0) if show_all else range(_SHOWN_AT_EACH_END, len(ranked) - _SHOWN_AT_EACH_END)
    for at, each in enumerate(ranked):
        if at not in hidden:
            # Only a verdict is certain.
            percent = min(max(round(100 * chances[each.id]), 1), 99)
            label = plain(f"  {each.id}  {each.criterion:{width}}  ", "dim")
            yield Text.assemble(plain(f"{percent:3}%"), label, plain(describe(each)))
        elif at == hidden.start:
            yield plain(f"      and {counted(len(hidden), 'more obligation')}; --all lists them", "dim")
    expected = round(sum(chances[each.id] for each in ranked))
    yield Text()
    yield plain(f"Of {counted(len(ranked), 'unknown obligation')}, about {expected:,} may be infeasible.", "bold")
