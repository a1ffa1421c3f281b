"""pathproof cc"""

from pathproof.facts.errors import UserError
from pathproof.measure.wrapper import PROBES_VARIABLE, wrap

_HELP = f"""\
usage: pathproof cc COMPILER [ARGUMENTS]

Compile as COMPILER would, but with coverage probes. Then run your tests, and `pathproof report`.

environment:
  {PROBES_VARIABLE}  branches, or pairs (the default), which adds definitions and uses
  PATHPROOF_DIR     the store (default: the nearest .pathproof here or above, or a new one here)

examples:
  make CC="pathproof cc gcc" check
  cmake -B build -DCMAKE_C_COMPILER_LAUNCHER="pathproof;cc"
"""


def run_words(words: list[str]) -> int:
    if words[:1] in (["-h"], ["--help"]):
        print(_HELP, end="")
        return 0
    if not words or words[0].startswith("-") or words[0].endswith(".c"):
        raise UserError("usage", "`pathproof cc` needs a compiler", "name it first: pathproof cc gcc -c file.c")
    return wrap(words)
