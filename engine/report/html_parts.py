"""The data behind the source viewer. Long files are cut between functions, so that any place opens at once."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from pathproof.facts.program import Program
from pathproof.model import NOWHERE, Obligation, Pattern, Result, Step
from pathproof.report.coverage import grouped
from pathproof.report.diagnostics import source_lines
from pathproof.report.flow import Flow, Flows
from pathproof.report.html_graph import Drawing
from pathproof.report.phrases import describe, describe_excuse, describe_step, steps_to_show
from pathproof.wording import printable

LINES_PER_PART = 1200
_SETTLED_LINKS = 30

Record = dict[str, Any]


class Parts:
    def __init__(self, result: Result, program: Program) -> None:
        self._result, self._flows = result, Flows(program)
        self._settled = result.settled_by()
        self._lines_of, self._drawing = cache(source_lines), cache(Drawing)
        self._step_record = cache(self._step_as_list)
        self._shown = {name: steps_to_show(each, self._settled[name]) for name, each in result.patterns.items()}
        steps = {step for each in result.obligations for step in each.steps or [NOWHERE]}
        files = {step.file for step in steps.union(*self._shown.values())}
        # A function that is compiled several times is drawn as it was first.
        functions: dict[str, dict[int, list[Flow]]] = {file: {} for file in sorted(files)}
        for flow in (each for named in self._flows.by_name.values() for each in named):
            if (span := flow.function.span).file in functions:
                functions[span.file].setdefault(span.line, []).append(flow)
        self.starts = [(file, line) for file, own in functions.items() for line in self._cuts(file, sorted(own))]
        self._functions: dict[int, dict[str, Flow]] = defaultdict(dict)
        for file, own in functions.items():
            for line, flows in sorted(own.items()):
                for flow in flows:
                    self._functions[self._part_of(file, line)].setdefault(flow.body.name, flow)
        self._obligations = grouped(result.obligations, lambda each: self._part_of(*each.start[:2]))
        self._patterns: dict[int, list[str]] = defaultdict(list)
        for name, shown in self._shown.items():
            self._patterns[self._part_of(*(NOWHERE, *shown)[-1][:2])].append(name)

    def index(self) -> Record:
        return {
            "starts": [(printable(file), line) for file, line in self.starts],
            "functions": [
                (name, number, flow.function.span.line)
                for number, own in sorted(self._functions.items())
                for name, flow in own.items()
            ],
            "measured": self._result.measured,
        }

    def part(self, number: int) -> Record:
        file, first = self.starts[number]
        following = self.starts[number + 1 : number + 2]
        end = following[0][1] - 1 if following and following[0][0] == file else None
        obligations = sorted(self._obligations.get(number, []), key=lambda each: each.start[:3])
        cited = dict.fromkeys([*self._patterns[number], *(name for each in obligations for name in each.patterns)])
        steps: dict[Step, int] = {}

        def numbered(own: Sequence[Step]) -> list[int]:
            return [steps.setdefault(step, len(steps)) for step in own]

        return {
            "lines": self._lines_of(file)[first - 1 : end],
            "obligations": [_obligation(each, numbered(each.steps)) for each in obligations],
            "patterns": {
                name: self._pattern(self._result.patterns[name], numbered(self._shown[name])) for name in cited
            },
            "excuses": {each.excuse: self._excuse(each.excuse) for each in obligations if each.excuse},
            "inputs": {each.input: self._result.inputs[each.input].code for each in obligations if each.input},
            "steps": list(map(self._step_record, steps)),
            "graphs": {name: self._drawing(flow).blocks for name, flow in self._functions[number].items()},
        }

    def _cuts(self, file: str, function_lines: list[int]) -> list[int]:
        lines, cuts = self._lines_of(file), [1]
        for previous, line in pairwise(function_lines):
            if line - cuts[-1] >= LINES_PER_PART:
                # After the closing brace, so that a function keeps its comment.
                ends = (end for end in range(min(line - 1, len(lines)), previous, -1) if lines[end - 1].startswith("}"))
                cuts.append(next(ends, line - 1) + 1)
        return cuts

    def _part_of(self, file: str, line: int) -> int:
        return bisect_right(self.starts, (file, max(line, 1))) - 1

    def _step_as_list(self, step: Step) -> list[object]:
        flow = self._functions[self._part_of(step.file, step.line)].get(step.function)
        spots = self._drawing(flow).locate(step) if flow else []
        return [printable(step.file), step.line, step.column, step.width, step.function, describe_step(step), spots]

    def _pattern(self, pattern: Pattern, steps: list[int]) -> Record:
        settled = self._settled[pattern.id]
        return {
            "explanation": pattern.explanation,
            "about": [pattern.cause, pattern.kind, pattern.solver, *(f"reads {name}" for name in pattern.depends_on)],
            "steps": steps,
            "settles": len(settled),
            "settled": [
                (each.id, printable(each.start.file), each.start.line, describe(each, each.start.file))
                for each in settled[:_SETTLED_LINKS]
            ],
        }

    def _excuse(self, name: str) -> str:
        excuse = self._result.excuses[name]
        return f"{describe_excuse(excuse)} ({excuse.file}:{excuse.line})"


def _obligation(each: Obligation, steps: list[int]) -> list[object]:
    status = "contradicted" if each.is_contradicted else each.status
    return [each.id, each.criterion, status, each.variables, steps, each.patterns, each.tests, each.excuse, each.input]
