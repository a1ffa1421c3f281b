"""Steps and obligations in words."""

from collections.abc import Sequence

from pathproof.model import NOWHERE, Excuse, ExcuseState, Notice, Obligation, Pattern, Step, Unlisted

CAUSES = {
    "assigned-value": "an assigned value decides a condition",
    "dependent-conditions": "one condition decides another",
    "loop-invariant": "what holds in every round of a loop decides a condition",
    "loop-must-run": "a loop must run at least once",
    "no-return": "a call never returns",
    "unreachable": "nothing reaches this code",
    "value-range": "no value of its operands gives this outcome",
}
_EXCUSE_STATES = {
    ExcuseState.APPLIED: "excused, not proved",
    ExcuseState.COVERED: "a test covers what this excuses",
    ExcuseState.NEEDLESS: "all that this excuses is proved infeasible, so it can go",
    ExcuseState.STALE: "this excuse is stale, and is not applied",
}
_LONGEST_QUOTE = 60
_VERBS = {"node": "reach", "def": "define", "use": "use", "call": "call"}


def place_of(step: Step) -> str:
    return ":".join(str(part) for part in (step.file, step.line, step.column) if part) or "pathproof"


def place_of_notice(notice: Notice) -> str:
    return place_of(NOWHERE._replace(file=notice.file or "", line=notice.line or 0))


def describe_step(step: Step) -> str:
    text = step.text if len(step.text) <= _LONGEST_QUOTE else step.text[: _LONGEST_QUOTE - 3] + "..."
    if step.outcome is None:
        return f"{_VERBS.get(step.role, step.role)} `{text}`"
    return f"`{text}` {'is' if step.outcome in ('true', 'false') else 'takes'} {step.outcome}"


def describe(obligation: Obligation, here: str | None = None) -> str:
    """Names each file as the steps enter it, starting from `here`."""
    parts = []
    for step in obligation.steps:
        parts.append(f"{describe_step(step)} at {'line ' if step.file == here else step.file + ':'}{step.line}")
        here = step.file
    about = f"{', '.join(obligation.variables)}: " if obligation.variables else ""
    return about + (", then ".join(parts) or f"any of its routes in {obligation.function}")


def describe_excuse(excuse: Excuse) -> str:
    return f"{_EXCUSE_STATES[excuse.state]}: {excuse.reason}"


def describe_contradiction(obligation: Obligation) -> str:
    tests = ", ".join(obligation.tests) or (f"the generated {obligation.input}" if obligation.input else "a test")
    return f"{tests} ran obligation {obligation.id}, which {', '.join(obligation.patterns)} proved infeasible"


def steps_to_show(pattern: Pattern, settled: Sequence[Obligation]) -> Sequence[Step]:
    """A pattern with no steps of its own borrows those of an obligation."""
    return pattern.steps or (settled[0].steps if settled else ())


def describe_unlisted(unlisted: Unlisted) -> str:
    # The rules stop counting paths at this number.
    amount = "too many" if unlisted.count >= 10**12 else f"up to {unlisted.count:,}"
    count = f"{amount} obligations of {unlisted.criterion}"
    return f"{unlisted.subject} has {count}, which is past --limit; they count as unknown"
