"""Carries values between Python and DuckDB.

Soufflé measures, cuts and orders symbols by bytes. So a symbol is stored with one character for each byte of its UTF-8,
which gives DuckDB's string functions that meaning, and lets lone surrogates through.
"""

import json
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

from pathproof.datalog.schema import NUMBER, SYMBOL, Declaration
from pathproof.datalog.syntax import NUMBERS
from pathproof.facts.errors import UserError

Row = tuple[Any, ...]
SQL_TYPES = {NUMBER: "BIGINT", SYMBOL: "VARCHAR"}


def stored(symbol: str) -> str:
    return symbol if symbol.isascii() else symbol.encode("utf-8", "surrogatepass").decode("latin-1")


def restored(symbol: str) -> str:
    if symbol.isascii():
        return symbol
    try:
        return symbol.encode("latin-1").decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:  # `substr` cut a character in two.
        return symbol.encode("latin-1").decode("utf-8", "surrogateescape")


def sql_constant(value: int | str) -> str:
    if isinstance(value, int):
        return f"'{value}'::BIGINT" if value < 0 else f"{value}::BIGINT"
    quoted = "'" + stored(value).replace("'", "''") + "'"
    return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in value else quoted


def checked_rows(declaration: Declaration, rows: Iterable[Row]) -> list[Row]:
    """The distinct `rows`, once they are known to fit the declaration."""
    distinct = list(dict.fromkeys(rows))
    if set(map(len, distinct)) - {len(declaration.columns)}:
        wrong = next(row for row in distinct if len(row) != len(declaration.columns))
        raise _misfit(declaration, f"the row {wrong!r}", f"it has {len(declaration.columns)} columns")
    for index, column in enumerate(declaration.columns if distinct else ()):
        values = list(map(itemgetter(index), distinct))
        wanted = int if column.kind == NUMBER else str
        for found in set(map(type, values)):
            if found is bool or not issubclass(found, wanted):
                value = next(value for value in values if type(value) is found)
                raise _misfit(declaration, repr(value), f"column '{column.name}' holds {column.kind}s")
        for value in (min(values), max(values)) if wanted is int else ():
            if not NUMBERS.start <= value < NUMBERS.stop:
                raise _misfit(declaration, str(value), f"column '{column.name}' holds signed 64-bit numbers")
    return distinct


def _misfit(declaration: Declaration, what: str, remedy: str) -> UserError:
    return declaration.place.error("datalog-input", f"{what} does not fit '{declaration.name}'", remedy)


def bulk_select(declaration: Declaration, rows: Sequence[Row]) -> tuple[str, list[str]]:
    """A query that gives `rows`, and its parameters: one JSON array for each column."""
    columns = [
        f"unnest(from_json(?, '[\"{SQL_TYPES[column.kind]}\"]')) AS c{index}"
        for index, column in enumerate(declaration.columns)
    ]
    arrays = [
        stored(json.dumps(list(map(itemgetter(index), rows)), ensure_ascii=False, separators=(",", ":")))
        for index in range(len(columns))
    ]
    return f"SELECT {', '.join(columns) or f'unnest(range({len(rows)})) AS c0'}", arrays


def fetched_rows(declaration: Declaration, rows: list[Row]) -> list[Row]:
    if not declaration.columns:
        return [() for _ in rows]
    symbols = [index for index, column in enumerate(declaration.columns) if column.kind == SYMBOL]
    if all(all(map(str.isascii, map(itemgetter(index), rows))) for index in symbols):
        return rows
    return [tuple(restored(value) if isinstance(value, str) else value for value in row) for row in rows]
