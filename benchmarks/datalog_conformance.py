"""Runs Soufflé's own tests on the embedded engine, and counts those that pass, are refused, hit a limit or are wrong.

Usage: python benchmarks/datalog_conformance.py SOUFFLE_SOURCE/tests/evaluation
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from pathproof.datalog import Database, Declaration, Limits, Program
from pathproof.facts.errors import UserError


def lines_of(file: Path) -> list[str]:
    text = file.read_text(encoding="utf-8", errors="surrogateescape")
    return text.removesuffix("\n").split("\n") if text else []


def read_facts(file: Path, declaration: Declaration) -> list[tuple[int | str, ...]]:
    return [
        tuple(
            int(field) if column.kind == "number" else field
            for column, field in zip(declaration.columns, line.split("\t"), strict=False)
        )
        for line in lines_of(file)
    ]


def differing_outputs(test: Path, program: Program) -> list[str]:
    with Database(program, limits=Limits(memory_bytes=2 << 30)) as database:
        for name, declaration in program.relations.items():
            if declaration.is_input and (file := test / "facts" / f"{name}.facts").exists():
                database.insert(name, read_facts(file, declaration))
        written = {
            name: "".join(("\t".join(map(str, row)) if row else "()") + "\n" for row in database.rows(name))
            for name, declaration in program.relations.items()
            if declaration.is_output
        }
        # `.printsize` leaves its counts in the expected standard output.
        sizes = [line.split("\t") for line in lines_of(test / f"{test.name}.out")]
        differing = [name for name, *size in sizes if name in program.relations and size != [str(database.count(name))]]
    expected = {file.stem: sorted(lines_of(file)) for file in test.glob("*.csv")}
    return differing + [name for name, text in written.items() if sorted(text.split("\n")[:-1]) != expected.get(name)]


def judge(test: Path) -> tuple[str, str]:
    """The outcome, and its reason. Only a refusal that names a missing feature counts as one."""
    must_fail = any(line.startswith("Error") for line in lines_of(test / f"{test.name}.err"))
    try:
        program = Program.load([test / f"{test.name}.dl"])
        if must_fail:
            return "wrong", "accepted a program that Soufflé rejects"
        differing = differing_outputs(test, program)
    except UserError as error:
        if error.slug == "datalog-unsupported":
            return "refused", error.cause
        if error.slug == "datalog-limit":
            return "stopped", error.cause
        return "pass" if must_fail else "wrong", f"line {error.line}: {error.cause}"
    return ("wrong", f"different rows in {', '.join(differing)}") if differing else ("pass", "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds one folder for each test")
    outcomes: Counter[str] = Counter()
    for test in sorted(parser.parse_args().folder.iterdir()):
        if all((test / f"{test.name}.{ending}").exists() for ending in ("dl", "out", "err")):
            outcome, reason = judge(test)
            outcomes[outcome] += 1
            if outcome != "pass":
                print(f"{outcome:8}{test.name:32}{reason}", flush=True)
    print(", ".join(f"{outcomes[outcome]} {outcome}" for outcome in ("pass", "refused", "stopped", "wrong")))
    return 1 if outcomes["wrong"] or not outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
