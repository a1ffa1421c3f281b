"""A small project, and the command line to run in it. The tests of reports and batches use these too."""

import json
from pathlib import Path
from typing import NamedTuple

import pytest

from pathproof.cli.main import main

GAUGE = """\
int failures;

int gauge(int level, int *out)
{
    int mode = 0;
    if (level > 10) {
        if (level < 5)
            mode = 2;
    }
    if (out == 0) {
        failures = level;
        return -1;
    }
    *out = mode;
    return 0;
}
"""


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working folder, which holds gauge.c."""
    monkeypatch.chdir(tmp_path)
    for name in ("PATHPROOF_DIR", "PATHPROOF_DEBUG", "FORCE_COLOR", "CC"):
        monkeypatch.delenv(name, raising=False)
    write("gauge.c", GAUGE)
    return tmp_path


@pytest.fixture
def pathproof(project, capsys):
    def run(*words):
        status = main([str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return run
