import shutil

import pytest

from pathproof.datalog import Database, Program


@pytest.fixture
def load(tmp_path):
    def load(text, engine="embedded"):
        (tmp_path / "main.dl").write_text(text, encoding="utf-8")
        return Program.load([tmp_path / "main.dl"], engine=engine)

    return load


@pytest.fixture
def derive(load):
    """The rows of the relation `out`, sorted, so that a duplicate shows."""

    def derive(text, **options):
        with Database(load(text), **options) as database:
            return sorted(database.rows("out"))

    return derive


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def souffle():
    if not shutil.which("souffle"):
        pytest.skip("no souffle on the PATH")


@pytest.fixture(params=["embedded", "duckdb", "souffle"])
def engine(request, monkeypatch):
    """The embedded engine runs twice, since it leaves only large strata to DuckDB."""
    if request.param == "souffle":
        request.getfixturevalue("souffle")
        return "souffle"
    if request.param == "duckdb":
        monkeypatch.setattr("pathproof.datalog.small.MOST_ROWS_READ", -1)
    return "embedded"
