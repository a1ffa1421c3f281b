"""Finds the infeasible branches in an LCOV tracefile that gcov made.

gcov numbers a line's branches by the compiler's layout, and never says which outcome each is. But an infeasible
branch is untaken. So where both sides count the same branches, and as many are untaken as are proved infeasible,
the untaken ones are those. Everything else is left as it is.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from pathproof.facts.compilation import display_path
from pathproof.facts.errors import UserError
from pathproof.facts.ir import Branch, Span
from pathproof.facts.program import Program
from pathproof.model import Obligation, Result, Verdict
from pathproof.report.coverage import grouped
from pathproof.report.lines import single_steps

_BRANCH = re.compile(r"BRDA:(\d+),([ef]?)(U?)(\d+),(.*),(-|\d+)")
_CAPTURE = "write it with `lcov --capture --directory . --rc lcov_branch_coverage=1`"


@dataclass
class TracedBranch:
    line: int
    block: int
    name: str
    is_taken: bool = False
    rows: list[int] = field(default_factory=list)  # Several tests or compilations may each have a record of it.


class Fate(StrEnum):
    REMOVED = "removed"
    AMBIGUOUS = "ambiguous"
    UNLISTED = "unlisted"  # gcov has no untaken branch there, so there is nothing to correct.


class Finding(NamedTuple):
    infeasible: list[Obligation]
    fate: Fate
    branches: Sequence[TracedBranch] = ()
    why: str = ""


class Tracefile:
    def __init__(self, path: Path) -> None:
        self.rows = path.read_text(encoding="utf-8-sig", errors="surrogateescape").removesuffix("\n").split("\n")
        self.branches: dict[str, dict[int, list[TracedBranch]]] = {}
        known: dict[tuple[str, int, int, str], TracedBranch] = {}
        file = None
        for index, row in enumerate(map(str.strip, self.rows)):
            if row.startswith("SF:"):
                # lcov writes absolute paths; gcovr's start at the folder that it ran in.
                beside = path.parent / row[3:]
                file = display_path(Path(row[3:]) if Path(row[3:]).exists() or not beside.exists() else beside)
                self.branches.setdefault(file, {})
            elif row.startswith("BRDA:"):
                found = _BRANCH.fullmatch(row)
                if found is None or file is None:
                    raise UserError("bad-tracefile", "cannot read this branch record", _CAPTURE, str(path), index + 1)
                if not found[3]:
                    key = file, int(found[1]), int(found[4]), found[5]
                    if key not in known:
                        known[key] = TracedBranch(*key[1:])
                        self.branches[file].setdefault(key[1], []).append(known[key])
                    known[key].is_taken |= _is_taken(found)
                    known[key].rows.append(index)
        if not known:
            cause = "it has no branch records" if self.branches else "this is not an LCOV tracefile"
            raise UserError("bad-tracefile", cause, _CAPTURE, str(path))

    def all_branches(self) -> list[TracedBranch]:
        return [each for lines in self.branches.values() for branches in lines.values() for each in branches]

    def without(self, branches: Sequence[TracedBranch], flag_unreachable: bool) -> Iterator[str]:
        """Its rows, with only those branches and the counts of branches changed."""
        struck = {row for each in branches for row in each.rows}
        dropped = 0
        for index, row in enumerate(self.rows):
            if index in struck:
                dropped += 1
                if flag_unreachable:
                    yield re.sub(r",[ef]?", r"\g<0>U", row, count=1)
            elif dropped and (count := re.fullmatch(r"\s*BRF:(\d+)\s*", row)):
                yield f"BRF:{int(count[1]) - dropped}"
            else:
                dropped *= not row.lstrip().startswith("SF:")
                yield row


def _is_taken(record: re.Match[str]) -> bool:
    return record[6] != "-" and int(record[6]) > 0


@dataclass
class _Stretch:
    """Lines whose branches must be counted together, since gcov may put a condition on any line of its decision."""

    first: int
    last: int
    decisions: set[Span]
    conditions: dict[tuple[int, str], None]  # The column and text of each, in the order that they are written.
    has_hidden_branch: bool


def _stretches(program: Program) -> dict[str, dict[int, _Stretch]]:
    spans: dict[str, list[_Stretch]] = defaultdict(list)
    for body in program.bodies:
        for node in body.function.nodes:
            if isinstance(branch := node.action, Branch):
                start = branch.decision.span if branch.decision else branch.span
                first, last = sorted((start.line, branch.span.line))
                spans[branch.span.file].append(
                    _Stretch(first, last, {start}, {(branch.span.column, branch.span.text): None}, not branch.required)
                )
    by_line: dict[str, dict[int, _Stretch]] = defaultdict(dict)
    for file, own in spans.items():
        current = None
        for each in sorted(own, key=lambda each: each.first):
            if current is None or each.first > current.last:
                current = each
            current.last = max(current.last, each.last)
            current.decisions |= each.decisions
            current.conditions |= each.conditions
            current.has_hidden_branch |= each.has_hidden_branch
            by_line[file] |= dict.fromkeys(range(each.first, each.last + 1), current)
    return by_line


def match_branches(tracefile: Tracefile, result: Result, program: Program) -> Iterator[Finding]:
    stretches = _stretches(program)
    outcomes = [each for each in single_steps(result.obligations, "branch") if each.start.file in tracefile.branches]
    groups = grouped(outcomes, lambda each: (each.start.file, stretches[each.start.file][each.start.line].first))
    for (file, first), ours in groups.items():
        if infeasible := _infeasible(ours):
            stretch = stretches[file][first]
            theirs = [
                each for line in range(first, stretch.last + 1) for each in tracefile.branches[file].get(line, ())
            ]
            if len(ours) == len(theirs) and not stretch.has_hidden_branch:
                yield from (_match(*part) for part in _parts(ours, theirs, stretch) if _infeasible(part[0]))
            elif all(each.is_taken for each in theirs):
                yield Finding(infeasible, Fate.UNLISTED)
            else:
                why = f"gcov counts {len(theirs)} branches here and pathproof {len(ours)}"
                yield Finding(
                    infeasible, Fate.AMBIGUOUS, why="a macro branches here too" * stretch.has_hidden_branch or why
                )


def _infeasible(obligations: list[Obligation]) -> list[Obligation]:
    return [each for each in obligations if each.verdict is Verdict.INFEASIBLE]


def _parts(
    ours: list[Obligation], theirs: list[TracedBranch], stretch: _Stretch
) -> list[tuple[list[Obligation], list[TracedBranch]]]:
    """Within one decision on one line, gcov lists the two branches of each condition from left to right."""
    outcomes_of = grouped(ours, lambda each: (each.start.column, each.start.text))
    conditions = [outcomes_of.get(each, []) for each in stretch.conditions]
    if (
        stretch.first == stretch.last
        and len(stretch.decisions) == 1
        and all(len(outcomes) == 2 for outcomes in conditions)
        and len(conditions) == len(outcomes_of)
        and all(each.name.isdigit() for each in theirs)
    ):
        ordered = sorted(theirs, key=lambda each: (each.block, int(each.name)))
        return [(outcomes, ordered[2 * index : 2 * index + 2]) for index, outcomes in enumerate(conditions)]
    return [(ours, theirs)]


def _match(ours: list[Obligation], theirs: list[TracedBranch]) -> Finding:
    infeasible, untaken = _infeasible(ours), [each for each in theirs if not each.is_taken]
    if len(untaken) == len(infeasible):
        return Finding(infeasible, Fate.REMOVED, untaken)
    if len(untaken) > len(infeasible):
        return Finding(infeasible, Fate.AMBIGUOUS, why=f"gcov does not say which of {len(untaken)} untaken ones it is")
    why = "the tests took more branches here than can be taken; check --entry, the flags, and that the file is current"
    return Finding(infeasible, Fate.AMBIGUOUS, why=why)
