"""The soundness campaign: nothing that a run covers may have been proved infeasible.

    python benchmarks/soundness.py --random 1000 --csmith 1000
    python benchmarks/soundness.py --random 200 --first-seed 5000 -c all-du-paths -c mcdc --effort high
    python benchmarks/soundness.py --suite ~/src/zlib './configure && make test'

It exits with 1 if it finds a contradiction, a change that probes made to a program, or a failure of pathproof.
"""

import argparse
import json
import os
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from soundness_programs import random_program
from soundness_trial import Subject, TooSlow, Unusable, contradictions, is_contradicted, shrink, try_subject

from pathproof.model import Result, Verdict
from pathproof.options import EFFORTS, Options, built_in_criteria

CSMITH_HEADERS = Path("/usr/include/csmith")
_CSMITH_SIZE = "--max-funcs 2 --max-block-depth 2 --max-block-size 3 --max-expr-complexity 3 --max-array-dim 2"
_CSMITH_SIZE += " --max-array-len-per-dim 4 --max-struct-fields 5 --concise"
_CSMITH_STYLES = ("", "--no-volatiles", "--no-volatiles --no-pointers", "--no-volatiles --no-structs --no-unions")
AS_IF_LARGE = Path(__file__).resolve().parent.parent / "tests/prove/as_if_large.dl"
_FAULTS = ("contradicted", "failed")


def make_subject(kind: str, seed: int, arguments: argparse.Namespace) -> Subject:
    """Most have main as their one entry, which lets the prover say the most."""
    entries = ("main",) if seed % 4 else ()
    options = Options(criteria=tuple(arguments.criteria), entries=entries, effort=arguments.effort)
    options = replace(options, rules=(AS_IF_LARGE,)) if arguments.as_if_large else options
    compilers = arguments.compilers or ["cc -O0"]
    command = shlex.split(compilers[seed // 4 % len(compilers)])
    if kind == "random":
        program = random_program(seed)
        return Subject(
            f"random-{seed}", program.text, (*command, *program.flags), program.inputs, options, arguments.seconds, True
        )
    words = f"csmith --seed {seed} --no-argc {_CSMITH_SIZE} {_CSMITH_STYLES[seed // 3 % 4]}".split()
    # The checksum shows whether probes changed the program, but its uses are the same in every one.
    words += ["--no-checksum"] * (seed % 3 == 0)
    text = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    # As the user's own header, its safe arithmetic would add the same obligations to every program.
    return Subject(
        f"csmith-{seed}", text, (*command, "-isystem", str(CSMITH_HEADERS)), (b"",), options, arguments.seconds
    )


def describe(subject: Subject, result: Result) -> str:
    options = [*(f"-c {each}" for each in result.criteria), *(f"--entry {each}" for each in subject.options.entries)]
    lines = [f"pathproof analyze {subject.name}.c {' '.join(options)} --effort {subject.options.effort}"]
    lines += [
        f"compiler: {shlex.join(subject.command)}",
        f"standard input: {[list(each) for each in subject.inputs[:3]]}",
    ]
    for obligation in contradictions(result)[:5]:
        steps = (f"{each.role} `{each.text}` {each.outcome or ''}(line {each.line})" for each in obligation.steps)
        lines.append(f"covered, yet proved infeasible: {obligation.criterion}: {', '.join(steps)}")
        patterns = (result.patterns[each] for each in obligation.patterns[:3])
        lines += [f"  by {each.solver}, {each.kind}, {each.cause}: {each.explanation}" for each in patterns]
    return "\n".join(lines)


def run_trial(kind: str, seed: int, arguments: argparse.Namespace) -> tuple[Counter[str], str]:
    subject = make_subject(kind, seed, arguments)
    try:
        result = try_subject(subject)
        counts = Counter({"programs": 1, "obligations": len(result.obligations)})
        counts.update(each.verdict.value for each in result.obligations if each.verdict is not Verdict.UNKNOWN)
        if not contradictions(result):
            return counts, ""
        counts["contradicted"] += 1
        message = save(subject, describe(subject, result), arguments.output)
        smaller = shrink(subject, is_contradicted, arguments.shrink)
        if smaller is not subject:
            with suppress(TooSlow):
                message = save(smaller, describe(smaller, try_subject(smaller)), arguments.output)
        return counts, message
    except TooSlow:
        return Counter({"too slow": 1}), ""
    except Unusable:
        return Counter({"unusable": 1}), ""
    except Exception:
        comment = f"{shlex.join(subject.command)}, {subject.options}\n{traceback.format_exc(limit=-4)}"
        return Counter({"failed": 1}), save(replace(subject, name=f"failed-{subject.name}"), comment, arguments.output)


def save(subject: Subject, comment: str, folder: Path) -> str:
    """The comment goes last, so that its line numbers hold."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{subject.name}.c"
    path.write_text(f"{subject.text}\n/*\n{comment.replace('*/', '* /')}\n*/\n")
    return f"{path}\n{comment}"


def run_suite(folder: Path, command: str, arguments: argparse.Namespace, scratch: Path) -> Counter[str]:
    copy = Path(shutil.copytree(folder, Path(tempfile.mkdtemp(dir=scratch), folder.name), symlinks=True))
    options = [*(f"-c{each}" for each in arguments.criteria), f"--effort={arguments.effort}", f"-j{arguments.jobs}"]
    pathproof = [str(Path(sys.executable).with_name("pathproof")), "run", *options, "--format=json"]
    done = subprocess.run(
        [*pathproof, "--", "sh", "-ec", command], cwd=copy, capture_output=True, text=True, errors="replace"
    )
    counts = Counter({"contradicted" if done.returncode == 3 else "failed" if done.returncode else "programs": 1})
    if done.returncode or "[no-probes]" in done.stderr:
        print(done.stderr[-6000:])
    for tally in json.loads(done.stdout or "{}").get("summary", {}).values():
        counts.update(obligations=tally["total"], infeasible=tally["infeasible"], covered=tally["covered"])
    return counts


def enter_own_folder(scratch: str) -> None:
    os.chdir(tempfile.mkdtemp(dir=scratch))
    sys.setrecursionlimit(20_000)


def run_trials(arguments: argparse.Namespace, scratch: str) -> dict[str, Counter[str]]:
    totals: dict[str, Counter[str]] = {kind: Counter() for kind in ("random", "csmith") if getattr(arguments, kind)}
    with ProcessPoolExecutor(arguments.jobs, initializer=enter_own_folder, initargs=(scratch,)) as pool:
        trials = {
            pool.submit(run_trial, kind, arguments.first_seed + number, arguments): kind
            for number in range(max(arguments.random, arguments.csmith))
            for kind in totals
            if number < getattr(arguments, kind)
        }
        with suppress(TimeoutError):
            for done, trial in enumerate(as_completed(trials, arguments.minutes and 60 * arguments.minutes), 1):
                counts, message = trial.result()
                totals[trials[trial]] += counts
                if message or done % 50 == 0:
                    print(message or f"{done} of {len(trials)} tried", flush=True)
        pool.shutdown(cancel_futures=True)
    return totals


def read_arguments(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--random", type=int, default=0, metavar="N", help="try N random programs with inputs")
    add("--csmith", type=int, default=0, metavar="N", help="try N programs from csmith")
    add("--suite", nargs=2, action="append", default=[], metavar=("FOLDER", "COMMAND"), help="build and test a copy")
    add("--first-seed", type=int, default=0, metavar="N")
    add("-c", dest="criteria", action="append", default=[], choices=["all", *built_in_criteria()], metavar="CRITERION")
    add("--effort", choices=EFFORTS, default=Options.effort)
    add("--compiler", dest="compilers", action="append", metavar="COMMAND", help="take turns; default: 'cc -O0'")
    add("--as-if-large", action="store_true", help="use the coarser rules that very large programs get")
    add("--minutes", type=float, metavar="M", help="try no more programs after so long")
    add("--seconds", type=float, default=60, metavar="S", help="give up on an analysis after so much CPU time")
    add("--shrink", type=float, default=120, metavar="S", help="spend so many seconds on shrinking a contradiction")
    add("-j", "--jobs", type=int, default=os.cpu_count(), metavar="N")
    add("-o", "--output", type=Path, default=Path("build/soundness"), metavar="FOLDER", help="where faults are saved")
    arguments = parser.parse_args(words)
    if not (arguments.random or arguments.csmith or arguments.suite):
        parser.error("give --random, --csmith or --suite")
    if arguments.csmith and not (shutil.which("csmith") and CSMITH_HEADERS.is_dir()):
        parser.error("--csmith needs the packages csmith and libcsmith-dev")
    arguments.output = arguments.output.absolute()
    arguments.criteria = list(built_in_criteria()) if "all" in arguments.criteria else arguments.criteria
    return arguments


def main(words: list[str] | None = None) -> int:
    arguments = read_arguments(words)
    os.environ.pop("PATHPROOF_DIR", None)
    with tempfile.TemporaryDirectory(prefix="pathproof-soundness-") as scratch:
        totals = run_trials(arguments, scratch)
        for folder, command in arguments.suite:
            totals[Path(folder).name] = run_suite(Path(folder), command, arguments, Path(scratch))
    columns = ("programs", "unusable", "too slow", "obligations", "infeasible", "covered", *_FAULTS)
    print(f"{'':10}" + "".join(f"{each:>14}" for each in columns))
    for name, counts in totals.items():
        print(f"{name:10}" + "".join(f"{counts[each]:>14,}" for each in columns))
    print(f"{sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]):.0f} CPU seconds")
    return int(any(counts[fault] for counts in totals.values() for fault in _FAULTS))


if __name__ == "__main__":
    sys.exit(main())
