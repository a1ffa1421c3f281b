"""Explanations as JSON. Obligations, patterns and steps are as in the JSON report."""

from typing import Any

from pathproof.explain.candidates import Candidate
from pathproof.explain.paths import PathVerdict
from pathproof.explain.subjects import Explanation
from pathproof.model import Obligation
from pathproof.report.json_format import FORMAT, input_record, obligation_record, pattern_record, step_record


def explanation_record(explanation: Explanation) -> dict[str, Any]:
    def explained(obligation: Obligation) -> dict[str, Any]:
        record = obligation_record(obligation)
        if obligation.id in explanation.candidates:
            record["candidate"] = _candidate(explanation.candidates[obligation.id])
        if obligation.id in explanation.open_under:
            record["not_ruled_out_under"] = explanation.open_under[obligation.id]
        return record

    return {
        "format": FORMAT,
        "obligations": list(map(explained, explanation.obligations)),
        "patterns": [pattern_record(each, len(explanation.settled[each.id])) for each in explanation.patterns],
        "inputs": list(map(input_record, explanation.inputs.values())),
        "functions": explanation.functions,
        "notices": [each._asdict() for each in explanation.notices],
    }


def path_record(answer: PathVerdict) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "path": answer.path,
        "verdict": answer.verdict,
        "steps": [list(map(step_record, each)) for each in answer.steps],
        "patterns": [pattern_record(each, 1) for each in answer.patterns],
        "narrower": answer.narrower and path_record(answer.narrower),
        "notices": [each._asdict() for each in answer.notices],
    }


def _candidate(candidate: Candidate) -> dict[str, Any]:
    return vars(candidate) | {"steps": list(map(step_record, candidate.steps))}
