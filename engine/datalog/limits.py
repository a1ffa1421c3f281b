"""Where evaluation stops."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """The first three bound a recursion that computes new values. Any other recursion ends by itself."""

    rounds: int = 100_000
    rows: int = 20_000_000
    symbol_bytes: int = 10_000
    memory_bytes: int = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
