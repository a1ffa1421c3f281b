"""Evaluates a program with Soufflé, interpreted or compiled."""

import csv
import os
import shutil
import sys
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from pathproof.datalog.cache import cache_folder
from pathproof.datalog.database import Database
from pathproof.datalog.program import Program
from pathproof.datalog.schema import NUMBER, Declaration
from pathproof.datalog.souffle_tool import find_souffle, main_text, run, souffle_command
from pathproof.datalog.values import Row, restored
from pathproof.facts.errors import UserError


class SouffleDatabase(Database):
    """Each evaluation is one run from the inputs, so `prefetch` all that will be read together."""

    def __init__(self, program: Program, threads: int = 1, compiled: bool = False) -> None:
        super().__init__(program, threads)
        self._compiled = compiled
        self._version = run([find_souffle(), "--version"], Path.cwd())
        if "64 bits" not in self._version:
            remedy = "install a release package, or build it with -DSOUFFLE_DOMAIN_64BIT=ON"
            raise UserError("souffle-missing", "the 'souffle' on the PATH does not have 64-bit numbers", remedy)
        self._temporary = TemporaryDirectory(prefix="pathproof-")
        self._folder = Path(self._temporary.name)
        self._unwritten = {name for name, declaration in program.relations.items() if declaration.is_input}

    def close(self) -> None:
        self._temporary.cleanup()

    def insert(self, name: str, rows: Iterable[tuple[int | str, ...]]) -> None:
        super().insert(name, rows)
        self._unwritten.add(name)

    def _compute(self, names: list[str]) -> None:
        while self._unwritten:
            name = self._unwritten.pop()
            # The program's own `.input` cannot carry tabs or line breaks, so it gets an empty file.
            (self._folder / f"{name}.facts").touch()
            _write_rows(self._folder / f"{name}.in", self._inputs.get(name, []))
        inputs = [name for name, declaration in self.program.relations.items() if declaration.is_input]
        directives = [f'.input {name}(filename="{name}.in", rfc4180=true)' for name in inputs]
        directives += [f'.output {name}(filename="{name}.out", rfc4180=true)' for name in sorted(set(names))]
        text = main_text(self.program.passages, directives)
        command = [str(self._binary(text))] if self._compiled else souffle_command(text, self._folder)
        started = _children_time()
        run([*command, f"--jobs={self._threads}"], self._folder, self.program.passages)
        self.timings["souffle"] = self.timings.get("souffle", 0) + _children_time() - started
        for name in names:
            self._listed[name] = _read_rows(self._folder / f"{name}.out", self.program.relations[name])
            self._counts[name] = len(self._listed[name])

    def _binary(self, text: str) -> Path:
        # Soufflé generates parallel loops only when it is told of several threads.
        jobs = f"--jobs={min(self._threads, 2)}"
        key = sha256(f"{self._version}{jobs}{text}".encode(errors="surrogateescape")).hexdigest()
        binary = (cache_folder() or self._folder) / f"souffle-{key[:32]}"
        if not binary.exists():
            with TemporaryDirectory(dir=binary.parent) as building:
                command = [*souffle_command(text, self._folder), jobs, "--dl-program=program"]
                run(command, self._folder, self.program.passages)
                os.replace(shutil.move(self._folder / "program", building), binary)
        return binary


def _children_time() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _write_rows(file: Path, rows: list[Row]) -> None:
    with file.open("w", encoding="utf-8", errors="surrogatepass", newline="") as stream:
        csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(rows)


def _read_rows(file: Path, declaration: Declaration) -> list[Row]:
    if not declaration.columns:
        return [()] if file.stat().st_size else []
    csv.field_size_limit(sys.maxsize)
    # Latin-1 has one character for each byte, which is the form that `restored` takes.
    with file.open(encoding="latin-1", newline="") as stream:
        fields = zip(*csv.reader(stream), strict=True)
    columns = [
        map(int if column.kind == NUMBER else _symbol, values)
        for column, values in zip(declaration.columns, fields, strict=False)
    ]
    return list(zip(*columns, strict=True))


def _symbol(field: str) -> str:
    """Soufflé puts a backslash before each quote, besides doubling it."""
    return restored(field.replace('\\"', '"'))
