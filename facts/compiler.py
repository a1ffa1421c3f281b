"""Runs the user's compiler, and turns its complaints into one message."""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from typing import IO

from pathproof.facts.compilation import Compilation, display_path
from pathproof.facts.errors import UserError

_ERROR = re.compile(r"^(?:(.+?):(\d+):(?:(\d+):)? )?.*?(?:fatal )?error: (.*)$", re.MULTILINE)
_MISSING_HEADER = re.compile(r"(.+): No such file or directory|'(.+)' file not found")
_RAW_OPENING = re.compile(r'R"(?P<mark>[^\s()\\]{0,16})\(')
_LITERAL = re.compile(
    rf"""\b(?P<prefix>u8|[LuU]|){_RAW_OPENING.pattern}(?P<body>(?s:.*?))\)(?P=mark)"
    | "(?:[^"\\\n]|\\.)*+" | (?:\b(?:u8|[LuU])|\B)'(?:[^'\\\n]|\\.)*+'""",
    re.VERBOSE,
)
_MOST_MEGABYTES = 32  # Of preprocessed text. Forty short macros can expand to terabytes.
_PASS_FLAGS = "pass your build's flags after `--`, or use -p BUILD_DIR"


def run_compiler(compilation: Compilation, arguments: Sequence[str]) -> bytes:
    """Its standard output. Raises its first error."""
    with tempfile.TemporaryFile() as complaints:
        with _start(compilation, arguments, complaints) as process:
            assert process.stdout
            output = process.stdout.read(_MOST_MEGABYTES << 20)
            if process.stdout.read(1):
                raise too_large(display_path(compilation.file), f"{_MOST_MEGABYTES} MB")  # Closing its pipe ends it.
        if process.returncode:
            complaints.seek(0)
            raise _first_error(compilation, complaints.read().decode(errors="replace"))
    return output


def too_large(file: str, limit: str) -> UserError:
    cause = f"it has more than {limit} once it is preprocessed"
    return UserError("too-large", cause, "leave it out, or move its generated data to a file that is left out", file)


def _start(compilation: Compilation, arguments: Sequence[str], complaints: IO[bytes]) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            [*compilation.command, "-w", *arguments],
            cwd=compilation.directory,
            env={**os.environ, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=complaints,
        )
    except OSError as error:
        if not compilation.directory.is_dir():
            cause = f"it is compiled in {compilation.directory}, which does not exist"
            raise UserError("bad-database", cause, "write compile_commands.json again", str(compilation.file)) from None
        cause = f"cannot run the compiler `{compilation.command[0]}`: {error.strerror}"
        raise UserError("missing-compiler", cause, "install it, or name another in $CC") from None


def preprocess(compilation: Compilation) -> str:
    if not compilation.file.is_file():
        raise UserError("missing-file", "no such file", "check the path", display_path(compilation.file))
    text = run_compiler(compilation, ["-E", "-dD", "-xc", str(compilation.file)]).decode(errors="surrogateescape")
    return _LITERAL.sub(_plain_literal, text) if _RAW_OPENING.search(text) else text


def _plain_literal(found: re.Match[str]) -> str:
    """A raw string of GNU C may hold whole lines of code, which must not be read as the program's."""
    if (body := found["body"]) is None:
        return found[0]
    escaped = re.sub(r'[\\"]', r"\\\g<0>", body).replace("\n", r"\n")
    return f'{found["prefix"]}"{escaped}"' + "\n" * body.count("\n")


def check_syntax(compilation: Compilation) -> None:
    run_compiler(compilation, ["-fsyntax-only", "-xc", str(compilation.file)])


def _first_error(compilation: Compilation, output: str) -> UserError:
    found = _ERROR.search(output)
    if found is None or found[1] is None:
        said = found[4] if found else output.strip().partition("\n")[0] or "it gave no reason"
        cause = f"`{compilation.command[0]}` failed: {said}"
        return UserError("compiler-failed", cause, "check the compiler and its flags", display_path(compilation.file))
    place = display_path(compilation.directory / found[1]), int(found[2]), int(found[3]) if found[3] else None
    if header := _MISSING_HEADER.fullmatch(found[4]):
        cause = f"cannot find the header {header[1] or header[2]}"
        return UserError("missing-header", cause, f"add its folder with -I: {_PASS_FLAGS}", *place)
    return UserError("syntax-error", found[4], f"mend the code; if it does build, {_PASS_FLAGS}", *place)
