"""What probes cost: CPU time of a build and a workload, built plainly, for gcov, and with each kind of probes.

    python benchmarks/overhead.py FOLDER BUILD WORKLOAD

BUILD and WORKLOAD are lines of shell, run in a copy of FOLDER. BUILD compiles everything with $CC, and is run twice:
the second time, the store is there. $HERE is the folder of this script.
docs/figures.md has the commands for bzip2 and Lua.
"""

import argparse
import os
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BUILDS = ("plain", "gcov", "branches", "pairs")


def cpu_seconds(line: str, folder: Path, variables: dict[str, str]) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = {**os.environ, "HERE": str(Path(__file__).parent.absolute()), **variables}
    done = subprocess.run(
        ["sh", "-ec", line], cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    if done.returncode or b"[no-probes]" in done.stderr:
        sys.exit(f"`{line}` failed in the {folder.name} build:\n{done.stderr.decode(errors='replace')[-2000:]}")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def variables_of(build: str, compiler: str, folder: Path) -> dict[str, str]:
    if build in ("plain", "gcov"):
        return {"CC": f"{compiler} --coverage" if build == "gcov" else compiler}
    pathproof = shlex.quote(str(Path(sys.executable).with_name("pathproof")))
    return {"CC": f"{pathproof} cc {compiler}", "PATHPROOF_PROBES": build, "PATHPROOF_DIR": str(folder / ".pathproof")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("build")
    parser.add_argument("workload")
    parser.add_argument("--compiler", default="gcc -O2")
    parser.add_argument("--repeat", type=int, default=7, help="the least of this many runs counts")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="pathproof-overhead-") as scratch:
        folders = {
            build: Path(shutil.copytree(arguments.folder, Path(scratch, build), symlinks=True)) for build in BUILDS
        }
        first, again = (
            {
                build: cpu_seconds(arguments.build, folder, variables_of(build, arguments.compiler, folder))
                for build, folder in folders.items()
            }
            for _ in range(2)
        )
        # The builds take turns, so that other load on the machine falls on all alike.
        rounds = [
            {build: cpu_seconds(arguments.workload, folder, {}) for build, folder in folders.items()}
            for _ in range(arguments.repeat)
        ]
    running = {build: min(each[build] for each in rounds) for build in BUILDS}
    print(" " * 10 + "".join(f"{name + ', s':>10}{'x plain':>9}" for name in ("build", "again", "run")))
    for build in BUILDS:
        cells = (f"{each[build]:10.2f}{each[build] / each['plain']:9.2f}" for each in (first, again, running))
        print(f"{build:10}{''.join(cells)}")


if __name__ == "__main__":
    main()
