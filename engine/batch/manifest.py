"""The list of jobs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pathproof.batch.isolation import Limits
from pathproof.facts.errors import UserError
from pathproof.settings import Settings, positive, read_options, switch
from pathproof.toml_tables import Table, read_toml


@dataclass(frozen=True)
class Job:
    name: str
    settings: Settings
    limits: Limits
    is_split: bool  # On a cluster, its proofs are spread over all the workers.


@dataclass(frozen=True)
class BadJob:
    """A slip in one job's options stops no other job."""

    name: str
    error: UserError


def read_manifest(path: Path, cores: int) -> list[Job | BadJob]:
    """Keys above the first [[job]] are defaults for all."""
    document = read_toml(path.absolute(), "bad-manifest")
    tables = document.tables("job")
    if not tables:
        raise document.error("it has no jobs", 'add [[job]], then name = "zlib" and sources = ["zlib/"]')
    defaults = {"jobs": max(1, cores // len(tables)), "split": len(tables) == 1} | _options(document.without("job"))
    jobs: dict[str, Job | BadJob] = {}
    outputs: dict[Path, str] = {}
    for table in tables:
        name = table.text("name", "zlib")
        if name in jobs:
            raise table.error(f"two jobs are named `{name}`", "give each a name of its own", "name")
        try:
            jobs[name] = job = _job(name, defaults | _options(table.without("name")), table)
            if job.settings.output and (first := outputs.setdefault(job.settings.output.resolve(), name)) != name:
                raise table.error(f"`{first}` writes the same `output`", "give each job its own", "output")
        except UserError as error:
            jobs[name] = BadJob(name, error)
    return list(jobs.values())


def _seconds(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not value > 0:
        raise ValueError("a number of seconds, above 0")
    return value


def _options(table: Table) -> dict[str, Any]:
    return read_options(table, {"timeout": _seconds, "memory-mb": positive, "split": switch})


def _job(name: str, options: dict[str, Any], table: Table) -> Job:
    limits = Limits(options.pop("timeout", None), options.pop("memory_mb", None))
    is_split = options.pop("split")
    if "fail_under" in options:
        raise table.error("a batch measures no tests", "use `pathproof report --fail-under`", "fail-under")
    if "format" in options and "output" not in options:
        raise table.error("a job with a `format` needs an `output`", 'add output = "reports/NAME"', "format")
    if not options.get("sources") and "build" not in options:
        raise table.error("the job has no `sources`", 'add sources = ["src/"], or build = "build/"')
    return Job(name, Settings(**options), limits, is_split)
