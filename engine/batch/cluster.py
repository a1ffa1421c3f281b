"""Where proofs run. Every analysis imports this, so it leaves Dask and its helpers to scheduler.py."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import closing, contextmanager


@contextmanager
def proof_executor(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    from pathproof.batch.scheduler import Cluster

    with closing(Cluster(address)) as cluster:
        cluster.warn_if_idle()
        yield cluster.executor()
