"""The JSON report: one line for each obligation and pattern, so that two reports diff well."""

import json
from collections.abc import Iterable
from dataclasses import fields
from fractions import Fraction
from functools import cache
from operator import attrgetter
from typing import Any, TextIO

from pathproof.model import GeneratedInput, Obligation, Pattern, Result, Step
from pathproof.report.coverage import Coverage, coverage_by_criterion

FORMAT = 1
_FIELDS = [each.name for each in fields(Obligation) if each.name not in ("id", "steps")]
_fields_of = attrgetter(*_FIELDS)


def write_json(result: Result, out: TextIO) -> None:
    # A large program has many obligations over few steps, and most differ in little else.
    encode_step = cache(lambda step: json.dumps(step_record(step)))

    def with_steps(record: dict[str, Any], steps: Iterable[Step]) -> str:
        return f'{json.dumps(record)[:-1]}, "steps": [{", ".join(map(encode_step, steps))}]}}'

    @cache
    def encode_fields(values: tuple[Any, ...]) -> str:
        record = _obligation(Obligation(id="", steps=(), **dict(zip(_FIELDS, values, strict=True))))
        del record["id"]
        return json.dumps(record)[1:-1]

    def encode(obligation: Obligation) -> str:
        steps = ", ".join(map(encode_step, obligation.steps))
        return f'{{"id": "{obligation.id}", {encode_fields(_fields_of(obligation))}, "steps": [{steps}]}}'

    settled, excused = result.settled_by(), result.excused_by()
    lists: dict[str, Iterable[str]] = {
        "obligations": map(encode, result.obligations),
        "patterns": (
            with_steps(_pattern(each, len(settled[each.id])), each.steps) for each in result.patterns.values()
        ),
        "excuses": (
            json.dumps(each._asdict() | {"matches": len(excused[each.id])}) for each in result.excuses.values()
        ),
        "inputs": (json.dumps(input_record(each)) for each in result.inputs.values()),
        "unlisted": (json.dumps(each._asdict()) for each in result.unlisted),
        "notices": (json.dumps(each._asdict()) for each in result.notices),
    }
    out.write(f'{{"format": {FORMAT}')
    for name, records in lists.items():
        out.write(f',\n "{name}": [')
        out.writelines(f"{',' if index else ''}\n  {record}" for index, record in enumerate(records))
        out.write("]")
    for name, value in totals(result).items():
        out.write(f',\n "{name}": {json.dumps(value)}')
    out.write("}\n")


def totals(result: Result) -> dict[str, Any]:
    coverage = coverage_by_criterion(result) if result.measured else {}
    return {
        "measured": list(result.measured),
        "coverage": {name: _coverage(each) for name, each in coverage.items() if name in result.measured},
        "summary": {name: each._asdict() for name, each in result.summary().items()},
    }


def step_record(step: Step) -> dict[str, Any]:
    record = {key: getattr(step, key) for key in ("role", "file", "line", "column", "function", "text")}
    return record if step.outcome is None else record | {"outcome": step.outcome}


def obligation_record(obligation: Obligation) -> dict[str, Any]:
    return _obligation(obligation) | {"steps": list(map(step_record, obligation.steps))}


def pattern_record(pattern: Pattern, settles: int) -> dict[str, Any]:
    return _pattern(pattern, settles) | {"steps": list(map(step_record, pattern.steps))}


def input_record(shown: GeneratedInput) -> dict[str, Any]:
    record = {"name": shown.name, "code": shown.code, "input": shown.record}
    return record | {"fault": shown.fault._asdict()} if shown.fault else record


def _obligation(obligation: Obligation) -> dict[str, Any]:
    record: dict[str, Any] = {
        "id": obligation.id,
        "criterion": obligation.criterion,
        "function": obligation.function,
        "variables": obligation.variables,
        "predicates": obligation.predicates,
        "verdict": obligation.verdict,
        "patterns": obligation.patterns,
        "tests": obligation.tests,
    }
    record |= {"input": obligation.input} if obligation.input else {}
    return record if obligation.excuse is None else record | {"excuse": obligation.excuse}


def _pattern(pattern: Pattern, settles: int) -> dict[str, Any]:
    return {
        "id": pattern.id,
        "class": pattern.kind,
        "cause": pattern.cause,
        "solver": pattern.solver,
        "explanation": pattern.explanation,
        "depends_on": pattern.depends_on,
        "settles": settles,
    }


def _coverage(coverage: Coverage) -> dict[str, Any]:
    def as_percentage(figure: Fraction | None) -> float | None:
        return None if figure is None else float(figure * 100)

    return {
        "raw": as_percentage(coverage.raw),
        "adjusted": as_percentage(coverage.adjusted),
        "with_excuses": as_percentage(coverage.with_excuses),
        "excused": coverage.excused,
    }
