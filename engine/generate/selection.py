"""Chooses few tests that cover all that was found, and gives each a name and its C text."""

import heapq
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import NamedTuple

from pathproof.generate.campaign import Test
from pathproof.generate.case_text import Expected, statements
from pathproof.generate.faults import Fault
from pathproof.generate.fitting import Fitted
from pathproof.generate.inputs import to_record
from pathproof.generate.surface import Home, Surface
from pathproof.model import GeneratedInput, Notice

_BYTES_WORTH_A_TEST = 400


class Case(NamedTuple):
    home: Home
    shown: GeneratedInput
    obligations: list[str]  # Those that it is for. Each has one test.


def choose_cases(tests: Sequence[Test], faults: Iterable[Fault], surface: Surface) -> list[Case]:
    left = {name for each in tests for name in each.covers}
    cases = []
    # The plainest test that runs an obligation is the one shown for it.
    for passed, covers in sorted(smallest_cover(tests), key=lambda each: len(each.passed.packed)):
        expected = Expected(passed.results, passed.has_exited, passed.status)
        cases.append(Case(passed.fitted.home, _shown(passed.fitted, surface, expected), sorted(covers & left)))
        left -= covers
    cases += (Case(fitted.home, _shown(fitted, surface, Expected(), notice), []) for fitted, notice in faults)
    return sorted({each.shown.name: each for each in reversed(cases)}.values(), key=lambda each: each.shown.name)


def smallest_cover(tests: Sequence[Test]) -> list[Test]:
    """Greedy, and then without those that the later choices have made needless."""
    left = {name for each in tests for name in each.covers}

    def cost(number: int) -> float:
        return -len(tests[number].covers & left) / (_BYTES_WORTH_A_TEST + len(tests[number].passed.packed))

    queue = sorted((cost(number), number) for number in range(len(tests)))
    chosen = []
    while left:
        _, number = heapq.heappop(queue)
        if queue and cost(number) > queue[0][0]:
            heapq.heappush(queue, (cost(number), number))
        else:
            chosen.append(tests[number])
            left -= tests[number].covers
    times = Counter(name for each in chosen for name in each.covers)
    kept = []
    for test in sorted(chosen, key=lambda each: -len(each.passed.packed)):
        if all(times[name] > 1 for name in test.covers):
            times.subtract(test.covers)
        else:
            kept.append(test)
    return kept


def _shown(fitted: Fitted, surface: Surface, expected: Expected, fault: Notice | None = None) -> GeneratedInput:
    given = fitted.given
    record = to_record(given)
    function = fitted.home.entries[given.calls[-1].function].name if given.calls else "main"
    digest = sha256(json.dumps([record, fitted.home.unit]).encode()).hexdigest()[:10]
    name = f"{'fault' if fault else 'test'}_{function}_{digest}"
    return GeneratedInput(name, "\n".join(statements(fitted, surface, expected)), record, fault)
