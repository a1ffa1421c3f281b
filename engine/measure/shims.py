"""An environment in which every C compiler that a build finds by name is wrapped."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from pathproof.files import write_whole
from pathproof.measure.store import Probes, Store
from pathproof.measure.wrapper import INSIDE_VARIABLE, PROBES_VARIABLE

_COMPILER = re.compile(r"cc|c89|c99|([\w.]+-)*(gcc|clang)(-[\d.]+)?")
_MAIN = "import sys; from pathproof.cli.main import main; sys.exit(main())"


def python_command(*arguments: str) -> str:
    """For a shell. The build's own folder must not change what is imported."""
    return shlex.join([sys.executable, "-P", *arguments])


def wrapped_environment(store: Store, probes: Probes) -> dict[str, str]:
    """CMake and configure scripts remember a shim's path, so it stays, and is the plain compiler outside a run."""
    folder = store.measure / "bin"
    search = [each for each in os.get_exec_path() if Path(each).absolute() != folder]
    names = {name for each in search if os.path.isdir(each) and os.access(each, os.R_OK) for name in os.listdir(each)}
    for name in filter(_COMPILER.fullmatch, names):
        if compiler := shutil.which(name, path=os.pathsep.join(search)):
            _write_shim(folder / name, compiler)
    environment = {**os.environ, "PATH": os.pathsep.join([str(folder), *search]), "PATHPROOF_DIR": str(store.folder)}
    compiler, _, flags = os.environ.get("CC", "").strip().partition(" ")
    if os.sep in compiler and Path(compiler).parent != folder and _COMPILER.fullmatch(Path(compiler).name):
        shim = folder / "named" / Path(compiler).name
        _write_shim(shim, compiler)
        environment["CC"] = f"{shim} {flags}".strip()
    environment.pop(INSIDE_VARIABLE, None)
    return environment | {PROBES_VARIABLE: probes.name.lower()}


def _write_shim(path: Path, compiler: str) -> None:
    real = shlex.quote(os.path.abspath(compiler))
    # ccache and its like look along the PATH for the next compiler of their name, which must not be this.
    script = f"""#!/bin/sh
PATH=${{PATH#{shlex.quote(str(path.parent))}:}}
if [ -z "${PROBES_VARIABLE}" ] || [ -n "${INSIDE_VARIABLE}" ]; then exec {real} "$@"; fi
exec {python_command("-c", _MAIN)} cc {real} "$@"
"""
    write_whole(path, os.fsencode(script), 0o777)
