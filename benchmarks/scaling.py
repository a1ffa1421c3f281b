"""How the cost of `pathproof analyze` grows with ten times the functions, and with a function ten times as long.

python benchmarks/scaling.py
"""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from analysis import analysis_time, survey


def stretch(number: int) -> str:
    """A few conditions, of which one outcome is infeasible, a loop, and a store through a pointer."""
    return f"""
    int a{number} = read_next(), b{number} = 0;
    if (a{number} > {number}) b{number} = 1;
    for (int i = 0; i < a{number}; i++) out[i] = i + b{number};
    if (b{number} && a{number} < {number}) return {number};"""


def many_functions(count: int) -> list[str]:
    return [f"int f{each}(int *out) {{{stretch(each)}\n    return -1;\n}}" for each in range(count)]


def long_function(count: int) -> list[str]:
    return ["int f(int *out) {", *map(stretch, range(count)), "    return -1;\n}"]


SHAPES: dict[Callable[[int], list[str]], tuple[int, ...]] = {
    many_functions: (30, 300),
    long_function: (10, 100),
}


def main() -> None:
    print("| Shape | Size | CPU s | Peak MB | Listed | Infeasible |")
    for shape, sizes in SHAPES.items():
        for size in sizes:
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                (folder / "made.c").write_text("\n".join(["int read_next(void);", *shape(size), ""]))
                entry = {"directory": scratch, "file": "made.c", "arguments": ["gcc", "-c", "made.c"]}
                (folder / "compile_commands.json").write_text(json.dumps([entry]))
                seconds, peak, _ = analysis_time(folder)
                listed, infeasible, _ = survey(folder)
            name = shape.__name__.replace("_", " ")
            print(f"| {name} | {size:,} | {seconds:.1f} | {peak:,.0f} | {listed:,} | {infeasible:,} |", flush=True)


if __name__ == "__main__":
    main()
