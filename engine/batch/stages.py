"""What a job does. Each function runs in a process of its own, and only `prove` may run on another machine.

The process that hands out the jobs imports this too, so each function imports the slow modules itself.
"""

import pickle
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pathproof.batch.cluster import proof_executor
from pathproof.facts.program import Program
from pathproof.model import Result
from pathproof.options import Options
from pathproof.settings import Settings

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from pathproof.analysis import Analysis

Record = dict[str, Any]


def analyse(settings: Settings, scheduler: str | None, store: Path) -> Record:
    """The whole job. With a scheduler, its proofs are spread over the cluster."""
    with proof_executor(scheduler) as executor:
        analysis = _start(settings, executor, store)
        return _report(analysis.result, analysis, settings)


def read(settings: Settings) -> bytes:
    """All that needs the compiler and the files."""
    analysis = _start(settings)
    return pickle.dumps((analysis.compilations, analysis.program.units, analysis.program.contracts))


def prove(packed: bytes, options: Options) -> bytes:
    return pickle.dumps(_unpack(packed, replace(options, jobs=1)).result)


def report(packed: bytes, result: bytes, settings: Settings) -> Record:
    return _report(pickle.loads(result), _unpack(packed, settings.options), settings)


def _start(settings: Settings, executor: "Executor | None" = None, store: Path | None = None) -> "Analysis":
    from pathproof.analysis import Analysis
    from pathproof.report.publish import check_destination

    check_destination(settings)
    return Analysis(settings.compilations(), settings.options, executor=executor, store=store)


def _unpack(packed: bytes, options: Options) -> "Analysis":
    from pathproof.analysis import Analysis

    compilations, units, contracts = pickle.loads(packed)
    analysis = Analysis(compilations, options)
    analysis.program = Program(units, contracts)
    return analysis


def _report(result: Result, analysis: "Analysis", settings: Settings) -> Record:
    from pathproof.report.publish import tailor, write_report

    result = tailor(result, analysis, settings)
    if settings.output:
        write_report(result, analysis, settings)
    summary = {name: each._asdict() for name, each in result.summary().items()}
    return {"summary": summary, "patterns": len(result.patterns), "notices": len(result.notices)}
