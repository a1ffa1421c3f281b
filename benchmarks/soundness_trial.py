"""One trial of the soundness campaign: analyse a program, run it with probes, and compare."""

import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pathproof.analysis import Analysis
from pathproof.cli.run import cheapest_probes
from pathproof.facts.compilation import Compilation
from pathproof.facts.errors import UserError
from pathproof.measure.compile import compile_with_probes
from pathproof.measure.coverage import add_coverage
from pathproof.measure.store import Build, Probes, Store
from pathproof.measure.table import plans_of, write_table
from pathproof.model import Obligation, Result
from pathproof.options import Options

_PLAIN_SECONDS = 2
_PROBED_SECONDS = 30
_MAKES_UNDEFINED = ("-Werror=return-type", "-Werror=implicit-function-declaration", "-Werror=implicit-int")


@dataclass(frozen=True)
class Subject:
    name: str
    text: str
    command: tuple[str, ...]  # The compiler and its flags.
    inputs: tuple[bytes, ...]
    options: Options
    seconds: float  # Of CPU, for the analysis.
    order_matters: bool = False  # Probes may change its output, since C leaves the order of some operands open.


class Unusable(Exception):
    """The program, built without probes, does not compile, crashes or runs too long."""


class TooSlow(BaseException):
    """The analysis ran out of the campaign's time. No handler in pathproof may take this for its own."""


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise TooSlow

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.5)  # Again and again, since a destructor may swallow it.
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


class Misbehaved(Exception):
    """The probes changed what the program does."""


def _outputs(executable: str, subject: Subject, seconds: int) -> list[tuple[int, bytes, bytes]]:
    runs = (subprocess.run(executable, input=each, capture_output=True, timeout=seconds) for each in subject.inputs)
    return [(each.returncode, each.stdout, each.stderr) for each in runs]


def try_subject(subject: Subject) -> Result:
    """Works in the current folder, and empties the store there."""
    source, store = Path("subject.c").absolute(), Store(Path(".pathproof")).create()
    source.write_text(subject.text)
    shutil.rmtree(store.runs, ignore_errors=True)
    try:
        subprocess.run(
            [*subject.command, *_MAKES_UNDEFINED, source, "-o", "plain", "-lm"], check=True, capture_output=True
        )
        expected = _outputs("./plain", subject, _PLAIN_SECONDS)
    except subprocess.SubprocessError as error:
        raise Unusable(type(error).__name__) from None
    if any(status < 0 for status, _, _ in expected):
        raise Unusable("it crashes")
    compilations, probes = [Compilation(source, Path.cwd(), subject.command)], cheapest_probes(subject.options)
    compile_with_probes(compilations[0], Path("probed.o"), store, probes)
    store.add(Build(compilations[0], probes), Path("probed.o"))
    subprocess.run([*subject.command, "probed.o", "-o", "probed", "-lm"], check=True)
    analysis = Analysis(compilations, subject.options)
    if probes is Probes.ROUTES:
        routes = (route for each in analysis.routes.values() for route in each)
        plans = plans_of(analysis.program, compilations, store)
        write_table(analysis.program, routes, analysis.criteria, plans, store)
    try:
        found = _outputs("./probed", subject, _PROBED_SECONDS)
    except subprocess.TimeoutExpired:
        found = expected  # What it covered until it was killed still counts.
    if found != expected and (not subject.order_matters or any(status < 0 for status, _, _ in found)):
        raise Misbehaved(
            next(f"{new} instead of {old}" for new, old in zip(found, expected, strict=True) if new != old)
        )
    with cpu_limit(subject.seconds):
        return add_coverage(analysis, compilations, store)


def contradictions(result: Result) -> list[Obligation]:
    return [each for each in result.obligations if each.is_contradicted]


def shrink(subject: Subject, is_faulty: Callable[[Subject], bool], seconds: float) -> Subject:
    """Drops inputs, then blocks and lines, for as long as the fault stays."""
    deadline = time.monotonic() + seconds
    while len(subject.inputs) > 1 and time.monotonic() < deadline:
        half = len(subject.inputs) // 2
        halves = (replace(subject, inputs=each) for each in (subject.inputs[:half], subject.inputs[half:]))
        if not (smaller := next(filter(is_faulty, halves), None)):
            break
        subject = smaller
    failed: set[str] = set()
    while True:
        for removed, text in _smaller_texts(subject.text):
            if removed in failed:
                continue
            if time.monotonic() > deadline:
                return subject
            if is_faulty(candidate := replace(subject, text=text)):
                subject = candidate
                break
            failed.add(removed)
        else:
            return subject


def _smaller_texts(text: str) -> Iterator[tuple[str, str]]:
    """What is removed and what is left, the largest removal first. A line marked `keep` goes only with its block."""
    lines = text.splitlines(keepends=True)
    spans = []
    for first, line in enumerate(lines):
        last, depth = first, line.count("{") - line.count("}")
        if lines[first + 1 : first + 2] and lines[first + 1].strip() == "{" and not depth:
            last, depth = first + 1, 1
        while depth > 0 and last + 1 < len(lines):
            last += 1
            depth += lines[last].count("{") - lines[last].count("}")
        if not depth and "/* keep */" not in line and not line.lstrip().startswith("}"):
            spans.append((first, last + 1))
    for first, stop in sorted(spans, key=lambda span: (span[0] - span[1], -span[0])):
        removed, rest = "".join(lines[first:stop]), "".join(lines[:first] + lines[stop:])
        # A declaration that fails now is worth another try once its name has no other use.
        uses = sum(rest.count(name) for name in re.findall(r"\b\w+(?= =|\()", lines[first])[:1])
        yield f"{removed}{bool(uses)}", rest


def is_contradicted(subject: Subject) -> bool:
    try:
        return bool(contradictions(try_subject(subject)))
    except (Unusable, Misbehaved, TooSlow, UserError):
        return False
