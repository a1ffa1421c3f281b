"""The CPU time and peak memory of `pathproof analyze`, beside `gcc -O2 -c` on the same files.

    python benchmarks/analysis.py BUILD_DIR...

Each folder holds a compile_commands.json. The second run starts from the store of the first.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from pathproof.facts.compilation import find_compilations

PATHPROOF = str(Path(sys.executable).with_name("pathproof"))


def timed(command: list[str], folder: Path, **environment: str) -> tuple[float, float]:
    """CPU seconds, and peak megabytes."""
    process = subprocess.Popen(command, cwd=folder, env={**os.environ, **environment}, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed in {folder}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--keep", type=Path, help="a folder for the JSON reports")
    arguments = parser.parse_args()
    print("| Program | gcc s | Cold s | Times gcc | Peak MB | Again s | Listed | Infeasible | Notices |")
    for folder in (each.resolve() for each in arguments.folders):
        compiling = sum(
            timed([*each.command, "-O2", "-c", str(each.file), "-o", os.devnull], each.directory)[0]
            for each in find_compilations([], folder, [])
        )
        with tempfile.TemporaryDirectory() as store:
            output = Path(arguments.keep or store, f"{folder.name}.json").resolve()
            command = [PATHPROOF, "analyze", "-p", ".", "-j1", "--effort", arguments.effort]
            command += ["--format", "json", "-o", str(output)]
            cold, peak = timed(command, folder, PATHPROOF_DIR=store)
            again, _ = timed(command, folder, PATHPROOF_DIR=store)
            report = json.loads(output.read_text())
        infeasible = sum(each["infeasible"] for each in report["summary"].values())
        costs = f"{compiling:.1f} | {cold:.1f} | {cold / compiling:.0f} | {peak:.0f} | {again:.1f}"
        counts = f"{len(report['obligations']):,} | {infeasible:,} | {len(report['notices'])}"
        print(f"| {folder.name} | {costs} | {counts} |", flush=True)


if __name__ == "__main__":
    main()
