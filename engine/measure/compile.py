"""Makes an object file that holds a source's probes and the run time."""

import hashlib
import re
import tempfile
from dataclasses import replace
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

from pathproof.facts.compilation import Compilation
from pathproof.facts.compiler import run_compiler
from pathproof.measure.instrument import instrument
from pathproof.measure.store import FORMAT, RUNS, TABLE, TABLE_SCRIPT, Probes, Store, write_whole

_SOURCES = Path(str(files(__package__)))
_TARGET_FLAG = re.compile(
    r"-m(?!llvm|ain|eabi$|thread-model)|--target=|--sysroot=|-B.|--gcc-toolchain=|-fcf-protection"
)
_TARGET_FLAGS_WITH_VALUE = ("-target", "--sysroot", "-isysroot", "-B")
_UNWANTED = re.compile(r"-flto|-gsplit-dwarf|-fprofile-(use|arcs)|-fauto-profile|-ffat-lto|-fwhole-program")


def compile_with_probes(compilation: Compilation, output: Path, store: Store, probes: Probes) -> None:
    """Raises UserError, and leaves `output` alone, if the compiler refuses."""
    text = instrument(compilation, store, probes).text
    own = replace(compilation, command=tuple(word for word in compilation.command if not _UNWANTED.match(word)))
    with tempfile.TemporaryDirectory(prefix="pathproof-") as folder:
        source, probed, whole = (Path(folder, name) for name in ("probed.i", "probed.o", "whole.o"))
        source.write_text(text, errors="surrogateescape")
        # Probes reach the members of unions through pointers.
        aliasing = [] if probes is Probes.BRANCHES else ["-fno-strict-aliasing"]
        run_compiler(own, [*aliasing, "-c", "-x", "cpp-output", str(source), "-o", str(probed)])
        bare = _target_only(compilation)
        run_compiler(bare, ["-r", "-nostdlib", str(probed), str(_runtime(bare, store)), "-o", str(whole)])
        output.write_bytes(whole.read_bytes())


def _target_only(compilation: Compilation) -> Compilation:
    words = compilation.command
    compiler = next((at for at, word in enumerate(words) if word.startswith("-")), len(words))
    kept = (
        word
        for before, word in pairwise(words)
        if _TARGET_FLAG.match(word) or word in _TARGET_FLAGS_WITH_VALUE or before in _TARGET_FLAGS_WITH_VALUE
    )
    return replace(compilation, command=(*words[:compiler], *kept))


def _runtime(compilation: Compilation, store: Store) -> Path:
    sources = b"".join(file.read_bytes() for file in sorted(_SOURCES.glob("*.[ch]")))
    name = hashlib.sha256(ascii((FORMAT, compilation.command)).encode() + sources).hexdigest()[:16]
    path = store.measure / "runtime" / f"{name}.o"
    if not path.exists():
        macros = {"FORMAT": FORMAT, "RUNS": f'"{RUNS}"', "TABLE": f'"{TABLE}"', "TABLE_SCRIPT": f'"{TABLE_SCRIPT}"'}
        flags = [
            "-std=gnu11",
            "-O2",
            "-fPIC",
            "-ffreestanding",
            *(f"-D{name}={value}" for name, value in macros.items()),
        ]
        with tempfile.NamedTemporaryFile(suffix=".o") as built:
            run_compiler(compilation, [*flags, "-c", str(_SOURCES / "runtime.c"), "-o", built.name])
            write_whole(path, Path(built.name).read_bytes())
    return path
