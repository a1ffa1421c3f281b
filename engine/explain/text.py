"""Explanations as text, on the source."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from pathproof.explain.candidates import Candidate
from pathproof.explain.paths import PathVerdict
from pathproof.explain.subjects import Explanation
from pathproof.model import NOWHERE, Notice, Obligation, Pattern, PatternClass, Step, Verdict
from pathproof.report.diagnostics import Excerpts, Mark, headline, plain
from pathproof.report.phrases import CAUSES, describe, describe_step, place_of, place_of_notice, steps_to_show
from pathproof.report.terminal import contradiction, generated_input, marks_of
from pathproof.wording import counted

_CLASSES = {
    PatternClass.INTRINSIC: "it holds whatever the callers and callees do",
    PatternClass.CALLER: "it needs something that is true at every call",
    PatternClass.CALLEE: "it needs the real callees",
    PatternClass.INTERPROCEDURAL: "it needs callers and callees, or a particular path through another function",
}
_MOST_LISTED = 10


def explanation_lines(explanation: Explanation, show_all: bool = False) -> Iterator[Text]:
    excerpts = Excerpts()
    most = None if show_all else _MOST_LISTED
    for pattern in explanation.patterns:
        settled = explanation.settled[pattern.id]
        yield from _proof(pattern, steps_to_show(pattern, settled), excerpts)
        scope = f", among those that start in {', '.join(explanation.functions)}" * bool(explanation.functions)
        yield _fact("settles", counted(len(settled), "obligation") + scope)
        own = [each for each in explanation.obligations if pattern.id in each.patterns]
        for each in own[:most]:
            yield _listed(each)
            if others := [name for name in each.patterns if name != pattern.id]:
                yield plain(f"      together with {', '.join(others)}")
            if entries := explanation.open_under.get(each.id):
                yield plain(f"      not ruled out under {' or '.join(f'--entry {name}' for name in entries)}")
        yield from _rest(own, most)
        yield Text()
    for each in explanation.obligations:
        if each.is_contradicted:
            yield from (*contradiction(each, excerpts), Text())
        elif each.id in explanation.candidates:
            yield from (*_candidate(each, explanation.candidates[each.id], excerpts), Text())
    for name, shown in explanation.inputs.items():
        own = [each for each in explanation.obligations if each.input == name]
        yield from generated_input(shown, own[0].start, [*map(_listed, own[:most]), *_rest(own, most)])
    left = [
        each
        for each in explanation.obligations
        if not (each.patterns or each.input or each.id in explanation.candidates)
    ]
    for each in left[:most]:
        tests = f" by {', '.join(each.tests)}" * bool(each.tests)
        yield headline(place_of(each.start), "note", f"{each.id} ({each.criterion}) is {each.verdict}{tests}")
        yield plain(f"  {describe(each, each.start.file)}")
    yield from _rest(left, most)
    yield from _warnings(explanation.notices)
    verdicts = [each.verdict for each in explanation.obligations]
    counts = ", ".join(f"{verdicts.count(each):,} {each}" for each in Verdict if each in verdicts)
    yield plain(f"{counted(len(verdicts), 'obligation')}: {counts}.", "bold")


def path_lines(answer: PathVerdict) -> Iterator[Text]:
    excerpts, first = Excerpts(), answer.steps[0][0]
    yield headline(place_of(first), "note", f"the path `{answer.path}` is read as")
    marks = [
        Mark(step.file, step.line, step.column, step.width, f"({number}) {'or ' * bool(at)}{describe_step(step)}")
        for number, meanings in enumerate(answer.steps, 1)
        for at, step in enumerate(meanings)
    ]
    yield from (*excerpts.show(marks, first.file), Text())
    if answer.narrower:
        message = f"`...` also allows separate calls; without it, `{answer.narrower.path}` is infeasible:"
        yield headline(place_of(first), "note", message)
    for pattern in (answer.narrower or answer).patterns:
        yield from (*_proof(pattern, pattern.steps, excerpts), Text())
    yield from _warnings(answer.notices)
    if answer.patterns:
        yield plain("The path is infeasible: no execution runs it.", "bold")
    else:
        yield plain("The path as typed is not ruled out. That is no proof that it can run.", "bold")


def _proof(pattern: Pattern, steps: Sequence[Step], excerpts: Excerpts) -> Iterator[Text]:
    last = steps[-1] if steps else NOWHERE
    yield headline(place_of(last), "infeasible", pattern.explanation)
    yield from excerpts.show(marks_of(steps), last.file)
    yield _fact("pattern", pattern.id)
    yield _fact("class", f"{pattern.kind}: {_CLASSES[pattern.kind]}")
    yield _fact("cause", ": ".join(filter(None, [pattern.cause, CAUSES.get(pattern.cause)])))
    yield _fact("solver", pattern.solver)
    if pattern.depends_on:
        yield _fact("depends on", ", ".join(pattern.depends_on))


def _candidate(obligation: Obligation, candidate: Candidate, excerpts: Excerpts) -> Iterator[Text]:
    start, size = obligation.start, counted(candidate.predicates, "predicate")
    yield headline(place_of(start), "note", f"{obligation.id} ({obligation.criterion}) is {obligation.verdict}")
    yield plain(f"  {describe(obligation, start.file)}")
    if candidate.is_open:
        skipped = f", after {counted(candidate.refuted, 'path')} proved infeasible" * bool(candidate.refuted)
        yield plain(f"  its candidate path has {size}{skipped}:")
    else:
        tried = counted(candidate.refuted, "path")
        yield plain(f"  no candidate among the {tried} tried; the shortest has {size}, and is infeasible:")
    yield from excerpts.show(marks_of(candidate.steps), start.file)


def _fact(name: str, value: str) -> Text:
    return Text.assemble(plain(f"  {name:12}", "dim"), plain(value))


def _listed(obligation: Obligation) -> Text:
    words = describe(obligation, obligation.start.file)
    return Text.assemble(plain(f"    {obligation.id}  {obligation.criterion}  ", "dim"), plain(words))


def _rest(obligations: Sequence[Obligation], most: int | None) -> Iterator[Text]:
    if most is not None and len(obligations) > most:
        yield plain(f"    and {counted(len(obligations) - most, 'more obligation')}; --all lists them", "dim")


def _warnings(notices: Sequence[Notice]) -> Iterator[Text]:
    return (headline(place_of_notice(each), "warning", each.message, each.slug) for each in notices)
