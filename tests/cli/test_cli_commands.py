import os
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from command_line import GAUGE, write

from pathproof.cli.main import COMMANDS

PATHPROOF = Path(sys.executable).with_name("pathproof")


def test_help_lists_the_commands_and_loads_no_heavy_library(project):
    script = "import sys; from pathproof.cli.main import main; main(['--help']); print(*sys.modules)"
    words = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"analyze", "batch", "examples:"} <= set(words)
    assert not {"duckdb", "rich", "pycparser", "networkx", "z3", "clingo"} & set(words)


@pytest.mark.parametrize("command", [name for name in COMMANDS if name != "cc"])
def test_every_command_has_help_with_examples(pathproof, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        pathproof(command, "--help")
    assert f"pathproof {command}" in capsys.readouterr().out.partition("examples:")[2]


def test_version(pathproof):
    assert pathproof("--version").out == f"pathproof {version('pathproof')}\n"


def test_options_may_lie_between_sources_and_flags_follow_the_dashes(pathproof):
    write("more.c", "int more(int x) {\n#ifdef WANTED\nif (x) return 1;\n#endif\nreturn 0; }\n")
    found = pathproof("analyze", "gauge.c", "-c", "all-conditions", "more.c", "--format", "json", "--", "-DWANTED").json
    assert found["summary"] == {
        "all-conditions": {"total": 8, "infeasible": 1, "covered": 0, "feasible": 0, "unknown": 7}
    }


def test_the_suffix_of_the_output_chooses_the_format_and_lcov_its_criteria(pathproof):
    outcome = pathproof("analyze", "gauge.c", "-o", "new/folder/base.info")
    assert (outcome.status, outcome.out) == (0, "")
    assert "no tests were measured" in outcome.err
    assert {"DA:14,0", "BRF:5"} <= set(Path("new/folder/base.info").read_text().split())


def test_facts_have_a_file_for_each_relation_and_one_line_for_each_row(pathproof):
    write("gauge.c", GAUGE.replace("level > 10", "level > '\t'"))
    assert pathproof("facts", "gauge.c", "-o", "facts").status == 0
    schema = Path("facts/schema.dl").read_text().splitlines()
    declared = {line[6:].partition("(")[0]: line.count(":") for line in schema if line.startswith(".decl")}
    assert {each.stem for each in Path("facts").glob("*.facts")} == declared.keys()
    rows = [line.split("\t") for line in Path("facts/source.facts").read_text().splitlines()]
    assert {len(row) for row in rows} == {declared["source"]}
    assert "level > '\\t'" in {row[-1] for row in rows}


def test_a_report_is_utf8_in_any_locale(project):
    write("gauge.c", GAUGE.replace("(level < 5)", "(level < 5) /* é */"))
    command = [PATHPROOF, "analyze", "gauge.c", "-c", "all-conditions"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=True)
    assert "/* é */".encode() in done.stdout


def test_a_closed_pipe_is_quiet(project):
    reader, writer = os.pipe()
    os.close(reader)
    command = [PATHPROOF, "analyze", "gauge.c", "-c", "all-conditions"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 128 + signal.SIGPIPE
    assert "rror" not in done.stderr


def test_ctrl_c_is_quiet(project):
    compiler = write("slow-cc", "#!/bin/sh\necho > started\nexec sleep 60\n")
    compiler.chmod(0o755)
    os.mkfifo("started")
    write("second.c", "int second;")
    with subprocess.Popen(
        [PATHPROOF, "analyze", "gauge.c", "second.c", "-j", "2"],
        env=os.environ | {"CC": str(compiler.absolute())},
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        Path("started").read_text()
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + signal.SIGINT
