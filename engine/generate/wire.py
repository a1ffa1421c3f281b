"""The jobs that the driver reads, and the records that it writes. runtime/job.c has the other end."""

import struct
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from pathproof.generate.dictionary import Dictionary
from pathproof.generate.packing import MOST_CALLS, packed_size
from pathproof.generate.shapes import Shapes

_ENDING = struct.Struct(f"=6I{MOST_CALLS}Q16Q32s")


class Outcome(IntEnum):
    FINISHED = 0
    RUNNING = 1
    MEMORY_ERROR = 2
    SIGNALLED = 3
    TOO_SLOW = 4
    TOO_LARGE = 5
    BLOCKED = 6


class Run(NamedTuple):
    outcome: Outcome
    detail: int  # A signal, a system call, or the exit status.
    has_exited: bool
    results: tuple[int, ...]  # Of the calls that returned.
    trace: tuple[int, ...]  # Addresses in the executable, innermost first.
    error: str  # AddressSanitizer's name for it.
    marks: frozenset[int]
    packed: bytes


@dataclass(frozen=True)
class Job:
    """With no `work`, it replays the inputs. Otherwise it mutates them."""

    inputs: Sequence[bytes]
    step_limit: int
    wait_limit: int  # In milliseconds.
    work: int = 0
    seed: int = 0
    fill: int = 0  # The byte that memory holds before it is set.
    is_reusable: bool = False
    wanted: Collection[str] = ()
    frontier: Sequence[int] = ()
    known_faults: Sequence[int] = ()


def write_job(job: Job, shapes: Shapes, dictionary: Dictionary, file_names: Sequence[str]) -> bytes:
    texts = [*dictionary.words, *(each.encode() for each in file_names)]
    words = list(zip(accumulate((len(each) + 1 for each in texts), initial=0), map(len, texts), strict=False))
    symbols = len(shapes.symbols) + len(shapes.functions)
    header = (not job.work, job.seed, job.work, job.step_limit, job.wait_limit, shapes.home.unit, symbols)
    return b"".join(
        [
            array("Q", (*header, job.is_reusable, dictionary.reads_stdin, job.fill)).tobytes(),
            _table(shapes.rows),
            _table(shapes.fields),
            _table((*function, key in job.wanted) for key, function in shapes.functions.items()),
            _table(shapes.variables),
            _table(shapes.callbacks),
            _table((each,) for each in shapes.stubs.values()),
            _numbers(dictionary.numbers),
            _table(words[: len(dictionary.words)]),
            _table(words[len(dictionary.words) :]),
            _bytes(b"".join(each + b"\0" for each in texts)),
            _numbers(job.frontier),
            _numbers(job.known_faults),
            _bytes(b"".join(job.inputs)),
        ]
    )


def _list(count: int, data: bytes) -> bytes:
    return struct.pack("=Q", count) + data + bytes(-len(data) % 8)


def _table(rows: Iterable[Sequence[int]]) -> bytes:
    packed = [array("I", each).tobytes() for each in rows]
    return _list(len(packed), b"".join(packed))


def _numbers(values: Sequence[int]) -> bytes:
    return _list(len(values), array("Q", values).tobytes())


def _bytes(data: bytes) -> bytes:
    return _list(len(data), data)


def read_runs(data: bytes) -> Iterator[Run]:
    """A driver that was stopped may leave half a record, which is left out."""
    rest = memoryview(data)
    while len(rest) >= _ENDING.size:
        outcome, detail, has_exited, calls, mark_count, _, *numbers, error = _ENDING.unpack_from(rest)
        input_at = _ENDING.size + 8 * mark_count
        if (size := packed_size(rest[input_at:])) is None:
            return
        yield Run(
            Outcome(outcome) if outcome <= max(Outcome) else Outcome.MEMORY_ERROR,
            detail,
            bool(has_exited),
            tuple(numbers[: min(calls, MOST_CALLS)]),
            tuple(each for each in numbers[MOST_CALLS:] if each),
            error.partition(b"\0")[0].decode("ascii", "replace"),
            frozenset(rest[_ENDING.size : input_at].cast("Q")),
            bytes(rest[input_at : input_at + size]),
        )
        rest = rest[input_at + size :]
