"""The CPU time and peak memory of `pathproof analyze`, beside `gcc -O2 -c` on the same files.

    python benchmarks/analysis.py BUILD_DIR...

Each folder holds a compile_commands.json, and is copied. The run is made cold, then again, and then after an edit that
negates the program's middle condition.
"""

import argparse
import csv
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pathproof.facts.compilation import find_compilations

PATHPROOF = str(Path(sys.executable).with_name("pathproof"))
ANALYZE = [PATHPROOF, "analyze", "-p", "."]


def timed(command: list[str], folder: Path, **environment: str) -> tuple[float, float]:
    """CPU seconds, and peak megabytes."""
    # An installed package has its bytecode.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **environment}
    process = subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed in {folder}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compiling_time(folder: Path) -> float:
    return sum(
        timed([*each.command, "-O2", "-c", str(each.file), "-o", os.devnull], each.directory)[0]
        for each in find_compilations([], folder, [])
    )


def survey(folder: Path) -> tuple[int, int, list[dict[str, str]]]:
    """How many obligations are listed and infeasible, and those of all-conditions."""
    timed([*ANALYZE, "--format", "csv", "-o", "report.csv"], folder, PATHPROOF_DIR="store")
    listed, infeasible, conditions = 0, 0, []
    with (folder / "report.csv").open(encoding="utf-8", errors="surrogateescape", newline="") as rows:
        for row in csv.DictReader(rows):
            listed, infeasible = listed + bool(row["id"]), infeasible + (row["verdict"] == "infeasible")
            conditions += [row] * (row["criterion"] == "all-conditions")
    return listed, infeasible, conditions


def negate_a_condition(folder: Path, conditions: list[dict[str, str]]) -> None:
    for row in conditions[len(conditions) // 2 :]:
        file, at = folder / row["file"], int(row["line"]) - 1
        lines = file.read_bytes().splitlines(keepends=True)
        lines[at], changes = re.subn(rb"\bif ?\(", rb"\g<0>!", lines[at], count=1)
        if changes and file.suffix == ".c" and file.resolve().is_relative_to(folder):
            file.write_bytes(b"".join(lines))
            return
    sys.exit(f"found no condition to edit in {folder.name}")


def analysis_time(folder: Path, jobs: int = 1, store: str = "store") -> tuple[float, float, float]:
    """CPU seconds, peak megabytes, and seconds on the clock."""
    started = time.monotonic()
    cost = timed([*ANALYZE, f"-j{jobs}", "-o", "report.txt"], folder, PATHPROOF_DIR=store)
    return *cost, time.monotonic() - started


def copy_of(original: Path, scratch: Path) -> Path:
    folder = shutil.copytree(original, scratch.resolve() / original.name)
    database = folder / "compile_commands.json"
    database.write_bytes(database.read_bytes().replace(bytes(original), bytes(folder)))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--parallel", action="store_true", help="also compare -j2 with -j1, on the clock")
    arguments = parser.parse_args()
    print("| Program | gcc | Cold | Times gcc | Peak MB | Again | Edited | Listed | Infeasible | -j2 |")
    for original in arguments.folders:
        with tempfile.TemporaryDirectory() as scratch:
            folder = copy_of(original.resolve(), Path(scratch))
            compiling = compiling_time(folder)
            cold, peak, clock = analysis_time(folder)
            again = analysis_time(folder)[0]
            speedup = f"{clock / analysis_time(folder, 2, 'other')[2]:.2f}" if arguments.parallel else ""
            listed, infeasible, conditions = survey(folder)
            negate_a_condition(folder, conditions)
            edited = analysis_time(folder)[0]
        costs = f"{compiling:.1f} | {cold:.1f} | {cold / compiling:.1f} | {peak:,.0f} | {again:.1f} | {edited:.1f}"
        print(f"| {folder.name} | {costs} | {listed:,} | {infeasible:,} | {speedup} |", flush=True)


if __name__ == "__main__":
    main()
