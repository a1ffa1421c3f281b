import shutil
import subprocess

import pytest

from pathproof.datalog import Database, Program


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "main.dl").write_text(text, encoding="utf-8")
        return Program.load([tmp_path / "main.dl"])

    return load


@pytest.fixture
def derive(load):
    """The rows of the relation `out`, sorted, so that a duplicate shows."""

    def derive(text, **options):
        with Database(load(text), **options) as database:
            return sorted(database.rows("out"))

    return derive


@pytest.fixture
def derive_with_souffle(tmp_path):
    """The lines that Soufflé writes for the relation `out`, sorted."""
    if not shutil.which("souffle"):
        pytest.skip("no souffle on the PATH")
    if "64 bits" not in subprocess.run(["souffle", "--version"], capture_output=True, text=True).stdout:
        pytest.skip("the souffle on the PATH has 32-bit numbers")

    def derive(text):
        (tmp_path / "main.dl").write_text(f"{text}\n.output out\n", encoding="utf-8")
        subprocess.run(["souffle", "--no-preprocessor", "main.dl"], cwd=tmp_path, check=True, capture_output=True)
        return sorted((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines())

    return derive
