"""The text report. Each cause is shown once, and the figures come last, where the eye lands."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import nlargest
from typing import TextIO, TypeVar

from rich.text import Text

from pathproof.model import NOWHERE, Excuse, ExcuseState, GeneratedInput, Obligation, Pattern, Result, Step, Verdict
from pathproof.predict import chances
from pathproof.report.coverage import grouped, measured_obligations
from pathproof.report.diagnostics import Excerpts, Mark, console_for, headline, plain, print_lines
from pathproof.report.phrases import (
    describe,
    describe_contradiction,
    describe_excuse,
    describe_step,
    describe_unlisted,
    place_of,
    place_of_notice,
    steps_to_show,
)
from pathproof.report.terminal_tables import tables
from pathproof.wording import counted

Item = TypeVar("Item")

_PATTERNS_SHOWN = 50
_PATTERNS_BESIDE_GAPS = 10
_SHOWN_PER_CAUSE = 4
_SHOWN_PER_LIST = 20


def write_text(result: Result, out: TextIO, show_all: bool = False) -> None:
    console = console_for(out)
    report = _Report(result, show_all)
    for section in (report.patterns(), report.excuses(), report.inputs(), report.left_to_test(), report.notices()):
        print_lines(console, section)
    for table in tables(result, None if show_all else _SHOWN_PER_LIST):
        console.print(table)
        console.print()
    print_lines(console, report.contradictions())
    console.print(report.conclusion())
    summary = result.summary().values()
    if feasible := sum(each.feasible for each in summary):
        unknown = sum(each.unknown for each in summary)
        console.print(plain(f"Generated inputs ran {counted(feasible, 'obligation')}; {unknown:,} unknown.", "bold"))


class _Report:
    def __init__(self, result: Result, show_all: bool) -> None:
        self.result = result
        self.show_all = show_all
        self.excerpts = Excerpts()

    def patterns(self) -> Iterator[Text]:
        """Of many, those that rule out a branch or statement come first: they are the likeliest faults in the code."""
        settled = self.result.settled_by()

        def weight(name: str) -> tuple[bool, int]:
            return any(len(each.steps) == 1 for each in settled[name]), len(settled[name])

        most = len(settled) if self.show_all else _PATTERNS_BESIDE_GAPS if self.result.measured else _PATTERNS_SHOWN
        chosen = set(nlargest(most, settled, weight))
        for name in settled:
            if name in chosen:
                yield from self._pattern(self.result.patterns[name], settled[name])
        if rest := len(settled) - len(chosen):
            yield plain(f"and {counted(rest, 'more pattern')}; --all or --format html shows them", "dim")
            yield Text()

    def excuses(self) -> Iterator[Text]:
        excused = self.result.excused_by()

        def show(excuse: Excuse) -> Iterator[Text]:
            place, listed = f"{excuse.file}:{excuse.line}", excused[excuse.id]
            if excuse.state is ExcuseState.APPLIED:
                yield headline(place, "note", describe_excuse(excuse))
                listed = [each for each in listed if each.is_excused]
            else:
                yield headline(place, "warning", describe_excuse(excuse), f"{excuse.state}-excuse")
            if excuse.advice:
                yield headline(place, "note", excuse.advice)
            if excuse.state is ExcuseState.COVERED:
                listed = [each for each in listed if each.verdict is Verdict.COVERED]
            yield from self._listed(listed, excuse.file)
            yield Text()

        applied = [each for each in self.result.excuses.values() if each.state is ExcuseState.APPLIED]
        yield from self._some(applied, _SHOWN_PER_LIST, show, "excuse")
        for excuse in self.result.excuses.values():
            if excuse.state is not ExcuseState.APPLIED:
                yield from show(excuse)

    def inputs(self) -> Iterator[Text]:
        """Only on request, or when one contradicts a proof: the suite holds them all."""
        made_feasible = grouped((each for each in self.result.obligations if each.input), lambda each: each.input or "")
        for name, own in made_feasible.items():
            if self.show_all or any(each.is_contradicted for each in own):
                yield from generated_input(self.result.inputs[name], own[0].start, self._listed(own, own[0].start.file))

    def left_to_test(self) -> Iterator[Text]:
        left = [each for each in measured_obligations(self.result) if each.is_left_to_test]
        state = "left to test"
        if self.result.inputs:
            left = [each for each in self.result.obligations if each.is_left_to_test and not each.input]
            state = "left to test, with no input,"
        groups = grouped(sorted(left, key=lambda each: each.start), lambda each: (each.start.file, each.function))
        by_id = chances(self.result.obligations) if left else {}

        def show(key: tuple[str, str]) -> Iterator[Text]:
            first = groups[key][0].start
            yield headline(place_of(first), "note", f"{counted(len(groups[key]), 'obligation')} {state} in {key[1]}")
            yield from self._listed(sorted(groups[key], key=lambda each: by_id[each.id]), key[0])
            yield Text()

        yield from self._some(sorted(groups, key=lambda key: -len(groups[key])), _SHOWN_PER_LIST, show, "function")
        if len(groups) > _SHOWN_PER_LIST and not self.show_all:
            yield Text()

    def notices(self) -> Iterator[Text]:
        for notice in self.result.notices:
            yield headline(place_of_notice(notice), "warning", notice.message, notice.slug)
        yield from self._some(
            sorted(self.result.unlisted, key=lambda each: -each.count),
            _SHOWN_PER_CAUSE,
            lambda each: [headline("pathproof", "warning", describe_unlisted(each), "unlisted")],
            "such count",
        )
        if self.result.notices or self.result.unlisted:
            yield Text()

    def contradictions(self) -> Iterator[Text]:
        for obligation in self.result.obligations:
            if obligation.is_contradicted:
                yield from contradiction(obligation, self.excerpts)
                yield Text()

    def conclusion(self) -> Text:
        summary = self.result.summary().values()
        total, infeasible = sum(each.total for each in summary), sum(each.infeasible for each in summary)
        if contradicted := sum(each.is_contradicted for each in self.result.obligations):
            return plain(
                f"CONTRADICTION: tests ran {counted(contradicted, 'obligation')} proved infeasible.", "bold red"
            )
        if not infeasible:
            return plain(f"Nothing was proved infeasible among {counted(total, 'obligation')}.", "bold")
        patterns = counted(len(self.result.patterns), "pattern")
        return plain(f"{infeasible:,} of {counted(total, 'obligation')} proved infeasible, by {patterns}.", "bold")

    def _pattern(self, pattern: Pattern, settled: list[Obligation]) -> Iterator[Text]:
        steps = steps_to_show(pattern, settled)
        last = steps[-1] if steps else NOWHERE
        yield headline(place_of(last), "infeasible", pattern.explanation, pattern.cause)
        yield from self.excerpts.show(marks_of(steps), last.file)
        reads = f", which reads {', '.join(pattern.depends_on)}" if pattern.depends_on else ""
        yield plain(f"  pattern {pattern.id} ({pattern.kind}{reads}) settles {counted(len(settled), 'obligation')}:")
        yield from self._listed(settled, last.file)
        yield Text()

    def _listed(self, obligations: Sequence[Obligation], here: str) -> Iterator[Text]:
        width = max(map(len, self.result.criteria), default=0)

        def show(each: Obligation) -> list[Text]:
            return [
                Text.assemble(plain(f"    {each.id}  {each.criterion:{width}}  ", "dim"), plain(describe(each, here)))
            ]

        return self._some(obligations, _SHOWN_PER_CAUSE, show, "obligation")

    def _some(
        self, items: Sequence[Item], most: int, show: Callable[[Item], Iterable[Text]], noun: str
    ) -> Iterator[Text]:
        shown = items if self.show_all else items[:most]
        for item in shown:
            yield from show(item)
        if len(shown) < len(items):
            yield plain(f"    and {counted(len(items) - len(shown), f'more {noun}')}; --all lists them", "dim")


def marks_of(steps: Sequence[Step]) -> list[Mark]:
    return [
        Mark(step.file, step.line, step.column, step.width, f"({number}) " * (len(steps) > 1) + describe_step(step))
        for number, step in enumerate(steps, 1)
    ]


def generated_input(shown: GeneratedInput, start: Step, obligations: Iterable[Text]) -> Iterator[Text]:
    yield headline(place_of(start), "note", f"feasible: the generated {shown.name} ran")
    yield from obligations
    yield plain("  Its statements:")
    yield from (plain(f"    {line}") for line in shown.code.split("\n"))
    yield Text()


def contradiction(obligation: Obligation, excerpts: Excerpts) -> Iterator[Text]:
    place = place_of(obligation.start)
    yield headline(place, "error", describe_contradiction(obligation), "contradiction")
    yield from excerpts.show(marks_of(obligation.steps), obligation.start.file)
    remedy = "either the tests break an assumption (--entry, or undefined behaviour), or the proof is wrong: report it"
    yield headline(place, "note", remedy)
