"""Writes the tests as C files with a makefile. They need nothing of pathproof."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pathproof.facts.compilation import SUITE_MARKER, Compilation
from pathproof.facts.errors import UserError
from pathproof.files import write_whole
from pathproof.generate.build import library_flags, stubs_text
from pathproof.generate.c_text import comment_text, identifier, render
from pathproof.generate.selection import Case
from pathproof.generate.surface import Home, Surface
from pathproof.measure.compile import for_probes, target_only
from pathproof.model import Obligation
from pathproof.report.phrases import describe, place_of_notice

_MOST_DESCRIBED = 6
_IDS_ON_A_LINE = 8


class _Object(NamedTuple):
    """Every field is text for a recipe."""

    name: str
    directory: str
    flags: str
    source: str


def check_suite_folder(folder: Path) -> None:
    if folder.exists() and not (folder / SUITE_MARKER).is_file() and (not folder.is_dir() or any(folder.iterdir())):
        cause = "this is neither empty nor a suite that pathproof wrote"
        raise UserError("bad-output", cause, "give --suite a new folder", str(folder))


def write_suite(
    folder: Path,
    cases: Sequence[Case],
    obligations: Mapping[str, Obligation],
    surface: Surface,
    libraries: Sequence[str],
) -> None:
    check_suite_folder(folder)
    files = _Suite(folder.resolve(), surface, libraries).files(cases, obligations)
    folder.mkdir(parents=True, exist_ok=True)
    marker = folder / SUITE_MARKER
    marker.touch()
    old = {Path(name).name for name in marker.read_text().split()} - files.keys()
    # Wherever this stops, each file is whole, and the marker lists all that a later run must clear away.
    write_whole(marker, "".join(f"{name}\n" for name in (*files, *sorted(old))).encode())
    for name, text in files.items():
        write_whole(folder / name, text.encode(errors="surrogateescape"))
    for name in old:
        (folder / name).unlink(missing_ok=True)
    write_whole(marker, "".join(f"{name}\n" for name in files).encode())


class _Suite:
    def __init__(self, folder: Path, surface: Surface, libraries: Sequence[str]) -> None:
        self._folder, self._surface, self._libraries = folder, surface, libraries
        self._compilations = surface.analysis.compilations
        stems = {unit: identifier(self._compilations[unit].file.stem) for unit in surface.lowered}
        self._names = {
            unit: stem if stem and list(stems.values()).count(stem) == 1 else f"{stem}_{unit}"
            for unit, stem in stems.items()
        }

    def files(self, cases: Sequence[Case], obligations: Mapping[str, Obligation]) -> dict[str, str]:
        homes = sorted({each.home for each in cases}, key=lambda each: each.unit)
        files = {
            f"test_{self._names[home.unit]}.c": self._tests(
                home, [each for each in cases if each.home is home], obligations
            )
            for home in homes
        }
        files |= {name: render(name) for name in ("harness.c", "harness.h")}
        return files | {"stubs.c": stubs_text(self._surface, None), "Makefile": self._makefile(homes)}

    def _tests(self, home: Home, cases: Sequence[Case], obligations: Mapping[str, Obligation]) -> str:
        source = self._relative(self._compilations[home.unit].file)
        if '"' in source or "\n" in source:
            cause = "a test cannot include a file whose path holds a quote or a line break"
            raise UserError("bad-output", cause, "rename it", source)
        tests = [
            (each.shown, list(map(comment_text, _purpose(each, obligations))))
            for each in sorted(cases, key=lambda each: each.shown.fault is not None)
        ]
        callbacks = [
            name for name in dict.fromkeys(home.callbacks.values()) if any(name in each.shown.code for each in cases)
        ]
        return render("tests.c.j2", source=source, tests=tests, callbacks=callbacks)

    def _makefile(self, homes: Sequence[Home]) -> str:
        first = self._compilations[min(self._surface.homes)]
        compiler, target = _split(target_only(first))
        objects: dict[_Object, None] = {}
        programs = []
        for home in homes:
            name, compilation = f"test_{self._names[home.unit]}", self._compilations[home.unit]
            own = [self._object(name, compilation, f'"$$suite/{name}.c"')]
            for unit in (each for each in home.linked if each != home.unit):
                other = self._compilations[unit]
                source = _for_recipe(
                    [os.path.join(".", os.path.relpath(other.file.resolve(), other.directory.resolve()))]
                )
                own.append(self._object(f"source_{self._names[unit]}", other, source))
            objects |= dict.fromkeys(own)
            programs.append((own, _for_recipe([*library_flags(compilation.command), *self._libraries])))
        compiler_text = _for_recipe(compiler).replace("#", r"\#")
        return render(
            "Makefile.j2", compiler=compiler_text, target=_for_recipe(target), objects=objects, programs=programs
        )

    def _object(self, name: str, compilation: Compilation, source: str) -> _Object:
        directory = os.path.join(".", self._relative(compilation.directory))
        return _Object(name, _for_recipe([directory]), _for_recipe(_split(for_probes(compilation))[1]), source)

    def _relative(self, path: Path) -> str:
        return os.path.relpath(path.resolve(), self._folder)


def _split(compilation: Compilation) -> tuple[Sequence[str], Sequence[str]]:
    """The compiler, and its flags."""
    words = compilation.command
    first_flag = next((at for at, word in enumerate(words) if word.startswith("-")), len(words))
    return words[:first_flag], words[first_flag:]


def _for_recipe(words: Sequence[str]) -> str:
    if any("\n" in each for each in words):
        raise UserError("bad-output", "a makefile cannot hold a path or flag with a line break", "take it out")
    return shlex.join(words).replace("$", "$$")


def _purpose(case: Case, obligations: Mapping[str, Obligation]) -> list[str]:
    if fault := case.shown.fault:
        return [f"Leads to {fault.message} at {place_of_notice(fault) if fault.file else '?'}."]
    own = sorted((obligations[name] for name in case.obligations), key=lambda each: (len(each.steps), each.start))
    lines = [f"{each.id}  {each.criterion}  {describe(each)}" for each in own[:_MOST_DESCRIBED]]
    rest = [each.id for each in own[_MOST_DESCRIBED:]]
    return lines + [" ".join(rest[at : at + _IDS_ON_A_LINE]) for at in range(0, len(rest), _IDS_ON_A_LINE)]
