"""Settings, excuses, contracts and rules give the same results however they were saved, or say what is wrong."""

from pathlib import Path

import pytest
from command_line import write

SOURCE = """int read_adc(void);
int f(int a, int b) {
    int r = 0;
    if (read_adc() > 5000) r = 1;
    if (a > 1) r++;
    if (b > 2) r++;
    return r;
}
"""
FILES = {
    "pathproof.toml": '# Réglé.\ncriteria = ["all-conditions"]\neffort = "low"\n',
    "contracts.toml": '# Réglé.\n[[contract]]\nnames = "read_adc"\nrange = [0, 4095]\n',
    "excuses.toml": '# Réglé.\n[[excuse]]\nreason = "no"\nfunction = "f"\nsteps = [{ text = "a>1", outcome = true }]\n',
    "own.lp": '% Réglé.\n:- taken(_, "b > 2", "true").\n',
    "own.dl": '// Réglé.\n.decl out(Name: symbol)\nout(Name) :- calls(_, Name), Name != "Réglé".\n.output out\n',
}
WAYS = {
    "clean": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: text.encode("latin-1"),
    "other scripts": lambda text: text.replace("Réglé", "設定 настройка 🙂").encode(),
    "shift jis": lambda text: text.replace("Réglé", "設定").encode("shift_jis"),
    "tabs": lambda text: text.replace(" = ", "\t=\t").replace(":- ", ":-\t").replace("\n", "\t\n\t").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}
FOLDER = Path("mes règles")
ANALYZE = (
    *("analyze", "f.c", "--format", "json", "--config", FOLDER / "pathproof.toml"),
    *("--excuses", FOLDER / "excuses.toml", "--rules", FOLDER / "contracts.toml", "--rules", FOLDER / "own.lp"),
)
QUERY = ("query", "f.c", "--format", "json", "--rules", FOLDER / "own.dl")


@pytest.fixture(autouse=True)
def links(project):
    write("f.c", SOURCE)
    FOLDER.mkdir()
    for name, text in FILES.items():
        (FOLDER / name).symlink_to(write(project / "kept" / name, text))


def marked(report):
    steps = ((each["steps"][-1], each.get("excuse") and "excused", each["verdict"]) for each in report["obligations"])
    return {f"{step['text']} {step['outcome']}": excused or verdict for step, excused, verdict in steps}


@pytest.mark.parametrize("way", WAYS)
def test_the_way_of_saving_changes_nothing(pathproof, way):
    for name, text in FILES.items():
        (FOLDER / name).write_bytes(WAYS[way](text))
    found = {step: state for step, state in marked(pathproof(*ANALYZE).json).items() if state != "unknown"}
    assert found == {"read_adc() > 5000 true": "infeasible", "a > 1 true": "excused", "b > 2 true": "infeasible"}
    assert pathproof(*QUERY).json == {"out": [["read_adc"]]}


@pytest.mark.parametrize("name", ["pathproof.toml", "own.lp", "own.dl"])
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text.encode("utf-16"), "not UTF-8"),
        (lambda text: text.encode("utf-16-le"), "not UTF-8"),
        (lambda text: text.replace('"', "“").encode(), "straight quote"),
        (lambda text: text.replace(" ", "\N{NO-BREAK SPACE}").encode(), "no-break space"),
    ],
)
def test_what_cannot_be_read_is_named(pathproof, name, spoil, words):
    (FOLDER / name).write_bytes(spoil(FILES[name]))
    done = pathproof(*QUERY if name == "own.dl" else ANALYZE)
    assert (done.status, f"{name}:" in done.err, words in done.err) == (1, True, True), done.err


def test_a_value_in_another_encoding_is_not_guessed_at(pathproof):
    (FOLDER / "pathproof.toml").write_bytes('# é\nexclude = ["données"]\n'.encode("latin-1"))
    assert "pathproof.toml:2: error: `exclude` is not UTF-8" in pathproof(*ANALYZE).err


def test_conditions_that_differ_only_in_latin_1_stay_apart(pathproof):
    source = 'int g(char *); int f(int r) { if (g("é")) r++; if (g("è")) r++; return r; }'
    Path("f.c").write_bytes(source.encode("latin-1"))
    (FOLDER / "own.lp").write_bytes(r':- taken(_, "g(\"é\")", "true").'.encode("latin-1"))
    assert "own.lp:1:13: error: this is not UTF-8" in pathproof(*ANALYZE).err
    write(FOLDER / "own.lp", ':- taken(_, Condition, "true"), taken(_, Condition, "false").')
    report = pathproof(*ANALYZE, "-c", "all-du-paths").json
    assert {each["verdict"] for each in report["obligations"]} == {"unknown"}
    write("f.c", source)
    write(FOLDER / "own.lp", r':- taken(_, "g(\"é\")", "true").')
    assert [step for step, state in marked(pathproof(*ANALYZE).json).items() if state != "unknown"] == ['g("é") true']


@pytest.mark.parametrize("way", ["crlf", "byte-order mark", "latin-1", "no final newline"])
def test_a_new_excuse_leaves_the_earlier_bytes_and_the_link(pathproof, way):
    file, earlier = FOLDER / "excuses.toml", WAYS[way](FILES["excuses.toml"])
    file.write_bytes(earlier)
    chosen = next(each for each in pathproof(*ANALYZE).json["obligations"] if each["steps"][0]["outcome"] == "false")
    assert pathproof("excuse", chosen["id"], "f.c", "--excuses", file, "--reason", "déjà vu").status == 0
    assert file.is_symlink() and file.read_bytes().startswith(earlier)
    assert file.read_bytes().count(b"\r\n") in (0, file.read_bytes().count(b"\n"))
    assert list(marked(pathproof(*ANALYZE).json).values()).count("excused") == 2


def test_no_excuse_is_added_where_it_would_spoil_the_file(pathproof):
    chosen = pathproof(*ANALYZE).json["obligations"][-1]["id"]
    file = write("pathproof-excuses.toml", "excuse = []\n")
    assert "[bad-excuse]" in pathproof("excuse", chosen, "f.c", "--reason", "no").err
    assert file.read_text() == "excuse = []\n"
