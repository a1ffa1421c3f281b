"""Settles the obligations of each program as far as the prover, its tests and the generator can."""

import json
import math
import re
import shutil
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

from subjects import PATHPROOF

from pathproof.analysis import Analysis
from pathproof.facts.compilation import find_compilations
from pathproof.generate.order import Order
from pathproof.generate.solve.search import Search
from pathproof.model import Obligation, Step, Verdict
from pathproof.options import DEFAULT_CRITERIA, Options

PATHS = {"Within functions": "all-du-paths", "Across calls": "int-all-du-paths"}
ASSOCIATIONS = {"Within functions": "all-uses", "Across calls": "int-all-uses"}
RAN = (Verdict.COVERED, Verdict.FEASIBLE)
TURNS = 100
_SEEDS = {Order.PREDICATES: [0], Order.SHORTEST: [0], Order.RANDOM: [0, 1]}


class Subject(NamedTuple):
    name: str
    obligations: list[Obligation]
    reached: dict[str, list[list[float]]]  # For each order and seed, the share that is reached after each turn.


def load(program: Path, data: Path, seconds: int) -> Subject:
    """Measures only what `data` does not hold yet."""
    program, data = program.resolve(), data.resolve()
    report, trial = (data / f"{program.stem}.{kind}.json" for kind in ("report", "orders"))
    sources = sorted(program.glob("*.c")) if program.is_dir() else [program]
    has_main = any(re.search(rb"\bmain\s*\(", each.read_bytes()) for each in sources)
    entries = ("main",) if has_main else ()
    if not report.exists():
        _settle(program, entries, seconds, report)
    obligations = [_obligation(each) for each in json.loads(report.read_text())["obligations"]]
    if not trial.exists():
        # An id depends on the file's name as the report shows it.
        with chdir(sources[0].parent):
            analysis = Analysis(find_compilations(sources, None, []), Options(entries=entries), store=data / "store")
            trial.write_text(json.dumps(_try_orders(analysis, obligations)))
    return Subject(program.stem, obligations, json.loads(trial.read_text()))


def _settle(program: Path, entries: tuple[str, ...], seconds: int, report: Path) -> None:
    options = [f"-c{name}" for name in (*DEFAULT_CRITERIA, *PATHS.values())]
    options += [*(f"--entry={each}" for each in entries), "-j1"]
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        shutil.copytree(program, work, dirs_exist_ok=True) if program.is_dir() else shutil.copy(program, work)
        sources = sorted(each.name for each in work.glob("*.c"))
        if (tests := work / "tests.txt").exists():
            lines = (b"./subject " + line + b"\n" for line in tests.read_bytes().splitlines())
            (work / "tests.sh").write_bytes(b"".join(lines))
            script = "cc -w *.c -o subject -lm && (bash tests.sh </dev/null >/dev/null 2>&1 || true)"
            subprocess.run([PATHPROOF, "run", *options, "--no-report", "--", "sh", "-c", script], cwd=work, check=True)
        options += [f"--time={seconds}", "--format=json", "-o", str(report.resolve())]
        subprocess.run([PATHPROOF, "generate", *sources, *options], cwd=work, check=True)


def _obligation(record: dict) -> Obligation:
    steps = tuple(Step(**each) for each in record["steps"])
    known = record["id"], record["criterion"], record["function"], tuple(record["variables"])
    return Obligation(*known, steps, record["predicates"], Verdict(record["verdict"]), tuple(record["patterns"]))


def _try_orders(analysis: Analysis, settled: list[Obligation]) -> dict[str, list[list[float]]]:
    """The solver alone, from an empty input. It seeks all that is unknown, and is scored on what is known to run."""
    wanted = [each for each in analysis.result.obligations if each.verdict is Verdict.UNKNOWN]
    feasible = {each.id for each in wanted} & {each.id for each in settled if each.verdict in RAN}
    found: dict[str, list[list[float]]] = {}
    for order, seeds in _SEEDS.items():
        for seed in seeds:
            search, shares = Search(analysis, wanted, seed, order), [0.0] * (TURNS + 1)
            for _ in search.inputs(math.inf, most_turns=TURNS):
                shares[search.turns :] = [len(feasible - search.open) / len(feasible)] * (TURNS + 1 - search.turns)
            found.setdefault(order, []).append(shares)
    return found
