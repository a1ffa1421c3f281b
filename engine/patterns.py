"""Words a proof as a pattern, in a sentence that a tester can check against the source."""

from pathproof.facts.program import Program
from pathproof.model import Pattern, Step
from pathproof.prove.explain import Proof
from pathproof.steps import Steps, digest


def pattern_of(proof: Proof, program: Program, steps: Steps) -> Pattern:
    shown = tuple(dict.fromkeys(steps.step(point) for point in proof.points))
    invariants = [(text, steps.step(head)) for text, head in proof.invariants]
    if proof.points[0] == program.points[proof.points[0]].body.number and proof.cause == "unreachable":
        explanation = f"no entry leads to a call of {shown[0].function}"
    else:
        explanation = _sentence(proof.cause, shown, invariants)
    if proof.silences:
        explanation += f"; so a call that leads to {program.points[proof.silences].body.name} is never made"
    parts = [
        proof.kind,
        proof.cause,
        proof.solver,
        *map(steps.name, shown),
        *(text for text, _ in invariants),
        *proof.depends_on,
    ]
    parts += [program.points[proof.silences].body.name] if proof.silences else []
    return Pattern(f"p{digest(parts)}", proof.kind, proof.cause, proof.solver, shown, explanation, proof.depends_on)


def _sentence(cause: str, steps: tuple[Step, ...], invariants: list[tuple[str, Step]]) -> str:
    *earlier, last = steps

    def at(step: Step) -> str:
        return f"at line {step.line}" if step.file == last.file else f"at {step.file}:{step.line}"

    if cause == "unreachable":
        return f"no path from the start of {last.function} gets to `{last.text}` {at(last)}"
    stops = [each for each in steps if each.role == "call"] if cause == "no-return" else []
    if stops:
        calls = _listed([f"`{each.text}` {at(each)}" for each in stops])
        outcomes = [f"`{each.text}` {_being(each)} {at(each)}" for each in steps if each.outcome]
        rest = f", and no other path has {_listed(outcomes, 'or')} to go with it" if outcomes else ""
        return f"{calls} never {'returns' if len(stops) == 1 else 'return'}{rest}"
    if last.outcome is None:
        return f"no execution passes {_listed([f'`{each.text}` {at(each)}' for each in steps], 'and then')} as required"
    facts = [f"every round of the loop {at(head)} ends with `{text}`" for text, head in invariants]
    ways: dict[tuple[object, ...], list[Step]] = {}
    for step in earlier:
        ways.setdefault((*step[:3], step.text, step.role), []).append(step)
    for first, *others in ways.values():
        if first.outcome is None:
            facts.append(f"`{first.text}` {'passes its arguments' if first.role == 'call' else 'runs'} {at(first)}")
        else:
            facts.append(f"`{first.text}` {'decides the way' if others else _being(first)} {at(first)}")
    conclusion = f"`{last.text}` cannot {_being(last).replace('is ', 'be ', 1).replace('takes', 'take', 1)} {at(last)}"
    if cause == "loop-must-run":
        conclusion += ": the loop is left only after a round that changes it"
    if not facts:
        return f"{conclusion}, for any value that its operands can have there"
    return f"{_listed(facts)}, so {conclusion}"


def _being(step: Step) -> str:
    return f"is {step.outcome}" if step.outcome in ("true", "false") else f"takes `{step.outcome}`"


def _listed(items: list[str], word: str = "and") -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {word} {items[-1]}"
