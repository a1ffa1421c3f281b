"""The measuring part of the store: how each file was compiled, and what each test ran."""

import hashlib
import json
import os
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from pathproof.facts.compilation import Compilation
from pathproof.facts.errors import UserError
from pathproof.files import write_whole

FORMAT = 1
DEFAULT_NAME = ".pathproof"
RUNS = "runs"
TABLE = "routes.table"
TABLE_SCRIPT = "make-routes-table"
_ROOT = "${root}"


class Probes(IntEnum):
    """What a build records. Each includes those before it."""

    NONE = 0
    BRANCHES = 1
    PAIRS = 2
    ROUTES = 3


class Build(NamedTuple):
    """One compilation that the wrapper saw. `failure` says why it has no probes."""

    compilation: Compilation
    probes: Probes
    failure: str = ""


class Store:
    """Paths are kept relative to `root`, the folder where the store was begun, so that checkouts can merge."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.measure = self.folder / "measure"
        self.runs = self.folder / RUNS
        self.table = self.folder / TABLE
        self._builds = self.measure / "builds"
        self._header = self.measure / "store.json"

    @classmethod
    def find(cls, search_above: bool = False) -> "Store":
        if given := os.environ.get("PATHPROOF_DIR"):
            return cls(Path(given))
        above = (cls(folder / DEFAULT_NAME) for folder in (Path.cwd(), *Path.cwd().parents) if search_above)
        return next((store for store in above if store.exists), cls(Path(DEFAULT_NAME)))

    @property
    def exists(self) -> bool:
        return self._header.exists()

    def create(self) -> "Store":
        if not self.exists:
            root = ".." if self.folder.parent == Path.cwd() else str(Path.cwd())
            write_whole(self._header, json.dumps({"format": FORMAT, "root": root}).encode())
        self._read_header()
        return self

    @property
    def root(self) -> Path:
        return (self.folder / self._read_header()).resolve()

    def _read_header(self) -> str:
        match self._read(self._header):
            case {"format": int(found), "root": str(root)} if found == FORMAT:
                return root
            case {"format": int(found)} if found != FORMAT:
                cause = f"the store has format {found}, and this pathproof reads format {FORMAT}"
                remedy = f"move {self.folder} away, then build and test again"
                raise UserError("bad-store", cause, remedy, str(self.folder))
        raise self._damaged(self._header)

    def name_of(self, file: Path) -> str:
        return os.path.relpath(file.resolve(), self.root)

    def slot(self, source: Path, output: Path) -> str:
        """The name of what is kept about the latest compilation of this source into this output."""
        return hashlib.sha256(os.fsencode(f"{self.name_of(source)}\0{self.name_of(output)}")).hexdigest()[:24]

    def add(self, build: Build, output: Path) -> None:
        compilation, root = build.compilation, str(self.root)
        words = [str(compilation.file), str(compilation.directory), *compilation.command]
        words = [f"{word}/".replace(f"{root}/", f"{_ROOT}/")[:-1] for word in words]
        record = {"words": words, "probes": build.probes.value, "failure": build.failure}
        write_whole(self._builds / f"{self.slot(compilation.file, output)}.json", json.dumps(record).encode())
        self.table.unlink(missing_ok=True)

    def adopt_builds(self, other: "Store") -> None:
        """Where both compiled the same thing, this store's own record stays."""
        for path in other.build_files():
            if not (own := self._builds / path.name).exists():
                write_whole(own, path.read_bytes())
                self.table.unlink(missing_ok=True)

    def check(self) -> None:
        """Raises UserError unless it is a whole store of this format. One that only tests wrote to has no header."""
        if self.exists or not self.runs.is_dir():
            self._read_header()
        self.builds()

    def build_files(self) -> list[Path]:
        return sorted(self._builds.glob("*.json"))

    def builds(self) -> list[Build]:
        """Those whose source is gone are left out: most were a configure script's experiments."""
        found = set()
        root = str(self.root) if self.exists else ""
        for path in self.build_files():
            match self._read(path):
                case {"words": [_, _, _, *_] as words, "probes": int(probes), "failure": str(failure)} if (
                    Probes.NONE <= probes <= Probes.ROUTES
                ):
                    file, directory, *command = (str(word).replace(_ROOT, root) for word in words)
                    found.add(Build(Compilation(Path(file), Path(directory), tuple(command)), Probes(probes), failure))
                case _:
                    raise self._damaged(path)
        kept = (each for each in found if each.compilation.file.is_file() and each.compilation.directory.is_dir())
        return sorted(kept, key=lambda each: (each.compilation.order, each.probes))

    def compilations(self) -> list[Compilation]:
        from pathproof.measure.duplicates import distinct  # The wrapper has no use for it, and must start fast.

        return distinct(each.compilation for each in self.builds())

    def _read(self, path: Path) -> object:
        try:
            return json.loads(path.read_bytes())
        except FileNotFoundError:
            remedy = "measure something first, with `pathproof run -- make check`"
            raise UserError("no-store", "nothing has been measured here", remedy, str(self.folder)) from None
        except ValueError:
            raise self._damaged(path) from None

    def _damaged(self, path: Path) -> UserError:
        remedy = "delete it, and build again from clean with `pathproof run`; what tests have covered is kept"
        return UserError("bad-store", "this file of the store is damaged", remedy, str(path))
