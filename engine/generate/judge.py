"""Replays inputs, each in a fresh process. Nothing else can make an obligation feasible."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pathproof.generate.faults import Fault, describe_faults
from pathproof.generate.fitting import Fitted
from pathproof.generate.native import Driver
from pathproof.generate.station import Station
from pathproof.generate.wire import Job, Outcome, Run

_FILLS = (0, 0xBE)
_MOST_STEPS, _MOST_MILLISECONDS = 30_000_000, 2000


class Passed(NamedTuple):
    """An input that ran cleanly twice. A result or status that differed between the two is None."""

    fitted: Fitted
    packed: bytes
    marks: frozenset[int]
    results: tuple[int | None, ...]
    has_exited: bool
    status: int | None


class Judgement(NamedTuple):
    passed: list[Passed]
    faults: list[Fault]
    is_whole: bool = True  # Both replays came to the last input.


def replay(station: Station, inputs: Sequence[bytes], wait: Callable[[Sequence[Driver]], None]) -> Judgement:
    """The two replays differ in addresses and in what unset memory holds. Only what both show counts."""
    forms = station.settled_forms(inputs)
    if not forms:
        return Judgement([], [])
    drivers = [station.start(Job(list(forms), _MOST_STEPS, _MOST_MILLISECONDS, fill=fill)) for fill in _FILLS]
    wait(drivers)
    runs = [each.finish() for each in drivers]
    passed, failed = [], []
    for (packed, fitted), one, other in zip(forms.items(), *runs, strict=False):
        if fault := next((each for each in (one, other) if each.outcome is not Outcome.FINISHED), None):
            failed.append((fitted, fault))
        elif (one.has_exited, len(one.results)) == (other.has_exited, len(other.results)):
            passed.append(_agreed(fitted, packed, one, other))
    faults = describe_faults(station.executable, station.compilation, failed)
    return Judgement(passed, faults, all(len(each) == len(forms) for each in runs))


def _agreed(fitted: Fitted, packed: bytes, one: Run, other: Run) -> Passed:
    results = tuple(
        first if first == second else None for first, second in zip(one.results, other.results, strict=True)
    )
    status = one.detail if one.detail == other.detail else None
    return Passed(fitted, packed, one.marks & other.marks, results, one.has_exited, status)
