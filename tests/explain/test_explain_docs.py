import doctest
import re
import shlex
import subprocess
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_commands_print_what_the_page_shows(pathproof):
    page = "".join(re.findall(r"```console\n(.*?)```", (DOCS / "explain.md").read_text(), re.DOTALL))
    sessions = [each.split("\n", 1) for each in re.split(r"(?m)^\$ ", page)[1:]]
    assert sessions
    for command, shown in sessions:
        name, *words = shlex.split(command)
        if name == "pathproof":
            assert pathproof(*words) == (0, shown, ""), command
        else:
            subprocess.run([name, *words], check=True)


def test_the_python_examples_run():
    failed, attempted = doctest.testfile(str(DOCS / "api.md"), module_relative=False)
    assert attempted and not failed
