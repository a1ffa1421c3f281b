"""Gives the term for a value of the IR at one visit. Only what is asked for is worked out."""

from collections.abc import Iterator

from pathproof.facts.arithmetic import COMPARISONS, limits, wrap
from pathproof.facts.ir import (
    FAR,
    Address,
    Aggregate,
    Call,
    Const,
    Load,
    Operation,
    Parameter,
    Place,
    Return,
    Scalar,
    Storage,
    Symbol,
    Temp,
    Trait,
    Value,
)
from pathproof.prove.cells import Definition, Spot, Variable, size_of
from pathproof.prove.circuit import Reason
from pathproof.prove.dereferences import constrain_dereferenced
from pathproof.prove.floats import Floats
from pathproof.prove.library import Library
from pathproof.prove.memory import Memory
from pathproof.prove.scene import Scene, Visit
from pathproof.prove.terms import Term, Terms


class Values:
    """Each method adds the definitions that it reads to `inputs`."""

    def __init__(self, scene: Scene, real_callers: bool) -> None:
        self.scene = scene
        self.terms = Terms()
        self.floats = Floats(self.terms, scene.circuit)
        self.library = Library(self)
        self.memory = Memory(self, real_callers)
        self.tested: dict[int, list[tuple[Visit, list[Definition]]]] = {}  # What the condition read, by outcome.
        self.addressed: dict[Term, tuple[Variable, Symbol]] = {}
        self.passed_in: set[Term] = set()  # The arguments of the outermost frame.
        self._knowledge = scene.knowledge
        self._temps: dict[tuple[Temp, int], Definition] = {}
        self._spots: dict[tuple[Place, int], Spot] = {}
        self._null_tests: list[tuple[Visit, Term, list[int]]] = []
        for visit, guards in scene.branches:
            self._constrain(visit, guards)
        constrain_dereferenced(self, self._null_tests)
        self.library.constrain_searches()

    def _constrain(self, visit: Visit, guards: list[int]) -> None:
        assert visit.node is not None
        body, circuit = visit.frame.body, self.scene.circuit
        branch = body.branch(visit.node)
        if not branch.value.type.is_ordered:
            return
        inputs: list[Definition] = []
        term = self.term(branch.value, visit, inputs)
        compared = term.plain
        while compared.op in ("==", "!=") and compared.operands[1].range == (0, 0):
            compared = compared.operands[0].plain
        if compared.type.kind == "pointer":
            self._null_tests.append((visit, compared, guards))
        tests = [
            None if low is None or high is None else circuit.test(term, low, high) for _, low, high in branch.outcomes
        ]
        for index, (guard, test) in enumerate(zip(guards, tests, strict=True)):
            point = body.outcome(visit.node, index)
            self.tested.setdefault(point, []).append((visit, inputs))
            for literal in [-each for each in tests if each] if test is None else [test]:
                circuit.require(guard, guard, literal, Reason("outcome", point))

    def term(self, value: Value, visit: Visit, inputs: list[Definition], risky: list[Term] | None = None) -> Term:
        """The operations in it that may be undefined are added to `risky`."""
        if not value.type.has_model:
            return self.terms.any(value.type)
        if isinstance(value, Const):
            return self.terms.const(value.value, value.type)
        if isinstance(value, Address):
            return self._address(value, visit)
        if isinstance(value, Operation):
            return self._operation(value, visit, inputs, [] if risky is None else risky)
        inputs.append(self._parameter(value, visit) if isinstance(value, Parameter) else self.temp(value, visit))
        return inputs[-1].term

    def _address(self, value: Address, visit: Visit) -> Term:
        variable = self.variable(value.symbol, visit)
        may_be_null = Trait.WEAK in self._knowledge.program.traits(value.symbol)
        term = self.terms.named(variable, value.type, (int(not may_be_null), limits(value.type)[1]))
        self.addressed[term] = variable, value.symbol
        return term

    def variable(self, symbol: Symbol, visit: Visit) -> Variable:
        return Variable(symbol.key, visit.frame if symbol.storage is Storage.LOCAL else None)

    def _operation(self, value: Operation, visit: Visit, inputs: list[Definition], risky: list[Term]) -> Term:
        if value.op == "unknown" or not all(each.type.has_model for each in value.operands):
            return self.terms.any(value.type, (0, 1) if value.op in COMPARISONS else None)
        known = len(risky)
        operands = [self.term(each, visit, inputs, risky) for each in value.operands]
        if value.op == "distance":
            return self.terms.any(value.type)
        if value.type.is_ieee or value.operands[0].type.is_ieee:
            # An undefined operand may not convert to the same float twice.
            operands = [self.terms.any(each.type) for each in operands] if risky[known:] else operands
            return self.floats.apply(value.op, operands, value.operands[0].type, value.type)
        if value.op == "convert":
            return self.terms.convert(operands[0], value.type)
        term = self.terms.apply(value.op, operands, value.type, visit.frame.body.function.wraps)
        if value.op in COMPARISONS and risky[known:]:
            term = self.terms.wavering(term, risky[known:])
            del risky[known:]
        elif term.may_be_undefined:
            risky.append(term)
        return term

    def _parameter(self, value: Parameter, visit: Visit) -> Definition:
        if (call := visit.frame.call) is None:
            self.passed_in.add(term := self.terms.named((value, visit.frame), value.type))
            return Definition(term)
        if (argument := _argument(value, call)) is None or not _is_passed_as(argument.type, value.type):
            return Definition(self.terms.any(value.type))
        inputs: list[Definition] = []
        return Definition(self.terms.convert(self.term(argument, call, inputs), value.type), call.points[-1], inputs)

    def origin(self, temp: Temp, visit: Visit) -> tuple[Visit, Load | Call] | None:
        """The visit that last gave a temporary. It lies on every path to this one."""
        frame = visit.frame
        if found := self._knowledge.origin(frame.body, temp):
            at, source = found
            for earlier in visit.path_back():
                if earlier.frame is frame and at == (earlier.node if isinstance(source, Load) else earlier.call):
                    return None if frame.body.starts[at] in self._knowledge.tangled else (earlier, source)
        return None

    def temp(self, temp: Temp | Aggregate, visit: Visit) -> Definition:
        if isinstance(temp, Aggregate) or (found := self.origin(temp, visit)) is None:
            return Definition(self.terms.any(temp.type))
        visit, source = found
        if (temp, visit.number) not in self._temps:
            value = self.memory.load(source, visit) if isinstance(source, Load) else self._result(source, visit)
            self._temps[temp, visit.number] = value
        return self._temps[temp, visit.number]

    def _result(self, call: Call, visit: Visit) -> Definition:
        if visit.callee is not None:
            return self.memory.merged(list(self._returns(visit.sources[0], call.result.type)))
        return self.library.result(call, visit)

    def _returns(self, visit: Visit, type: Scalar) -> Iterator[tuple[int, Definition]]:
        """What each way into a function's exit returns, with its guard."""
        for source in visit.sources:
            action = source.frame.body.function.nodes[source.node].action if source.node is not None else None
            if isinstance(action, Return) and action.value.type == type:
                inputs: list[Definition] = []
                yield source.guard, Definition(self.term(action.value, source, inputs), source.points[0], inputs)
            else:
                yield source.guard, Definition(self.terms.any(type))

    def spot(self, place: Place, visit: Visit) -> Spot:
        if (place, visit.number) not in self._spots:
            base, index, offset = self._base(place, visit)
            start, end = (place.start + offset, place.end + offset) if index is None else (-FAR, FAR)
            if place.index is not None:
                own = self.term(place.index, visit, [])
                if not place.index.type.is_ordered or (index is not None and index.type != own.type):
                    index = self.terms.any(own.type)
                elif own.op == "const":
                    offset += 8 * _signed(own)
                else:
                    index = own if index is None else self.terms.apply("+", [index, own], own.type)
            self._spots[place, visit.number] = Spot(base, index, place.offset + offset, size_of(place), start, end)
        return self._spots[place, visit.number]

    def _base(self, place: Place, visit: Visit) -> tuple[Variable | Term, Term | None, int]:
        if isinstance(place.root, Symbol):
            return self.variable(place.root, visit), None, 0
        return self.split(self.term(place.root, visit, []))

    def split(self, pointer: Term) -> tuple[Variable | Term, Term | None, int]:
        """A pointer as a base, bytes that vary, and bits that do not."""
        index, offset, pointer = None, 0, pointer.plain
        while pointer.op == "step":
            pointer, amount = pointer.operands[0].plain, pointer.operands[1]
            if amount.op == "const":
                offset += 8 * _signed(amount)
            else:
                index = amount if index is None else self.terms.apply("+", [index, amount], amount.type)
        return self.addressed[pointer][0] if pointer in self.addressed else pointer, index, offset

    def part(self, value: Value, visit: Visit, offset: int, size: int, type: Scalar, inputs: list[Definition]) -> Term:
        """The scalar at `offset` in a struct or array."""
        if isinstance(value, Aggregate) and value.plain:
            for start, end, member in value.parts:
                if start < offset + size and offset < end:
                    if (start, end) == (offset, offset + size) and member.type == type:
                        return self.term(member, visit, inputs)
                    if start <= offset and offset + size <= end and member.type.kind == "other":
                        return self.part(member, visit, offset - start, size, type, inputs)
                    break
            else:
                return self.terms.const(0, type)
        elif isinstance(value, Parameter) and visit.frame.call and (argument := _argument(value, visit.frame.call)):
            return self.part(argument, visit.frame.call, offset, size, type, inputs)
        elif isinstance(value, Temp) and (found := self.origin(value, visit)) and isinstance(found[1], Load):
            inputs.append(self.memory.load_part(found[1], found[0], offset, size, type))
            return inputs[-1].term
        return self.terms.any(type)


def _argument(parameter: Parameter, visit: Visit) -> Value | None:
    call = visit.frame.body.function.nodes[visit.node or 0].action
    assert isinstance(call, Call)
    return call.arguments[parameter.index] if parameter.index < len(call.arguments) else None


def _is_passed_as(argument: Scalar, parameter: Scalar) -> bool:
    """With no prototype the types may differ, and only a promoted argument is then sure to arrive."""
    is_promoted = argument.kind == parameter.kind == "int" and 1 < parameter.bits <= argument.bits <= 32
    return argument == parameter or is_promoted


def _signed(amount: Term) -> int:
    return wrap(amount.low, amount.type._replace(signed=True))
