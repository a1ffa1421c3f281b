"""Runs users' Datalog over a C program's facts, the relations derived from them, and the results of its analysis."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pathproof.analysis import Analysis, Progress
from pathproof.datalog import open_database
from pathproof.facts.compilation import Compilation
from pathproof.measure.store import Store
from pathproof.options import Options
from pathproof.query.answers import Answer, Location, answers
from pathproof.query.knowledge import Knowledge

__all__ = ["Answer", "Location", "ask", "remembering"]


def ask(
    compilations: Sequence[Compilation],
    options: Options,
    expressions: Sequence[str] = (),
    progress: Progress | None = None,
    measured: Store | None = None,
) -> dict[str, Answer]:
    """The output relations of `options.rules` and `expressions`. Each expression is as for `pathproof query -e`.

    Verdicts include the coverage that is recorded in `measured`.
    """
    from pathproof.query.compose import compose, given_rows, split_rules  # `remembering` needs no parser.

    queries, analysis_options = split_rules(options)
    knowledge = Knowledge(Analysis(compilations, analysis_options, progress, store=Store.find().folder), measured)
    program = compose(queries, expressions, knowledge.rules, options.engine)
    outputs = [each for each in program.relations.values() if each.is_output]
    inputs = [program.relations[name] for name in program.inputs_behind(each.name for each in outputs)]
    with open_database(program, options.engine, options.jobs) as database:
        for name, rows in given_rows(inputs, knowledge).items():
            database.insert(name, rows)
        database.prefetch(each.name for each in outputs)
        return answers({each: database.rows(each.name) for each in outputs}, knowledge)


@contextmanager
def remembering(analysis: Analysis) -> Iterator[None]:
    """If `analysis` runs inside the block, its facts are stored, so that even the first query starts from them."""
    yield
    if analysis.has_run_rules:
        Knowledge(analysis, None).remember()
