"""Finds inputs with Z3. They are only candidates, and a search that fails proves nothing."""

from collections.abc import Iterable, Iterator, Sequence

from pathproof.analysis import Analysis
from pathproof.generate.inputs import Input
from pathproof.generate.solve.search import Search
from pathproof.model import Obligation


def solve(
    analysis: Analysis,
    obligations: Iterable[Obligation],
    *,
    deadline: float,
    seed: int = 0,
    seeds: Sequence[Input] = (),
) -> Iterator[Input]:
    """Each input as it is found, until the `time.monotonic()` deadline or until the search stops making progress.

    `seeds` are inputs that reach far, such as those that mutation kept. The search branches off their paths too, which
    saves it from finding the way there again.
    """
    return Search(analysis, obligations, seed).inputs(deadline, seeds)
