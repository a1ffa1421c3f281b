"""Reads the sources into a program, and exports it with the options as facts."""

from collections.abc import Callable, Sequence

from pathproof.facts.c.unit import read_unit
from pathproof.facts.compilation import Compilation
from pathproof.facts.errors import UserError
from pathproof.facts.export import export
from pathproof.facts.ir import Unit
from pathproof.facts.program import Program
from pathproof.facts.tables import Tables
from pathproof.options import Options
from pathproof.parallel import run_apart
from pathproof.wording import did_you_mean


def read_units(
    compilations: Sequence[Compilation], texts: Sequence[str], jobs: int, progress: Callable[[int, int], None]
) -> list[Unit]:
    """Unit i is compilation i, whose preprocessed text is text i."""

    def read(number: int) -> Unit:
        return read_unit(compilations[number], texts[number], number)

    units: list[Unit] = []
    for unit in run_apart(read, range(len(compilations)), jobs, None):
        if unit is None:
            file = str(compilations[len(units)].file)
            raise UserError("too-large", "the process that read this file died", "check the memory that is free", file)
        units.append(unit)
        progress(len(units), len(compilations))
    return units


def tables_of(program: Program, options: Options) -> Tables:
    _check_names(program, options)
    tables = export(program)
    tables.rows["option"] += [
        *(("entry", each) for each in options.entries),
        *(("stub", each) for each in options.stubs),
        *[("unit", "")] * options.unit,
    ]
    tables.add("limit", options.limit)
    return tables


def _check_names(program: Program, options: Options) -> None:
    defined = {body.name for body in program.bodies}
    declared = {symbol.name for symbol in program.symbols.values() if symbol.signature is not None}
    for option, names, known in (
        ("entry", options.entries, defined),
        ("function", options.functions, defined),
        ("stub", options.stubs, declared),
    ):
        for name in names:
            if name not in known:
                remedy = did_you_mean(name, known, "check the name, or add the file that defines it")
                raise UserError(
                    "unknown-function", f"--{option} names `{name}`, which is no function in these files", remedy
                )
