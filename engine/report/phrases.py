"""Steps and obligations in words."""

from pathproof.model import ExcuseState, Obligation, Step

EXCUSE_WARNINGS = {
    ExcuseState.COVERED: "a test covers what this excuses",
    ExcuseState.NEEDLESS: "all that this excuses is proved infeasible, so it can go",
    ExcuseState.STALE: "the code of this excuse has changed or is gone, so it is not applied",
}
_LONGEST_QUOTE = 60
_VERBS = {"node": "reach", "def": "define", "use": "use", "call": "call"}


def place_of(step: Step) -> str:
    return ":".join(str(part) for part in (step.file, step.line, step.column) if part) or "pathproof"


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
