import sys
from pathlib import Path

import pytest
from command_line import pathproof, project

from pathproof.measure.store import Store

sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))

__all__ = ["pathproof", "project"]


@pytest.fixture(scope="session")
def compiled_runtimes(tmp_path_factory):
    return tmp_path_factory.mktemp("runtime")


@pytest.fixture
def store(project, compiled_runtimes, monkeypatch):
    """The project's store. Compiling the run time is the slowest part of a small build, so all tests share it."""
    for name in ("PATHPROOF_TEST", "PATHPROOF_PROBES", "PATHPROOF_INSIDE_WRAPPER"):
        monkeypatch.delenv(name, raising=False)
    store = Store.find().create()
    (store.measure / "runtime").symlink_to(compiled_runtimes)
    return store
