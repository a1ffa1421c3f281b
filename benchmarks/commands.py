"""The CPU time and peak memory of every command and of the Python interface, beside `gcc -O2 -c` on the same files.

    python benchmarks/commands.py [BUILD_DIR...]

The first input is always examples/paper/translit.c. Each folder holds a compile_commands.json, and is only read.
The commands share one store, in the order of the table. `run` starts the program once, with no input, if it links.
"""

import argparse
import csv
import json
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from analysis import PATHPROOF, timed

from pathproof.cli.main import COMMANDS
from pathproof.facts.compilation import Compilation, find_compilations

SMALL = Path(__file__).resolve().parent.parent / "examples/paper/translit.c"
BASELINE = "gcc -O2 -c"

Trial = tuple[str, str]
"""A row's name, and its line of shell."""


def build_line(compilations: Sequence[Compilation], scratch: Path, wrapper: Sequence[str] = ()) -> str:
    return " && ".join(
        shlex.join(["cd", str(each.directory)])
        + " && "
        + shlex.join([*wrapper, *each.command, "-O2", "-c", str(each.file), "-o", str(scratch / f"{number}.o")])
        for number, each in enumerate(compilations)
    )


def tool(name: str, *words: str) -> Trial:
    return name, shlex.join([PATHPROOF, *words])


def first_with(report: Path, verdict: str) -> dict[str, str]:
    """Row by row, since a child's peak memory starts at that of this process."""
    with report.open(encoding="utf-8", newline="") as rows:
        return next((each for each in csv.DictReader(rows) if each["verdict"] == verdict), {})


def analysis_trials(build: str, scratch: Path) -> Iterator[Trial]:
    """Lazy, since the subjects of `explain` and `excuse` come from the CSV report."""
    given = ["-p", build, "-j1"]
    yield tool("--help", "--help")
    yield tool("analyze, cold", "analyze", *given)
    for name in ("text", "json", "csv", "sarif", "lcov", "cobertura", "html"):
        yield tool(f"analyze --format {name}", "analyze", *given, "--format", name, "-o", f"report.{name}")
    yield tool("analyze --changes", "analyze", *given, "--changes")
    unknown = first_with(scratch / "report.csv", "unknown")
    proved, place = first_with(scratch / "report.csv", "infeasible") or unknown, f"{unknown['file']}:{unknown['line']}"
    yield tool("explain ID", "explain", proved["id"], *given)
    yield tool("explain FILE:LINE", "explain", place, *given)
    yield tool("explain --path", "explain", "--path", place, *given)
    yield tool("facts", "facts", *given, "-o", "facts")
    yield tool("query, calls", "query", *given, "-e", "calls(Caller, Callee)")
    yield tool("query, verdicts", "query", *given, "-e", 'verdict(Id, "infeasible"), obligation_step(Id, 0, _, At)')
    yield tool("graph", "graph", *given)
    yield tool("graph --function", "graph", *given, "--function", unknown["function"])
    yield tool("predict", "predict", *given)
    yield tool("excuse", "excuse", unknown["id"], *given, "--reason", "timing", "--excuses", "excuses.toml")
    (scratch / "batch.toml").write_text(f'[[job]]\nname = "only"\nbuild = {json.dumps(build, ensure_ascii=False)}\n')
    yield tool("batch", "batch", "batch.toml", "-j1")
    for name, use in (("result", "result.summary()"), ("explain", f"explain({proved['id']!r})")):
        code = f"import pathproof; pathproof.analyze(build={build!r}, jobs=1).{use}"
        yield f"Python, {name}", shlex.join([sys.executable, "-c", code])
    yield tool("generate --time 5", "generate", *given, "--time", "5")


def measuring_trials(build: str, compilations: Sequence[Compilation], scratch: Path) -> Iterator[Trial]:
    yield "cc", build_line(compilations, scratch, [PATHPROOF, "cc"])
    link = f"cd {shlex.quote(str(scratch))} && cc *.o -lm -o program && ./program"
    yield tool("run", "run", "-j1", "--", "sh", "-c", f"{build_line(compilations, scratch)} && {{ {link} || true; }}")
    yield tool("report", "report", "-j1", "-o", "measured.info", "--format", "lcov")
    yield tool("correct", "correct", "measured.info", "-p", build, "-j1")
    yield "merge", shlex.join(["env", "PATHPROOF_DIR=merged", PATHPROOF, "merge", "store"])


def measure(source: Path, only: Sequence[str]) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        build = source if source.is_dir() else scratch
        if source.is_file():
            entry = {"directory": folder, "file": str(source), "arguments": ["gcc"]}
            (build / "compile_commands.json").write_text(json.dumps([entry]))
        compilations = find_compilations([], build, [])

        def trials() -> Iterator[Trial]:
            yield BASELINE, build_line(compilations, scratch)
            yield from analysis_trials(str(build), scratch)
            yield from measuring_trials(str(build), compilations, scratch)

        needed = (BASELINE, "analyze, cold", "analyze --format csv", *only)
        costs = {}
        for name, line in trials():
            if not only or name.startswith(needed):
                print(f"{source.name}: {name}", file=sys.stderr)
                command = ["sh", "-c", f"exec <{os.devnull} >{os.devnull}; {line}"]
                costs[name] = timed(command, scratch, PATHPROOF_DIR=str(scratch / "store"))
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--only", action="append", default=[], help="time the rows that start so; repeatable")
    arguments = parser.parse_args()
    columns = {each.name: measure(each.resolve(), arguments.only) for each in (SMALL, *arguments.folders)}
    names = list(columns[SMALL.name])
    print("| Command |", *(f"{each}: CPU s | Times gcc | Peak MB |" for each in columns))
    print("|---" * (1 + 3 * len(columns)) + "|")
    for name in names:
        cells = ((*costs[name], costs[BASELINE][0]) for costs in columns.values())
        print(f"| `{name}` |", *(f"{cpu:.2f} | {cpu / gcc:.1f} | {peak:.0f} |" for cpu, peak, gcc in cells))
    if not arguments.only and (missed := COMMANDS.keys() - {name.split()[0].rstrip(",") for name in names}):
        sys.exit(f"not timed: {', '.join(sorted(missed))}")


if __name__ == "__main__":
    main()
