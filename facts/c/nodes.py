"""The syntax of GNU C that pycparser has no node for."""

from dataclasses import dataclass, field
from typing import Any

from pycparser import c_ast

Ast = Any


class CannotModel(Exception):
    """Either an error in the source or a gap in the front end. The user's compiler decides which."""


@dataclass(eq=False)
class Extension(c_ast.Node):
    coord: Any


@dataclass(eq=False)
class Asm(Extension):
    template: str = ""
    operands: list[tuple[str, Ast]] = field(default_factory=list)  # Constraint and expression.
    labels: list[str] = field(default_factory=list)


@dataclass(eq=False)
class LocalLabels(Extension):
    names: list[str]


@dataclass(eq=False)
class ComputedGoto(Extension):
    target: Ast


@dataclass(eq=False)
class LabelAddress(Extension):
    name: str


@dataclass(eq=False)
class Range(Extension):
    low: Ast
    high: Ast


@dataclass(eq=False)
class Strings(Extension):
    pieces: list[str]
