"""The rows of a query's outputs, in the terms of the source."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pathproof.datalog import Column, Declaration
from pathproof.datalog.values import Row
from pathproof.query.knowledge import LOCATIONS, Knowledge


class Location(NamedTuple):
    """A point. One that is not written in the source has no file, and its number as its text."""

    file: str
    line: int
    column: int
    text: str
    outcome: str = ""


Cell = int | str | Location


@dataclass(frozen=True)
class Answer:
    """Rows are sorted and distinct. A point is given as its Location, and an object as its name."""

    columns: tuple[Column, ...]
    rows: list[tuple[Cell, ...]]


def holds_points(column: Column) -> bool:
    return column.kind == "number" and "Point" in column.supertypes


def _holds_objects(column: Column) -> bool:
    return column.kind == "number" and "Object" in column.supertypes


def answers(outputs: Mapping[Declaration, list[Row]], knowledge: Knowledge) -> dict[str, Answer]:
    columns = [column for relation, rows in outputs.items() if rows for column in relation.columns]
    located = knowledge.rows([LOCATIONS])[LOCATIONS] if any(map(holds_points, columns)) else []
    locations = {row[0]: row for row in located}
    objects = knowledge.rows(["object"])["object"] if any(map(_holds_objects, columns)) else []
    names = {number: name for number, name, _ in objects}

    def cell(column: Column, value: int) -> Cell:
        if holds_points(column):
            return Location(*locations[value][1:]) if value in locations else Location("", 0, 0, f"point {value}")
        return names.get(value, f"object {value}") if _holds_objects(column) else value

    return {
        relation.name: Answer(relation.columns, sorted({tuple(map(cell, relation.columns, row)) for row in rows}))
        for relation, rows in sorted(outputs.items(), key=lambda output: output[0].name)
    }
