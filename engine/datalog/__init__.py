"""Runs rules in Soufflé's dialect of Datalog, on DuckDB or on Soufflé itself."""

from pathproof.datalog.database import Database
from pathproof.datalog.limits import Limits
from pathproof.datalog.program import Program
from pathproof.datalog.schema import Column, Declaration
from pathproof.datalog.souffle import SouffleDatabase
from pathproof.facts.errors import UserError

__all__ = ["Column", "Database", "Declaration", "Limits", "Program", "SouffleDatabase", "open_database"]


def open_database(program: Program, engine: str = "embedded", threads: int = 1) -> Database:
    """Give `Program.load` the same `engine`, so that Soufflé gets the rules that only it can run."""
    if engine == "embedded":
        return Database(program, threads)
    if engine in ("souffle", "souffle-compiled"):
        return SouffleDatabase(program, threads, compiled=engine == "souffle-compiled")
    raise UserError("datalog-engine", f"there is no engine '{engine}'", "use embedded, souffle or souffle-compiled")
