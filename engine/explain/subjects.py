"""Explains an obligation, a pattern or a line, proving no more of the program than that takes."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from pathproof.analysis import Analysis
from pathproof.explain.callers import opening_entries
from pathproof.explain.candidates import Candidate, find_candidates
from pathproof.explain.places import Place, points_at, read_place
from pathproof.facts.errors import UserError
from pathproof.measure.store import Store
from pathproof.model import GeneratedInput, Notice, Obligation, Pattern, PatternClass, Verdict
from pathproof.routes import HIDDEN, Route
from pathproof.verdicts import all_verdicts

MOST_CANDIDATES = 5
_ID = re.compile(r"p?[0-9a-f]{4,}")
_SAME_OPTIONS = "give the sources and the options (-c, --entry, --rules) of the report that showed it"


@dataclass(frozen=True)
class Explanation:
    obligations: tuple[Obligation, ...]
    patterns: tuple[Pattern, ...]
    settled: Mapping[str, list[Obligation]]  # By the id of each pattern.
    candidates: Mapping[str, Candidate]  # By the id of an open obligation.
    open_under: Mapping[str, tuple[str, ...]]  # For one that rests on callers: entries that do not rule it out.
    functions: tuple[str, ...]  # `settled` holds only what starts in these. None means all.
    notices: tuple[Notice, ...]
    inputs: Mapping[str, GeneratedInput]  # By name, those that make the obligations feasible.


def read_subject(subject: str) -> Place | str:
    """A place, or the start of an id."""
    if _ID.fullmatch(subject):
        return subject
    if place := read_place(subject):
        return place
    cause = f"`{subject}` is neither an id nor FILE:LINE"
    raise UserError("usage", cause, "name what to explain first: pathproof explain parser.c:120 parser.c")


def explain(analysis: Analysis, subject: str, measured: Store | None = None, every_path: bool = False) -> Explanation:
    """Verdicts include the coverage that is recorded in `measured`, and what stored inputs ran."""
    wanted = read_subject(subject)
    if isinstance(wanted, str) and wanted.startswith("p"):
        names = None
    elif not analysis.has_result:
        routes = analysis.narrowed(analysis.options.functions).routes
        names = named_obligations(analysis, routes, wanted)
        analysis = _narrowed(analysis, routes, names)
    elif isinstance(wanted, str):
        names = {_completed(wanted, [each.id for each in analysis.result.obligations])}
    else:
        names = _passing(analysis, analysis.routes, wanted)
    result = all_verdicts(analysis, measured)
    settled = result.settled_by()
    if names is None:
        cited = {_completed(subject, settled)}
        obligations = [each for name in cited for each in settled[name]]
    else:
        obligations = [each for each in result.obligations if each.id in names]
        cited = {name for each in obligations for name in each.patterns}
    patterns = tuple(each for each in result.patterns.values() if each.id in cited)
    by_callers = {each.id for each in patterns if each.kind in (PatternClass.CALLER, PatternClass.INTERPROCEDURAL)}
    still_open = [each for each in obligations if each.verdict is Verdict.UNKNOWN]
    still_open.sort(key=lambda each: len(each.steps))
    return Explanation(
        tuple(obligations),
        patterns,
        {each.id: settled[each.id] for each in patterns},
        find_candidates(
            analysis,
            {each.id: analysis.routes[each.id] for each in still_open[: None if every_path else MOST_CANDIDATES]},
        ),
        opening_entries(analysis, [each for each in obligations if by_callers.intersection(each.patterns)]),
        analysis.options.functions,
        tuple(result.notices),
        {each.input: result.inputs[each.input] for each in obligations if each.input},
    )


def named_obligations(analysis: Analysis, routes: Mapping[str, list[Route]], subject: Place | str) -> set[str]:
    return {_completed(subject, routes)} if isinstance(subject, str) else _passing(analysis, routes, subject)


def _completed(start: str, known: Collection[str]) -> str:
    found = sorted(each for each in known if each.startswith(start))
    if len(found) > 1:
        raise UserError("unknown-id", f"several ids start with `{start}`", f"give more of it, as in {found[0]}")
    if not found:
        noun = "pattern" if start.startswith("p") else "obligation"
        raise UserError("unknown-id", f"no {noun} has the id `{start}`", _SAME_OPTIONS)
    return found[0]


def _passing(analysis: Analysis, routes: Mapping[str, list[Route]], place: Place) -> set[str]:
    """The obligations that show a step there."""
    points = set(points_at(analysis.program, place))
    if place.outcome:
        # A line's outcome is that of a decision, and most criteria ask for those of its conditions.
        bodies = {analysis.program.points[each].body for each in points}
        points |= {outcome for body in bodies for outcome, decided in body.decided.items() if decided in points}
    found = {
        name
        for name, each in routes.items()
        if any(point in points and role != HIDDEN for route in each for role, point, _ in route)
    }
    if not found:
        cause = f"no obligation of {', '.join(analysis.criteria)} has a step here"
        step = analysis.steps.step(min(points))
        raise UserError("no-obligation", cause, "-c all-nodes has one for every statement", step.file, place.line)
    return found


def _narrowed(analysis: Analysis, routes: Mapping[str, list[Route]], names: set[str]) -> Analysis:
    """Keeps all that passes the functions of these obligations, so that the prover is asked what `analyze` asks it."""
    if "routes" in vars(analysis) or analysis.options.functions:
        return analysis
    points = analysis.program.points
    passed = {name: {points[each.point].body.name for route in own for each in route} for name, own in routes.items()}
    concerned = {function for name in names for function in passed[name]}
    needed = {function for each in passed.values() if each & concerned for function in each}
    # The proofs of a part may differ from the stored ones of the whole, so it pays only if it is small.
    if 2 * sum(each <= needed for each in passed.values()) > len(passed):
        return analysis
    return analysis.narrowed(tuple(sorted(needed)))
