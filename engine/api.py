"""The Python interface. `pathproof` exports its names, and docs/api.md describes them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from pathproof import graphs
from pathproof.analysis import Analysis, Progress
from pathproof.explain.paths import PathVerdict, check_path
from pathproof.explain.subjects import Explanation, explain
from pathproof.facts.errors import UserError
from pathproof.measure.store import Store
from pathproof.model import Obligation, Pattern, PatternClass, Result, Verdict
from pathproof.query import Answer, ask
from pathproof.report.publish import check_destination, tailor, write_report
from pathproof.settings import Settings, load_settings, read_options
from pathproof.toml_tables import Table
from pathproof.verdicts import all_verdicts, measured_compilations

if TYPE_CHECKING:
    from networkx import DiGraph, MultiDiGraph

File = str | PathLike[str]
Names = str | Sequence[str]


class Keywords(TypedDict, total=False):
    """Each means what its key does in pathproof.toml."""

    criteria: Names
    entries: Names
    unit: bool
    stubs: Names
    functions: Names
    rules: File | Sequence[File]
    engine: str
    effort: str
    limit: int
    jobs: int
    include: Names
    exclude: Names
    excuses: File


def analyze(
    sources: File | Sequence[File] = (),
    *,
    build: File | None = None,
    flags: Names = (),
    config: File | None = None,
    progress: Progress | None = None,
    **options: Unpack[Keywords],
) -> Project:
    """As `pathproof analyze`, with the same defaults from pathproof.toml. The work is done when a result is read."""
    settings = _settings({"sources": sources, "build": build, "flags": flags, **options}, config)
    return Project(Analysis(settings.compilations(), settings.options, progress, store=Store.find().folder), settings)


def analyze_measured(
    store: File | None = None,
    *,
    config: File | None = None,
    progress: Progress | None = None,
    **options: Unpack[Keywords],
) -> Project:
    """As `pathproof report`: what `pathproof run` built, with the coverage of its tests."""
    settings, measured = _settings(options, config), Store.find() if store is None else Store(Path(store))
    compilations = measured_compilations(measured)
    return Project(Analysis(compilations, settings.options, progress, store=measured.folder), settings, measured)


class Project:
    """One C program under one set of options."""

    def __init__(self, analysis: Analysis, settings: Settings, measured: Store | None = None) -> None:
        self.analysis = analysis
        self._settings, self._measured = settings, measured

    @cached_property
    def result(self) -> Result:
        """What every report shows: within `include` and `exclude`, and with the excuses."""
        analysis = self.analysis
        return tailor(all_verdicts(analysis, self._measured), analysis, self._settings)

    def obligations(
        self, criterion: str | None = None, verdict: Verdict | str | None = None, function: str | None = None
    ) -> Iterator[Obligation]:
        """Those that have all the given properties, in the order of the reports."""
        if criterion not in (None, *self.analysis.criteria):
            raise UserError("unknown-criterion", f"`{criterion}` was not analysed", "name it in `criteria`")
        wanted = None if verdict is None else Verdict(verdict)
        return (
            each
            for each in self.result.obligations
            if criterion in (None, each.criterion)
            and wanted in (None, each.verdict)
            and function in (None, each.function)
        )

    def patterns(self, kind: PatternClass | str | None = None, cause: str | None = None) -> Iterator[Pattern]:
        wanted = None if kind is None else PatternClass(kind)
        return (
            each
            for each in self.result.patterns.values()
            if wanted in (None, each.kind) and cause in (None, each.cause)
        )

    def explain(self, subject: Obligation | Pattern | str) -> Explanation:
        """A text is an id or FILE:LINE."""
        name = subject if isinstance(subject, str) else subject.id
        if self._measured:
            _ = self.result  # This adds the coverage to the analysis, once.
        return explain(self.analysis, name, every_path=True)

    def check_path(self, path: str) -> PathVerdict:
        """As `pathproof explain --path`."""
        return check_path(self.analysis, path)

    def query(self, *expressions: str, rules: Sequence[File] = ()) -> dict[str, Answer]:
        """The output relations of the rule files, and of the expressions, which are as for `pathproof query -e`."""
        options = self.analysis.options
        options = replace(options, rules=(*options.rules, *map(Path, rules)))
        return ask(self.analysis.compilations, options, expressions, measured=self._measured)

    def call_graph(self, patterns: bool = True) -> DiGraph[str]:
        """Without `patterns`, nothing is proved."""
        return graphs.call_graph(self.analysis, patterns)

    def flow_graphs(self, function: str, patterns: bool = True) -> list[MultiDiGraph[int]]:
        """One for each compilation of each function of that name."""
        return graphs.flow_graphs(self.analysis, function, patterns)

    def write_report(self, output: File | None = None, format: str | None = None) -> None:
        """By default to standard output, and in the format that the suffix of `output` suggests."""
        chosen = _checked({"output": output, "format": format})
        settings = replace(self._settings, output=chosen.get("output"), format=chosen.get("format"))
        check_destination(settings)
        write_report(self.result, self.analysis, settings)


def _settings(given: Mapping[str, object], config: File | None) -> Settings:
    return load_settings(_checked(given), None if config is None else Path(config))


def _checked(given: Mapping[str, object]) -> dict[str, Any]:
    """Arguments pass the checks of pathproof.toml, as if they stood in one in the working folder."""
    values = {name: _as_toml(value) for name, value in given.items() if value not in (None, (), [])}
    try:
        return read_options(Table(values, Path("arguments"), "usage", []))
    except UserError as error:
        raise UserError(error.slug, error.cause, error.remedy) from None


def _as_toml(value: object) -> object:
    if isinstance(value, PathLike):
        return fspath(value)
    return list(map(_as_toml, value)) if isinstance(value, list | tuple) else value
