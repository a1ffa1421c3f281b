import pytest
from random_programs import RandomProgram

from pathproof.datalog import Database


@pytest.mark.parametrize("seed", range(60))
def test_engine_agrees_with_naive_evaluation(load, monkeypatch, seed):
    if seed % 2:
        # Take the paths that are meant for large tables.
        monkeypatch.setattr("pathproof.datalog.database._LARGE", 0)
        monkeypatch.setattr("pathproof.datalog.store._WORTH_MEASURING", 0)
    program = RandomProgram(seed)
    given = {}
    with Database(load(program.text)) as database:
        for changed in (program.inputs, program.inputs[:1]):
            for name in changed:
                given[name] = program.random_rows(name)
                database.insert(name, given[name])
            for name, rows in program.evaluate(given).items():
                assert sorted(database.rows(name)) == sorted(rows), f"{name} in\n{program.text}"
