"""A slow and plain answer to which routes an execution runs: interpret the IR, then search the whole trace."""

from collections import defaultdict
from dataclasses import dataclass, field

from pathproof.facts import ir
from pathproof.facts.arithmetic import fold, wrap
from pathproof.facts.program import Kind
from pathproof.routes import Demand

FOREVER = float("inf")


@dataclass(eq=False)
class Event:
    point: int
    time: int
    activation: "Activation"
    writers: set = field(default_factory=set)  # Of what a load reads.
    bits_left: int = 0  # Of a store, that nothing has written since.
    overwritten_at: float = FOREVER
    pointer: int = 0


@dataclass(eq=False)
class Activation:
    call: Event | None
    addresses: dict = field(default_factory=dict)
    values: dict = field(default_factory=dict)
    result: Event | None = None
    decisions: list = field(default_factory=list)


class Exit(Exception):
    pass


class Execution:
    def __init__(self, program, stdin):
        self.program, self.stdin, self.stdout = program, list(stdin), bytearray()
        self.events, self.time = defaultdict(list), 0
        self.bits, self.writer, self.statics, self.objects = defaultdict(int), {}, {}, []
        bodies = [body.function.nodes for body in program.bodies]
        places = [load.place for nodes in bodies for node in nodes for load in node.loads]
        places += [node.action.place for nodes in bodies for node in nodes if isinstance(node.action, ir.Store)]
        self.record_bits = {each.view.type: each.end - each.start for each in places if each.index is None}
        outside = Activation(None)
        for store in (each for unit in program.units for each in unit.initialisers):
            self.write(self.extent(store.place, outside), self.value(store.value, outside), None)
        try:
            self.status = self.call(program.definitions["main"][0], [], None)[0] & 255
        except Exit as exit:
            self.status = exit.args[0]

    def allocate(self, owner=None):
        self.objects.append(owner)
        return len(self.objects) << 12

    def address(self, symbol, activation):
        table = activation.addresses if symbol.storage is ir.Storage.LOCAL else self.statics
        return table.get(symbol.key) or table.setdefault(symbol.key, self.allocate(symbol))

    def extent(self, place, activation):
        is_named = isinstance(place.root, ir.Symbol)
        start = self.address(place.root, activation) if is_named else self.value(place.root, activation)
        if place.index is None:
            return range(8 * start + place.start, 8 * start + place.end)
        start = 8 * (start + self.value(place.index, activation)) + place.offset
        return range(start, start + (place.type.bits or self.record_bits[place.view.type]))

    def read(self, extent):
        return sum(self.bits[bit] << position for position, bit in enumerate(extent))

    def write(self, extent, value, event):
        for position, bit in enumerate(extent):
            if old := self.writer.get(bit):
                old.bits_left -= 1
                old.overwritten_at = FOREVER if old.bits_left else self.time
            self.bits[bit], self.writer[bit] = value >> position & 1, event
        if event:
            event.bits_left = len(extent)

    def value(self, value, activation):
        match value:
            case ir.Const():
                return value.value
            case ir.Temp():
                return activation.values[value]
            case ir.Parameter():
                return activation.values[value.index]
            case ir.Address():
                return self.address(value.symbol, activation)
            case ir.Aggregate():
                return sum(
                    self.value(part, activation) % (1 << end - start) << start for start, end, part in value.parts
                )
        result = fold(value.op, [self.value(each, activation) for each in value.operands], value.type, wraps=True)
        assert result is not None, value.op
        return result

    def passes(self, point, activation, same_moment=False):
        self.time += not same_moment
        self.events[point].append(event := Event(point, self.time, activation))
        return event

    def call(self, body, arguments, call):
        activation, number, result = Activation(call, values=dict(enumerate(arguments))), 0, 0
        while True:
            node, way = body.function.nodes[number], 0
            self.passes(body.starts[number], activation)
            for index, load in enumerate(node.loads):
                extent = self.extent(load.place, activation)
                self.passes(body.load(number, index), activation).writers = {self.writer.get(bit) for bit in extent}
                raw = self.read(extent)
                activation.values[load.result] = wrap(raw, load.place.type) if load.place.type.is_ordered else raw
            event = node.action and self.passes(body.action(number), activation)
            match action := node.action:
                case ir.Store():
                    self.write(self.extent(action.place, activation), self.value(action.value, activation), event)
                case ir.Declare():
                    self.write(self.extent(action.place, activation), 0, None)
                case ir.Return():
                    result = self.value(action.value, activation)
                case ir.Call():
                    self.make_call(action, event, body.result(number))
                case ir.Branch():
                    way = self.choose(action, self.value(action.value, activation))
                    self.passes(body.outcome(number, way), activation)
                    if decided := body.decided.get(body.outcome(number, way)):
                        activation.decisions.append(self.passes(decided, activation, same_moment=True).time)
            if not node.successors:
                return result, activation
            number = node.successors[way]

    def choose(self, branch, value):
        ways = list(enumerate(branch.outcomes))
        fitting = [way for way, each in ways if each.low is not None and each.low <= value <= each.high]
        return (fitting or [way for way, each in ways if each.low is None])[0]

    def make_call(self, call, event, result_point):
        activation, callee = event.activation, None
        symbol = self.objects[(self.value(call.callee, activation) >> 12) - 1]
        arguments = [self.value(each, activation) for each in call.arguments]
        pointers = (value for value, each in zip(arguments, call.arguments, strict=True) if each.type.kind == "pointer")
        event.pointer = next(pointers, 0)
        if bodies := self.program.definitions.get(symbol.key):
            result, callee = self.call(bodies[0], arguments, event)
        else:
            result = self.library(symbol.name, arguments)
        activation.values[call.result] = result
        returned = self.passes(result_point, activation)
        returned.pointer = result if call.result.type.kind == "pointer" else 0
        if callee:
            callee.result = returned

    def library(self, name, arguments):
        match name, *arguments:
            case ("getchar",):
                return self.stdin.pop(0) if self.stdin else -1
            case "putchar", character:
                self.stdout.append(character & 255)
                return character & 255
            case "calloc", _, _:
                return self.allocate()
            case "memset", at, byte, size:
                self.write(range(8 * at, 8 * (at + size)), int.from_bytes(bytes([byte] * size)), None)
                return at
            case "memmove", at, source, size:
                self.write(range(8 * at, 8 * (at + size)), self.read(range(8 * source, 8 * (source + size))), None)
                return at
            case "exit", status:
                raise Exit(status)
        raise NotImplementedError(name)

    def runs(self, route):
        states = {(event, self.latest_def(event, None)) for event in self.events[route[0].point]}
        for _, point, gap in route[1:]:
            states = {
                (event, self.latest_def(event, definition))
                for before, definition in states
                for event in self.events[point]
                if event.time > before.time and self.crosses(gap, before, event, definition)
            }
        return bool(states)

    def latest_def(self, event, earlier):
        point = self.program.points[event.point]
        action = point.body.function.nodes[point.node].action
        return event if point.kind is Kind.ACTION and isinstance(action, ir.Store) and action.span else earlier

    def crosses(self, gap, before, event, definition):
        holds = {
            Demand.SAME_ACTIVATION: lambda: before.activation is event.activation,
            Demand.OTHER_ACTIVATION: lambda: before.activation is not event.activation,
            Demand.ENTERS: lambda: event.activation.call is before,
            Demand.RETURNS: lambda: before.activation.result is event,
            Demand.READS: lambda: definition and definition in event.writers,
            Demand.KEEPS: lambda: definition and event.time < definition.overwritten_at,
            Demand.NO_DECISION: lambda: not any(before.time < at < event.time for at in event.activation.decisions),
            Demand.SAME_OBJECT: lambda: event.pointer and before.pointer == event.pointer,
        }
        return all(holds[demand]() for demand in gap.demands) and not any(
            before.time < passed.time < event.time
            and (Demand.SAME_ACTIVATION not in gap.demands or passed.activation is event.activation)
            for point in gap.avoids
            for passed in self.events[point]
        )
