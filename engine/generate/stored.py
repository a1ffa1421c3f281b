"""Generated inputs in the store, and the verdicts that they give to later reports."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from pathproof.analysis import Analysis
from pathproof.facts.errors import UserError
from pathproof.generate.inputs import Input, from_record
from pathproof.measure.store import Store, write_whole
from pathproof.model import GeneratedInput, Notice, Result, Verdict

FORMAT = 1


class Kept(NamedTuple):
    shown: GeneratedInput
    obligations: Sequence[str]
    home: int  # The compilation at whose end its test stands.


class Shelf:
    """A folder for the same files and entries, with a file for each choice of obligations."""

    def __init__(self, analysis: Analysis, store: Store) -> None:
        options, self._analysis = analysis.options, analysis
        files = [str(each.file.resolve()) for each in analysis.compilations]
        self._folder = store.folder / "generated" / _digest(files, sorted(options.entries), options.unit)
        self._own = self._folder / f"{_digest(sorted(analysis.criteria), sorted(options.functions))}.json"

    @property
    def _program(self) -> str:
        analysis = self._analysis
        return _digest(
            [each.digest for each in analysis.program.units], [each.command for each in analysis.compilations]
        )

    def keep(self, kept: Iterable[Kept]) -> None:
        inputs = [each._asdict() | {"obligations": names, "home": home} for each, names, home in kept]
        write_whole(self._own, json.dumps({"format": FORMAT, "program": self._program, "inputs": inputs}).encode())

    def inputs(self) -> list[tuple[int, Input]]:
        """With their homes. Also those of an older version of the program, which a replay can judge again."""
        return [(each.home, from_record(each.shown.record)) for _, kept in self._files() for each in kept]

    def add_to(self, result: Result) -> Result:
        if not (files := list(self._files())):
            return result
        program = self._program
        if not (current := [kept for own, kept in files if own == program]):
            message = "left out the inputs for another version of this program; `pathproof generate` replays them"
            return replace(result, notices=[*result.notices, Notice("stale-inputs", message)])
        ran = {name: shown for kept in reversed(current) for shown, names, _ in kept for name in names}
        obligations = [
            replace(each, verdict=Verdict.FEASIBLE, input=ran[each.id].name)
            if each.id in ran and each.verdict is not Verdict.COVERED
            else each
            for each in result.obligations
        ]
        inputs = {each.input: ran[each.id] for each in obligations if each.input}
        return replace(result, obligations=obligations, inputs=dict(sorted(inputs.items())))

    def _files(self) -> Iterator[tuple[str, list[Kept]]]:
        for path in sorted(self._folder.glob("*.json"), key=lambda each: (each != self._own, each)):
            yield _read(path)


def add_feasible(result: Result, analysis: Analysis, store: Store) -> Result:
    """Marks what stored inputs ran in this very program, under these entries."""
    return Shelf(analysis, store).add_to(result)


def _read(path: Path) -> tuple[str, list[Kept]]:
    remedy = "remove it, and run `pathproof generate` again"
    try:
        content = json.loads(path.read_bytes())
        if content["format"] != FORMAT:
            cause = f"these inputs have format {content['format']}, and this pathproof reads format {FORMAT}"
            raise UserError("bad-store", cause, remedy, str(path))
        return content["program"], list(map(_kept, content["inputs"]))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise UserError("bad-store", "this file of generated inputs is damaged", remedy, str(path)) from None


def _kept(each: dict[str, Any]) -> Kept:
    from_record(each["record"])
    fault = each["fault"] and Notice(*each["fault"])
    return Kept(
        GeneratedInput(each["name"], each["code"], each["record"], fault), list(each["obligations"]), int(each["home"])
    )


def _digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:16]
