"""What the tests have recorded in a store. runtime_files.c writes these files."""

import os
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from pathproof.facts.errors import UserError
from pathproof.files import locked, write_whole
from pathproof.measure.store import Store

Mark = int | tuple[int, int]
"""A key, or a unit's key and one of its flags."""

_TEST = "test-"
_INCOMPLETE = "incomplete"
_FLAG_FILE = re.compile(r"([0-9a-f]{16})-(.*)\.flags", re.DOTALL)


def flag_file_name(unit: int, source: Path) -> str:
    return f"{unit:016x}-{source.name[-50:]}.flags"


class Recordings:
    def __init__(self, store: Store) -> None:
        self.tests: dict[Mark, list[str]] = defaultdict(list)  # A test with no name is "".
        self.units: dict[int, str] = {}  # The end of each one's file name.
        self.damaged: list[Path] = []
        self.incomplete: list[Path] = []  # The folders of tests that could not record all that they ran.
        for folder in _test_folders(store):
            test = unquote(folder.name.removeprefix(_TEST))
            for file in folder.iterdir():
                for mark in self._marks(file):
                    self.tests[mark].append(test)

    def _marks(self, file: Path) -> Iterator[Mark]:
        if named := _FLAG_FILE.fullmatch(file.name):
            unit = int(named[1], 16)
            self.units[unit] = named[2]
            if (flags := _flags(file)) is None:
                self.damaged.append(file)
            yield from ((unit, found.start()) for found in re.finditer(b"\x01", flags or b""))
        elif _holds_keys(file):
            yield from _keys(file)
        elif file.name == _INCOMPLETE:
            self.incomplete.append(file.parent)


def _test_folders(store: Store) -> list[Path]:
    return sorted(each for each in store.runs.glob(f"{_TEST}*") if each.is_dir())


def _flags(file: Path) -> bytes | None:
    """None if it is damaged, when its ones may be noise too. Noise among keys matches nothing."""
    content = file.read_bytes()
    return None if content.translate(None, b"\0\1") else content


def _holds_keys(file: Path) -> bool:
    return file.name.startswith("keys-")


def _keys(file: Path) -> set[int]:
    content = file.read_bytes()
    return set(array("Q", content[: len(content) // 8 * 8])) - {0}


def check_runs(store: Store) -> None:
    for folder in _test_folders(store):
        for file in folder.iterdir():
            if _FLAG_FILE.fullmatch(file.name) and _flags(file) is None:
                remedy = "delete it, or copy it again from where the tests ran"
                raise UserError("bad-store", "this file of the store is damaged", remedy, str(file))


def merge_runs(source: Store, target: Store) -> None:
    """It only ever adds, so one that was cut short can be run again.

    Tests may be writing to the target meanwhile, so its flags are set in place and its own keys left alone.
    """
    for folder in _test_folders(source):
        destination = target.runs / folder.name
        with locked(destination / ".lock"):
            for file in folder.iterdir():
                if _FLAG_FILE.fullmatch(file.name) or file.name == _INCOMPLETE:
                    _merge_flags(file.read_bytes(), destination / file.name)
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
