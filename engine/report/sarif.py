"""SARIF 2.1.0: one result for each pattern, with its steps as a code flow."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

from pathproof.model import NOWHERE, ExcuseState, Result, Step
from pathproof.report.phrases import CAUSES, describe_contradiction, describe_excuse, describe_step, steps_to_show
from pathproof.wording import counted, printable

Record = dict[str, Any]

# GitHub refuses an upload past these.
MOST_RESULTS = 25_000
_MOST_FLOW_STEPS = 1_000

_INFEASIBLE_HELP = "No test can cover the obligations that need these steps. If one should, the code has a fault."
_OTHER_RULES = {
    "contradiction": ("A test ran what was proved infeasible", "Check --entry, and look for undefined behaviour."),
    "stale-excuse": ("An excuse no longer fits its code", "Read the code again, then renew the excuse or delete it."),
    "covered-excuse": ("A test covers what is excused", "Delete the excuse, or narrow it."),
    "needless-excuse": ("All that is excused is proved infeasible", "Delete the excuse."),
}


def write_sarif(result: Result, out: TextIO) -> None:
    from importlib.metadata import version  # Slow to import.

    findings = [*_contradictions(result), *_excuses(result), *_patterns(result)]
    notices = [f"{each.message} [{each.slug}]" for each in result.notices]
    if len(findings) > MOST_RESULTS:
        notices.append(f"{counted(len(findings) - MOST_RESULTS, 'result')} that settle the least are left out")
        del findings[MOST_RESULTS:]
    rules = sorted({each["ruleId"] for each in findings})
    run = {
        "tool": {"driver": {"name": "pathproof", "version": version("pathproof"), "rules": list(map(_rule, rules))}},
        "columnKind": "unicodeCodePoints",
        "invocations": [
            {
                "executionSuccessful": True,
                "toolExecutionNotifications": [{"level": "warning", "message": _message(each)} for each in notices],
            }
        ],
        "results": findings,
        "properties": {"summary": {name: each._asdict() for name, each in result.summary().items()}},
    }
    schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
    out.write(json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}) + "\n")


def _patterns(result: Result) -> Iterator[Record]:
    for name, settled in sorted(result.settled_by().items(), key=lambda item: -len(item[1])):
        pattern = result.patterns[name]
        message = f"Infeasible: {pattern.explanation}. This settles {counted(len(settled), 'test obligation')}."
        finding = _finding(f"infeasible/{pattern.cause}", "note", name, message, steps_to_show(pattern, settled))
        yield finding | {"properties": {"class": pattern.kind, "solver": pattern.solver, "settles": len(settled)}}


def _contradictions(result: Result) -> Iterator[Record]:
    for each in result.obligations:
        if each.is_contradicted:
            yield _finding("contradiction", "error", each.id, describe_contradiction(each), each.steps)


def _excuses(result: Result) -> Iterator[Record]:
    for each in result.excuses.values():
        if each.state is not ExcuseState.APPLIED:
            place = NOWHERE._replace(file=each.file, line=each.line)
            yield _finding(f"{each.state}-excuse", "warning", each.id, describe_excuse(each), [place])


def _finding(rule: str, level: str, identity: str, message: str, steps: Sequence[Step]) -> Record:
    finding: Record = {
        "ruleId": rule,
        "level": level,
        "message": _message(message),
        "locations": [_location(step) for step in steps[-1:]],
        "partialFingerprints": {"pathproofId/v1": identity},
    }
    flow = [
        {"location": _location(step) | {"message": _message(describe_step(step))}}
        for step in steps[-_MOST_FLOW_STEPS:]
        if step.text
    ]
    return finding | {"codeFlows": [{"threadFlows": [{"locations": flow}]}]} if flow else finding


def _location(step: Step) -> Record:
    path, line, column = Path(step.file), max(step.line, 1), max(step.column, 1)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    region = {"startLine": line, "startColumn": column, "endLine": line, "endColumn": column + max(step.width, 1)}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _message(text: str) -> Record:
    """SARIF reads `[a](b)` as a link, which `table[i](x)` is not, and braces as placeholders (3.11.5 and 3.11.6)."""
    text = printable(text).replace("{", "{{").replace("}", "}}")
    return {"text": text.replace("](", "] (")}


def _rule(name: str) -> Record:
    cause = name.removeprefix("infeasible/")
    title, advice = _OTHER_RULES.get(name) or (f"Infeasible: {CAUSES.get(cause, cause)}", _INFEASIBLE_HELP)
    return {
        "id": name,
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"{title}. {advice}"},
        "help": {"text": advice},
    }
