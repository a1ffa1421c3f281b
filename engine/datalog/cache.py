"""The user's cache of work that depends only on the text of rules."""

import os
from pathlib import Path


def cache_folder() -> Path | None:
    """None if it cannot be written, which only costs time."""
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "pathproof"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return folder if os.access(folder, os.W_OK) else None
