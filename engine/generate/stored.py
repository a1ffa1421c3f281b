"""Generated inputs in the store, and the verdicts that they give to later reports."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pathproof import caches
from pathproof.facts.errors import UserError
from pathproof.files import locked, write_whole
from pathproof.generate.inputs import Input, from_record
from pathproof.measure.store import Store
from pathproof.model import GeneratedInput, Notice, Result, Verdict
from pathproof.options import built_in_criteria

if TYPE_CHECKING:
    from pathproof.analysis import Analysis

FORMAT = 1
_DIGESTS_KEPT = 8


class Kept(NamedTuple):
    shown: GeneratedInput
    obligations: Sequence[str]
    home: int  # The compilation at whose end its test stands.


class _Basis(NamedTuple):
    """Digests of what a replay rested on. Older files lack the last two."""

    program: str
    contracts: list[str] | None  # Stubs keep them.
    rules: str | None  # They say what the user's own obligations mean.

    def holds_under(self, now: "_Basis") -> bool:
        is_allowed = self.contracts is None or set(now.contracts or ()) <= set(self.contracts)
        return self.program == now.program and is_allowed


class Shelf:
    """A folder for the same files and entries, with a file for each choice of obligations."""

    def __init__(self, analysis: "Analysis", store: Store) -> None:
        options, self._analysis, self._store = analysis.options, analysis, store
        files = [str(each.file.resolve()) for each in analysis.compilations]
        self._folder = folder_of(store) / _digest(files, sorted(options.entries), options.unit)
        self._own = self._folder / f"{_digest(sorted(analysis.criteria), sorted(options.functions))}.json"
        self._handed_out: set[str] = set()

    @cached_property
    def _basis(self) -> _Basis:
        """It is cached, or every report of a stored result would read the C again."""
        analysis = self._analysis
        file = self._store.folder / "digests" / analysis.key
        if (parts := caches.unpacked(caches.recall(file))) is None:
            program = analysis.program
            parts = [
                _digest([each.digest for each in program.units], [each.command for each in analysis.compilations]),
                sorted(_digest(name, each) for name, each in program.contracts.items() if each),
                _digest(sorted(each.read_bytes() for each in analysis.options.datalog_files)),
            ]
            caches.keep(file, caches.packed(parts))
        caches.prefer(file, "[0-9a-f]*", _DIGESTS_KEPT)
        return _Basis(*parts)

    def inputs(self) -> list[tuple[int, Input]]:
        """With their homes. Also those of an older version of the program, which a replay can judge again."""
        found = [each for _, kept in self._files() for each in kept]
        self._handed_out = {each.shown.name for each in found}
        return [(each.home, from_record(each.shown.record)) for each in found]

    def locked(self) -> AbstractContextManager[None]:
        """No other run writes its inputs or its suite meanwhile."""
        return locked(self._folder.parent / ".lock")

    def keep(self, found: Iterable[Kept]) -> None:
        kept = {each.shown.name: each for each in found}
        for old in list(self._still_needed({name for each in kept.values() for name in each.obligations})):
            new = kept.get(old.shown.name, old._replace(obligations=()))
            kept[old.shown.name] = new._replace(obligations=sorted({*new.obligations, *old.obligations}))
        inputs = [each._asdict() | {"obligations": names, "home": home} for each, names, home in kept.values()]
        write_whole(self._own, json.dumps({"format": FORMAT, **self._basis._asdict(), "inputs": inputs}).encode())

    def _still_needed(self, settled: Collection[str]) -> Iterator[Kept]:
        """Stored inputs that run more than the new ones do, or that another run has added meanwhile."""
        if self._own.exists():
            basis, kept = _read(self._own)
            for each in kept:
                left = [name for name in each.obligations if name not in settled and basis == self._basis]
                if left or each.shown.name not in self._handed_out:
                    yield each._replace(obligations=left)

    def add_to(self, result: Result) -> Result:
        if not (files := list(self._files())):
            return result
        if not (current := [(basis, kept) for basis, kept in files if basis.holds_under(self._basis)]):
            message = "left out the inputs for another version of this program; `pathproof generate` replays them"
            return replace(result, notices=[*result.notices, Notice("stale-inputs", message)])
        built_in = built_in_criteria()
        own = {each.id for each in result.obligations if each.criterion not in built_in}
        ran = {
            name: shown
            for basis, kept in reversed(current)
            for shown, names, _ in kept
            for name in names
            if name not in own or basis.rules in (None, self._basis.rules)
        }
        obligations = [
            replace(each, verdict=Verdict.FEASIBLE, input=ran[each.id].name)
            if each.id in ran and each.verdict is not Verdict.COVERED
            else each
            for each in result.obligations
        ]
        inputs = {each.input: ran[each.id] for each in obligations if each.input}
        return replace(result, obligations=obligations, inputs=dict(sorted(inputs.items())))

    def _files(self) -> Iterator[tuple[_Basis, list[Kept]]]:
        for path in sorted(self._folder.glob("*.json"), key=lambda each: (each != self._own, each)):
            yield _read(path)


def folder_of(store: Store) -> Path:
    return store.folder / "generated"


def add_feasible(result: Result, analysis: "Analysis", store: Store) -> Result:
    """Marks what stored inputs ran in this very program, under these entries."""
    return Shelf(analysis, store).add_to(result)


def _read(path: Path) -> tuple[_Basis, list[Kept]]:
    remedy = "remove it, and run `pathproof generate` again"
    try:
        content = json.loads(path.read_bytes())
        if content["format"] != FORMAT:
            cause = f"these inputs have format {content['format']}, and this pathproof reads format {FORMAT}"
            raise UserError("bad-store", cause, remedy, str(path))
        basis = _Basis(content["program"], content.get("contracts"), content.get("rules"))
        return basis, list(map(_kept, content["inputs"]))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UserError("bad-store", "this file of generated inputs is damaged", remedy, str(path)) from None


def _kept(each: dict[str, Any]) -> Kept:
    from_record(each["record"])
    fault = each["fault"] and Notice(*each["fault"])
    return Kept(
        GeneratedInput(each["name"], each["code"], each["record"], fault), list(each["obligations"]), int(each["home"])
    )


def _digest(*parts: object) -> str:
    """Stored names and files hold these, so it must never change."""
    return sha256(ascii(parts).encode()).hexdigest()[:16]
