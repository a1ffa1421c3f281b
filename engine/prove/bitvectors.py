"""Writes a cone in SMT-LIB, with C's integers as bit-vectors."""

from collections.abc import Iterator, Mapping

from pathproof.facts.arithmetic import limits
from pathproof.prove.circuit import TRUE, Cone, Reason
from pathproof.prove.terms import Term

_PLAIN = {"+": "bvadd", "-": "bvsub", "*": "bvmul", "&": "bvand", "|": "bvor", "^": "bvxor", "~": "bvnot"}
_PLAIN |= {"neg": "bvneg", "<<": "bvshl", "==": "=", "!=": "distinct", "step": "bvadd"}
_BY_SIGN = {"<": ("bvult", "bvslt"), "<=": ("bvule", "bvsle"), ">>": ("bvlshr", "bvashr")}
_BY_SIGN |= {"/": ("bvudiv", "bvsdiv"), "%": ("bvurem", "bvsrem")}
_COMPARISONS = {"<", "<=", "==", "!="}
_WIDEST_PRODUCT = 1 << 16


def gate_name(literal: int) -> str:
    return f"g{literal}" if literal > 0 else f"(not g{-literal})"


def is_opaque(term: Term) -> bool:
    """Products and quotients of two wide unknowns cost more than they prove. A pointer that overflows is undefined."""
    if term.op in ("*", "/", "%", "step") and term.operands[1].op != "const":
        return term.op == "step" or any(each.high - each.low > _WIDEST_PRODUCT for each in term.operands)
    return term.op == "any"


def write(cone: Cone, selectors: Mapping[Reason, str]) -> Iterator[str]:
    """A reason that has a selector holds only if that is assumed."""
    gates = cone.circuit.gates
    yield from (f"(declare-const {name} Bool)" for name in (*map(gate_name, cone.gates), *selectors.values()))
    yield f"(assert {gate_name(TRUE)})"
    for term in cone.terms:
        yield from _term(term, selectors)
    for number in cone.gates:
        kind, inputs, tested, low, high = gates[number]
        if tested is not None:
            yield f"(assert (= g{number} {_within(tested, low, high)}))"
        elif kind in ("all", "any") and inputs:
            yield f"(assert (= g{number} ({'and' if kind == 'all' else 'or'} {' '.join(map(gate_name, inputs))})))"
    for guard, exits, is_closed in cone.forks():
        rest = gate_name(guard)
        for gate in exits[: len(exits) - is_closed]:
            yield f"(assert (=> g{gate} {rest}))(define-fun r{gate} () Bool (and {rest} (not g{gate})))"
            rest = f"r{gate}"
        yield f"(assert (= g{exits[-1]} {rest}))" * is_closed
    for guard, literal, reason in cone.requirements:
        yield f"(assert (=> (and {gate_name(guard)} {selectors.get(reason, '') if reason else ''}) {gate_name(literal)}))"


def _number(value: int, bits: int) -> str:
    return f"(_ bv{value % (1 << bits)} {bits})"


def _name(term: Term) -> str:
    return _number(term.low, term.type.bits) if term.op == "const" else f"t{term.number}"


def _within(term: Term, low: int, high: int) -> str:
    name, bits, at_most = _name(term), term.type.bits, _BY_SIGN["<="][term.type.signed]
    if low == high:
        return f"(= {name} {_number(low, bits)})"
    return f"(and ({at_most} {_number(low, bits)} {name}) ({at_most} {name} {_number(high, bits)}))"


def _term(term: Term, selectors: Mapping[Reason, str]) -> Iterator[str]:
    name, sort = _name(term), f"(_ BitVec {term.type.bits})"
    if term.op == "const":
        return
    if is_opaque(term):
        yield f"(declare-const {name} {sort})(define-fun u{term.number} () Bool true)"
        if term.range != limits(term.type):
            yield f"(assert {_within(term, *term.range)})"
    elif term.op == "merge" and selectors:
        yield f"(declare-const {name} {sort})(assert {_within(term, *term.range)})"
        for arm, (guard, operand) in enumerate(zip(term.detail, term.operands, strict=True)):
            selector = selectors[Reason("arm", term.number, arm)]
            yield f"(assert (=> (and {gate_name(guard)} {selector}) (= {name} {_name(operand)})))"
    elif term.may_be_undefined or term.op == "wavering":
        yield f"(declare-const a{term.number} {sort})(define-fun u{term.number} () Bool {_is_undefined(term)})"
        anything = (
            f"(bvand a{term.number} {_number(1, term.type.bits)})" if term.op == "wavering" else f"a{term.number}"
        )
        yield f"(define-fun {name} () {sort} (ite u{term.number} {anything} {_value(term)}))"
    else:
        yield f"(define-fun {name} () {sort} {_value(term)})"


def _value(term: Term) -> str:
    op, operands, bits = term.op, term.operands, term.type.bits
    if op == "convert":
        return _resized(operands[0], bits)
    if op == "wavering":
        return _name(operands[0])
    if op == "merge":
        choices = "".join(
            f"(ite {gate_name(guard)} {_name(each)} " for guard, each in zip(term.detail, operands[:-1], strict=False)
        )
        return choices + _name(operands[-1]) + ")" * (len(operands) - 1)
    if op == "table":
        position, entries = operands[0], [*zip(term.detail[::2], term.detail[1::2], strict=True)]
        choices = "".join(f"(ite {_within(position, at, at)} {_number(value, bits)} " for at, value in entries)
        return choices + _number(0, bits) + ")" * len(entries)
    left = operands[0].type
    applied = (
        f"({_PLAIN.get(op) or _BY_SIGN[op][left.signed]} {' '.join(_resized(each, left.bits) for each in operands)})"
    )
    return f"(ite {applied} {_number(1, bits)} {_number(0, bits)})" if op in _COMPARISONS else applied


def _resized(term: Term, bits: int) -> str:
    more = bits - term.type.bits
    if more <= 0:
        return f"((_ extract {bits - 1} 0) {_name(term)})" if more else _name(term)
    return f"((_ {'sign' if term.type.signed else 'zero'}_extend {more}) {_name(term)})"


def _is_undefined(term: Term) -> str:
    op, operands, type = term.op, term.operands, term.type
    if op == "wavering":
        return f"(or {' '.join(f'u{each.number}' for each in operands[1:])})"
    left, right, lowest = _name(operands[0]), _name(operands[-1]), _number(limits(type)[0], type.bits)
    if op in ("/", "%"):
        overflows = f"(and (= {left} {lowest}) (= {right} {_number(-1, type.bits)}))" if type.signed else "false"
        return f"(or (= {right} {_number(0, type.bits)}) {overflows})"
    if op in ("<<", ">>"):
        loses_bits = op == "<<" and type.signed and not term.detail[0]
        overflows = (
            f"(distinct {left} (bvashr {_value(term)} {_resized(operands[1], type.bits)}))" if loses_bits else "false"
        )
        return f"(or (not {_within(operands[1], 0, type.bits - 1)}) {overflows})"
    if op == "neg":
        return f"(= {left} {lowest})"
    if operands[1].op == "const" or operands[0].op == "const":
        return f"(not {_safe_with_constant(term)})"
    return f"({ {'+': 'bvsaddo', '-': 'bvssubo', '*': 'bvsmulo'}[op] } {left} {right})"


def _safe_with_constant(term: Term) -> str:
    """The operands for which a signed sum or product fits are a range, which is far cheaper to test."""
    (left, right), (low, high) = term.operands, limits(term.type)
    varying, constant = (left, right.low) if right.op == "const" else (right, left.low)
    if term.op == "*":
        ends = (low, high) if constant > 0 else (high, low)
        safe = -(-ends[0] // constant), ends[1] // constant
    elif term.op == "+":
        safe = low - constant, high - constant
    else:
        safe = (low + constant, high + constant) if varying is left else (constant - high, constant - low)
    return _within(varying, max(safe[0], low), min(safe[1], high))
