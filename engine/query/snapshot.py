"""Keeps the rows that queries have needed, for as long as the program and the options stay the same."""

import gzip
import json
import os
import re
import shutil
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from pathproof.datalog import Program
from pathproof.datalog.cache import code_stamp
from pathproof.datalog.values import Row
from pathproof.facts.compilation import Compilation
from pathproof.facts.compiler import preprocess
from pathproof.files import write_whole
from pathproof.generate.stored import folder_of
from pathproof.measure.store import Store
from pathproof.options import Options

_KEPT = 4
_OF_RUNS = frozenset(("verdict", "covered_by"))
# The flag 3 marks a system header.
_USERS_FILE = re.compile(r'^# \d+ "((?:\\.|[^"\\\n])*)"(?: [12])?$', re.MULTILINE)


class Snapshot:
    """A store that cannot be read or written only costs time. Files are gzipped, whose checksum shows any damage."""

    def __init__(
        self, compilations: Sequence[Compilation], options: Options, rules: Program, measured: Store | None
    ) -> None:
        with ThreadPoolExecutor(options.jobs) as pool:
            sources = list(pool.map(_source_digest, compilations))
        packages = [Path(str(files(f"pathproof{part}"))) for part in ("", ".facts", ".rules")]
        extensions = [_content(file) for file in options.rules]
        key = (Path.cwd(), compilations, sources, replace(options, jobs=1), extensions, rules.passages)
        self._folder = Store.find().folder / "query" / _digest(code_stamp(packages), key)
        recordings = measured and (measured.builds(), _stamps(measured.runs))
        self._runs = _digest(recordings, _stamps(folder_of(measured or Store.find())))
        self._rules = rules
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            os.utime(self._folder)
            for old in sorted(self._folder.parent.glob("[0-9a-f]" * 32), key=os.path.getmtime)[:-_KEPT]:
                shutil.rmtree(old)

    def has(self, name: str) -> bool:
        return os.path.exists(self._file(name))

    def read(self, name: str) -> list[Row] | None:
        try:
            stamp, rows = json.loads(gzip.decompress(self._file(name).read_bytes()))
        except (OSError, EOFError, ValueError, zlib.error):
            return None
        return list(map(tuple, rows)) if stamp == self._stamp(name) else None

    def write(self, name: str, rows: list[Row]) -> None:
        text = json.dumps([self._stamp(name), rows], separators=(",", ":"))
        with suppress(OSError):
            write_whole(self._file(name), gzip.compress(text.encode(), 1))

    def _file(self, name: str) -> Path:
        return self._folder / f"{name}.json.gz"

    def _stamp(self, name: str) -> str:
        """A test or a generated input changes only the verdicts."""
        return f"{name} {self._runs}" if self._reads_runs(name) else name

    def _reads_runs(self, name: str) -> bool:
        return name in self._rules.relations and not _OF_RUNS.isdisjoint(self._rules.inputs_behind([name]))


def _digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:32]


def _source_digest(compilation: Compilation) -> str:
    """The preprocessor sees any change of a header or of the compiler. It loses columns, so the files count too."""
    text = preprocess(compilation)
    digest = sha256(text.encode(errors="surrogateescape"))
    for name in sorted(set(_USERS_FILE.findall(text))):
        digest.update(_content(compilation.directory / re.sub(r"\\(.)", r"\1", name)))
    return digest.hexdigest()


def _stamps(folder: Path) -> list[tuple[Path, int, int]]:
    found = []
    for file in sorted(folder.rglob("*")):
        with suppress(FileNotFoundError):  # Another run may be replacing it.
            found.append((file, (status := file.stat()).st_size, status.st_mtime_ns))
    return found


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
