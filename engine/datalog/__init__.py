"""Runs rules in Soufflé's dialect of Datalog on DuckDB."""

from pathproof.datalog.database import Database
from pathproof.datalog.program import Program
from pathproof.datalog.schema import Column, Declaration
from pathproof.datalog.statement import Limits

__all__ = ["Column", "Database", "Declaration", "Limits", "Program"]
