"""What one run finds outside the program: its sketch, as memory and unknowns. Afterwards it gives the whole input."""

from collections import defaultdict
from collections.abc import Callable

from pathproof.facts.arithmetic import wrap
from pathproof.facts.ir import Scalar, Storage, Symbol, Trait
from pathproof.generate import inputs
from pathproof.generate.c_text import callback_name
from pathproof.generate.inputs import Assignment, Input, Invocation, ObjectAt, ResultOf, StreamOf, SymbolAt
from pathproof.generate.solve.floats import bits_type
from pathproof.generate.solve.memory import Block, Datum, Memory, size_of
from pathproof.generate.solve.path import INT, Number, Path
from pathproof.generate.solve.sketch import STDIN, Home, Part, Sketch, Slot, Target
from pathproof.generate.solve.source import Source

_MOST_ARGUMENTS = 32
_FILLED_DEPTH = 2  # Deeper pointers start null, so that every list ends.
_MOST_ALIASES = 4
_LARGEST_VARIABLE = 4096


class World:
    def __init__(self, source: Source, sketch: Sketch, path: Path, locate: Callable[[Symbol], Block]) -> None:
        """`locate` gives the memory of a function or static variable."""
        self.sketch, self.path = sketch, path
        self.memory = Memory(path, source.pointer, self.fill)
        self.targets: dict[int, Target] = {}  # By address.
        self.streams: set[Home] = set()  # Those that were opened.
        self.visible: set[str] = set()  # The keys of what a test can name.
        self.returned: list[int] = []  # By each call of an entry.
        self._source, self._locate = source, locate
        self._blocks: dict[Home, Block] = {}
        self._read: dict[Slot, int] = {}  # With their sizes.
        self._initial: dict[Home, bytes] = {}
        self._alike: dict[str, list[int]] = defaultdict(list)  # What the input's pointers of each type point at.
        self._results: dict[str, list[Home]] = defaultdict(list)

    def address(self, target: Target) -> int:
        if target is None:
            return 0
        if isinstance(target, SymbolAt):
            address = self._locate(self._symbol(target.key)).address + target.offset
        elif isinstance(target, ResultOf):
            address = self.returned[target.call] if target.call < len(self.returned) else 0
        else:
            if (home := target[0]) not in self._blocks:
                self._blocks[home] = self.memory.allocate(None)
                self._blocks[home].home = home
            address = self._blocks[home].address + target[1]
        if address:
            self.targets[address] = target
        return address

    def _symbol(self, key: str) -> Symbol:
        """What the program does not name is a made-up callback, and is like a function with no body."""
        return self._source.program.symbols.get(key) or Symbol(key, key, Storage.EXTERN, signature="")

    def arguments_of_main(self) -> list[Datum]:
        path, pointer, count = self.path, self.memory.pointer, self.sketch.argc
        most = max(_MOST_ARGUMENTS, count)
        argc = path.unknown(Part("argc"), INT, count, (1, _MOST_ARGUMENTS)) if count <= _MOST_ARGUMENTS else count
        argv = self.memory.allocate((most + 1) * size_of(pointer))
        for at in range(min(count + 1, most)):
            text = self.address((Home("argv", (at,)), 0)) if at else self.memory.allocate(None, b"program\0").address
            entry = path.first([(path.within(argc, at + 1, most), text)], 0, pointer)
            self.memory.write(argv, at * size_of(pointer), size_of(pointer), entry)
        return [argc, argv.address, argv.address + most * size_of(pointer)]

    def result_of(self, key: str, type: Scalar, view: str) -> Datum:
        """Of the next call of a function with no body."""
        self._results[key].append(home := Home("result", (key, len(self._results[key]))))
        if type.kind == "float":
            return self.memory.floats.of_bits(self.fill((home, 0), bits_type(type.bits), view), type.bits)
        return home if type.kind == "other" else self.fill((home, 0), type, view)

    def _can_set(self, symbol: Symbol) -> bool:
        is_fixed = self._source.program.traits(symbol) & (Trait.READ_ONLY | Trait.SYSTEM)
        is_named = symbol.storage is Storage.EXTERN or symbol.key.rpartition("@")[2].isdigit()
        return symbol.key in self.visible and is_named and not is_fixed

    def open_variable(self, symbol: Symbol, block: Block) -> None:
        """Lets the input set a variable, if a test could."""
        if self._can_set(symbol) and 0 < len(block.data) <= _LARGEST_VARIABLE:
            self._initial[home := Home("variable", (symbol.key,))] = bytes(block.data)
            self.memory.write(block, 0, len(block.data), home)

    def content(self, home: Home, offset: int, size: int) -> bytes:
        data, initial = self.sketch.read(home, offset, size), self._initial.get(home)
        if initial is None:
            return data
        return bytes(
            byte if (home, at) in self.sketch.assigned else initial[at] for at, byte in enumerate(data, offset)
        )

    def fill(self, slot: Slot, type: Scalar, view: str) -> Number:
        (home, offset), size = slot, size_of(type)
        data = self.content(home, offset, size)
        self._read[slot] = max(size, self._read.get(slot, 0))
        value = wrap(int.from_bytes(data, "little"), type)
        if type.kind == "int":
            return self.path.unknown(Part("bytes", home, offset, offset + size), type, value)
        return value if value and slot not in self.sketch.pointers else self._pointer(slot, type, view)

    def _pointer(self, slot: Slot, type: Scalar, view: str) -> Number:
        home, offset = slot
        options: list[Target] = [(Home("object", slot, home.depth + 1), 0)]
        if view.endswith(")*"):
            keys = [callback_name(view.partition("(")[0]), *self._functions(view[:-1])]
            options = [SymbolAt(key) for key in keys]
        else:
            options += map(SymbolAt, self._variables(view.removesuffix("*")))
        if slot not in self.sketch.pointers:
            is_given = home.kind == "variable" or offset < len(self.sketch.data.get(home, b""))
            self.sketch.pointers[slot] = None if is_given or home.depth >= _FILLED_DEPTH else options[0]
        if home.kind == "argument":
            options += (ResultOf(at) for at, each in enumerate(self.returned) if each)
        value = self.address(self.sketch.pointers[slot])
        alike = self._alike[view]
        allowed = {0, value, *map(self.address, options), *alike[:1], *alike[-_MOST_ALIASES:]}
        if value and value not in alike and not isinstance(self.targets[value], ResultOf):
            alike.append(value)
        term = self.path.unknown(Part("pointer", home, offset), type, value)
        self.path.assume(self.path.some([self.path.within(term, each, each) for each in sorted(allowed)]).literal)
        return term

    def _functions(self, signature: str) -> list[str]:
        symbols = (each.function.symbol for each in self._source.program.bodies)
        found = (each for each in symbols if each.signature == signature and each.storage is Storage.EXTERN)
        return [each.key for each in found if each.key in self.visible][:_MOST_ALIASES]

    def _variables(self, type: str) -> list[str]:
        symbols = map(self._symbol, self._source.variables.get(type, ()))
        return [each.key for each in symbols if self._can_set(each)][:_MOST_ALIASES]

    def whole_input(self) -> Input:
        return _Assembly(self, self._source, self._read, self._blocks).build(self._initial, self._results)


class _Assembly:
    """Each object is as large as the run needed, so the input is free of memory errors as far as the model knows."""

    def __init__(self, world: World, source: Source, read: dict[Slot, int], blocks: dict[Home, Block]) -> None:
        self._world, self._sketch, self._source, self._read = world, world.sketch, source, read
        self._sizes: dict[Home, int] = defaultdict(int, {home: len(block.data) for home, block in blocks.items()})
        self._pointers: dict[Home, dict[int, Target]] = defaultdict(dict)
        for (home, offset), size in read.items():
            self._sizes[home] = max(self._sizes[home], offset + size)
        for (home, offset), target in self._sketch.pointers.items():
            if target is not None and (home, offset) in read:
                self._pointers[home][offset] = target
        self._objects: list[Home] = []

    def build(self, variables: dict[Home, bytes], results: dict[str, list[Home]]) -> Input:
        sketch, definitions = self._sketch, self._source.program.definitions
        calls = []
        for number, key in enumerate(sketch.calls or ()):
            positions = range(len(definitions[key][0].function.parameters))
            calls.append(Invocation(key, tuple(self._block(Home("argument", (number, at))) for at in positions)))
        assignments = []
        for (home, offset), size in self._read.items():
            if home in variables:
                block = self._block(home, offset, size)
                if block.pointers or block.data != variables[home][offset : offset + size]:
                    assignments.append(Assignment(str(home.name[0]), offset, block))
        returned = {key: tuple(map(self._block, homes)) for key, homes in results.items()}
        objects = [self._block(home) for home in self._objects]
        argv = (sketch.data.get(Home("argv", (at,)), b"").partition(b"\0")[0] for at in range(1, sketch.argc))
        files = (each for each in self._world.streams if each.kind == "file")
        return Input(
            tuple(calls),
            None if sketch.calls is not None else tuple(argv),
            tuple(objects),
            tuple(assignments),
            returned,
            tuple(sorted(sketch.failing)),
            sketch.data.get(STDIN, b""),
            dict(sorted((str(each.name[0]), sketch.data.get(each, b"")) for each in files)),
        )

    def _block(self, home: Home, start: int = 0, size: int | None = None) -> inputs.Block:
        if home in self._world.streams:
            return inputs.Block(self._sketch.data.get(home, b""))
        size = max(self._sizes[home], home.kind == "object") if size is None else size
        pointers = {at - start: to for at, to in self._pointers[home].items() if start <= at < start + size}
        data = self._world.content(home, start, size)
        return inputs.Block(data, {offset: self._pointer(to) for offset, to in pointers.items()})

    def _pointer(self, target: Target) -> inputs.Pointer:
        assert target is not None
        if isinstance(target, SymbolAt | ResultOf):
            return target
        home, offset = target
        if home not in self._objects:
            self._objects.append(home)
        number = self._objects.index(home)
        return StreamOf(number) if home in self._world.streams else ObjectAt(number, offset)
