"""Runs `pathproof generate` on small programs, and the suites that it writes."""

import json
import re
import subprocess
from pathlib import Path

from command_line import write

QUICK = ("--effort", "low", "-j", "2", "--format", "json")


def generate(pathproof, source, *options, name="subject.c"):
    write(name, source)
    return pathproof("generate", name, "--suite", "suite", *QUICK, *options).json


def left(report):
    """What is unknown, in words."""
    unknown = (each for each in report["obligations"] if each["verdict"] == "unknown")
    return [f"{each['steps'][-1]['text']} {each['steps'][-1].get('outcome', '')}" for each in unknown]


def faults(report):
    """By the function that the input calls last."""
    failed = (each for each in report["inputs"] if "fault" in each)
    return {re.fullmatch(r"fault_(.*)_\w+", each["name"])[1]: each["fault"] for each in failed}


def make(*words):
    return subprocess.run(["make", "-s", "-C", "suite", *words], capture_output=True, text=True)


def assert_suite_passes(*words):
    done = make(*words)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"([1-9]\d*) of \1 tests passed", done.stdout)


def stored_file():
    (path,) = Path(".pathproof/generated").glob("*/*.json")
    return path, json.loads(path.read_text())
