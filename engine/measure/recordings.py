"""What the tests have recorded in a store. runtime_files.c writes these files."""

import fcntl
import os
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from pathproof.measure.store import Store, write_whole

Mark = int | tuple[int, int]
"""A key, or a unit's key and one of its flags."""

_TEST = "test-"
_FLAG_FILE = re.compile(r"([0-9a-f]{16})-(.*)\.flags", re.DOTALL)


def flag_file_name(unit: int, source: Path) -> str:
    return f"{unit:016x}-{source.name[-50:]}.flags"


class Recordings:
    def __init__(self, store: Store) -> None:
        self.tests: dict[Mark, list[str]] = defaultdict(list)  # A test with no name is "".
        self.units: dict[int, str] = {}  # The end of each one's file name.
        for folder in sorted(store.runs.glob(f"{_TEST}*")):
            test = unquote(folder.name.removeprefix(_TEST))
            for file in folder.iterdir():
                for mark in self._marks(file):
                    self.tests[mark].append(test)

    def _marks(self, file: Path) -> Iterator[Mark]:
        if named := _FLAG_FILE.fullmatch(file.name):
            unit = int(named[1], 16)
            self.units[unit] = named[2]
            yield from ((unit, found.start()) for found in re.finditer(b"\x01", file.read_bytes()))
        elif _holds_keys(file):
            yield from _keys(file)


def _holds_keys(file: Path) -> bool:
    return file.name.startswith("keys-")


def _keys(file: Path) -> set[int]:
    content = file.read_bytes()
    return set(array("Q", content[: len(content) // 8 * 8])) - {0}


def merge_runs(source: Store, target: Store) -> None:
    """Tests may be writing to the target meanwhile, so its flags are set in place and its own keys left alone."""
    for folder in source.runs.glob(f"{_TEST}*"):
        destination = target.runs / folder.name
        destination.mkdir(parents=True, exist_ok=True)
        for file in folder.iterdir():
            if _FLAG_FILE.fullmatch(file.name):
                _merge_flags(file.read_bytes(), destination / file.name)
        with (destination / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            merged = destination / "keys-merged"
            keys = set().union(
                *(_keys(file) for file in (*folder.iterdir(), merged) if _holds_keys(file) and file.exists())
            )
            write_whole(merged, array("Q", sorted(keys)).tobytes())


def _merge_flags(flags: bytes, file: Path) -> None:
    with open(os.open(file, os.O_RDWR | os.O_CREAT, 0o666), "r+b") as out:
        for found in re.finditer(b"\x01+", flags):
            out.seek(found.start())
            out.write(found[0])
