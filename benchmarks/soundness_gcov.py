"""Compares measured branch outcomes with gcov's, on one code base and its own tests.

    python benchmarks/soundness_gcov.py FOLDER COMMAND [--list]

COMMAND builds and tests a copy of FOLDER twice at -O0: once for gcov, and once with probes. gcov tells only the line
of a branch, so the two are compared in groups of lines: those of one decision, and any others that share a line.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from pathproof.facts.c.tokens import tokenize
from pathproof.facts.c.unit import lower_unit
from pathproof.facts.compiler import preprocess
from pathproof.facts.ir import Branch
from pathproof.measure.plan import Plan
from pathproof.measure.recordings import Recordings
from pathproof.measure.store import Store

_NEAR = 4  # gcov may put a branch on another line of its statement.


@dataclass
class Group:
    first: int
    last: int
    ours: list[bool] = field(default_factory=list)
    theirs: list[bool] = field(default_factory=list)
    has_system_condition: bool = False

    @property
    def kind(self) -> str:
        if len(self.ours) == len(self.theirs):
            return "agree" if sum(self.ours) == sum(self.theirs) else "DISAGREE"
        if len(self.ours) > len(self.theirs):
            return "gcc folded a condition"
        return "a system macro branches" if self.has_system_condition else "gcc added a branch"


def build_and_test(folder: Path, copy: Path, command: list[str], flags: str) -> None:
    shutil.copytree(folder, copy, symlinks=True)
    shims = copy.with_suffix(".bin")
    shims.mkdir()
    for name in ("cc", "gcc"):
        (shims / name).write_text(f'#!/bin/sh\nexec {shutil.which("gcc")} "$@" {flags}\n')
        (shims / name).chmod(0o755)
    environment = {**os.environ, "PATH": f"{shims}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("PATHPROOF_DIR", None)
    done = subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"the build or its tests failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


def gcov_outcomes(copy: Path) -> dict[tuple[str, int], list[bool]]:
    taken: dict[tuple[str, int], dict[tuple[str, int], bool]] = defaultdict(lambda: defaultdict(bool))
    for notes in copy.rglob("*.gcno"):
        done = subprocess.run(["gcov", "-b", "--json-format", "--stdout", notes], capture_output=True, check=True)
        report = json.loads(done.stdout)
        for file in report["files"]:
            name = os.path.relpath(Path(report["current_working_directory"], file["file"]).resolve(), copy)
            for line in file["lines"]:
                for index, branch in enumerate(line["branches"]):
                    taken[name, line["line_number"]][line.get("function_name"), index] |= branch["count"] > 0
    return {place: list(each.values()) for place, each in taken.items()}


def our_groups(copy: Path) -> dict[str, list[Group]]:
    """Case labels that lead to the same statement are one outcome, as they are for gcov."""
    os.chdir(copy)
    store = Store(copy / ".pathproof")
    recorded = Recordings(store).tests
    found: dict[tuple[str, int, int, str], dict[object, bool]] = defaultdict(lambda: defaultdict(bool))
    system: set[tuple[str, int, int, str]] = set()
    for compilation in store.compilations():
        tokens = tokenize(preprocess(compilation), compilation.directory)
        plan = Plan(lower_unit(compilation, tokens, 0), store.name_of(compilation.file))
        for body in plan.flows:
            ordinals: Counter[object] = Counter()
            for number, node in enumerate(body.function.nodes):
                if not (isinstance(branch := node.action, Branch) and branch.site):
                    continue
                start = branch.decision.span if branch.decision else branch.span
                last = max(start.line, tokens.origins[branch.site.tokens.last].line)
                place = start.file, start.line, last, body.name
                outcomes = found[place]
                ordinals[place] += 1
                if not branch.required:
                    system.add(place)
                for index, successor in enumerate(node.successors if branch.required else ()):
                    way = node.successors.index(successor) if branch.site.keeps_value else index
                    outcomes[ordinals[place], way] |= (plan.key, plan.flags[body.outcome(number, index)]) in recorded
    groups: dict[str, list[Group]] = defaultdict(list)
    for place, outcomes in sorted(found.items()):
        file, first, last, _ = place
        if not groups[file] or groups[file][-1].last < first:
            groups[file].append(Group(first, last))
        group = groups[file][-1]
        group.last, group.ours = max(group.last, last), [*group.ours, *outcomes.values()]
        group.has_system_condition |= place in system
    return groups


def add_theirs(groups: dict[str, list[Group]], outcomes: dict[tuple[str, int], list[bool]]) -> None:
    strays = []
    for (file, line), taken in sorted(outcomes.items()):
        if group := next((each for each in groups.get(file, ()) if each.first <= line <= each.last), None):
            group.theirs += taken
        elif file in groups:
            strays.append((file, line, taken))
    for file, line, taken in strays:
        near = [each for each in groups[file] if each.first - _NEAR <= line <= each.last + _NEAR]
        if short := [each for each in near if len(each.theirs) < len(each.ours)]:
            min(short, key=lambda each: min(abs(each.first - line), abs(each.last - line))).theirs += taken
        else:
            groups[file].append(Group(line, line, theirs=list(taken)))


def join_neighbours(groups: list[Group]) -> None:
    """Where gcov has put one group's branches on the line of another."""
    groups.sort(key=lambda each: each.first)
    for group, after in pairwise(groups):
        surpluses = [len(each.theirs) - len(each.ours) for each in (group, after)]
        if after.first - group.last <= _NEAR and surpluses[0] * surpluses[1] < 0:
            after.first, after.ours, after.theirs = group.first, group.ours + after.ours, group.theirs + after.theirs
            group.ours, group.theirs = [], []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("command")
    parser.add_argument("--list", action="store_true", help="show every group that differs")
    arguments = parser.parse_args()
    sys.setrecursionlimit(20_000)
    shell = ["sh", "-ec", arguments.command]
    pathproof = [str(Path(sys.executable).with_name("pathproof")), "run", "-c", "all-conditions", "--no-report", "--"]
    with tempfile.TemporaryDirectory(prefix="pathproof-gcov-") as scratch:
        for_gcov, probed = Path(scratch, "gcov").resolve(), Path(scratch, "probed").resolve()
        build_and_test(arguments.folder, for_gcov, shell, "-O0 --coverage")
        build_and_test(arguments.folder, probed, pathproof + shell, "-O0")
        groups = our_groups(probed)
        add_theirs(groups, gcov_outcomes(for_gcov))
        for each in groups.values():
            join_neighbours(each)
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for file, group in ((file, group) for file, each in groups.items() for group in each):
            if group.ours or group.theirs:
                counts[group.kind].update(groups=1, ours=len(group.ours), gcov=len(group.theirs))
            if group.kind == "DISAGREE" or (arguments.list and group.kind != "agree"):
                text = Path(file).read_text(errors="replace").splitlines()[group.first - 1].strip()[:90]
                figures = f"{sum(group.ours)}/{len(group.ours)}, gcov {sum(group.theirs)}/{len(group.theirs)}"
                print(f"{file}:{group.first}: {group.kind}: {figures}: {text}")
    for kind, each in sorted(counts.items()):
        print(f"{kind:26}{each['groups']:7,} groups{each['ours']:8,} outcomes{each['gcov']:8,} in gcov")
    return int("DISAGREE" in counts)


if __name__ == "__main__":
    sys.exit(main())
