"""Words proofs as patterns, each in a sentence that a tester can check against the source."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from pathproof.facts.program import Program
from pathproof.model import Pattern, Step
from pathproof.prove.explain import Proof
from pathproof.steps import Steps, digest

_CHEAPEST_FIRST = ("rules", "clingo", "z3")


def patterns_of(proofs: Iterable[Proof], program: Program, steps: Steps) -> dict[Proof, Pattern]:
    """Proofs that read the same are one pattern."""
    alike: dict[str, dict[Proof, Pattern]] = defaultdict(dict)
    for proof in proofs:
        pattern = _pattern(proof, program, steps)
        alike[pattern.id][proof] = pattern
    found: dict[Proof, Pattern] = {}
    for group in alike.values():
        first = min(group.values(), key=lambda each: (_CHEAPEST_FIRST.index(each.solver), each.explanation))
        depends_on = tuple(sorted({name for each in group.values() for name in each.depends_on}))
        found |= dict.fromkeys(group, replace(first, depends_on=depends_on))
    return found


def _pattern(proof: Proof, program: Program, steps: Steps) -> Pattern:
    shown = tuple(dict.fromkeys(steps.step(point) for point in proof.points))
    if proof.cause == "unreachable" and proof.points[0] == program.points[proof.points[0]].body.number:
        explanation = f"no entry leads to a call of {shown[0].function}"
    else:
        explanation = _Sentence(shown).of(proof, [(text, steps.step(head)) for text, head in proof.invariants])
    silenced = program.points[proof.silences].body.name if proof.silences else ""
    explanation += f"; so a call that leads to {silenced} is never made" * bool(silenced)
    explanation += f" (this rests on {proof.user_rules})" * bool(proof.user_rules)
    parts = [proof.kind, proof.cause, silenced, proof.user_rules, *map(steps.name, shown)]
    return Pattern(f"p{digest(parts)}", proof.kind, proof.cause, proof.solver, shown, explanation, proof.depends_on)


class _Sentence:
    def __init__(self, steps: tuple[Step, ...]) -> None:
        self._steps, self._last = steps, steps[-1]

    def _at(self, step: Step) -> str:
        return f"at line {step.line}" if step.file == self._last.file else f"at {step.file}:{step.line}"

    def _named(self, steps: Iterable[Step], word: str = "and") -> str:
        return _listed([f"`{each.text.removesuffix(';')}` {self._at(each)}" for each in steps], word)

    def of(self, proof: Proof, invariants: list[tuple[str, Step]]) -> str:
        last = self._last
        if proof.cause == "unreachable":
            return f"no path from the start of {last.function} gets to {self._named([last])}"
        if proof.cause == "no-return":
            calls = [each for each in self._steps if each.role == "call"]
            tests = self._named(each for each in self._steps if each.outcome)
            rest = f", and every other way is ruled out by {tests}" * bool(tests)
            return f"{self._named(calls)} never {'returns' if len(calls) == 1 else 'return'}{rest}"
        by_loop: dict[Step, list[str]] = defaultdict(list)
        for text, head in invariants:
            by_loop[head].append(text)
        rounds = [
            f"every round of the loop {self._at(head)} ends with {_listed(texts)}" for head, texts in by_loop.items()
        ]
        because = f", since {_listed(rounds)}" * bool(rounds)
        if last.outcome is None:
            return f"no execution gets through {self._named(self._steps, 'and then')} in the way required{because}"
        if proof.user_rules:
            return f"no activation is such that {_listed(self._taken(self._steps))}"
        if proof.cause == "dereferenced":
            accesses = self._named(self._steps[:-1], "or")
            return f"`{last.text}` cannot be {last.outcome} {self._at(last)}: {accesses} has used the pointer"
        conflict = self._conflict(proof.is_sequence)
        if proof.cause == "loop-must-run":
            return f"{conflict}{because}; so the loop must run, and only a round that changes its test can leave it"
        return conflict + (because or ", whatever its operands are" * (len(self._steps) == 1))

    def _conflict(self, is_sequence: bool) -> str:
        *earlier, last = self._steps
        tests = [each for each in earlier if each.outcome]
        sources = [each for each in earlier if not each.outcome]
        verb = f"be {last.outcome}" if last.outcome in ("true", "false") else f"take `{last.outcome}`"
        conclusion = f"`{last.text}` cannot {verb} {self._at(last)}"
        values = f" with what comes from {self._named(sources, 'and' if is_sequence else 'or')}" * bool(sources)
        if not tests:
            return conclusion + values
        if not is_sequence:
            either = "those values or by " * bool(sources)
            return f"{conclusion}{values}: each way there is ruled out by {either}{self._named(tests)}"
        return f"once {_listed(self._taken(tests))}, {conclusion}{values}"

    def _taken(self, steps: Iterable[Step]) -> list[str]:
        return [f"`{each.text}` {_being(each)} {self._at(each)}" for each in steps if each.outcome]


def _being(step: Step) -> str:
    return f"is {step.outcome}" if step.outcome in ("true", "false") else f"takes `{step.outcome}`"


def _listed(items: list[str], word: str = "and") -> str:
    *others, last = list(dict.fromkeys(items)) or [""]
    return f"{', '.join(others)} {word} {last}" if others else last
