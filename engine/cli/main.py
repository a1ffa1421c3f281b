"""Finds the command, runs it, and turns whatever stops it into one message and an exit status.

A command is the module of its name, imported only when it runs. It has `EXAMPLES`, `configure(parser)` and
`run(arguments) -> int`, and finds the words after `--` in `arguments.rest`. A command whose words are not options
of pathproof has `run_words(words) -> int` instead.
"""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper

from pathproof.processes import Stopped, stoppable

COMMANDS = {
    "analyze": "list test obligations and prove the infeasible ones; never runs your code",
    "explain": "say why an obligation is infeasible, or show its likeliest path",
    "predict": "rank what is unknown by its chance of being infeasible",
    "run": "run a build and its tests with the compiler wrapped, then report coverage",
    "cc": "compile with coverage probes",
    "report": "show verdicts and measured coverage from the store",
    "generate": "find and replay inputs for what is still unknown; runs your code, in a sandbox",
    "merge": "combine the coverage of several stores",
    "correct": "take the infeasible branches out of gcov's LCOV tracefile",
    "excuse": "record why an obligation is not to be tested",
    "batch": "run many analyses, in parallel or on a Dask cluster",
    "facts": "export a program as Datalog facts",
    "query": "run your own Datalog rules over a program",
    "graph": "draw a control-flow graph or the call graph",
}


def main(words: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    atexit.register(gc.freeze)  # Or Python would search a large result for garbage as it exits.
    return guarded(lambda: _dispatch(list(sys.argv[1:] if words is None else words)))


def guarded(command: Callable[[], int]) -> int:
    try:
        with stoppable():
            status = command()
            sys.stdout.flush()
    except Stopped as stopped:
        with suppress(OSError):  # The terminal may be gone.
            os.write(2, b"pathproof: interrupted\n")
        return 128 + stopped.number
    except BrokenPipeError:
        _drop_output()
        return 128 + signal.SIGPIPE
    except Exception as error:
        from pathproof.report.diagnostics import as_user_error, show_error

        if os.environ.get("PATHPROOF_DEBUG") and as_user_error(error) is not error:
            raise
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        show_error(as_user_error(error))
        return 1
    return status


def _drop_output() -> None:
    """Python flushes standard output again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _dispatch(words: list[str]) -> int:
    if not words or words[0] not in COMMANDS:
        from pathproof.cli.parser import answer_without_command

        return answer_without_command(words, COMMANDS)
    name, *words = words
    command = import_module(f"pathproof.cli.{name}")
    if hasattr(command, "run_words"):
        return int(command.run_words(words))

    from pathproof.cli.parser import Parser

    parser = Parser(f"pathproof {name}", COMMANDS[name], command.EXAMPLES)
    command.configure(parser)
    return int(command.run(parser.read(words)))
