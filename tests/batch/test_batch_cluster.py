"""A real `dask scheduler` and two `dask worker`s on loopback. The workers have no compiler on their PATH."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from command_line import GAUGE, write
from distributed import Client

BIN = Path(sys.executable).parent


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture
def cluster(tmp_path_factory):
    """Gives the address and the workers."""
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:

        def start(*words):
            common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [BIN / "dask", *words, *common, "--scheduler-file", "scheduler.json"]
            process = subprocess.Popen(command, cwd=folder, env=os.environ | {"PATH": ""}, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return psutil.Process(process.pid)

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".") for _ in range(2)]
        with Client(scheduler_file=str(folder / "scheduler.json"), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, workers


def test_a_cluster_gives_the_local_results_even_when_a_worker_is_killed(pathproof, cluster, monkeypatch):
    address, workers = cluster
    write("other.c", GAUGE.replace("< 5", "< 50") + GAUGE.replace("gauge", "again"))
    jobs = {"a": ("gauge.c", "false"), "b": ("other.c", "false"), "split": ("other.c", "true")}
    write("stubbed.c", "#include <stdio.h>\nint f(void) { return getchar() > 300 ? 1 : 0; }\n")
    jobs["stubbed"] = ("stubbed.c", 'false\nstubs = ["getchar"]')
    table = '[[job]]\nname = "{0}"\nsources = ["{1}"]\nsplit = {2}\noutput = "{0}.json"\n'
    write("jobs.toml", "".join(table.format(name, *job) for name, job in jobs.items()))

    def take_reports():
        reports = [json.loads(Path(f"{name}.json").read_text()) for name in jobs]
        for name in jobs:
            os.unlink(f"{name}.json")
        return reports

    local, local_reports = pathproof("batch", "jobs.toml"), take_reports()
    assert (local.status, local_reports[-1]["patterns"]) == (0, [])
    with ThreadPoolExecutor() as pool:
        killed = pool.submit(lambda: wait_for(lambda: [each for each in workers if each.children()])[0].kill())
        remote = pathproof("batch", "jobs.toml", "--scheduler", address)
        killed.result()
    assert (remote.status, remote.out, take_reports()) == (0, local.out, local_reports)
    assert pathproof("analyze", "other.c", "--scheduler", address, "--format", "json").json == local_reports[1]
    monkeypatch.setattr("pathproof.batch.scheduler.version", lambda _: str(os.getpid()))
    assert "install pathproof" in pathproof("batch", "jobs.toml", "--scheduler", address).err


def test_an_address_that_is_no_scheduler_gives_one_message(pathproof):
    write("jobs.toml", '[[job]]\nname = "a"\nsources = ["gauge.c"]\n')
    outcome = pathproof("batch", "jobs.toml", "--scheduler", "tcp://127.0.0.1:port")
    assert (outcome.status, outcome.out) == (1, "")
    assert "[no-cluster]" in outcome.err
