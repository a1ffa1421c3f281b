import pytest

from pathproof.datalog import Database, open_database
from pathproof.facts.errors import UserError

PROGRAM = """
.decl edge(From: number, To: number)
.decl label(Node: number, Text: symbol)
.input edge, label
.decl path(From: number, To: number)
path(X, Y) :- edge(X, Y).
path(X, Z) :- path(X, Y), edge(Y, Z).
.decl copy(Node: number, Text: symbol)
copy(N, T) :- label(N, T).
.decl share(N: number)
share(100 / N) :- label(N, _).
"""


@pytest.fixture
def database(load, engine):
    with open_database(load(PROGRAM), engine) as database:
        yield database


embedded_only = pytest.mark.parametrize("engine", ["embedded", "duckdb"], indirect=True)


def test_an_input_that_was_never_inserted_is_empty(database):
    assert database.rows("edge") == database.rows("path") == []


def test_any_value_survives_the_round_trip(database):
    symbols = [
        "",
        " ",
        "'",
        '"',
        "\\",
        '\\"',
        "[,",
        "\n\n",
        "\r",
        "a\tb\r\n",
        "\0",
        "NULL",
        "é€😀",
        "\udcff",
        "\\u00e9",
        "Ã©",
    ]
    rows = [*enumerate(symbols), (-(2**63), "least"), (2**63 - 1, "greatest")]
    database.insert("label", iter(rows + rows))
    assert sorted(database.rows("copy")) == sorted(database.rows("label")) == sorted(rows)


@embedded_only
def test_only_the_needed_strata_run(database):
    database.insert("edge", [(1, 2), (2, 3)])
    assert database.count("path") == 3
    assert set(database.timings) == {"edge", "path"}


@embedded_only
def test_inserting_replaces_rows_and_invalidates_only_what_depends_on_them(database):
    database.insert("edge", [(1, 2)])
    database.insert("label", [(1, "a")])
    assert (database.rows("path"), database.rows("copy")) == ([(1, 2)], [(1, "a")])
    database.timings.clear()
    database.insert("edge", [(5, 6)])
    assert (database.rows("path"), database.rows("copy")) == ([(5, 6)], [(1, "a")])
    assert set(database.timings) == {"edge", "path"}


@embedded_only
def test_a_failed_evaluation_can_be_retried(database):
    database.insert("label", [(0, "a")])
    with pytest.raises(UserError, match="division by zero"):
        database.rows("share")
    database.insert("label", [(4, "a")])
    assert database.rows("share") == [(25,)]


@pytest.mark.parametrize("row", [(1,), (1, "a", 2), ("1", "a"), (1, 2), (1, None), (1.5, "a"), (2**63, "a")])
def test_a_row_must_fit_its_relation(database, row):
    with pytest.raises(UserError, match="does not fit 'label'"):
        database.insert("label", [(0, "fine"), row])


def test_only_inputs_take_rows(database):
    with pytest.raises(UserError, match="'path' is not an input"):
        database.insert("path", [])


def test_a_misspelt_relation_gets_a_suggestion(database):
    with pytest.raises(UserError, match="did you mean 'path'"):
        database.rows("pth")


def test_large_tables_on_two_threads_leave_no_file(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = load("""
        .decl big(A: number, B: number) .decl small(A: number) .input big, small
        .decl out(A: number, Count: number)
        out(A, C) :- small(A), big(A, B), big(B, _), !big(A, 0), C = count : big(_, A).
    """)
    with Database(program, threads=2) as database:
        database.insert("big", ((number, number // 2) for number in range(20_000)))
        database.insert("small", [(1,), (2,), (15_000,), (-1,)])
        assert sorted(database.rows("out")) == [(2, 2), (15_000, 0)]
    assert [path.name for path in tmp_path.iterdir()] == ["main.dl"]
