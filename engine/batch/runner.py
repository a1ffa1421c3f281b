"""Runs the jobs, a few at a time, and gives each one's record."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from threading import Event, Semaphore
from typing import TypeVar

from pathproof.batch import stages
from pathproof.batch.isolation import isolated
from pathproof.batch.journal import Journal, fingerprint
from pathproof.batch.manifest import BadJob, Job
from pathproof.batch.scheduler import Cluster
from pathproof.batch.stages import Record
from pathproof.measure.store import Store
from pathproof.report.diagnostics import as_user_error

Value = TypeVar("Value")


class Runner:
    def __init__(self, folder: Path, journal: Journal, cores: int, scheduler: str | None) -> None:
        self._folder, self._journal, self._cores, self._scheduler = folder, journal, cores, scheduler
        self._local_slots, self._stop = Semaphore(cores), Event()

    def run(self, jobs: Sequence[Job | BadJob]) -> Generator[Record, None, None]:
        """In the order of the jobs. Closing the iterator ends those that are still running."""
        cluster = Cluster(self._scheduler) if self._scheduler else None
        with ExitStack() as stack:
            pool = ThreadPoolExecutor(self._cores + (cluster.slots if cluster else 0))
            stack.callback(pool.shutdown, cancel_futures=True)
            if cluster:
                stack.enter_context(closing(cluster)).warn_if_idle()
            stack.callback(self._stop.set)
            yield from pool.map(partial(self._record, cluster), jobs)

    def _record(self, cluster: Cluster | None, job: Job | BadJob) -> Record:
        try:
            if isinstance(job, BadJob):
                raise job.error
            return {"name": job.name, "status": "ok"} | self._resume_or_run(cluster, job)
        except Exception as error:
            return {"name": job.name, "status": "error", "summary": {}, "error": asdict(as_user_error(error))}

    def _resume_or_run(self, cluster: Cluster | None, job: Job) -> Record:
        settings = job.settings
        key = f"{job.name} {self._here(job, partial(fingerprint, settings))}"
        if key in self._journal.done and (settings.output is None or settings.output.exists()):
            return self._journal.done[key] | {"resumed": True}
        # A job's own rules are files, which workers cannot read.
        if cluster is None or job.is_split or settings.rules:
            record = self._here(job, partial(stages.analyse, settings, self._scheduler, Store.find().folder))
        else:
            program = self._here(job, partial(stages.read, settings))
            result = cluster.run(partial(stages.prove, program, settings.options), job.limits)
            record = self._here(job, partial(stages.report, program, result, settings))
        self._journal.add(key, record)
        return record

    def _here(self, job: Job, task: Callable[[], Value]) -> Value:
        with self._local_slots:
            return isolated(task, job.limits, self._folder, self._stop)
