import pytest
from random_programs import RandomProgram

from pathproof.datalog import Database, SouffleDatabase


@pytest.mark.parametrize("seed", range(60))
def test_engine_agrees_with_naive_evaluation(load, monkeypatch, seed):
    # The seeds take turns: in Python, on DuckDB, as if tables were large, and in Python where it takes few steps.
    if seed % 4 in (1, 2):
        monkeypatch.setattr("pathproof.datalog.small.MOST_ROWS_READ", -1)
    if seed % 4 == 2:
        monkeypatch.setattr("pathproof.datalog.large._LARGE", 0)
        monkeypatch.setattr("pathproof.datalog.store._WORTH_MEASURING", 0)
    if seed % 4 == 3:
        monkeypatch.setattr("pathproof.datalog.small._STEPS", 15)
        monkeypatch.setattr("pathproof.datalog.small._STEPS_OF_RECURSION", 60)
    program = RandomProgram(seed)
    given = {}
    with Database(load(program.text)) as database:
        for changed in (program.inputs, program.inputs[:1]):
            for name in changed:
                given[name] = program.random_rows(name)
                database.insert(name, given[name])
            for name, rows in program.evaluate(given).items():
                assert sorted(database.rows(name)) == sorted(rows), f"{name} in\n{program.text}"


@pytest.mark.parametrize("seed", range(10, 40))  # Soufflé itself crashes on about one seed in 150.
def test_engine_agrees_with_souffle(load, souffle, seed):
    # Soufflé 2.5 rejects some larger aggregates, and loses rows of others inside a recursion.
    random_program = RandomProgram(seed, plain_aggregates=True)
    program = load(random_program.text)
    with Database(program) as embedded, SouffleDatabase(program) as external:
        for name in random_program.inputs:
            rows = random_program.random_rows(name)
            embedded.insert(name, rows)
            external.insert(name, rows)
        external.prefetch(program.relations)
        for name in program.relations:
            assert sorted(embedded.rows(name)) == sorted(external.rows(name)), f"{name} in\n{random_program.text}"
