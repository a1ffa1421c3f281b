"""MC/DC agrees with GCC's -fcondition-coverage, which GCC 14 brought. $PATHPROOF_RECENT_GCC may name such a GCC."""

import json
import os
import random
import re
import shutil
import subprocess
from itertools import product
from pathlib import Path

import pytest
from scalar_programs import random_decision

DECISIONS = int(os.environ.get("PATHPROOF_DECISIONS", "60"))
NAMES = "abcdefgh"


@pytest.fixture
def recent_gcc():
    """The compiler, and the gcov that goes with it."""
    for name in (os.environ.get("PATHPROOF_RECENT_GCC", "gcc"), "gcc-16", "gcc-15", "gcc-14"):
        if path := shutil.which(name):
            gcov = Path(path).with_name(Path(path).name.replace("gcc", "gcov"))
            accepts = subprocess.run([path, "-fcondition-coverage", "-E", "-xc", os.devnull], capture_output=True)
            if gcov.exists() and not accepts.returncode:
                return path, gcov
    pytest.skip("needs a GCC with -fcondition-coverage")


def samples():
    """Decisions, each with its variables and a few random vectors of their values."""
    chance = random.Random(0)
    for _ in range(DECISIONS):
        names = NAMES[: chance.randint(2, len(NAMES))]
        decision = random_decision(chance, [f"{chance.choice(['', '', '!'])}{name}" for name in names])
        yield decision, names, [chance.choices((0, 1), k=len(names)) for _ in range(chance.randint(1, 5))]


def sample_program():
    """Line n holds decision n."""
    functions, calls = [], []
    for number, (decision, names, vectors) in enumerate(samples()):
        functions.append(f"int f{number}(int {', int '.join(names)}) {{ if ({decision}) return 3; return 5; }}")
        calls += [f"f{number}({', '.join(map(str, vector))});" for vector in vectors]
    return "\n".join([*functions, "int main(void) {", *calls, "}", ""])


def by_truth_table(line, name):
    """How many values of the variable changed the result in some vector, for some values of the skipped operands."""
    decision, names, vectors = list(samples())[line - 1]
    text = re.sub(r"\b([a-h])\b", r"read('\1')", decision)
    text = text.replace("&&", "and").replace("||", "or").replace("!", "not ")

    def evaluate(vector):
        read = {}
        return eval(text, {"read": lambda each: read.setdefault(each, vector[names.index(each)])}), read

    shown = set()
    for result, read in map(evaluate, vectors):
        if name in read:
            choices = [[1 - read[name]] if each == name else [read[each]] if each in read else [0, 1] for each in names]
            shown |= {read[name] for other in product(*choices) if evaluate(other)[0] != result}
    return len(shown)


def test_the_same_outcomes_are_covered(recent_gcc, measure):
    gcc, gcov = recent_gcc
    Path("sample.c").write_text(sample_program())
    subprocess.run([gcc, "-O0", "--coverage", "-fcondition-coverage", "sample.c", "-o", "sample"], check=True)
    subprocess.run(["./sample"], check=True)
    words = [gcov, "--conditions", "--json-format", "--stdout", "sample.c"]
    [file] = json.loads(subprocess.run(words, check=True, capture_output=True).stdout)["files"]
    theirs = {}
    for line in file["lines"]:
        for decision in line["conditions"]:
            for index in range(decision["count"] // 2):
                # GCC tests the variable, not its negation, so only the number of outcomes compares.
                missed = (index in decision["not_covered_true"]) + (index in decision["not_covered_false"])
                theirs[line["line_number"], NAMES[index]] = 2 - missed
    ours = {}
    for each in measure("sample.c", "-c", "mcdc", "--effort", "low")["obligations"]:
        [step] = each["steps"]
        key = step["line"], step["text"].lstrip("!")
        ours[key] = ours.get(key, 0) + (each["verdict"] == "covered")
    assert set(ours.values()) == {0, 1, 2}
    assert ours.keys() == theirs.keys()
    # In a few nested decisions GCC 16.2 counts a masked condition. The truth table settles those.
    disputed = [key for key in ours if ours[key] != theirs[key]]
    print(f"{len(disputed)} of {len(ours)} conditions differ: {[(key, ours[key], theirs[key]) for key in disputed]}")
    assert len(disputed) <= len(ours) // 50
    assert all(ours[key] == by_truth_table(*key) for key in disputed)
