"""Reads C text with a real compiler."""

from pathlib import Path

from pathproof.facts import ir
from pathproof.facts.c.unit import read_unit
from pathproof.facts.compilation import Compilation
from pathproof.facts.compiler import preprocess


def unit_of(text, command=("gcc",)):
    source = Path("subject.c").absolute()
    source.write_bytes(text if isinstance(text, bytes) else text.encode())
    compilation = Compilation(source, Path.cwd(), tuple(command))
    return read_unit(compilation, preprocess(compilation), 0)


def actions(unit, kind):
    return [node.action for each in unit.functions for node in each.nodes if isinstance(node.action, kind)]


def constants(declarations, expressions, command=("gcc",)):
    """The value that the front end gives each integer constant expression, or None if it is not sure."""
    lines = "".join(f"const long long answer{at} = {each};\n" for at, each in enumerate(expressions))
    unit = unit_of(f"{declarations}\n{lines}", command)
    assert not unit.unmodelled
    known = {symbol.name: symbol.constant for symbol in unit.symbols}
    return [known[f"answer{at}"] for at in range(len(expressions))]


def conditions(unit):
    return [each.span for each in actions(unit, ir.Branch) if each.required]
