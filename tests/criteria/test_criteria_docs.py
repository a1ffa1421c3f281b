"""The tutorials print what they show."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from listing import EXAMPLES

DOCS = EXAMPLES.parent / "docs"


def sessions(page):
    """Each command as its words, with what it prints."""
    for block in re.findall(r"```console\n(.*?)```", (DOCS / page).read_text(), re.DOTALL):
        for line, shown in re.findall(r"\$ pathproof ((?:'[^']*'|\\\n|.)*)\n((?:[^$].*\n|\n)*?)(?=\$|\Z)", block):
            yield shlex.split(line.replace("\\\n", "")), shown


def check(done, shown):
    assert done.status == 0, done.err
    assert done.out == shown


PAPER = list(sessions("paper.md"))


@pytest.mark.parametrize(("words", "shown"), PAPER, ids=[" ".join(words[1:8]) for words, _ in PAPER])
def test_the_papers_results(pathproof, words, shown):
    shutil.copytree(EXAMPLES / "paper", ".", dirs_exist_ok=True)
    assert shown
    check(pathproof(*words), shown)


def test_a_first_criterion(pathproof):
    for text, name in re.findall(r"```\w+\n(// (\S+)\n.*?)```", (DOCS / "criteria.md").read_text(), re.DOTALL):
        Path(name).write_text(text)
    steps = list(sessions("criteria.md"))
    assert len(steps) == 3
    for words, shown in steps:
        check(pathproof(*words), shown)
