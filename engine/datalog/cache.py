"""The user's cache of work that depends only on the text of rules."""

import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

from pathproof.caches import code_stamp, keep, key_of, prefer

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


def remembered(key: str, compute: Callable[[], Value]) -> Value:
    if not (folder := cache_folder()):
        return compute()
    file = folder / f"rules-{key_of(code_stamp([Path(__file__).parent]), key)}"
    with suppress(Exception):  # A damaged pickle can raise anything.
        return cast(Value, pickle.loads(file.read_bytes()))
    value = compute()
    with suppress(RecursionError):
        keep(file, pickle.dumps(value))
    prefer(file, "rules-*", _KEPT)
    return value
