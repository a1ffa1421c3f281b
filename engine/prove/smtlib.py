"""Writes a cone in SMT-LIB. A subclass says how C's integers are written."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping

from pathproof.facts.arithmetic import limits
from pathproof.facts.ir import Scalar
from pathproof.prove.circuit import TRUE, Cone, Reason
from pathproof.prove.terms import Term


def gate_name(literal: int) -> str:
    return f"g{literal}" if literal > 0 else f"(not g{-literal})"


class Encoding(ABC):
    @abstractmethod
    def sort(self, type: Scalar) -> str: ...

    @abstractmethod
    def number(self, value: int, type: Scalar) -> str: ...

    @abstractmethod
    def at_most(self, type: Scalar) -> str: ...

    @abstractmethod
    def is_opaque(self, term: Term) -> bool:
        """Such a term has any value within its bounds."""

    @abstractmethod
    def operation(self, term: Term) -> str:
        """Its value, where that is defined."""

    @abstractmethod
    def is_undefined(self, term: Term) -> str: ...

    def name(self, term: Term) -> str:
        return self.number(term.low, term.type) if term.op == "const" else f"t{term.number}"

    def within(self, name: str, type: Scalar, low: int, high: int) -> str:
        if low == high:
            return f"(= {name} {self.number(low, type)})"
        at_most = self.at_most(type)
        return f"(and ({at_most} {self.number(low, type)} {name}) ({at_most} {name} {self.number(high, type)}))"

    def write(self, cone: Cone, selectors: Mapping[Reason, str]) -> Iterator[str]:
        """A reason that has a selector holds only if that is assumed."""
        yield from (f"(declare-const {name} Bool)" for name in (*map(gate_name, cone.gates), *selectors.values()))
        yield f"(assert {gate_name(TRUE)})"
        for term in cone.terms:
            yield from self._term(term, selectors) if term.op != "const" else ()
        for number in cone.gates:
            kind, inputs, tested, low, high = cone.circuit.gates[number]
            if tested is not None:
                yield f"(assert (= g{number} {self.within(self.name(tested), tested.type, low, high)}))"
            elif kind in ("all", "any") and inputs:
                connective = "and" if kind == "all" else "or"
                yield f"(assert (= g{number} ({connective} {' '.join(map(gate_name, inputs))})))"
        for guard, exits, is_closed in cone.forks():
            rest = gate_name(guard)
            for gate in exits[: len(exits) - is_closed]:
                yield f"(assert (=> g{gate} {rest}))(define-fun r{gate} () Bool (and {rest} (not g{gate})))"
                rest = f"r{gate}"
            yield f"(assert (= g{exits[-1]} {rest}))" * is_closed
        for guard, literal, reason in cone.requirements:
            selector = selectors.get(reason, "") if reason else ""
            yield f"(assert (=> (and {gate_name(guard)} {selector}) {gate_name(literal)}))"

    def _unknown(self, name: str, term: Term) -> str:
        return f"(declare-const {name} {self.sort(term.type)})(assert {self.within(name, term.type, *term.range)})"

    def _term(self, term: Term, selectors: Mapping[Reason, str]) -> Iterator[str]:
        name, sort, number = self.name(term), self.sort(term.type), term.number
        if term.op == "any" or self.is_opaque(term):
            is_sure, promise = self._promise(term)
            yield f"{self._unknown(name, term)}(define-fun u{number} () Bool (not {is_sure}))"
            yield f"(assert (=> {is_sure} {promise}))" * (is_sure != "false")
        elif term.op == "merge" and selectors:
            yield self._unknown(name, term)
            for arm, (guard, operand) in enumerate(zip(term.detail, term.operands, strict=True)):
                selector = selectors[Reason("arm", number, arm)]
                yield f"(assert (=> (and {gate_name(guard)} {selector}) (= {name} {self.name(operand)})))"
        elif term.may_be_undefined or term.op == "wavering":
            risks = " ".join(f"u{each.number}" for each in term.operands[1:])
            undefined = self.is_undefined(term) if term.may_be_undefined else f"(or false {risks})"
            yield f"{self._unknown(f'a{number}', term)}(define-fun u{number} () Bool {undefined})"
            yield f"(define-fun {name} () {sort} (ite u{number} a{number} {self._value(term)}))"
        else:
            yield f"(define-fun {name} () {sort} {self._value(term)})"

    def _promise(self, term: Term) -> tuple[str, str]:
        """When an opaque term is sure to be defined, and what then bounds it."""
        if term.op not in ("/", "%"):
            return "false", ""
        type, at_most = term.type, self.at_most(term.type)
        name, (left, right), high = self.name(term), map(self.name, term.operands), limits(type)[1]
        below = f"(not ({at_most} {right} {name}))" * (term.op == "%")
        is_sure = f"(and {self.within(left, type, 0, high)} {self.within(right, type, 1, high)})"
        return is_sure, f"(and ({at_most} {self.number(0, type)} {name}) ({at_most} {name} {left}) {below})"

    def _value(self, term: Term) -> str:
        names = [self.name(each) for each in term.operands]
        if term.op == "wavering":
            return names[0]
        if term.op == "merge":
            return _choice([*zip(map(gate_name, term.detail), names[:-1], strict=False)], names[-1])
        if term.op == "table":
            tests = (self.within(names[0], term.operands[0].type, at, at) for at in term.detail[::2])
            values = (self.number(each, term.type) for each in term.detail[1::2])
            return _choice([*zip(tests, values, strict=True)], self.number(0, term.type))
        if term.op in ("<", "<=", "==", "!="):
            at_most, (left, right) = self.at_most(term.operands[0].type), names
            holds = {"<": f"(not ({at_most} {right} {left}))", "<=": f"({at_most} {left} {right})"}.get(term.op)
            holds = holds or f"({'=' if term.op == '==' else 'distinct'} {left} {right})"
            return _choice([(holds, self.number(1, term.type))], self.number(0, term.type))
        return self.operation(term)


def _choice(cases: list[tuple[str, str]], otherwise: str) -> str:
    return "".join(f"(ite {test} {value} " for test, value in cases) + otherwise + ")" * len(cases)
