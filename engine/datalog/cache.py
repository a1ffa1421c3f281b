"""The user's cache of work that depends only on the text of rules."""

import os
import pickle
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TypeVar, cast

Value = TypeVar("Value")

_KEPT = 64


def cache_folder() -> Path | None:
    """None if it cannot be written, which only costs time."""
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "pathproof"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return folder if os.access(folder, os.W_OK) else None


def code_stamp(folders: Iterable[Path]) -> str:
    """Changes whenever pathproof's own files in `folders` do."""
    files = (
        file for folder in folders for file in folder.rglob("*") if file.suffix in (".py", ".lark", ".lp", ".toml")
    )
    return repr(
        [sys.version, *sorted((file.name, (found := file.stat()).st_mtime_ns, found.st_size) for file in files)]
    )


def remembered(key: str, compute: Callable[[], Value]) -> Value:
    if not (folder := cache_folder()):
        return compute()
    digest = sha256((code_stamp([Path(__file__).parent]) + key).encode(errors="surrogateescape")).hexdigest()
    file = folder / f"rules-{digest[:32]}"
    with suppress(Exception):  # A damaged pickle can raise anything.
        return cast(Value, pickle.loads(file.read_bytes()))
    value = compute()
    with suppress(OSError, RecursionError):
        write_whole(file, pickle.dumps(value))
        for old in sorted(folder.glob("rules-*"), key=os.path.getmtime)[:-_KEPT]:
            old.unlink()
    return value


def write_whole(file: Path, content: bytes) -> None:
    """Another process sees all of it or none."""
    partial = file.with_name(f"{file.name}.{os.getpid()}")
    partial.write_bytes(content)
    partial.replace(file)
