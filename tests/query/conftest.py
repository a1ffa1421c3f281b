import json
from pathlib import Path

import pytest

from pathproof.cli.main import main

# The program of docs/queries.md.
BUFFER = """\
#include <stdlib.h>
#include <string.h>

static int live;

static char *copy(const char *text, int size) {
    char *block = malloc(size + 1);
    if (block == NULL)
        return NULL;
    live = live + 1;
    return strcpy(block, text);
}

int release(char *block) {
    int freed = 0;
    if (block != NULL)
        freed = 1;
    if (freed)
        free(block);
    return live - freed;
}

void touch(const char *text) {
    release(copy(text, strlen(text)));
}
"""


@pytest.fixture(autouse=True)
def buffer_project(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    for name in ("PATHPROOF_DIR", "FORCE_COLOR", "CC"):
        monkeypatch.delenv(name, raising=False)
    Path("buffer.c").write_text(BUFFER)


@pytest.fixture
def command(capsys):
    """What it prints: the results if it has the `status` 0, and the message if not."""

    def run(*words, status=0):
        found, (out, err) = main(words), capsys.readouterr()
        assert found == status, err
        return err if status else out

    return run


@pytest.fixture
def rows(command):
    """The one output of an expression, with each point as `LINE TEXT` or `LINE TEXT OUTCOME`."""

    def shown(cell):
        return f"{cell['line']} {cell['text']} {cell.get('outcome', '')}".strip() if isinstance(cell, dict) else cell

    def run(expression, *words, source="buffer.c"):
        [found] = json.loads(command("query", source, "-e", expression, "--format", "json", *words)).values()
        return [tuple(map(shown, row)) if len(row) != 1 else shown(row[0]) for row in found]

    return run
