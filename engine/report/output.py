"""Where a report goes. A write that fails leaves the earlier file whole."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from pathproof.facts.errors import UserError
from pathproof.files import replacing


def check_output(output: Path | None, is_folder: bool) -> None:
    if output is None:
        return
    if output.suffix in (".c", ".h", ".dl", ".toml") or output.name == "compile_commands.json":
        raise UserError("bad-output", "a report must not replace this file", "give -o another name", str(output))
    if output.exists() and output.is_dir() != is_folder:
        cause = "this is a folder" if output.is_dir() else "this is a file"
        raise UserError("bad-output", cause, "give -o a folder for --format html, and a file otherwise", str(output))


@contextmanager
def open_output(path: Path | None) -> Iterator[TextIO]:
    if path is None or str(path) == "-":
        yield sys.stdout
    else:
        with replacing(path) as raw, TextIOWrapper(raw, "utf-8", "surrogateescape", newline="") as out:
            yield out
