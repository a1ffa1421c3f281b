"""Holds verdicts against the model-labelled `/* expect ... */` markers of a C file.

`true:infeasible` and `false:feasible` are about the conditions on that line. `def:A` names a definition, and
`use:A:feasible` is about its association with the uses on that line. `open` is infeasible, but need not be proved.
"""

import re
from pathlib import Path

from pathproof.analysis import Analysis
from pathproof.facts.compilation import find_compilations
from pathproof.model import Verdict
from pathproof.options import Options


def analyse_file(file, **options):
    source = Path(file).read_text()
    flags = re.search(r"/\* cflags: (.*?)\*/", source)
    entries = ("main",) if re.search(r"\bmain\s*\(", source) else ()
    compilations = find_compilations([Path(file)], None, flags[1].split() if flags else [])
    return Analysis(compilations, Options(entries=entries, **options))


def misses(file, result):
    markers = [
        (number, word.split(":"))
        for number, line in enumerate(Path(file).read_text().split("\n"), 1)
        for found in re.findall(r"/\* expect (.*?)\*/", line)
        for word in found.split()
    ]
    assert markers
    definitions = {marker[1]: line for line, marker in markers if marker[0] == "def"}

    def matches(steps, line, marker):
        first, last = steps[0], steps[-1]
        if marker[0] == "use":
            return (first.role, first.line, last.role, last.line) == ("def", definitions[marker[1]], "use", line)
        return len(steps) == 1 and (first.role, first.line, first.outcome) == ("branch", line, marker[0])

    for line, marker in markers:
        if marker[0] != "def" and marker[-1] != "open":
            found = {each.verdict for each in result.obligations if matches(each.steps, line, marker)}
            if not found or (found == {Verdict.INFEASIBLE}) != (marker[-1] == "infeasible"):
                yield f"line {line}: {':'.join(marker)}, but found {sorted(found)}"
