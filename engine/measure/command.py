"""Takes a compiler's command line apart."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pathproof.facts.compilation import Compilation, compilation_of, expand_response_files

_TAKE_A_VALUE = {
    *("-o", "--output", "-x", "-I", "-D", "-U", "-L", "-l", "-B", "-T", "-u", "-z", "-e", "-MF", "-MT", "-MQ", "-MJ"),
    *("-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-iprefix", "-iwithprefix", "-isysroot"),
    *("-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang", "-mllvm", "-target", "-arch", "--sysroot", "--param"),
    *("-aux-info", "--serialize-diagnostics", "-dumpbase", "-dumpdir", "-dumpbase-ext", "-include-pch"),
}
_MAKE_NO_OBJECT = {"-E", "-S", "-M", "-MM", "-fsyntax-only", "-###", "--version", "--help", "-emit-llvm", "--analyze"}
_FOR_THE_LINKER = ("-l", "-L", "-Wl,", "-Xlinker", "-shared", "-static", "-rdynamic", "-pie", "-no-pie", "-fuse-ld")


class Source(NamedTuple):
    position: int
    compilation: Compilation
    language: str  # What -x was in force.


class Command(NamedTuple):
    words: list[str]
    sources: list[Source]  # Only the C files that become machine code.
    output: Path | None
    links: bool

    def product_of(self, source: Source) -> Path:
        return self.output or Path("a.out" if self.links else source.compilation.file.with_suffix(".o").name)


def read_command(given: Sequence[str]) -> Command:
    directory = Path.cwd()
    words = list(expand_response_files(given, directory))
    first_flag = next((at for at, word in enumerate(words) if word.startswith("-") or Path(word).suffix == ".c"), 1)
    compiler = next(
        (at for at in range(1, first_flag) if (directory / words[at]).is_file() and Path(words[at]).suffix), first_flag
    )
    flags, found, language, output = words[:compiler], [], "none", None
    at = compiler
    while at < len(words):
        word = words[at]
        group = words[at : at + 1 + (word in _TAKE_A_VALUE)]
        if word.startswith("-x"):
            language = "".join(group)[2:]
        elif word.startswith(("-o", "--output")):
            output = Path(group[-1] if len(group) > 1 else word.removeprefix("-o").removeprefix("--output="))
        elif not word.startswith("-"):
            if (language == "c" or (language == "none" and word.endswith(".c"))) and Path(word).is_file():
                found.append((at, language))
        elif word != "-" and not word.startswith(_FOR_THE_LINKER):
            flags += group
        at += len(group)
    if _MAKE_NO_OBJECT & set(words):
        found = []
    sources = [Source(at, compilation_of(directory / words[at], directory, flags), given) for at, given in found]
    return Command(words, sources, output, "-c" not in words)
