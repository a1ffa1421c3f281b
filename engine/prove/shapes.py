"""What a proof reads of one function, in a form that edits elsewhere leave alone."""

from pathproof.caches import key_of
from pathproof.facts.export import library_contract
from pathproof.facts.ir import (
    Address,
    Aggregate,
    Branch,
    Call,
    Const,
    Declare,
    Operation,
    Parameter,
    Place,
    Return,
    Storage,
    Store,
    Symbol,
    Temp,
    Value,
)
from pathproof.facts.program import Body
from pathproof.prove.knowledge import Knowledge


class Shape:
    """A function's code and what the rules say of it, with no line and no number that an edit elsewhere shifts."""

    def __init__(self, knowledge: Knowledge, body: Body) -> None:
        self._knowledge, self._body = knowledge, body
        self._numbers: dict[object, int] = {}
        self.keys: list[str] = []  # Of the variables that other functions can name too.
        self.changers: list[int] = []
        self.writes: list[int] = []
        nodes = [self._node(at) for at in range(len(body.starts))]
        groups = [(first, last) for first, last, _ in body.function.unsequenced]
        facts = body.number in knowledge.roots, knowledge.starts_program(body), body.function.wraps
        self.digest = key_of(body.name, nodes, groups, facts, knowledge.layout(body).successors)

    def _node(self, at: int) -> object:
        knowledge, body = self._knowledge, self._body
        node, point = body.function.nodes[at], body.action(at)
        loads = [
            (self._value(each.result), self._place(each.place), each.span and each.span.text) for each in node.loads
        ]
        action: object = None
        match node.action:
            case Store(place, value, span, target):
                action = self._place(place), self._value(value), span and span.text, target
            case Declare(place):
                action = [self._place(place)]
            case Return(value):
                action = {"return": self._value(value)}
            case Branch(value, outcomes, span):
                decided = [
                    body.decided.get(body.outcome(at, each), body.number) - body.number for each in range(len(outcomes))
                ]
                action = self._value(value), outcomes, decided, span.text
            case Call(result, _, arguments, span) as call:
                if is_searched := knowledge.searches_steady_memory(call):
                    self.changers.append(knowledge.changers(call))
                callee = knowledge.bodies.get(knowledge.must_call.get(point, 0))
                flags = is_searched, point in knowledge.targets, point in knowledge.setjmps, span and span.text
                values = [self._value(each) for each in (result, *arguments)]
                action = values, flags, callee and callee.name, library_contract(knowledge.program, body, call)
        self.writes.append(knowledge.writes(point) if node.action else 0)
        return loads, action, node.span and node.span.text, body.starts[at] in knowledge.tangled

    def _place(self, place: Place) -> object:
        self.changers.append(self._knowledge.changers(place))
        root = self._symbol(place.root) if isinstance(place.root, Symbol) else self._value(place.root)
        index = place.index and self._value(place.index)
        return (
            root,
            place.offset,
            index,
            place.start,
            place.end,
            place.type,
            place.view.member,
            place.volatile,
            self._knowledge.is_racy(place),
        )

    def _symbol(self, symbol: Symbol) -> object:
        if symbol.key in self._numbers:
            return self._numbers[symbol.key]
        self._numbers[symbol.key] = len(self._numbers)
        if symbol.storage is Storage.LOCAL:
            return "local"
        program = self._knowledge.program
        self.keys.append(symbol.key)
        initial = [self._value(each.value) for each in program.initialisers.get(symbol.key, ())]
        return symbol.name, program.traits(symbol), symbol.key in program.redefined, initial

    def _value(self, value: Value) -> object:
        match value:
            case Const(number, type):
                return number, *type
            case Temp(type):
                return "temp", self._numbers.setdefault(value, len(self._numbers)), *type
            case Parameter(index, type):
                return "parameter", index, *type
            case Address(symbol, type):
                return "address", self._symbol(symbol), *type
            case Operation(op, operands, type):
                return op, [self._value(each) for each in operands], *type
            case Aggregate(parts, plain):
                return plain, [(start, end, self._value(each)) for start, end, each in parts]
