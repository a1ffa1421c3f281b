"""pathproof facts"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pathproof.cli.progress import analysing
from pathproof.cli.shared import add_analysis_options, add_source_options, settings_of
from pathproof.options import SCHEMA
from pathproof.wording import counted, printable

EXAMPLES = """
    pathproof facts src/ -o facts -- -Iinclude
    souffle -F facts -I facts my_rules.dl      where my_rules.dl starts with #include "schema.dl"
"""

# Soufflé's format has no quoting, so these would end a column or a row.
_ESCAPES = str.maketrans({"\t": "\\t", "\n": "\\n", "\r": "\\r"})


def configure(parser: ArgumentParser) -> None:
    add_source_options(parser)
    add_analysis_options(parser)
    where = "write schema.dl here, and NAME.facts for each of its relations"
    parser.add_argument("-o", "--output", dest="folder", type=Path, required=True, metavar="DIR", help=where)


def run(arguments: Namespace) -> int:
    from pathproof.datalog import Program

    with analysing(settings_of(arguments)) as analysis:
        facts = {name: analysis.facts.get(name, []) for name in Program.load([SCHEMA]).relations}
    folder: Path = arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "schema.dl").write_bytes(SCHEMA.read_bytes())
    for name, rows in facts.items():
        with (folder / f"{name}.facts").open("w", encoding="utf-8", errors="surrogateescape", newline="") as out:
            out.writelines(map(_line, sorted(rows)))
    print(printable(f"pathproof: wrote {counted(len(facts), 'relation')} to {folder}"), file=sys.stderr)
    return 0


def _line(row: tuple[int | str, ...]) -> str:
    return ("\t".join(str(value).translate(_ESCAPES) for value in row) if row else "()") + "\n"
