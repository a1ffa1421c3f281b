"""How much `pathproof generate` leaves unknown, with no given tests and an empty store.

    python benchmarks/generation.py FOLDER... [--time 60] [--library]

Each FOLDER is one program: its C files, run from main, or with --library its compile_commands.json. The emitted suite
is then built and run. It exits with 1 if an input contradicts a proof, or if a suite fails.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import subjects

PATHPROOF = str(Path(sys.executable).with_name("pathproof"))


def is_on_named_scalar(obligation: dict) -> bool:
    """It is read by a plain name, and not as an element, a member or through a pointer."""
    return all(name.isidentifier() for name in obligation["variables"])


def unknown_share(obligations: list[dict]) -> str:
    unknown = sum(each["verdict"] == "unknown" for each in obligations)
    return f"{unknown:5} of {len(obligations):5} {100 * unknown / max(1, len(obligations)):5.1f}%"


def measure(folder: Path, arguments: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.library:
            work, program = Path(scratch), ["-p", str(folder.resolve()), "-c", "all-conditions"]
        else:
            work = Path(shutil.copytree(folder, Path(scratch, "work")))
            program = [*sorted(each.name for each in work.glob("*.c")), "--entry", "main"]
        options = ["--time", str(arguments.time), "--seed", str(arguments.seed), "--suite", "suite", "-o", "out.json"]
        started, load = time.monotonic(), os.getloadavg()[0]
        done = subprocess.run([PATHPROOF, "generate", *program, *options], cwd=work, stderr=subprocess.PIPE, text=True)
        seconds = time.monotonic() - started
        if not (work / "out.json").exists():
            sys.exit(done.stderr)
        report = json.loads((work / "out.json").read_text())
        suite = subprocess.run(["make", "-s", "-C", "suite"], cwd=work, capture_output=True, text=True)
    tests = [sum(map(int, each)) for each in zip(*re.findall(r"(\d+) of (\d+) tests", suite.stdout), strict=True)]
    conditions = [each for each in report["obligations"] if each["criterion"] == "all-conditions"]
    pairs = [each for each in report["obligations"] if each["criterion"] != "all-conditions"]
    shares = "   ".join(map(unknown_share, (conditions, list(filter(is_on_named_scalar, pairs)), pairs)))
    faults = sum("fault" in each for each in report["inputs"])
    passed = "{:4}/{:<4}".format(*tests or "--")
    print(f"{folder.name:13}{shares}  {passed} {faults:6} {done.returncode:4} {seconds:5.0f} {load:5.1f}", flush=True)
    if arguments.compare:
        covered = {each["id"] for each in subjects.measure(folder, "low")[0] if each["verdict"] == "covered"}
        counts = Counter(each["verdict"] for each in report["obligations"] if each["id"] in covered)
        beyond = sum(each["verdict"] == "feasible" for each in report["obligations"]) - counts["feasible"]
        print(f"    its own tests run {counts['unknown']} that stay unknown, and miss {beyond} that are feasible")
    for each in report["unlisted"]:
        print(f"    and {each['count']} of {each['criterion']} on {each['subject']}, unlisted and so unknown")
    for each in report["obligations"] if arguments.list else ():
        if each["verdict"] == "unknown" or (each["verdict"] == "feasible" and each["patterns"]):
            steps = (
                f"{step['function']}:{step['line']} `{step['text']}` {step.get('outcome', '')}"
                for step in each["steps"]
            )
            print(f"    {each['verdict']} {each['criterion']} {each['variables']} {' > '.join(steps)}")
    if suite.returncode:
        print(suite.stdout, suite.stderr)
    return not done.returncode and not suite.returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--time", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--library", action="store_true")
    parser.add_argument("--compare", action="store_true", help="also run its tests.txt, as subjects.py does")
    parser.add_argument("--list", action="store_true", help="list what stays unknown")
    arguments = parser.parse_args()
    columns = "".join(f"{each:>21}   " for each in ("conditions", "pairs on scalars", "all pairs"))
    print(f"{'unknown':13}{columns}   tests faults exit     s  load")
    outcomes = [measure(folder, arguments) for folder in arguments.folders]
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
