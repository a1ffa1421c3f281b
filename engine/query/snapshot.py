"""Keeps the rows that queries have needed, for as long as the program and the options stay the same."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from pathproof.datalog import Program
from pathproof.datalog.cache import code_stamp, write_whole
from pathproof.datalog.values import Row
from pathproof.facts.compilation import Compilation
from pathproof.facts.compiler import preprocess
from pathproof.measure.store import Store
from pathproof.options import Options

_KEPT = 4
# The flag 3 marks a system header.
_USERS_FILE = re.compile(r'^# \d+ "((?:\\.|[^"\\\n])*)"(?: [12])?$', re.MULTILINE)


class Snapshot:
    """A store that cannot be read or written only costs time."""

    def __init__(
        self, compilations: Sequence[Compilation], options: Options, rules: Program, measured: Store | None
    ) -> None:
        with ThreadPoolExecutor(options.jobs) as pool:
            sources = list(pool.map(_source_digest, compilations))
        packages = [Path(str(files(f"pathproof{part}"))) for part in ("", ".facts", ".rules")]
        extensions = [_content(file) for file in options.rules]
        recordings = measured and (measured.builds(), [_stamp(file) for file in sorted(measured.runs.rglob("*"))])
        key = (Path.cwd(), compilations, sources, replace(options, jobs=1), extensions, rules.passages, recordings)
        digest = sha256((code_stamp(packages) + repr(key)).encode(errors="surrogateescape")).hexdigest()
        self._folder = Store.find().folder / "query" / digest[:32]
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            os.utime(self._folder)
            for old in sorted(self._folder.parent.glob("[0-9a-f]" * 32), key=os.path.getmtime)[:-_KEPT]:
                shutil.rmtree(old)

    def has(self, name: str) -> bool:
        return os.path.exists(self._folder / f"{name}.json")

    def read(self, name: str) -> list[Row] | None:
        try:
            return list(map(tuple, json.loads((self._folder / f"{name}.json").read_bytes())))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, name: str, rows: list[Row]) -> None:
        with suppress(OSError):
            write_whole(self._folder / f"{name}.json", json.dumps(rows, separators=(",", ":")).encode())


def _source_digest(compilation: Compilation) -> str:
    """The preprocessor sees any change of a header or of the compiler. It loses columns, so the files count too."""
    text = preprocess(compilation)
    digest = sha256(text.encode(errors="surrogateescape"))
    for name in sorted(set(_USERS_FILE.findall(text))):
        digest.update(_content(compilation.directory / re.sub(r"\\(.)", r"\1", name)))
    return digest.hexdigest()


def _stamp(file: Path) -> tuple[Path, int, int]:
    status = file.stat()
    return file, status.st_size, status.st_mtime_ns


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
