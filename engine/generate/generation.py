"""From an analysis to stored inputs, a suite of tests, and `feasible` verdicts."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from pathproof.analysis import Analysis, Progress
from pathproof.generate.build import Builder, check_platform
from pathproof.generate.campaign import Campaign, Limits
from pathproof.generate.goals import Goals
from pathproof.generate.selection import Case, choose_cases
from pathproof.generate.shapes import Shapes
from pathproof.generate.station import Station
from pathproof.generate.stored import Kept, Shelf
from pathproof.generate.suite import write_suite
from pathproof.generate.surface import Surface
from pathproof.measure.store import Store
from pathproof.model import GeneratedInput, Notice, Obligation, Result
from pathproof.wording import counted

_MOST_FAULTS_SHOWN = 8


class Request(NamedTuple):
    wanted: Sequence[Obligation]
    limits: Limits
    least_seconds: float  # For the search, however long the analysis and the build have taken.
    suite: Path
    libraries: Sequence[str] = ()


def generate(analysis: Analysis, request: Request, store: Store, progress: Progress) -> tuple[Result, int]:
    """`analysis.result` with what was found, and the number of tests in the suite."""
    check_platform()
    result, shelf = analysis.result, Shelf(analysis, store)
    earlier = shelf.inputs()
    progress("building", 0, 1)
    with tempfile.TemporaryDirectory(prefix="pathproof-", ignore_cleanup_errors=True) as folder:
        scratch = Store(Path(folder).resolve()).create()
        goals = Goals(analysis, request.wanted, scratch)
        units = goals.home_units(goals.open.values()) | {home for home, _ in earlier}
        if not units:
            return result, 0
        surface = Surface(analysis, units)
        shapes = {unit: Shapes(home, surface) for unit, home in surface.homes.items()}
        executables = Builder(surface, scratch, goals.probes, request.libraries).build(shapes)
        stations = [Station(shapes[unit], surface, executables[unit]) for unit in shapes]
        limits = request.limits._replace(deadline=max(request.limits.deadline, monotonic() + request.least_seconds))
        campaign = Campaign(surface, stations, goals, limits, progress)
        campaign.run(earlier, scratch.folder)
    progress("writing tests", 0, 1)
    cases = choose_cases(campaign.tests, campaign.faults.values(), surface)
    with shelf.locked():
        shelf.keep(Kept(each.shown, each.obligations, each.home.unit) for each in cases)
        write_suite(request.suite, cases, goals.obligations, surface, request.libraries)
    result = shelf.add_to(result)
    result.notices = [*result.notices, *sorted(campaign.notices)]
    if surface.uncallable and goals.open:
        names = ", ".join(sorted(surface.uncallable))
        message = f"no test calls {names} directly: it takes `...` or a type such as va_list, or is only inline"
        result.notices.append(Notice("not-callable", message))
    _add_faults(result, cases)
    return result, sum(each.shown.fault is None for each in cases)


def _add_faults(result: Result, cases: Sequence[Case]) -> None:
    """Those with the plainest inputs are shown, since they are the least likely to break a rule of the interface."""
    faults = sorted((each.shown for each in cases if each.shown.fault), key=_strangeness)
    result.inputs |= {each.name: each for each in faults}
    for each in faults[:_MOST_FAULTS_SHOWN]:
        assert each.fault
        doubt = ", if a caller may do what it does" * (each.record["argv"] is None)
        result.notices.append(each.fault._replace(message=f"{each.name} leads to {each.fault.message}{doubt}"))
    if rest := len(faults[_MOST_FAULTS_SHOWN:]):
        message = f"the suite and the JSON report hold {counted(rest, 'more input')} that crashed or were stopped"
        result.notices.append(Notice("crash", message))


def _strangeness(shown: GeneratedInput) -> tuple[bool, bool, int, str]:
    return shown.record["argv"] is None, bool(shown.record["assignments"]), len(shown.code), shown.name
