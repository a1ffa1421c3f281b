"""Code with data-flow probes is mostly calls. gcc's -Og runs it about as fast as -O2, and compiles it far sooner."""

import re
import subprocess
from pathlib import Path

from pathproof.facts.c.tokens import Preprocessed
from pathproof.measure.store import Probes

LIGHT = ("-Og", "-fno-var-tracking")
_SYMBOL = re.compile(r" (?:GLOBAL|WEAK) +\w+ +(?:\[.*\] +)?(\w+) ([^\s@]+)")


def may_lighten(tokens: Preprocessed, probes: Probes) -> bool:
    """clang gains nothing by it, and -Og would undo -Ofast."""
    macros = tokens.predefined.keys()
    return probes > Probes.BRANCHES and "__OPTIMIZE__" in macros and not macros & {"__clang__", "__FAST_MATH__"}


def links_as_well(light: Path, plain: Path, tokens: Preprocessed) -> bool:
    """A program may count on the optimiser to drop its calls of what nothing defines, or of libm."""
    found, known = _symbols(light), _symbols(plain)
    if not found or known is None:
        return False
    new = {name for name in found.keys() - known.keys() if found[name] == "UND" and not name.startswith("__pp_")}
    places = [(word, origin) for word, origin in zip(tokens.words, tokens.origins, strict=True) if word in new]
    from_system = {word for word, origin in places if origin.in_system_header and "math" not in origin.file}
    # What the text does not name is a helper of the compiler's own.
    return all(word in from_system for word, _ in places)


def _symbols(file: Path) -> dict[str, str] | None:
    """The section of each global symbol. nm takes ten times as long, to load its plug-ins."""
    try:
        done = subprocess.run(["readelf", "--wide", "--syms", file.absolute()], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return {name: section for section, name in _SYMBOL.findall(done.stdout.decode(errors="replace"))}
