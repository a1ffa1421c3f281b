"""analyze --changes"""

from pathlib import Path

import pytest
from command_line import GAUGE, write

CONDITIONS = ("analyze", "gauge.c", "-c", "all-conditions")
CHANGES = (*CONDITIONS, "--changes", "--format", "json")


def changes(outcome):
    return [(each["line"], each["description"], each["before"], each["after"]) for each in outcome.json["changes"]]


def test_a_plain_run_is_what_the_next_is_compared_with(pathproof):
    pathproof(*CONDITIONS)
    write("gauge.c", "/* Moved down. */\n" + GAUGE.replace("level > 10", "level > 1"))
    assert sorted(changes(pathproof(*CHANGES, "-j", "1")), key=str) == [
        (6, "`level > 10` is false at line 6", "unknown", None),
        (6, "`level > 10` is true at line 6", "unknown", None),
        (7, "`level > 1` is false at line 7", None, "unknown"),
        (7, "`level > 1` is true at line 7", None, "unknown"),
        (8, "`level < 5` is true at line 8", "infeasible", "unknown"),
    ]
    assert pathproof(*CHANGES).json == {"format": 1, "first_run": False, "changes": []}


def test_other_options_have_their_own_last_run(pathproof):
    pathproof(*CONDITIONS)
    assert pathproof(*CHANGES, "--unit").json["first_run"]
    assert pathproof(*CHANGES, "--", "-DOTHER").json["first_run"]
    assert not pathproof(*CHANGES).json["first_run"]


def test_a_file_added_to_a_folder_is_a_change(pathproof, monkeypatch):
    monkeypatch.setenv("PATHPROOF_DIR", "elsewhere")
    write("src/a.c", GAUGE)
    pathproof("analyze", "src", "-c", "all-conditions")
    write("src/b.c", "int f(unsigned char n) { return n > 255 ? 1 : 0; }\n")
    shown = pathproof("analyze", "src", "-c", "all-conditions", "--changes").out
    assert "src/b.c:1: note: new -> infeasible: `n > 255` is true" in shown
    assert "0 verdicts changed, 2 obligations new, 0 gone" in shown
    assert not Path(".pathproof").exists()


@pytest.mark.parametrize("damage", [b'{"form', b"\xff", b"[]", b'{"format": 1, "obligations": {"a": ["odd", 1]}}'])
def test_a_damaged_record_is_ignored_and_replaced(pathproof, damage):
    pathproof(*CONDITIONS)
    [record] = Path(".pathproof/verdicts").iterdir()
    record.write_bytes(damage)
    assert [pathproof(*CHANGES).json["first_run"] for _ in range(2)] == [True, False]


def test_a_store_that_cannot_be_written_stops_no_analysis(pathproof):
    write(".pathproof", "a file")
    assert pathproof(*CHANGES).json["first_run"]


def test_a_format_with_no_place_for_changes_is_refused(pathproof):
    status, _, err = pathproof(*CONDITIONS, "--changes", "--format", "sarif")
    assert status == 1 and "--changes has no sarif form [usage]" in err
