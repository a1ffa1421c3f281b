"""Crashes, hangs and forbidden calls: what went wrong, and where in the user's source."""

import re
import signal
import subprocess
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pathproof.facts.compilation import Compilation, display_path
from pathproof.facts.compiler import run_compiler
from pathproof.generate.fitting import Fitted
from pathproof.generate.shapes import NONE
from pathproof.generate.wire import Outcome, Run
from pathproof.measure.compile import target_only
from pathproof.model import Notice

_PLACE = re.compile(r"(.+\.\w+):([1-9]\d*)")
_SIGNALS: dict[int, str] = {
    signal.SIGSEGV: "an access through a bad pointer, or a stack overflow",
    signal.SIGABRT: "an abort or a failed assertion",
    signal.SIGFPE: "an arithmetic fault",
    **dict.fromkeys((signal.SIGILL, signal.SIGTRAP), "undefined behaviour (an overflow, shift, division or index)"),
}


class Fault(NamedTuple):
    fitted: Fitted
    notice: Notice


def describe_faults(executable: Path, compilation: Compilation, failed: Sequence[tuple[Fitted, Run]]) -> list[Fault]:
    places = _places(executable, sorted({address for _, run in failed for address in run.trace}))
    return [
        Fault(
            fitted,
            Notice(
                *_what(run, compilation), *next((places[each] for each in run.trace if each in places), (None, None))
            ),
        )
        for fitted, run in failed
    ]


def _what(run: Run, compilation: Compilation) -> tuple[str, str]:
    if run.outcome is Outcome.TOO_SLOW:
        return "hang", "a run that does not end within the limit"
    if run.outcome is Outcome.TOO_LARGE:
        return "too-hungry", "a run past the limit on memory or on the size of a file"
    if run.outcome is Outcome.BLOCKED:
        if run.detail == NONE:
            return "blocked", "a call of a function with no body, whose contract no stub can keep"
        return (
            "blocked",
            f"the system call {_call_names(compilation).get(run.detail, run.detail)}, which the sandbox stopped",
        )
    if run.outcome is Outcome.SIGNALLED and run.detail == signal.SIGSYS:
        return "blocked", "a system call that the sandbox stopped"
    if run.outcome is Outcome.MEMORY_ERROR:
        return "crash", f"a memory error ({run.error})" if run.error else "a memory error"
    return "crash", _SIGNALS.get(run.detail) or (f"signal {run.detail}" if run.detail else "the end of its process")


@cache
def _call_names(compilation: Compilation) -> dict[int, str]:
    macros = run_compiler(target_only(compilation), ["-E", "-dM", "-include", "sys/syscall.h", "-xc", "-"]).decode()
    return {int(number): name for name, number in re.findall(r"#define __NR_(\w+) (\d+)", macros)}


def _places(executable: Path, addresses: Collection[int]) -> dict[int, tuple[str, int]]:
    """Only the user's code has line numbers."""
    if not addresses:
        return {}
    try:
        words = "".join(f"{each:x}\n" for each in addresses).encode()
        output = subprocess.run(["addr2line", "-e", executable], input=words, capture_output=True).stdout
    except OSError:
        return {}
    lines = zip(addresses, output.decode(errors="surrogateescape").splitlines(), strict=False)
    return {
        address: (display_path(file), int(found[2]))
        for address, line in lines
        if (found := _PLACE.match(line)) and (file := Path(found[1])).is_file() and file.parent != executable.parent
    }
