import json
from pathlib import Path

import pytest
from command_line import pathproof, project

from pathproof.measure.store import Store

__all__ = ["pathproof", "project"]


@pytest.fixture(scope="session")
def criteria_runtimes(tmp_path_factory):
    return tmp_path_factory.mktemp("runtime")


@pytest.fixture
def measure(pathproof, criteria_runtimes):
    """Builds a C file, runs it once, and gives the JSON report. All tests share the compiled run time."""
    (Store.find().create().measure / "runtime").symlink_to(criteria_runtimes)

    def run(source, *options):
        done = pathproof("run", *options, "-o", "report.json", "--", "sh", "-c", f"cc {source} -pthread && ./a.out")
        assert done.status == 0, done.err
        return json.loads(Path("report.json").read_text())

    return run
