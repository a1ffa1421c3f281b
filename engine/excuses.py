"""Lays testers' excuses over a result. They never change a verdict."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from pathproof.analysis import Analysis
from pathproof.excuses_file import WrittenExcuse, WrittenStep, read_excuses
from pathproof.excuses_markers import Marker, read_markers
from pathproof.facts.compilation import display_path
from pathproof.model import Excuse, ExcuseState, Notice, Obligation, Result, Step, Verdict
from pathproof.report.flow import Flows, Place
from pathproof.settings import EXCUSES_FILE, Settings

Match = tuple[Excuse, Sequence[Obligation]]


def written_excuses(settings: Settings) -> list[WrittenExcuse]:
    """Only the default file may be absent."""
    return read_excuses(settings.excuses or EXCUSES_FILE) if settings.excuses or EXCUSES_FILE.exists() else []


def apply_excuses(result: Result, analysis: Analysis, settings: Settings) -> Result:
    matches: list[Match] = []
    if written := written_excuses(settings):
        matcher = _Matcher(result, Flows(analysis.program), settings)
        matches += filter(None, (matcher.match(number, each) for number, each in enumerate(written, 1)))
    notices: list[Notice] = []
    for file in sorted({step.file for each in result.obligations for step in each.steps}):
        found = list(read_markers(file))
        notices += [each for each in found if isinstance(each, Notice)]
        matches += _match_markers(file, [each for each in found if isinstance(each, Marker)], result)
    excuse_of = {each.id: excuse.id for excuse, excused in reversed(matches) for each in excused}
    return replace(
        result,
        obligations=[
            replace(each, excuse=excuse_of[each.id]) if each.id in excuse_of else each for each in result.obligations
        ],
        excuses={excuse.id: excuse for excuse, _ in matches},
        notices=result.notices + notices,
    )


def _state(excused: Sequence[Obligation], expects_some_covered: bool = False) -> ExcuseState:
    verdicts = {each.verdict for each in excused}
    is_needed = bool(verdicts & {Verdict.UNKNOWN, Verdict.FEASIBLE})
    if Verdict.COVERED in verdicts and not (expects_some_covered and is_needed):
        return ExcuseState.COVERED
    return ExcuseState.APPLIED if is_needed else ExcuseState.NEEDLESS


def _match_markers(file: str, markers: list[Marker], result: Result) -> Iterator[Match]:
    on_line: dict[int, list[tuple[Step, Obligation]]] = defaultdict(list)
    for obligation in result.obligations if markers else ():
        for step in obligation.steps:
            if step.file == file:
                on_line[step.line].append((step, obligation))
    for marker in markers:
        here = (each for line in marker.lines for each in on_line[line])
        excused = [each for step, each in here if step.outcome is not None or not marker.only_branches]
        if excused:
            # A branch marker cannot say which outcome it means, so the other one is expected to run.
            state = _state(excused, expects_some_covered=marker.only_branches)
            name = f"{file}:{marker.lines.start}"
            yield Excuse(name, marker.reason, file, marker.lines.start, state), excused


class _Matcher:
    def __init__(self, result: Result, flows: Flows, settings: Settings) -> None:
        self.result, self.flows, self.settings = result, flows, settings
        self.path = display_path(settings.excuses or EXCUSES_FILE)
        self.analysed_files = {each.function.span.file for named in flows.by_name.values() for each in named}
        self.outcomes_before = cache(flows.outcomes_before)

    def match(self, number: int, written: WrittenExcuse) -> Match | None:
        """None if it is about something that this run leaves out."""
        if not self._is_in_view(written):
            return None
        excuse = Excuse(f"e{number}", written.reason, self.path, written.line, ExcuseState.STALE)
        if written.obligation:
            if written.obligation not in self.by_id:
                return excuse._replace(advice=f"there is no obligation {written.obligation}; excuse it anew"), ()
            excused = [self.by_id[written.obligation]]
            places = [(step.function, step[:3]) for step in excused[0].steps]
        else:
            pattern = [(step, step.places(self.flows)) for step in written.steps]
            for step, found in pattern:
                if not found:
                    outcome = f" with the outcome {step.outcome}" if step.outcome else ""
                    return excuse._replace(advice=f"{step.function} has no `{step.text}`{outcome}"), ()
            places = [(step.function, place) for step, found in pattern for place in found]
            candidates = self.by_function[written.steps[0].function]
            excused = [each for each in candidates if self._needs(each, pattern)]
            excused = [each for each in excused if written.criterion in (None, each.criterion)]
        if written.code not in (None, code := self.flows.fingerprint(places)):
            return excuse._replace(advice=f'its code has changed; if the reason still holds, set code = "{code}"'), ()
        return (excuse._replace(state=_state(excused)), excused) if excused else None

    def _is_in_view(self, written: WrittenExcuse) -> bool:
        files = filter(None, (written.file, *(step.file for step in written.steps)))
        return (
            written.criterion in (None, *self.result.criteria)
            and (not self.settings.functions or written.function in (None, *self.settings.functions))
            and all(
                self.settings.scope.holds(file) and (file in self.analysed_files or not Path(file).exists())
                for file in files
            )
        )

    def _needs(self, obligation: Obligation, pattern: Sequence[tuple[WrittenStep, list[Place]]]) -> bool:
        """Whether each run of the obligation passes the pattern's steps, in order."""
        for index, step in enumerate(obligation.steps):
            passed = iter((*self.outcomes_before(step), *obligation.steps[index:]))
            if all(any(each[:3] in places and wanted.reads_as(each) for each in passed) for wanted, places in pattern):
                return True
        return False

    @cached_property
    def by_id(self) -> dict[str, Obligation]:
        return {each.id: each for each in self.result.obligations}

    @cached_property
    def by_function(self) -> dict[str, list[Obligation]]:
        found = defaultdict(list)
        for obligation in self.result.obligations:
            for function in {step.function for step in obligation.steps}:
                found[function].append(obligation)
        return found
