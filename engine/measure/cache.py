"""Object files that take long to make, kept with a checksum so that a damaged one is made again."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from pathproof.files import locked, write_whole

_CHECKSUM_BYTES = 32


def cached(path: Path, key: bytes, make: Callable[[], bytes]) -> bytes:
    """`path` holds the object of one key at a time. The checksum comes last, where a linker ignores it."""
    with locked(path.with_suffix(".lock")):  # The jobs of a parallel build all want the run time at once.
        kept = path.read_bytes() if path.exists() else b""
        content = kept[:-_CHECKSUM_BYTES]
        if kept[-_CHECKSUM_BYTES:] != hashlib.sha256(key + content).digest():
            content = make()
            write_whole(path, content + hashlib.sha256(key + content).digest())
    return content
