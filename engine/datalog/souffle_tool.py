"""Runs the `souffle` command, and reads what it says."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pathproof.datalog.schema import NUMBER, SYMBOL, Column, Declaration
from pathproof.datalog.sources import Passage, without_comments
from pathproof.datalog.syntax import Place
from pathproof.facts.errors import UserError

_MAIN = "main.dl"
_NAME = r"[\w?.]+"
_ERROR = re.compile(
    r"^Error: (?P<cause>.*) in (?:file )?part(?P<part>\d+)\.dl(?::| at line )(?P<line>\d+)", re.MULTILINE
)


def find_souffle() -> str:
    if found := shutil.which("souffle"):
        return os.path.abspath(found)
    raise UserError(
        "souffle-missing",
        "there is no 'souffle' command on the PATH",
        "install Soufflé 2.5 from https://souffle-lang.github.io/install, or use '--engine embedded'",
    )


def main_text(passages: Sequence[Passage], directives: Sequence[str] = ()) -> str:
    """One file for Soufflé. It names passages by number, since Soufflé hands file names to a shell."""
    # Soufflé takes `///` for an annotation, and allows those only in some places.
    parts = [
        f'#line {start.line} "part{index}.dl"\n{" " * (start.column - 1)}{without_comments(text)}'
        for index, (start, text) in enumerate(passages)
    ]
    return "\n".join([*parts, '#line 1 "directives.dl"', *directives, ""])


def souffle_command(text: str, folder: Path) -> list[str]:
    """Writes `text` into `folder`, and gives the command that runs it from there."""
    (folder / _MAIN).write_text(text, encoding="utf-8", errors="surrogateescape")
    has_macros = re.search(r"^[ \t]*#(?!line )", text, re.MULTILINE)
    return [find_souffle(), "--no-warn", *([] if has_macros else ["--no-preprocessor"]), _MAIN]


def run(command: Sequence[str], folder: Path, passages: Sequence[Passage] = ()) -> str:
    """The standard output of `command`. A failure points into `passages` where it can."""
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError as error:
        raise UserError("souffle-failed", f"cannot start {command[0]}: {error.strerror}", "reinstall Soufflé") from None
    if not done.returncode:
        return done.stdout
    remedy = "see https://souffle-lang.github.io/docs.html for the dialect"
    found = _ERROR.search(done.stderr)
    if found:
        file = passages[int(found["part"])].start.file
        raise UserError("souffle-failed", f"Soufflé says: {found['cause']}", remedy, file, int(found["line"]))
    ending = f"signal {-done.returncode}" if done.returncode < 0 else f"status {done.returncode}"
    said = " ".join([line for line in done.stderr.strip().splitlines() if not line.startswith("Warning")][:3])
    if not said:
        remedy = "look for a division by zero, or a recursion that runs out of memory"
    raise UserError("souffle-failed", f"Soufflé ended with {ending}" + (f": {said}" if said else ""), remedy)


def declared_relations(passages: Sequence[Passage]) -> dict[str, Declaration]:
    """The relations of a program that only Soufflé can parse. Records, floats and the like are read as text."""
    with TemporaryDirectory(prefix="pathproof-") as folder:
        command = souffle_command(main_text(passages), Path(folder))
        # The first listing has the relations that no output needs, and the second those of components.
        listings = [
            run([*command, f"--show={stage}-ast"], Path(folder), passages) for stage in ("initial", "transformed")
        ]
    text = "\n".join(line for listing in listings for line in _outside_components(listing))
    bases = dict(re.findall(rf"^\.type ({_NAME}) (?:<:|=) ({_NAME})(?: \||$)", text, re.MULTILINE))
    inputs, outputs = (set(re.findall(rf"^\.{word} ({_NAME})", text, re.MULTILINE)) for word in ("input", "output"))
    relations: dict[str, Declaration] = {}
    for name, signature in re.findall(rf"^\.decl ({_NAME})\((.*?)\)", text, re.MULTILINE):
        written = re.findall(rf"({_NAME}): ?({_NAME})", signature)
        columns = tuple(_column(column, type_name, bases) for column, type_name in written)
        place = _declaration_place(name, passages)
        relations.setdefault(name, Declaration(name, columns, "", place, name in inputs, name in outputs))
    return relations


def _outside_components(listing: str) -> Iterator[str]:
    depth = 0
    for line in listing.splitlines():
        depth += line.startswith(".comp ")
        if not depth:
            yield line.rstrip()
        depth -= line == "}"


def _column(name: str, type_name: str, bases: dict[str, str]) -> Column:
    chain = [type_name]
    while chain[-1] in bases:
        chain.append(bases[chain[-1]])
    return Column(name, type_name, NUMBER if chain[-1] in (NUMBER, "unsigned") else SYMBOL, frozenset(chain))


def _declaration_place(name: str, passages: Sequence[Passage]) -> Place:
    pattern = re.compile(rf"\.decl\s+{re.escape(name.rpartition('.')[2])}\b")
    for start, text in passages:
        if found := pattern.search(text):
            return Place(start.file, start.line + text.count("\n", 0, found.start()), 1)
    return passages[-1].start
