"""Runs a compiler as asked, and then puts probes into what it made.

The command itself runs first, so its diagnostics, dependency files and exit status are the compiler's own.
"""

import gc
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pathproof.facts.compilation import display_path
from pathproof.facts.errors import UserError
from pathproof.measure.command import Command, Source, read_command
from pathproof.measure.store import Build, Probes, Store

PROBES_VARIABLE = "PATHPROOF_PROBES"
INSIDE_VARIABLE = "PATHPROOF_INSIDE_WRAPPER"  # A compiler may itself be a wrapper that comes back here.
_DEEPEST_RECURSION = 20_000


def wrap(words: Sequence[str]) -> int:
    command = read_command(words)
    is_nested = INSIDE_VARIABLE in os.environ
    os.environ[INSIDE_VARIABLE] = "1"
    sources = [each for each in command.sources if not _is_experiment(each.compilation.file)]
    try:
        if is_nested or not sources or (command.output and command.output.exists() and not command.output.is_file()):
            os.execvp(words[0], list(words))
        probes = _chosen_probes()
        status = subprocess.call(words, close_fds=False)  # make's job server is among the open files.
    except OSError as error:
        cause = f"cannot run the compiler `{words[0]}`: {error.strerror}"
        raise UserError("missing-compiler", cause, "name a compiler after `pathproof cc`") from None
    if status:
        return status if status > 0 else 128 - status
    gc.disable()
    sys.setrecursionlimit(_DEEPEST_RECURSION)
    store = Store.find(search_above=True).create()
    if command.links:
        _link_again(command, sources, store, probes)
    else:
        for source in sources:
            output = command.output or Path(source.compilation.file.with_suffix(".o").name)
            _compile_again(source, output, output, store, probes)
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
    from pathproof.measure.compile import compile_with_probes

    try:
        compile_with_probes(source.compilation, output, store, probes)
    except UserError as error:
        _give_up(source, product, store, error.cause)
        return False
    store.add(Build(source.compilation, probes), product)
    return True


def _give_up(source: Source, product: Path, store: Store, reason: str) -> None:
    store.add(Build(source.compilation, Probes.NONE, reason), product)
    print(
        f"{display_path(source.compilation.file)}: warning: built without probes: {reason} [no-probes]", file=sys.stderr
    )


def _link_again(command: Command, sources: list[Source], store: Store, probes: Probes) -> None:
    product, words, probed = command.output or Path("a.out"), [[word] for word in command.words], []
    with tempfile.TemporaryDirectory(prefix="pathproof-") as folder:
        for source in sources:
            output = Path(folder, f"{source.position}.o")
            if _compile_again(source, output, product, store, probes):
                words[source.position] = ["-xnone", str(output), f"-x{source.language}"]
                probed.append(source)
        if not probed:
            return
        linked = subprocess.run(
            [word for each in words for word in each] + ["-w"], capture_output=True, text=True, errors="replace"
        )
    if linked.returncode:
        subprocess.run(command.words, capture_output=True)
        for source in probed:
            _give_up(source, product, store, next(iter(linked.stderr.splitlines()), "the link failed"))
