"""Which files to read, and with which compiler and flags."""

import json
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pathproof.facts.errors import UserError

SUITE_MARKER = ".pathproof-suite"  # Lies beside generated tests, which are no part of the program.
_CPP_SUFFIXES = {".cc", ".cpp", ".cxx", ".c++", ".cp", ".C", ".hpp", ".hh", ".hxx", ".mm"}
_LAUNCHERS = {"ccache", "sccache", "distcc", "icecc", "buildcache"}
_HANDING_ON = {"-Xclang", "-Xpreprocessor", "-Xassembler", "-Xlinker"}
_FOR_PREPROCESSOR = ("-D", "-U", "-I", "-include", "-imacros", "-isystem", "-iquote", "-idirafter")

# These make the compiler write files, or change the preprocessor's output into something that cannot be read.
_DROPPED = {"-c", "-S", "-E", "-P", "-C", "-CC", "-M", "-MM", "-MD", "-MMD", "-MP", "-MG", "-v", "--coverage"}
_DROPPED |= {"-fsyntax-only", "-fdirectives-only", "-ftest-coverage", "-fstack-usage", "-pedantic-errors"}
_DROPPED |= {"--", "-fpch-preprocess"}
_DROPPED_WITH_VALUE = {"-o", "-MF", "-MT", "-MQ", "-MJ", "--output", "--serialize-diagnostics", "-aux-info"}
_DROPPED_WITH_VALUE |= {"-include-pch"}
_WITH_VALUE = {*_DROPPED_WITH_VALUE, *_FOR_PREPROCESSOR}
_DROPPED_PREFIXES = (
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "--output=",
    "-Wp,-MD,",
    "-Wp,-MMD,",
    "-Werror",
    "-save-temps",
    "-fdump-",
    "-fdiagnostics-",
    "-fcolor-diagnostics",
    "-ftime-trace",
)


@dataclass(frozen=True)
class Compilation:
    file: Path
    directory: Path
    command: tuple[str, ...]  # The compiler and its flags, with no input or output.

    @property
    def order(self) -> tuple[Path, Path, tuple[str, ...]]:
        return self.file, self.directory, self.command

    @property
    def bare_command(self) -> tuple[str, ...]:
        """Without macros, search paths and forced headers."""
        options = _options(self.command)
        return tuple(word for name, words in options if not name.startswith(_FOR_PREPROCESSOR) for word in words)

    def has_flag(self, on: Sequence[str], off: Sequence[str] = ()) -> bool:
        """Whether the last of these flags is one of `on`."""
        return next((word in on for word in reversed(self.command) if word in on or word in off), False)


def display_path(path: Path | str) -> str:
    """One spelling for each file: relative to the working folder if it lies below it."""
    real, here = os.path.realpath(path), os.getcwd()
    return "." if real == here else real.removeprefix(os.path.join(here, ""))


def find_compilations(sources: Sequence[Path], build: Path | None, flags: Sequence[str]) -> list[Compilation]:
    """With a build folder, `sources` picks among its entries, and `flags` are added to each."""
    if build is None:
        if not sources:
            raise UserError("no-sources", "no source files were given", "name C files or folders, or -p BUILD_DIR")
        compiler = _split(os.environ.get("CC") or "cc", "$CC")
        files = [file for source in sources for file in _c_files(source)]
        found = [compilation_of(file, Path.cwd(), [*compiler, *flags]) for file in files]
    else:
        found = list(_read_database(build / "compile_commands.json" if build.is_dir() else build, flags))
        if sources:
            found = [each for source in sources for each in _entries_under(source, found)]
    # A link in another folder is another compilation, since it may find other headers.
    distinct = {
        (each.file.resolve(), each.file.parent.resolve(), each.directory, each.command): each
        for each in sorted(found, key=lambda each: (each.file.resolve() != each.file, each.order), reverse=True)
    }
    return sorted(distinct.values(), key=lambda each: each.order)


def _c_files(source: Path) -> list[Path]:
    if source.is_dir():
        files = [file for file in source.rglob("*.c") if file.is_file() and not (file.parent / SUITE_MARKER).exists()]
        if not files:
            raise UserError("no-sources", "this folder holds no .c file", "name C files or folders", str(source))
        return files
    if not source.exists():
        raise UserError("missing-file", "no such file or folder", "check the path", str(source))
    if source.suffix in _CPP_SUFFIXES:
        raise UserError("not-c", "this is a C++ file, and pathproof reads only C", "leave it out", str(source))
    if source.suffix not in (".c", ".h", ".i"):
        raise UserError(
            "not-c", "this is not a C file", "name .c files; for a compile_commands.json use -p", str(source)
        )
    return [source]


def _entries_under(source: Path, entries: list[Compilation]) -> list[Compilation]:
    chosen = [each for each in entries if each.file.resolve().is_relative_to(source.resolve())]
    if not chosen:
        raise UserError(
            "no-sources", "compile_commands.json has no entry for this", "leave out -p, or this path", str(source)
        )
    return chosen


def _read_database(path: Path, flags: Sequence[str]) -> Iterator[Compilation]:
    remedy = "write it with `cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON` or `bear -- make`"
    try:
        entries = json.loads(path.read_bytes())
    except OSError as error:
        raise UserError("bad-database", f"cannot read it: {error.strerror}", remedy, str(path)) from None
    except json.JSONDecodeError as error:
        raise UserError(
            "bad-database", f"not JSON: {error.msg}", remedy, str(path), error.lineno, error.colno
        ) from None
    except UnicodeDecodeError:
        raise UserError("bad-database", "not UTF-8 text", remedy, str(path)) from None
    any_found = False
    for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
        match entry:
            case {"directory": str(folder), "file": str(file), "arguments": [str(), *_] as arguments}:
                words = [str(word) for word in arguments]
            case {"directory": str(folder), "file": str(file), "command": str(command)}:
                words = _split(command, str(path))
            case _:
                cause = f"entry {number} needs `directory`, `file`, and `arguments` or `command`"
                raise UserError("bad-database", cause, remedy, str(path))
        if Path(file).suffix == ".c":
            any_found = True
            directory = (path.parent / folder).absolute()
            yield compilation_of(directory / file, directory, [*words, *flags])
    if not any_found:
        raise UserError("no-sources", "it lists no C file", remedy, str(path))


def _split(command: str, origin: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise UserError("bad-command", f"cannot split `{command}`: {error}", "mend its quotes", origin) from None


def expand_response_files(words: Sequence[str], directory: Path, opened: tuple[Path, ...] = ()) -> Iterator[str]:
    for word in words:
        if word.startswith("@") and (file := directory / word[1:]).is_file() and file not in opened:
            text = file.read_text(encoding="utf-8-sig", errors="surrogateescape")
            yield from expand_response_files(_split(text, str(file)), directory, (*opened, file))
        else:
            yield word


def compilation_of(file: Path, directory: Path, words: Sequence[str]) -> Compilation:
    command: list[str] = []
    for name, option in _options(expand_response_files(words, directory)):
        if not (
            name in _DROPPED
            or name in _DROPPED_WITH_VALUE
            or name.startswith(_DROPPED_PREFIXES)
            or (name.endswith((".c", ".o", ".a")) and not name.startswith("-"))
            or (not command and Path(name).name in _LAUNCHERS)
        ):
            command += option
    return Compilation(file.absolute(), directory, tuple(command))


def _options(words: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    """The name of each, and all its words: its value, and those that hand either on to a part of the compiler."""
    remaining = iter(words)
    for word in remaining:
        option = [word, *islice(remaining, word in _HANDING_ON)]
        name = option[-1]
        yield name, [*option, *islice(remaining, len(option) if name in _WITH_VALUE else 0)]
