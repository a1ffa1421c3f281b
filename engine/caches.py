"""Keeps work that can be done again. A cache that is damaged, or cannot be read or written, only costs time."""

import gzip
import json
import os
import shutil
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from pathproof.files import write_whole

_OWN_FILES = (".py", ".lark", ".dl", ".lp", ".toml")


def key_of(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:32]


def code_stamp(folders: Iterable[Path]) -> str:
    """Changes whenever pathproof's own files in `folders` do."""
    files = (file for folder in folders for file in folder.rglob("*") if file.suffix in _OWN_FILES)
    return key_of(sys.version, sorted((file.name, (found := file.stat()).st_mtime_ns, found.st_size) for file in files))


def packed(value: object) -> bytes:
    """Gzip's checksum shows any damage."""
    return gzip.compress(json.dumps(value, separators=(",", ":")).encode(), 1, mtime=0)


def unpacked(content: bytes) -> Any:
    """None if it is damaged."""
    with suppress(OSError, EOFError, ValueError, zlib.error):
        return json.loads(gzip.decompress(content))
    return None


def recall(file: Path) -> bytes:
    """Empty if there is none."""
    with suppress(OSError):
        return file.read_bytes()
    return b""


def keep(file: Path, content: bytes) -> None:
    with suppress(OSError):
        write_whole(file, content)


def prefer(entry: Path, among: str, kept: int) -> None:
    """Makes a file or folder the newest of those beside it that match the glob, and removes all but the newest."""
    with suppress(OSError):
        os.utime(entry)
        for old in sorted(entry.parent.glob(among), key=os.path.getmtime)[:-kept]:
            shutil.rmtree(old) if old.is_dir() else old.unlink()
