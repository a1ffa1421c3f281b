"""Marks the obligations that the recorded runs cover."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pathproof.facts.compilation import Compilation, display_path
from pathproof.measure.evidence import Witness
from pathproof.measure.plan import Plan
from pathproof.measure.recordings import Recordings, flag_file_name
from pathproof.measure.store import Probes, Store
from pathproof.measure.table import CROWDED, criterion_key, plans_of
from pathproof.model import Notice, Result, Verdict

if TYPE_CHECKING:
    from pathproof.analysis import Analysis


def add_coverage(analysis: "Analysis", compilations: Sequence[Compilation], store: Store) -> Result:
    """The analysis's result, with its verdicts, tests and notices brought up to date."""
    result, recordings = analysis.result, Recordings(store)
    plans = plans_of(analysis.program, compilations, store)
    witness = Witness(analysis.program, plans)
    analysed = set(compilations)
    builds = [each for each in store.builds() if each.compilation in analysed]
    probes = min((each.probes for each in builds if each.probes), default=Probes.NONE)
    needs = dict.fromkeys(result.criteria, Probes.BRANCHES)
    blind: Counter[str] = Counter()
    found = []
    for obligation in result.obligations:
        evidence = [witness.evidence(route) for route in analysis.routes[obligation.id]]
        needs[obligation.criterion] = max([needs[obligation.criterion], *(each.needs for each in evidence)])
        marks = [mark for each in evidence for mark in each.marks]
        if tests := {test for mark in marks for test in recordings.tests.get(mark, ())}:
            found.append((obligation, tests))
        elif not marks and obligation.verdict is not Verdict.INFEASIBLE:
            blind[obligation.criterion] += 1
    result.measured = tuple(
        name
        for name, needed in needs.items()
        if needed <= probes and (needed < Probes.ROUTES or criterion_key(name) in recordings.tests)
    )
    for obligation, tests in found:
        if obligation.criterion in result.measured or obligation.patterns:
            obligation.verdict, obligation.tests = Verdict.COVERED, tuple(sorted(tests - {""}))
    for name in result.criteria:
        if name not in result.measured:
            remedy = f"build and test again, from clean, under `pathproof run -c {name}`"
            result.notices.append(Notice("not-measured", f"the probes did not record {name}; {remedy}"))
        elif blind[name]:
            message = f"{blind[name]:,} of {name} pass code that takes no probe, and count as not covered"
            result.notices.append(Notice("unmeasurable", message))
    for build in builds:
        if build.failure:
            file = display_path(build.compilation.file)
            result.notices.append(Notice("no-probes", f"built without probes: {build.failure}", file))
    result.notices += _notices_on_runs(recordings, plans, compilations)
    return result


def _notices_on_runs(
    recordings: Recordings, plans: list[Plan], compilations: Sequence[Compilation]
) -> Iterator[Notice]:
    if not recordings.units:
        yield Notice("no-runs", "no program with probes has run yet")
    current = {plan.key for plan in plans}
    old = {name for key, name in recordings.units.items() if key not in current}
    for file in sorted({each.file for each in compilations}):
        if any(flag_file_name(0, file).endswith(f"0-{name}.flags") for name in old):
            message = "left out what tests recorded of another version of this file; `pathproof run --fresh` forgets it"
            yield Notice("stale-data", message, display_path(file))
    for file in recordings.damaged:
        message = "left out this file of the store, which is damaged; delete it and run the tests again"
        yield Notice("damaged-data", f"{display_path(file)}: {message}")
    for folder in recordings.incomplete:
        message = "a test could not record all that it ran; free some space, then use `pathproof run --fresh`"
        yield Notice("not-recorded", f"{display_path(folder)}: {message}")
    if CROWDED in recordings.tests:
        yield Notice("crowded-routes", "too many executions of one route were under way at once; some may be missed")
