import pytest

from pathproof.datalog import Program, open_database
from pathproof.facts.errors import UserError

CLOSURE = """
.decl edge(From: number, To: number)
.input edge
/// Soufflé would take this for an annotation of the rule.
.decl path(From: number, To: number)
path(X, Y) :- edge(X, Y).
path(X, Z) :- path(X, Y), /// And this for a mistake.
    edge(Y, Z).
.decl loops()
loops() :- path(X, X).
"""


def test_a_missing_souffle_says_where_to_get_it(load, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=r"souffle-missing.*\n.*souffle-lang.github.io/install"):
        open_database(load(CLOSURE), "souffle")


def test_an_unknown_engine_is_refused(load):
    with pytest.raises(UserError, match="no engine 'sqlite'"):
        open_database(load(CLOSURE), "sqlite")


def test_prefetched_relations_come_from_one_run_until_an_input_changes(load, souffle):
    with open_database(load(CLOSURE), "souffle", threads=2) as database:
        database.insert("edge", [(1, 2), (2, 3)])
        database.prefetch(["path", "loops"])
        assert database.timings.pop("souffle") >= 0
        assert (database.count("path"), database.rows("loops"), database.timings) == (3, [], {})
        database.insert("edge", [(1, 1)])
        assert (database.rows("path"), database.rows("loops")) == ([(1, 1)], [()])


def test_the_compiled_binary_is_built_once(load, souffle, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    built = set()
    for edges, paths in ([(1, 2), (2, 3)], 3), ([(1, 2)], 1):
        with open_database(load(CLOSURE), "souffle-compiled") as database:
            database.insert("edge", edges)
            assert database.count("path") == paths
        built |= {file.stat().st_mtime_ns for file in (tmp_path / "pathproof").glob("souffle-*")}
    assert len(built) == 1


def test_souffle_runs_what_the_embedded_engine_refuses(load, souffle):
    text = """
        #define HALF(x) (to_float(x) / 2.0)
        .type Node <: number
        .type Pair = [a: Node, b: symbol]
        .decl node, unused(N: Node)
        .input node, unused
        .comp Box<T> { .decl item(X: T, Half: float, N: Node) }
        .init box = Box<Pair>
        box.item([N, "x"], HALF(N), N) :- node(N).
        .output box.item
    """
    with pytest.raises(UserError, match="--engine souffle"):
        load(text)
    program = load(text, "souffle")
    assert [name for name, each in program.relations.items() if each.is_output] == ["box.item"]
    with open_database(program, "souffle") as database:
        database.insert("node", [(3,)])
        database.insert("unused", [(4,)])
        assert database.rows("box.item") == [('[3, "x"]', "1.5", 3)]
    with pytest.raises(UserError, match="only Soufflé"):
        open_database(program, "embedded").rows("box.item")


def test_an_error_from_souffle_has_the_users_file_and_line(tmp_path, souffle):
    (tmp_path / "part.dl").write_text(".decl a(X: float)\n\na(X) :- absent(X).\n.output a")
    (tmp_path / "main.dl").write_text('\n#include "part.dl"')
    with pytest.raises(UserError, match=r"part\.dl:3: error: .*Undefined relation absent"):
        Program.load([tmp_path / "main.dl"], engine="souffle")


def test_file_names_never_reach_a_shell(tmp_path, souffle):
    folder = tmp_path / '"$(exit 1) x'
    folder.mkdir()
    main = folder / "`main`.dl"
    main.write_text("#define N 7\n.decl a(X: number)\na(N).")
    with open_database(Program.load([main], [folder], "souffle"), "souffle") as database:
        assert database.rows("a") == [(7,)]
