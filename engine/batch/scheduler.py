"""Dask's distributed scheduler. Workers need this version of pathproof, and neither a compiler nor the files."""

import pickle
import sys
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor
from functools import partial
from importlib.metadata import version
from typing import Any

from pathproof.batch.isolation import Limits, isolated
from pathproof.facts.errors import UserError


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            remedy = "in pathproof's folder, run: pip install '.[cluster]'"
            raise UserError("no-cluster", "--scheduler needs Dask, which is not installed", remedy) from None
        self._distributed: Any = distributed
        try:
            self._client = self._distributed.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            remedy = "start it with `dask scheduler`, and give the address that it prints"
            raise UserError("no-cluster", f"cannot reach a scheduler at {address}: {error}", remedy) from None
        self._check_versions()

    def _check_versions(self) -> None:
        """Tasks name pathproof's functions and classes, so another version would fail, or prove otherwise."""
        own = version("pathproof")
        for worker, found in self._client.run(version, "pathproof", on_error="return").items():
            if found != own:
                self.close()
                has = f"pathproof {found}" if isinstance(found, str) else "no pathproof"
                raise UserError("no-cluster", f"the worker {worker} has {has}", f"install pathproof {own} there")

    @property
    def slots(self) -> int:
        return sum(self._client.nthreads().values())

    def warn_if_idle(self) -> None:
        if not self.slots:
            print("pathproof: the scheduler has no workers yet; waiting for one", file=sys.stderr)

    def executor(self) -> Executor:
        executor: Executor = self._client.get_executor(pure=False)
        return executor

    def run(self, task: Callable[[], bytes], limits: Limits) -> bytes:
        """If its worker dies, Dask gives it to another."""
        try:
            return bytes(self._client.submit(_run_pickled, pickle.dumps(task), limits, pure=False).result())
        except (self._distributed.KilledWorker, CancelledError) as error:
            remedy = "see the logs of the scheduler and workers, then run the batch again"
            raise UserError("job-killed", f"the cluster gave the job up: {error}", remedy) from None

    def close(self) -> None:
        self._client.close()


def _run_pickled(task: bytes, limits: Limits) -> bytes:
    """The scheduler and the worker never open the task, so they stay small."""
    return isolated(partial(_call, task), limits)


def _call(task: bytes) -> bytes:
    return bytes(pickle.loads(task)())
