"""Runs the driver on a job, in a folder of its own."""

import ctypes
import os
import resource
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pathproof.facts.errors import UserError
from pathproof.generate.wire import Job, Run, read_runs

_NO_SANDBOX = 71
_NO_RANDOM_ADDRESSES = 0x40000
_ASAN_OPTIONS = {
    **dict.fromkeys(("handle_segv", "handle_sigbus", "handle_sigfpe", "handle_abort", "use_sigaltstack"), 0),
    **dict.fromkeys(("detect_leaks", "detect_odr_violation", "symbolize", "malloc_context_size"), 0),
    "allocator_may_return_null": 1,
    "max_malloc_fill_size": 1 << 16,
    "verify_asan_link_order": 0,
}


class Driver:
    """One running process of the driver. Its workers die with it."""

    def __init__(self, executable: Path, job: Job, text: bytes) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=executable.parent))
        (self._folder / "job").write_bytes(text)
        (self._folder / "scratch").mkdir()
        with (
            (self._folder / "job").open("rb") as given,
            (self._folder / "records").open("wb") as records,
            (self._folder / "errors").open("wb") as errors,
            _fixed_addresses(),
        ):
            self._process = subprocess.Popen(
                [executable],
                stdin=given,
                stdout=records,
                stderr=errors,
                cwd=self._folder / "scratch",
                env=_environment(job),
                start_new_session=True,
            )

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def finish(self) -> list[Run]:
        """Stops it if need be, and gives the records that it has written."""
        status = self._process.poll()
        self.stop()
        said = (self._folder / "errors").read_text(errors="replace").strip()
        runs = list(read_runs((self._folder / "records").read_bytes()))
        shutil.rmtree(self._folder, ignore_errors=True)
        if status == _NO_SANDBOX:
            cause = f"{said}; your code is never run without the sandbox"
            raise UserError("no-sandbox", cause, "use Linux 5.13 or later, with Landlock and seccomp allowed")
        if status and not runs:
            is_limited = resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY
            remedy = "lift `ulimit -v`: AddressSanitizer reserves terabytes" if is_limited else "check AddressSanitizer"
            raise UserError("no-driver", f"the driver ended with {status}: {said.partition(chr(10))[0]}", remedy)
        return runs


def _environment(job: Job) -> dict[str, str]:
    """None of the user's variables, which may hold secrets, and which a test elsewhere would lack."""
    options = _ASAN_OPTIONS | {"malloc_fill_byte": job.fill}
    if job.is_reusable:
        options |= {"quarantine_size_mb": 0, "thread_local_quarantine_size_kb": 0, "detect_stack_use_after_return": 0}
    else:
        # Replays that differ in their fill also get different addresses.
        options |= {"detect_stack_use_after_return": int(bool(job.fill)), "redzone": 128 if job.fill else 16}
    kept = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
    return kept | {"ASAN_OPTIONS": ":".join(f"{name}={value}" for name, value in options.items())}


@contextmanager
def _fixed_addresses() -> Iterator[None]:
    """So that a seed repeats a search. Older sanitisers also crash at some random addresses."""
    personality = ctypes.CDLL(None).personality
    before = personality(0xFFFFFFFF)
    personality(before | _NO_RANDOM_ADDRESSES)
    try:
        yield
    finally:
        personality(before)
