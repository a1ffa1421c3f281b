"""Makes an object file that holds a source's probes and the run time."""

import hashlib
import re
import tempfile
from collections.abc import Sequence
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
    own = for_probes(compilation)
    with tempfile.TemporaryDirectory(prefix="pathproof-") as folder:
        source, probed, whole = (Path(folder, name) for name in ("probed.i", "probed.o", "whole.o"))
        source.write_text(text, errors="surrogateescape")
        # Probes reach the members of unions through pointers.
        aliasing = [] if probes is Probes.BRANCHES else ["-fno-strict-aliasing"]
        run_compiler(own, [*aliasing, "-c", "-x", "cpp-output", str(source), "-o", str(probed)])
        bare = target_only(compilation)
        runtime = runtime_object(bare, store.measure / "runtime")
        run_compiler(bare, ["-r", "-nostdlib", str(probed), str(runtime), "-o", str(whole)])
        output.write_bytes(whole.read_bytes())


def for_probes(compilation: Compilation) -> Compilation:
    return replace(compilation, command=tuple(word for word in compilation.command if not _UNWANTED.match(word)))


def target_only(compilation: Compilation) -> Compilation:
    words = compilation.command
    compiler = next((at for at, word in enumerate(words) if word.startswith("-")), len(words))
    kept = (
        word
        for before, word in pairwise(words)
        if _TARGET_FLAG.match(word) or word in _TARGET_FLAGS_WITH_VALUE or before in _TARGET_FLAGS_WITH_VALUE
    )
    return replace(compilation, command=(*words[:compiler], *kept))


def runtime_object(compilation: Compilation, cache: Path, recorder: Path | None = None) -> Path:
    """`recorder` replaces runtime_files.c."""
    macros = {"FORMAT": FORMAT, "RUNS": f'"{RUNS}"', "TABLE": f'"{TABLE}"', "TABLE_SCRIPT": f'"{TABLE_SCRIPT}"'}
    flags = ["-O2", "-fPIC", *(f"-D{name}={value}" for name, value in macros.items())]
    if recorder:
        flags += [f'-DRECORDER="{recorder.name}"', f"-I{recorder.parent}"]
    return cached_object(compilation, cache, _SOURCES / "runtime.c", flags, [recorder.parent] if recorder else [])


def cached_object(
    compilation: Compilation, cache: Path, source: Path, flags: Sequence[str], includes: Sequence[Path] = ()
) -> Path:
    """Compiles a run time, unless the folder `cache` has it. It may include what lies beside it, and in `includes`."""
    parts = (file for folder in (source.parent, *includes) for file in sorted(folder.glob("*.[ch]")))
    digest = hashlib.sha256(ascii((compilation.command, source.name, flags)).encode())
    digest.update(b"".join(file.read_bytes() for file in parts))
    path = cache / f"{digest.hexdigest()[:16]}.o"
    if not path.exists():
        with tempfile.NamedTemporaryFile(suffix=".o") as built:
            run_compiler(compilation, ["-std=gnu11", "-ffreestanding", *flags, "-c", str(source), "-o", built.name])
            write_whole(path, Path(built.name).read_bytes())
    return path
