"""Does the number of predicates predict infeasibility? Prints the tables of docs/figures.md.

    python benchmarks/study.py PROGRAM... --data FOLDER [--write]

A program is a C file, or a folder as benchmarks/subjects.py describes, where `tests.txt` is optional.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score
from study_data import ASSOCIATIONS, PATHS, RAN, TURNS, Subject, load
from study_model import FIRST, fit, left_out, loss, sample_of, select, weights_of

from pathproof.generate.order import Order
from pathproof.model import Obligation, Verdict, tally

ROOT = Path(__file__).parents[1]
BINS = {"0-1": 0, "2": 2, "3": 3, "4": 4, "5-6": 5, "7-9": 7, "10+": 10}  # By their lowest counts of predicates.
CHANCES = (0, 0.05, 0.1, 0.2, 0.4, 0.6, 1)
_RESAMPLES = 2000
_SMALLEST_CLASS = 5  # A program with fewer on one side gives no AUC.


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print()


def interval(by_program: Sequence, statistic: Callable[[np.ndarray], float] = np.mean) -> tuple[float, float, float]:
    """With its 95% limits. Whole programs are resampled, since the obligations of one are far from independent."""
    values = np.array(by_program)
    draws = np.random.default_rng(0).integers(len(values), size=(_RESAMPLES, len(values)))
    with np.errstate(invalid="ignore"):
        low, high = np.nanpercentile([statistic(values[each]) for each in draws], (2.5, 97.5))
    return statistic(values), low, high


def shown(estimate: tuple[float, float, float], layout: str = ".2f") -> str:
    return "{0:{3}} ({1:{3}} to {2:{3}})".format(*estimate, layout)


def ratio(pairs: np.ndarray) -> float:
    return pairs[:, 0].sum() / pairs[:, 1].sum()


def mean_auc(by_program: Iterable[tuple[Sequence[bool], Sequence[float]]]) -> str:
    usable = [each for each in by_program if _SMALLEST_CLASS <= sum(each[0]) <= len(each[0]) - _SMALLEST_CLASS]
    return shown(interval([roc_auc_score(*each) for each in usable])) if usable else "-"


def of_criterion(subjects: Sequence[Subject], criterion: str) -> list[list[Obligation]]:
    return [[each for each in subject.obligations if each.criterion == criterion] for subject in subjects]


def shares(subjects: Sequence[Subject], criterion: str, title: str, axes) -> None:
    """The true share lies between the proved one and that with every unknown added."""
    names, bounds, rows = [], [], []
    for name, (low, high) in zip(BINS, pairwise([*BINS.values(), np.inf]), strict=True):
        groups = of_criterion(subjects, criterion)
        tallies = [tally(each for each in group if low <= each.predicates < high) for group in groups]
        if total := sum(each.total for each in tallies):
            least = interval([(each.infeasible, each.total) for each in tallies], ratio)
            most = interval([(each.infeasible + each.unknown, each.total) for each in tallies], ratio)
            names.append(name), bounds.append((least, most))
            rows.append((name, f"{total:,}", shown(least, ".0%"), shown(most, ".0%")))
    table((f"Predicates, {criterion}", "Paths", "Proved", "Proved or unknown"), rows)
    least, most = 100 * np.array(bounds).transpose(1, 2, 0)
    axes.bar(names, least[0], color="#3b6ea5", label="proved infeasible")
    axes.bar(names, most[0] - least[0], bottom=least[0], color="#c9d7e8", label="unknown")
    axes.vlines(names, least[1], most[2], color="black", linewidth=1, label="95% limits of both")
    axes.set(title=f"Du-paths {title.lower()}", xlabel="predicates", ylabel="% of paths", ylim=(0, 100))
    axes.legend(loc="upper left", frameon=False)


def trends(subjects: Sequence[Subject]) -> None:
    def auc(criterion: str, infeasible: Sequence[Verdict], feasible: Sequence[Verdict]) -> str:
        groups = of_criterion(subjects, criterion)
        kept = ([each for each in group if each.verdict in (*infeasible, *feasible)] for group in groups)
        return mean_auc(
            ([one.verdict in infeasible for one in each], [one.predicates for one in each]) for each in kept
        )

    proved, unknown = [Verdict.INFEASIBLE], [Verdict.UNKNOWN]
    readings = (proved, RAN), (proved, [*RAN, *unknown]), (proved + unknown, RAN)
    criteria = (*PATHS.values(), *ASSOCIATIONS.values())
    rows = [(f"`{name}`", *(auc(name, *each) for each in readings)) for name in criteria]
    table(("AUC of the count", "Unknowns left out", "Taken as feasible", "Taken as infeasible"), rows)


def first_choices(subjects: Sequence[Subject]) -> None:
    """Of an association with some paths that ran and some that did not: did the path that is tried first run?"""
    rows = []
    for title, criterion in PATHS.items():
        means, count = [], 0
        for group in of_criterion(subjects, criterion):
            paths = defaultdict(list)
            for each in group:
                paths[each.start, each.steps[-1], each.variables].append((each.predicates, each.verdict in RAN))
            mixed = [np.array(each) for each in paths.values() if len({ran for _, ran in each}) == 2]
            chances = [(each[each[:, 0] == each[:, 0].min(), 1].mean(), each[:, 1].mean()) for each in mixed]
            means += [np.mean(chances, axis=0)] if chances else []
            count += len(mixed)
        if means:
            fewest, random = np.array(means).T
            rows.append((title, count, f"{fewest.mean():.0%}", f"{random.mean():.0%}"))
            rows[-1] += (shown(interval(100 * (fewest - random)), "+.0f"),)
    table(("First path ran", "Associations", "Fewest predicates", "Random", "Difference, in points"), rows)


def predictor(subjects: Sequence[Subject], axes) -> dict[str, float]:
    samples = [sample_of(each) for each in subjects]
    labels = [each.never_ran for each in samples]
    rates = [each.mean() for each in labels]
    models = {
        "The same chance for all": [np.full(len(each), np.delete(rates, at).mean()) for at, each in enumerate(labels)],
        "Predicate count": left_out(samples, lambda _: FIRST),
        "With the chosen features": (chances := left_out(samples, select)),
    }
    rows = [
        (name, mean_auc(zip(labels, each, strict=True)), f"{loss(samples, each):.3f}") for name, each in models.items()
    ]
    table(("Model", "AUC", "Log loss"), rows)
    table(
        ("Program", "Never ran", "Predicted", "AUC"),
        [
            (subject.name, f"{ran.mean():.0%}", f"{chance.mean():.0%}", mean_auc([(ran, chance)]).split()[0])
            for subject, ran, chance in zip(subjects, labels, chances, strict=True)
        ],
    )
    weight, label, chance, points = weights_of(labels), np.concatenate(labels), np.concatenate(chances), []
    for low, high in pairwise(CHANCES):
        if (inside := (low <= chance) & (chance < high)).any():
            points.append(
                [inside.sum(), *(np.average(each[inside], weights=weight[inside]) for each in (chance, label))]
            )
    table(("Obligations", "Mean chance", "Never ran"), [(f"{n:,}", f"{a:.0%}", f"{b:.0%}") for n, a, b in points])
    axes.plot((0, 100), (0, 100), ":", color="grey")
    axes.plot(*100 * np.array(points).T[1:], "o-", color="#3b6ea5")
    axes.set(title="Calibration on unseen programs", xlabel="predicted %", ylabel="% that never ran")
    return fit(samples, select(samples))


def orders(subjects: Sequence[Subject], axes) -> None:
    curves = {order: np.array([100 * np.mean(each.reached[order], axis=0) for each in subjects]) for order in Order}
    marks, rows = (TURNS // 10, TURNS // 4, TURNS // 2, TURNS), []
    for order, curve in curves.items():
        lead = shown(interval((curves[Order.PREDICATES] - curve).mean(axis=1)), "+.1f")
        rows.append(
            (order, *(f"{curve[:, at].mean():.0f}%" for at in marks), "" if order is Order.PREDICATES else lead)
        )
        axes.plot(curve.mean(axis=0), label=order)
    table(("Order", *(f"{at} turns" for at in marks), "Lead of fewest predicates, in points"), rows)
    axes.set(title="The solver's order", xlabel="turns", ylabel="% of feasible obligations reached", ylim=(0, 100))
    axes.legend(loc="lower right", frameon=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", type=Path, nargs="+")
    parser.add_argument("--data", type=Path, required=True, help="keeps the measurements, and reuses those it holds")
    parser.add_argument("--time", type=int, default=30, help="seconds of `pathproof generate` for each program")
    parser.add_argument("--write", action="store_true", help="replace the predictor's weights, and the plot")
    arguments = parser.parse_args()
    if len(arguments.programs) < 3:
        parser.error("leaving programs out of the fit takes at least three")
    if missing := [each for each in arguments.programs if not each.exists()]:
        parser.error(f"{missing[0]} does not exist")
    arguments.data.mkdir(parents=True, exist_ok=True)
    subjects = [load(each, arguments.data, arguments.time) for each in arguments.programs]
    tallies = {each.name: tally(each.obligations) for each in subjects}
    rows = [
        (name, total, proved, tested + found, left) for name, (total, proved, tested, found, left) in tallies.items()
    ]
    table(("Program", "Obligations", "Proved", "Ran", "Unknown"), rows)
    figure = Figure(figsize=(9, 6.6), layout="constrained")
    top, bottom = figure.subplots(2, 2)
    for (title, criterion), axes in zip(PATHS.items(), top, strict=True):
        shares(subjects, criterion, title, axes)
    trends(subjects)
    first_choices(subjects)
    weights = predictor(subjects, bottom[0])
    orders(subjects, bottom[1])
    print(lines := "".join(f"{name} = {weight:.3f}\n" for name, weight in weights.items()))
    if arguments.write:
        (ROOT / "engine/predict/weights.toml").write_text(f"# Written by benchmarks/study.py --write.\n{lines}")
        figure.savefig(ROOT / "docs/images/study.png", dpi=100)


if __name__ == "__main__":
    main()
