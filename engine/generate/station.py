"""One home with its executable: where inputs are mutated and replayed."""

from collections.abc import Sequence
from pathlib import Path

from pathproof.facts.ir import Trait
from pathproof.generate.dictionary import dictionary_of
from pathproof.generate.fitting import Fitted, fit_at
from pathproof.generate.native import Driver
from pathproof.generate.packing import Packer
from pathproof.generate.shapes import Shapes
from pathproof.generate.surface import Surface
from pathproof.generate.wire import Job, write_job

# What these leave behind in a process cannot be undone after a run.
_LASTING = {"pthread_create", "thrd_create", "alarm", "setitimer", "freopen", "chdir", "mmap", "mmap64", "sbrk"}


class Station:
    def __init__(self, shapes: Shapes, surface: Surface, executable: Path) -> None:
        self.home, self.executable = shapes.home, executable
        self.compilation = surface.analysis.compilations[self.home.unit]
        self._shapes, self._surface = shapes, surface
        self._dictionary = dictionary_of(self.home, surface)
        self._packer = Packer(shapes, self._dictionary.file_names)
        self.corpus: dict[bytes, None] = {}
        self.known_faults: set[int] = set()
        program, units = surface.analysis.program, self.home.linked
        has_destructors = any(Trait.KEPT in each.traits for unit in units for each in program.units[unit].symbols)
        self.is_reusable = not has_destructors and not any(surface.linking.used[each] & _LASTING for each in units)

    def can_run(self, functions: set[str]) -> bool:
        return not functions.isdisjoint(self._shapes.functions)

    def start(self, job: Job) -> Driver:
        return Driver(self.executable, job, write_job(job, self._shapes, self._dictionary, self._packer.file_names))

    def pack(self, fitted: Fitted) -> bytes | None:
        return self._packer.pack(fitted)

    def unpack(self, packed: bytes) -> Fitted | None:
        given = self._packer.unpack(packed)
        return fit_at(given, self.home, self._surface) if given else None

    def settled_forms(self, inputs: Sequence[bytes]) -> dict[bytes, Fitted]:
        """Each input with the bytes that it packs to, so that what is replayed is what a test will hold."""
        fitted = filter(None, map(self.unpack, inputs))
        return {packed: each for each in fitted if (packed := self.pack(each))}
