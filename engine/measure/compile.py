"""Makes an object file that holds a source's probes and the run time."""

import hashlib
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from pathproof import facts
from pathproof.caches import code_stamp, key_of
from pathproof.facts.compilation import Compilation
from pathproof.facts.compiler import preprocess, run_compiler
from pathproof.facts.errors import UserError
from pathproof.files import write_whole
from pathproof.measure.cache import cached
from pathproof.measure.store import FORMAT, RUNS, TABLE, TABLE_SCRIPT, Probes, Store

_SOURCES = Path(__file__).parent
_TARGET_FLAG = re.compile(
    r"-m(?!llvm|ain|eabi$|thread-model)|--target=|--sysroot=|-B.|--gcc-toolchain=|-fcf-protection"
)
_TARGET_FLAGS_WITH_VALUE = ("-target", "--sysroot", "-isysroot", "-B")
_UNWANTED = re.compile(r"-flto|-gsplit-dwarf|-fprofile-(use|arcs)|-fauto-profile|-ffat-lto|-fwhole-program")


def compile_with_probes(compilation: Compilation, output: Path, store: Store, probes: Probes) -> None:
    """Raises UserError, and leaves `output` alone, if the compiler refuses."""
    write_whole(output, _compile(compilation, preprocess(compilation), None, store, probes))


def probed_object(compilation: Compilation, plain: Path, store: Store, probes: Probes) -> bytes:
    """The same, but sooner, given what the compiler has made without probes. An unchanged file is not done again."""
    text = preprocess(compilation)
    # The plain file also shows what the text does not: the compiler, its plug-ins, and files that assembly includes.
    key = hashlib.sha256(text.encode(errors="surrogateescape") + compilation.file.read_bytes() + plain.read_bytes())
    own_code = code_stamp([_SOURCES, Path(facts.__file__).parent]), _c_files([_SOURCES])
    key.update(key_of(compilation, probes, store.folder, store.root, own_code).encode())
    path = store.measure / "objects" / f"{store.slot(compilation.file, plain)}.o"
    return cached(path, key.digest(), lambda: _compile(compilation, text, plain, store, probes))


def _compile(compilation: Compilation, text: str, plain: Path | None, store: Store, probes: Probes) -> bytes:
    # The front end is slow to import, and an unchanged file has no use for it.
    from pathproof.measure.instrument import instrument
    from pathproof.measure.optimisation import LIGHT, links_as_well, may_lighten

    probed_text, _, tokens = instrument(compilation, store, probes, preprocessed=text)
    own, bare = for_probes(compilation), target_only(compilation)
    with tempfile.TemporaryDirectory(prefix="pathproof-") as folder:
        source, probed, whole = (Path(folder, name) for name in ("probed.i", "probed.o", "whole.o"))
        source.write_text(probed_text, encoding="utf-8", errors="surrogateescape")
        # Probes reach the members of unions through pointers.
        aliasing = [] if probes is Probes.BRANCHES else ["-fno-strict-aliasing"]
        arguments, is_done = [*aliasing, "-c", "-x", "cpp-output", str(source), "-o", str(probed)], False
        if plain and may_lighten(tokens, probes):
            with suppress(UserError):  # Some code compiles only once it is optimised.
                run_compiler(own, [*LIGHT, *arguments])
                is_done = links_as_well(probed, plain, tokens)
        if not is_done:
            run_compiler(own, arguments)
        runtime = runtime_object(bare, store.measure / "runtime")
        run_compiler(bare, ["-r", "-nostdlib", str(probed), str(runtime), "-o", str(whole)])
        return whole.read_bytes()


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
    path = cache / f"{key_of(compilation.command, source.name, flags, _c_files([source.parent, *includes]))}.o"

    def build() -> bytes:
        with tempfile.TemporaryDirectory(prefix="pathproof-") as folder:
            built = Path(folder, "runtime.o")
            run_compiler(compilation, ["-std=gnu11", "-ffreestanding", *flags, "-c", str(source), "-o", str(built)])
            return built.read_bytes()

    cached(path, b"", build)
    return path


def _c_files(folders: Sequence[Path]) -> list[bytes]:
    return [file.read_bytes() for folder in folders for file in sorted(folder.glob("*.[ch]"))]
