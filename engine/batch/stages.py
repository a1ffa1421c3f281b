"""What a job does. Each function runs in a process of its own, and only `prove` may run on another machine."""

import pickle
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pathproof.analysis import Analysis
from pathproof.batch.cluster import proof_executor
from pathproof.facts.compilation import Compilation
from pathproof.facts.ir import Unit
from pathproof.facts.program import Program
from pathproof.model import Result
from pathproof.options import Options
from pathproof.report.publish import check_destination, tailor, write_report
from pathproof.settings import Settings

Record = dict[str, Any]


def analyse(settings: Settings, scheduler: str | None) -> Record:
    """The whole job. With a scheduler, its proofs are spread over the cluster."""
    check_destination(settings)
    with proof_executor(scheduler) as executor:
        analysis = Analysis(settings.compilations(), settings.options, executor=executor)
        return _report(analysis.result, analysis.program, settings)


def read(settings: Settings) -> bytes:
    """All that needs the compiler and the files."""
    check_destination(settings)
    compilations = settings.compilations()
    units = Analysis(compilations, settings.options).program.units
    return pickle.dumps((compilations, units))


def prove(program: bytes, options: Options) -> bytes:
    compilations, units = _unpack(program)
    analysis = Analysis(compilations, replace(options, jobs=1))
    analysis.program = Program(units)
    return pickle.dumps(analysis.result)


def report(program: bytes, result: bytes, settings: Settings) -> Record:
    return _report(pickle.loads(result), Program(_unpack(program)[1]), settings)


def _unpack(program: bytes) -> tuple[Sequence[Compilation], Sequence[Unit]]:
    compilations, units = pickle.loads(program)
    return compilations, units


def _report(result: Result, program: Program, settings: Settings) -> Record:
    result = tailor(result, program, settings)
    if settings.output:
        write_report(result, program, settings)
    summary = {name: each._asdict() for name, each in result.summary().items()}
    return {"summary": summary, "patterns": len(result.patterns), "notices": len(result.notices)}
