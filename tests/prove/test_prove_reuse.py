import random

import pytest

from pathproof.prove import workers

HOLES = {
    "LIMIT": ["3", "7", "300"],
    "START": ["0", "1"],
    "LEAF": ["return a & 3;", "return a;", "mode = 2; return 0;", "exit(a);", "\n\nreturn a & 3;"],
    "EXTRA": [
        "",
        "int late(int v) { return guard(v); }",
        "void flip(void) { mode = 5; }",
        "void *leak(void) { return &mode; }",
    ],
    "ARGUMENT": ["1", "n", "leaf(n)"],
    "TYPE": ["int", "unsigned char", "volatile int"],
}
PROGRAM = """
    #include <stdlib.h>
    static TYPE mode = START;
    static const int steps[] = {START, 2};
    static int leaf(int a) { LEAF }
    static int guard(int g) { if (g > LIMIT) return -1; return steps[g & 1] == 1 ? 1 : 0; }
    int apart(int p) { int q = 0; if (p) q = 1; if (!p) return q; return 2; }
    EXTRA
    int main(int n, char **words)
    {
        if (mode == 1) return 9;
        mode = 0;
        if (leaf(n) > LIMIT) return 1;
        if (mode) return 2;
        return guard(ARGUMENT) + apart(n);
    }
"""


def filled(choices):
    text = PROGRAM
    for hole, choice in choices.items():
        text = text.replace(hole, choice)
    return text


@pytest.fixture
def proved_anew(monkeypatch):
    names = []

    class Recording(workers.FunctionProver):
        def __init__(self, knowledge, budget, function, user_rules):
            super().__init__(knowledge, budget, function, user_rules)
            names.append(knowledge.bodies[function].name)

    monkeypatch.setattr(workers, "FunctionProver", Recording)
    return names


@pytest.mark.parametrize("seed", range(3))
def test_after_random_edits_the_result_is_that_of_a_cold_run(analyse, tmp_path, seed):
    chance = random.Random(seed)
    choices = {hole: options[0] for hole, options in HOLES.items()}
    for _ in range(8):
        hole = chance.choice(sorted(HOLES))
        choices[hole] = chance.choice(HOLES[hole])
        entries = chance.choice([(), ("main",)])
        warm = analyse(filled(choices), entries=entries, store=tmp_path / "store").result
        assert warm == analyse(filled(choices), entries=entries).result


def test_only_what_reads_the_edited_function_is_proved_again(analyse, tmp_path, proved_anew):
    choices = {hole: options[0] for hole, options in HOLES.items()}
    first = analyse(filled(choices), store=tmp_path / "store").result
    proved_anew.clear()
    assert analyse(filled(choices), store=tmp_path / "store").result == first
    assert proved_anew == []
    assert analyse(filled(choices | {"LEAF": "\n\nreturn a & 1;"}), store=tmp_path / "store").result.patterns
    assert "leaf" in proved_anew
    assert "apart" not in proved_anew


def test_a_damaged_entry_is_proved_again(analyse, tmp_path):
    source = filled({hole: options[0] for hole, options in HOLES.items()})
    first = analyse(source, store=tmp_path / "store").result
    files = [each for each in (tmp_path / "store").rglob("*") if each.is_file()]
    assert files
    for number, file in enumerate(files):
        file.write_bytes(b"\xff\xfe" if number % 2 else file.read_bytes().replace(b"1", b"2", 1))
    assert analyse(source, store=tmp_path / "store").result == first
