"""Runs the IR on one input, and notes each way that another input could have turned."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pathproof.facts.arithmetic import COMPARISONS
from pathproof.facts.floats import nearest, number_at
from pathproof.facts.ir import (
    FAR,
    Address,
    Aggregate,
    Branch,
    Call,
    Const,
    Declare,
    Load,
    Operation,
    Parameter,
    Place,
    Return,
    Scalar,
    Storage,
    Store,
    Symbol,
    Temp,
    Value,
)
from pathproof.facts.program import Body
from pathproof.generate.solve.library import Library
from pathproof.generate.solve.memory import Block, Bytes, Datum, Writer
from pathproof.generate.solve.path import LONG, Algebra, Fault, Number, Path, Stop
from pathproof.generate.solve.progress import Activation, Progress, Stages
from pathproof.generate.solve.sketch import Home, Sketch
from pathproof.generate.solve.source import STRINGS, Real, Source, Text
from pathproof.generate.solve.world import World
from pathproof.prove.terms import Term

_MOST_STEPS, _DEEPEST_CALLS = 40_000, 300


class Fork(NamedTuple):
    """After `depth` conditions, `literal` would have led on from `point`, with the stages `live` under way."""

    depth: int
    literal: int
    point: int
    live: int


class _Frame(Activation):
    def __init__(self, body: Body | None, arguments: Sequence[Datum], waiting: Activation) -> None:
        super().__init__(waiting.outer, waiting.live)
        self.arguments, self.wraps = arguments, body is None or body.function.wraps
        self.temps: dict[Temp, Datum] = {}
        self.locals: dict[Symbol, Block] = {}


class Machine:
    def __init__(self, source: Source, stages: Stages, algebra: Algebra, sketch: Sketch) -> None:
        self.forks: list[Fork] = []
        self.outcomes: Counter[int] = Counter()
        self.forced: set[int] = set()  # The outcomes of conditions that did not depend on the input.
        self.steps = 0
        self.has_failed = False
        self.path, self.progress = Path(algebra, self._fork), Progress(stages)
        self.world = World(source, sketch, self.path, self._static)
        self._source, self._program, self._memory = source, source.program, self.world.memory
        self._library = Library(self.world)
        self._statics: dict[str, Block] = {}
        self._functions: dict[int, Symbol] = {}
        self._texts: dict[Text, int] = {}
        self._outside = self._frame = _Frame(None, (), Activation())
        self._point = self._depth = 0

    def run(self, starts_fresh: bool) -> None:
        """A program that `starts_fresh` has its initial values, and otherwise the input may set its variables."""
        calls, definitions = self.world.sketch.calls, self._program.definitions
        bodies = [definitions[key][0] for key in calls or ["main"]]
        if not starts_fresh:
            self.world.visible = {each.key for each in self._program.units[bodies[-1].unit].symbols}
        try:
            for number, body in enumerate(bodies):
                self._point, positions = body.number, range(len(body.function.parameters))
                homes: list[Datum] = [Home("argument", (number, at)) for at in positions]
                result, _ = self._activate(body, self.world.arguments_of_main() if calls is None else homes)
                is_pointer = (body.function.symbol.signature or "").partition("(")[0].endswith("*")
                self.world.returned.append(self.path.value(_number(result)) if is_pointer else 0)
        except Stop as stop:
            self.has_failed = isinstance(stop, Fault)

    def _fork(self, literal: int, outcome: int) -> None:
        self.forks.append(
            Fork(len(self.path.conditions), literal, outcome or self._point, self.progress.live(self._frame))
        )

    def _activate(self, body: Body, arguments: Sequence[Datum]) -> tuple[Datum, int]:
        """The result, and the stages that wait for it."""
        caller, progress, watched = self._frame, self.progress, self.progress.points
        frame = self._frame = _Frame(body, arguments, progress.enter(caller))
        self._depth += 1
        nodes, at = body.function.nodes, 0
        result: Datum = 0
        while self.steps < _MOST_STEPS and self._depth < _DEEPEST_CALLS:
            self.steps += 1
            node, point, way = nodes[at], body.starts[at], 0
            if point in watched:
                progress.passes(point, frame)
            for load in node.loads:
                self._point, point = point, point + 1
                frame.temps[load.result] = self._load(load, point)
            if (action := node.action) is not None:
                self._point, point = point, point + 1
                if point in watched:
                    progress.passes(point, frame)
                if isinstance(action, Branch):
                    way = self._branch(action, body, point + 1)
                elif isinstance(action, Store):
                    self._store(action.place, self._value(action.value), (point, frame) if action.span else None)
                elif isinstance(action, Call):
                    self._call(action, point + 1)
                elif isinstance(action, Return):
                    result = self._value(action.value)
                elif isinstance(action, Declare) and isinstance(action.place.root, Symbol):
                    frame.locals.pop(action.place.root, None)
            if not node.successors:
                if at != body.function.exit:
                    break
                self._frame, self._depth = caller, self._depth - 1
                return result, frame.returning
            at = node.successors[way]
        raise Stop

    def _branch(self, branch: Branch, body: Body, first: int) -> int:
        path, number = self.path, _number(self._value(branch.value))
        value, way = path.value(number), -1
        for at, (_, low, high) in enumerate(branch.outcomes):
            if low is None or high is None:
                way = at if way < 0 else way
            elif low <= value <= high:
                way = at
                break
        if isinstance(path.settled(number), Term):
            tests = [
                0 if low is None or high is None else path.within(number, low, high).literal
                for _, low, high in branch.outcomes
            ]
            literals = [each or -path.circuit.any(*filter(None, tests)) for each in tests]
            path.assume(literals[way], [(each, first + at) for at, each in enumerate(literals) if at != way])
        else:
            self.forced.update(range(first, first + len(branch.outcomes)))
        self.outcomes[first + way] += 1
        for point in (first + way, body.decided.get(first + way, 0)):
            if point in self.progress.points:
                self.progress.passes(point, self._frame)
        return way

    def _call(self, call: Call, point: int) -> None:
        frame, returning = self._frame, 0
        arguments = [self._value(each) for each in call.arguments]
        result: Datum = 0
        if call.callee is not None:
            if isinstance(call.callee, Address):
                symbol: Symbol | None = call.callee.symbol
            else:
                symbol = self._functions.get(self.path.pin(_number(self._value(call.callee)), (1, FAR)))
            if symbol is None:
                raise Fault
            if bodies := self._program.definitions.get(symbol.key):
                result, returning = self._activate(bodies[0], arguments)
            else:
                self._point = point
                result = self._library.call(symbol, call, arguments)
        type = call.result.type
        is_number = isinstance(result, int | Term)
        frame.temps[call.result] = self._convert(result, type) if is_number or type.kind != "other" else result
        if point in self.progress.points:
            self.progress.passes(point, frame, returning)

    def _static(self, symbol: Symbol) -> Block:
        if (block := self._statics.get(symbol.key)) is None:
            block = self._statics[symbol.key] = self._memory.allocate(self._source.sizes.get(symbol.key))
            if symbol.signature is not None:
                self._functions[block.address] = symbol
                return block
            frame, self._frame = self._frame, self._outside
            for store in self._program.initialisers.get(symbol.key, ())[:1]:
                block.grows, grows = True, block.grows
                self._store(store.place, self._value(store.value), None)
                block.grows = grows and not block.data
            self._frame = frame
            self._library.initialise(symbol, block)
            self.world.open_variable(symbol, block)
        return block

    def _address_of(self, symbol: Symbol) -> int:
        if symbol.storage is not Storage.LOCAL:
            return 0 if symbol.name == STRINGS else self._static(symbol).address
        if (block := self._frame.locals.get(symbol)) is None:
            block = self._frame.locals[symbol] = self._memory.allocate(self._source.sizes.get(symbol.key))
        return block.address

    def _locate(self, place: Place) -> Number:
        """The address of its first byte."""
        root, pointer = place.root, self._memory.pointer
        address: Number
        if isinstance(root, Symbol):
            address = self._address_of(root)
        else:
            address = self.path.settled(_number(self._value(root)))
            if isinstance(address, Term) and address.op != "step":
                address = self._memory.fix(address, 1)
            if place.view.record and isinstance(address, int):
                self._memory.make_room(address, self._source.sizes.get(place.view.record, 0))
        if place.index is not None:
            index = _number(self._value(place.index))
            address = self.path.apply("step", (address, index), (pointer, _model(place.index.type)), pointer)
        if isinstance(address, int):
            return address + place.offset // 8
        return self.path.apply("step", (address, place.offset // 8 % (1 << pointer.bits)), (pointer,) * 2, pointer)

    def _size(self, place: Place) -> int:
        if place.type.kind != "other":
            return (place.offset % 8 + place.type.bits + 7) // 8
        if place.index is None and place.end < FAR:
            return (place.end - place.start) // 8
        return self._source.sizes.get(place.view.type, 0)

    def _load(self, load: Load, point: int) -> Datum:
        place, memory, type = load.place, self._memory, load.place.type
        address, size, is_field = self._locate(place), self._size(place), _is_field(place)
        is_choice = isinstance(address, Term) and type.is_ordered and not is_field
        chosen = memory.look_up(address, type) if is_choice and isinstance(address, Term) else None
        block, offset = memory.find(memory.fix(address, size) if chosen is None else self.path.value(address), size)
        if point in self.progress.points:
            writers = {block.writers.get(at) for at in range(offset, offset + size)}
            if chosen is not None:
                self._fork_to_writers(address, point, size)
            self.progress.passes(point, self._frame, 0, [each for each in writers if each])
        if chosen is not None:
            return chosen
        if is_field:
            return memory.read_field(block, offset, place.offset % 8, type)
        if type.kind == "other":
            return memory.read_bytes(block, offset, size)
        if type.kind == "float":
            return memory.read_float(block, offset, type)
        return memory.read(block, offset, type, place.view.type)

    def _fork_to_writers(self, address: Number, point: int, size: int) -> None:
        """Another element may hold a definition that this use is wanted to read."""
        block, offset = self._memory.find(self.path.value(address), size)
        elements = {each[0]: at for at, each in block.writers.items() if each and at % size == offset % size}
        for definition, at in elements.items():
            if at != offset and self.progress.is_awaited(point, definition):
                self._fork(self.path.within(address, block.address + at, block.address + at).literal, 0)

    def _store(self, place: Place, datum: Datum, writer: Writer | None) -> None:
        memory, size = self._memory, self._size(place)
        if not size and isinstance(datum, Bytes):
            size = len(datum.data)
        block, offset = memory.find(memory.fix(self._locate(place), size), size)
        if _is_field(place):
            datum = memory.with_field(block, offset, place.offset % 8, place.type, _number(datum))
        if (old := block.writers.get(offset)) and not (writer and writer[0] == old[0]) and len(block.data) == size:
            self.progress.overwrite(old[0])
        memory.write(block, offset, size, datum, writer)

    def _value(self, value: Value) -> Datum:
        if isinstance(value, Temp):
            return self._frame.temps.get(value, 0)
        if isinstance(value, Const):
            return value.value
        if isinstance(value, Operation):
            return self._operation(value)
        if isinstance(value, Address):
            return self._address_of(value.symbol)
        if isinstance(value, Parameter):
            arguments = self._frame.arguments
            argument = arguments[value.index] if value.index < len(arguments) else 0
            return argument if isinstance(argument, Home | Bytes) else self._convert(argument, value.type)
        return self._aggregate(value)

    def _aggregate(self, value: Aggregate) -> Bytes:
        memory, parts = self._memory, [each for each in value.parts if each.end < FAR]
        block = memory.allocate(max(((each.end + 7) // 8 for each in parts), default=0))
        for start, end, part in parts:
            datum = self._value(part)
            if start % 8 or end % 8:
                datum = memory.with_field(block, start // 8, start % 8, part.type, _number(datum))
            memory.write(block, start // 8, (end + 7) // 8 - start // 8, datum)
        memory.free(block.address)
        return Bytes(bytes(block.data), block.terms, block.holes)

    def _operation(self, value: Operation) -> Datum:
        op, type = value.op, value.type
        if isinstance(value, Text):
            if type.kind == "other":
                return Bytes(value.content, {}, {})
            if value not in self._texts:
                self._texts[value] = self._memory.allocate(len(value.content), value.content).address
            return self._texts[value]
        if isinstance(value, Real):
            return nearest(value.number, type.bits)
        operands = [self._value(each) for each in value.operands]
        if op == "rank":
            return number_at(self.path.value(_number(operands[0])))
        if op in ("convert", "unknown"):
            return self._convert(operands[0], type) if len(operands) == 1 else 0
        if any(isinstance(each, float) for each in operands):
            numbers = [each if isinstance(each, float) else float(self.path.pin(_number(each))) for each in operands]
            floats, width = self._memory.floats, value.operands[0].type.bits
            return floats.test(op, numbers, width, type) if op in COMPARISONS else floats.compute(op, numbers, width)
        types = [_model(each.type) for each in value.operands]
        return self.path.apply(op, [_number(each) for each in operands], types, _model(type), self._frame.wraps)

    def _convert(self, datum: Datum, type: Scalar) -> Datum:
        if isinstance(datum, float):
            return datum if type.kind == "other" else self._memory.floats.convert(datum, type)
        if type.kind == "float":
            return self._memory.floats.convert(_number(datum), type)
        return self.path.convert(_number(datum), _model(type))


def _number(datum: Datum) -> Number:
    """What has no model counts as zero."""
    return datum if isinstance(datum, int | Term) else 0


def _model(type: Scalar) -> Scalar:
    """A library function that was never declared has a result of no known type."""
    return type if type.is_ordered else LONG


def _is_field(place: Place) -> bool:
    is_flag = place.view.type == "_Bool" and place.end - place.start != 1
    return place.type.kind == "int" and bool(place.offset % 8 or (place.type.bits % 8 and not is_flag))
