"""Runs a compiler as asked, and then puts probes into what it made.

The command itself runs first, so its diagnostics, dependency files and exit status are the compiler's own.
"""

import errno
import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pathproof.facts.compilation import display_path
from pathproof.facts.errors import UserError
from pathproof.facts.recursion import make_room
from pathproof.files import write_whole
from pathproof.measure.command import Command, Source, read_command
from pathproof.measure.store import Build, Probes, Store
from pathproof.processes import call

PROBES_VARIABLE = "PATHPROOF_PROBES"
INSIDE_VARIABLE = "PATHPROOF_INSIDE_WRAPPER"  # A compiler may itself be a wrapper that comes back here.
_LONG_AGO = (1, 1)
_LITTLE_ROOM = 16 << 20
_NO_ROOM = (*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), signal.strsignal(signal.SIGXFSZ) or "SIGXFSZ")


def wrap(words: Sequence[str]) -> int:
    command = read_command(words)
    is_nested = INSIDE_VARIABLE in os.environ
    os.environ[INSIDE_VARIABLE] = "1"
    sources = [each for each in command.sources if not _is_experiment(each.compilation.file)]
    try:
        if is_nested or not sources or (command.output and command.output.exists() and not command.output.is_file()):
            os.execvp(words[0], list(words))
        probes = _chosen_probes()
        status = call(words)
    except OSError as error:
        cause = f"cannot run the compiler `{words[0]}`: {error.strerror}"
        raise UserError("missing-compiler", cause, "name a compiler after `pathproof cc`") from None
    if status:
        return status if status > 0 else 128 - status
    products = [command.product_of(each) for each in sources]
    if not all(each.is_file() for each in products):
        return 0  # The compiler only answered a question, such as -print-search-dirs.
    # If this process dies, or the disk is full, no build tool must take a file without probes to be up to date.
    for product in products:
        os.utime(product, _LONG_AGO)
    gc.disable()
    make_room()
    store = Store.find(search_above=True).create()
    if command.links:
        _link_again(command, sources, store, probes)
    else:
        for source, product in zip(sources, products, strict=True):
            _compile_again(source, product, product, store, probes)
    for product in products:
        os.utime(product)
    gc.freeze()  # Or Python would walk every object once more as it exits.
    return 0


def _chosen_probes() -> Probes:
    name = os.environ.get(PROBES_VARIABLE) or "pairs"
    if name.upper() not in Probes.__members__ or name.upper() == Probes.NONE.name:
        raise UserError("usage", f"${PROBES_VARIABLE} cannot be `{name}`", "make it branches, pairs or routes")
    return Probes[name.upper()]


def _is_experiment(file: Path) -> bool:
    """What autoconf, CMake and Meson compile to learn about the system."""
    return file.name == "conftest.c" or not {"CMakeFiles", "meson-private"}.isdisjoint(file.parts)


def _compile_again(source: Source, output: Path, product: Path, store: Store, probes: Probes) -> bool:
    from pathproof.measure.compile import probed_object

    try:
        content = probed_object(source.compilation, product, store, probes)
    except UserError as error:
        _give_up(source, product, store, error.cause)
        return False
    # First, so that no code with probes is unknown to the store.
    store.add(Build(source.compilation, probes), product)
    write_whole(output, content)
    return True


def _give_up(source: Source, product: Path, store: Store, reason: str) -> None:
    file = display_path(source.compilation.file)
    _check_room(reason, file)
    store.add(Build(source.compilation, Probes.NONE, reason), product)
    print(f"{file}: warning: built without probes: {reason} [no-probes]", file=sys.stderr)


def _check_room(complaint: str, file: str) -> None:
    """A full disk is no fault of the file's, so it must not cost the file its probes."""
    # A linker's complaints go through a temporary file, and so may be lost.
    silent_lack = _NO_ROOM[0] if shutil.disk_usage(tempfile.gettempdir()).free < _LITTLE_ROOM else None
    if lack := next((each for each in _NO_ROOM if each in complaint), silent_lack):
        remedy = "free some space here and in $TMPDIR, then build again"
        raise UserError("file-system", f"cannot build it with probes: {lack}", remedy, file)


def _link_again(command: Command, sources: list[Source], store: Store, probes: Probes) -> None:
    product, words, probed = command.product_of(sources[0]), [[word] for word in command.words], []
    with tempfile.TemporaryDirectory(prefix="pathproof-") as folder:
        for source in sources:
            output = Path(folder, f"{source.position}.o")
            if _compile_again(source, output, product, store, probes):
                words[source.position] = ["-xnone", str(output), f"-x{source.language}"]
                probed.append(source)
        if not probed:
            return
        linked = _link([word for each in words for word in each])
    if linked.returncode:
        _check_room(linked.stderr, display_path(product))
        if (plain := _link(command.words)).returncode:
            cause = f"cannot link it again: {_first_line(plain.stderr)}"
            raise UserError("compiler-failed", cause, "build again", display_path(product))
        for source in probed:
            _give_up(source, product, store, _first_line(linked.stderr))


def _link(words: list[str]) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.run([*words, "-w"], env=environment, capture_output=True, text=True, errors="replace")


def _first_line(complaints: str) -> str:
    return next(iter(complaints.splitlines()), "the link failed")
