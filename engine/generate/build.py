"""Builds the user's code with probes and sanitisers, and links it with the driver."""

import platform
import re
import subprocess
import sys
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

from pathproof.datalog.cache import cache_folder
from pathproof.facts.c.types import Integer, Pointer
from pathproof.facts.compilation import Compilation, display_path
from pathproof.facts.compiler import run_compiler
from pathproof.facts.errors import UserError
from pathproof.generate.c_text import pointer_to, render, stand_in
from pathproof.generate.shapes import Shapes, argument_offsets
from pathproof.generate.surface import Entry, Home, Surface
from pathproof.measure.compile import cached_object, for_probes, runtime_object, target_only
from pathproof.measure.instrument import UNSANITISED, instrument
from pathproof.measure.store import Probes, Store

_RUNTIME = Path(str(files(__package__))) / "runtime"
_UNDEFINED = "signed-integer-overflow,integer-divide-by-zero,shift-exponent,bounds,unreachable,bool"
_CHECKED = (
    *("-O0", "-g", "-fPIE", "-fno-sanitize=all", f"-fsanitize=address,{_UNDEFINED}"),
    *("-fno-sanitize-recover=all", "-fsanitize-undefined-trap-on-error", "-fasynchronous-unwind-tables"),
    *("-fno-builtin", "-fno-strict-aliasing", "-fno-common", "-fno-data-sections", "-fno-stack-protector"),
)
_GUIDED = "-fsanitize-coverage=trace-pc,trace-cmp"
_HOOKED = (
    *("malloc", "calloc", "realloc", "free", "strdup", "strndup", "fopen", "fopen64", "fdopen", "tmpfile", "fclose"),
    *("atexit", "exit", "_exit", "_Exit"),
    *(f"__asan_report_{access}{size}" for access in ("load", "store") for size in (1, 2, 4, 8, "_n")),
)
_SECTIONS = {".bss": "pathproof_bss", **dict.fromkeys((".data", ".data.rel", ".data.rel.local"), "pathproof_data")}
_UNDEFINED_REFERENCE = re.compile(r"undefined (?:reference to `|symbol: )(?:__pp_own_)?([\w$]+)")


def check_platform() -> None:
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        cause = "the sandbox needs Linux on x86-64 or 64-bit Arm, and your code is never run without it"
        raise UserError("no-sandbox", cause, "run `pathproof generate` on such a machine")


def library_flags(words: Sequence[str]) -> list[str]:
    """Those of a command that only the linker reads."""
    return [
        word
        for before, word in pairwise(["", *words])
        if word.startswith(("-l", "-L", "-Wl,", "-pthread")) or before in ("-l", "-L")
    ]


def stubs_text(surface: Surface, homes: Collection[int] | None) -> str:
    """For the driver if it is given the homes, and otherwise for the suite."""
    stubs = [(each, stand_in(each.result, f"pp_result{at}")) for at, each in enumerate(surface.stubs.values())]
    return render("stubs.c.j2", stubs=stubs, variables=surface.missing_variables, homes=homes)


class Builder:
    def __init__(self, surface: Surface, scratch: Store, probes: Probes, libraries: Sequence[str]) -> None:
        self._surface, self._scratch, self._probes, self._libraries = surface, scratch, probes, libraries
        self._compilations = surface.analysis.compilations
        # The program may define any name that the driver or the sanitiser takes from the C library.
        own = {*surface.linking.definers, *surface.missing_variables, *(each.name for each in surface.stubs.values())}
        names = {name: f"__pp_hook_{name}" for name in _HOOKED} | {name: f"__pp_own_{name}" for name in sorted(own)}
        self._renames = scratch.folder / "renames"
        self._renames.write_text("".join(f"{old} {new}\n" for old, new in names.items()))

    def build(self, shapes: Mapping[int, Shapes]) -> dict[int, Path]:
        """The executable of each home."""
        surface = self._surface
        for unit, cx in surface.lowered.items():
            if cx.operators.address.bits != 64:
                cause = "it is not compiled for a 64-bit target, which the sandbox needs"
                remedy = "give the flags of a native build"
                raise UserError("no-sandbox", cause, remedy, display_path(self._compilations[unit].file))
        bare = target_only(self._compilations[min(surface.homes)])
        folder = cache_folder() or self._scratch.folder
        with ThreadPoolExecutor(surface.analysis.options.jobs) as pool:
            shared = [
                pool.submit(cached_object, bare, folder / "runtime", _RUNTIME / "driver.c", ["-O2", "-fPIE"]),
                pool.submit(runtime_object, bare, folder / "runtime", _RUNTIME / "recorder.c"),
                pool.submit(self._compile, bare, "stubs.c", stubs_text(surface, surface.homes), []),
            ]
            objects = {unit: pool.submit(self._unit, unit, shapes.get(unit)) for unit in surface.lowered}
            # The driver goes first, so that it starts before any constructor of the user's.
            executables = {
                linked: self._link(linked, [each.result() for each in (*shared, *map(objects.__getitem__, linked))])
                for linked in dict.fromkeys(home.linked for home in surface.homes.values())
            }
        return {unit: executables[home.linked] for unit, home in surface.homes.items()}

    def _unit(self, unit: int, shapes: Shapes | None) -> Path:
        compilation = self._compilations[unit]
        text = instrument(compilation, self._scratch, self._probes, sanitised=True).text
        knowledge, flags = self._surface.analysis.knowledge, [_GUIDED]
        if any(knowledge.bodies[each].unit == unit for each in knowledge.has_setjmp):
            flags.append("-fno-sanitize-address-use-after-scope")  # A longjmp lands in a probe's ended block.
        return self._compile(for_probes(compilation), f"{unit}.i", text + (_thunks(shapes) if shapes else ""), flags)

    def _compile(self, compilation: Compilation, name: str, text: str, flags: Sequence[str]) -> Path:
        source = self._scratch.folder / name
        source.write_text(text, errors="surrogateescape")
        output = source.with_suffix(".o")
        try:
            run_compiler(compilation, [*_CHECKED, *flags, "-c", str(source), "-o", str(output)])
        except UserError as error:
            cause = f"the compiler refuses this with probes and sanitisers: {error.cause}"
            remedy = "use gcc 12 or clang 14, or later; --exclude leaves a file out"
            raise replace(error, slug="no-driver", cause=cause, remedy=remedy) from None
        sections = (f"--rename-section={old}={new}" for old, new in _SECTIONS.items())
        if failure := _failure(["objcopy", f"--redefine-syms={self._renames}", *sections, str(output)]):
            raise UserError("no-driver", f"objcopy failed: {failure.splitlines()[0]}", "install GNU binutils")
        return output

    def _link(self, linked: tuple[int, ...], objects: list[Path]) -> Path:
        compilation = self._compilations[linked[0]]
        output = self._scratch.folder / f"driver{linked[0]}"
        command = [*target_only(compilation).command, "-fsanitize=address", "-pie", "-Wl,-z,muldefs,-z,now"]
        command += [*map(str, objects), "-o", str(output), *library_flags(compilation.command), *self._libraries]
        failure = _failure([*command, "-lm", "-ldl", "-lpthread"], compilation.directory)
        if names := sorted(set(_UNDEFINED_REFERENCE.findall(failure))):
            cause = f"nothing defines {', '.join(names[:5])}{', and more' * (len(names) > 5)}"
            raise UserError("link-failed", cause, "add its source file, or name its library after `--`, as in -- -lz")
        if failure:
            remedy = "check the libraries, and install the compiler's AddressSanitizer (libasan or libclang-rt)"
            raise UserError("link-failed", f"cannot link the driver: {failure.splitlines()[0]}", remedy)
        return output


def _failure(command: list[str], directory: Path | None = None) -> str:
    try:
        done = subprocess.run(command, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        return f"cannot run `{command[0]}`: {error.strerror}"
    return (done.stderr.decode(errors="replace").strip() or "it gave no reason") if done.returncode else ""


def _thunks(shapes: Shapes) -> str:
    home = shapes.home
    named = home.variables | home.functions
    return render(
        "thunks.c.j2",
        unit=home.unit,
        unsanitised=UNSANITISED,
        callbacks=dict.fromkeys(home.callbacks.values()),
        symbols=[named[key].symbol.name if key in named else key for key in shapes.symbols],
        thunks=[_thunk(entry, home) for entry in home.entries.values()],
    )


def _thunk(entry: Entry, home: Home) -> str:
    names = ("void *" if isinstance(each, Pointer) else home.type_names.of(each) or "" for each in entry.parameters)
    places = zip(names, argument_offsets(entry), strict=False)
    call = f"{entry.name}({', '.join(f'*({pointer_to(name)})(__pp_arguments + {at})' for name, at in places)})"
    return f"*(__pp_word *)__pp_result = (__pp_word){call}" if isinstance(entry.result, Integer | Pointer) else call
