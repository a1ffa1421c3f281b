"""Runs the shipped rules on both engines: checks that every relation has the same rows, then times them.

Usage: python benchmarks/datalog_engines.py [-j THREADS] [-c CRITERION] [--only rows|time] PROGRAM...
A program is a C file, or a folder with a compile_commands.json.
"""

import argparse
import sys
from pathlib import Path
from time import process_time

from pathproof.analysis import Analysis
from pathproof.datalog import Database, Program, open_database
from pathproof.facts.compilation import find_compilations
from pathproof.options import Options, built_in_criteria
from pathproof.query.knowledge import shipped_rules

Facts = dict[str, list[tuple[int | str, ...]]]

# What an analysis reads to list its obligations.
TIMED = ("obligation", "route", "waypoint", "gap_demands", "gap_avoids", "gap_implies_no", "unlisted")


def facts_of(path: Path) -> Facts:
    compilations = find_compilations([], path, []) if path.is_dir() else find_compilations([path], None, [])
    return Analysis(compilations, Options()).facts


def loaded(program: Program, facts: Facts, engine: str, threads: int) -> Database:
    database = open_database(program, engine, threads)
    for name, rows in facts.items():
        database.insert(name, rows)
    return database


def compare_rows(facts: Facts, criteria: list[str], threads: int) -> bool:
    program = shipped_rules(Options(criteria=tuple(criteria)))
    derived = [name for name, each in program.relations.items() if not each.is_input]
    with loaded(program, facts, "embedded", threads) as ours, loaded(program, facts, "souffle", threads) as theirs:
        theirs.prefetch(derived)
        differing = [name for name in derived if sorted(ours.rows(name)) != sorted(theirs.rows(name))]
        total = sum(map(ours.count, derived))
    print(
        f"  {len(derived)} relations, {total:,} rows: {'different in ' + ', '.join(differing) if differing else 'same'}"
    )
    return not differing


def cpu_seconds(program: Program, facts: Facts, engine: str, threads: int) -> float:
    """The embedded figure includes loading facts from Python and fetching rows. Soufflé's is its own process alone."""
    started = process_time()
    with loaded(program, facts, engine, threads) as database:
        database.prefetch(TIMED)
        for name in TIMED:
            database.rows(name)
        return process_time() - started if engine == "embedded" else database.timings["souffle"]


def compare_time(facts: Facts, threads: int, repeats: int) -> None:
    program = shipped_rules(Options())
    runs = [[cpu_seconds(program, facts, each, threads) for each in ("embedded", "souffle")] for _ in range(repeats)]
    embedded, souffle = map(min, zip(*runs, strict=True))
    print(f"  least CPU seconds: embedded {embedded:.2f}, Soufflé {souffle:.2f} ({souffle / embedded:.1f}x)")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", type=Path)
    parser.add_argument("-j", "--threads", type=int, default=1)
    parser.add_argument("-c", dest="criteria", action="append", help="whose rows to compare (default: all)")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=("rows", "time"))
    arguments = parser.parse_args()
    agree = True
    for path in arguments.programs:
        facts = facts_of(path)
        print(f"{path.name}: {sum(map(len, facts.values())):,} facts", flush=True)
        if arguments.only != "time":
            agree &= compare_rows(facts, arguments.criteria or list(built_in_criteria()), arguments.threads)
        if arguments.only != "rows":
            compare_time(facts, arguments.threads, arguments.repeats)
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
