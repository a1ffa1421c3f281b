"""How many of the branch outcomes that a program's own tests leave untaken are proved infeasible.

    python benchmarks/subjects.py FOLDER

Each folder in FOLDER is one program: its C files, its test data, and a file `tests.txt` that gives the arguments and
redirections of one test on each line, with paths from that folder.
It exits with 1 if a test covers something that was proved infeasible.
"""

import argparse
import json
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PATHPROOF = str(Path(sys.executable).with_name("pathproof"))


def measure(subject: Path, effort: str) -> tuple[list[dict], float]:
    """The obligations after the tests have run, and the CPU seconds of a cold analysis."""
    options = ["--entry", "main", "--effort", effort, "-j1", "--format", "json", "-o", "report.json"]
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(shutil.copytree(subject, Path(scratch, "work")))
        sources = sorted(each.name for each in work.glob("*.c"))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([PATHPROOF, "analyze", *sources, *options], cwd=work, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([PATHPROOF, "cc", "cc", "-w", *sources, "-o", "subject", "-lm"], cwd=work, check=True)
        tests = (work / "tests.txt").read_bytes().splitlines()
        (work / "tests.sh").write_bytes(b"".join(b"./subject " + line + b"\n" for line in tests))
        quiet = subprocess.DEVNULL
        subprocess.run(["bash", "tests.sh"], cwd=work, stdin=quiet, stdout=quiet, stderr=quiet)
        subprocess.run([PATHPROOF, "report", *options], cwd=work)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return json.loads((work / "report.json").read_text())["obligations"], seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--list", action="store_true", help="list the untaken outcomes that stay unknown")
    arguments = parser.parse_args()
    print(f"{'program':14} outcomes  untaken  proved  contradicted  CPU s")
    contradictions = 0
    for subject in sorted(each.parent for each in arguments.folder.glob("*/tests.txt")):
        obligations, seconds = measure(subject, arguments.effort)
        outcomes = [each for each in obligations if each["criterion"] == "all-conditions"]
        untaken = [each for each in outcomes if each["verdict"] != "covered"]
        unknown = [each["steps"][0] for each in untaken if each["verdict"] == "unknown"]
        wrong = sum(each["verdict"] == "covered" and bool(each["patterns"]) for each in obligations)
        contradictions += wrong
        proved = len(untaken) - len(unknown)
        print(f"{subject.name:14} {len(outcomes):8} {len(untaken):8} {proved:7} {wrong:13} {seconds:6.1f}", flush=True)
        for step in unknown if arguments.list else ():
            print(f"    {step['function']}:{step['line']}: {step['text']} {step['outcome']}")
    return int(contradictions > 0)


if __name__ == "__main__":
    sys.exit(main())
