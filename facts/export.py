"""Exports a program as the facts of schema.dl."""

from collections.abc import Iterator
from itertools import count

from pathproof.facts.ir import (
    Address,
    Branch,
    Call,
    Const,
    Decision,
    Declare,
    Load,
    Parameter,
    Return,
    Store,
    Symbol,
    Temp,
)
from pathproof.facts.library import Contract, contract_for
from pathproof.facts.pointers import UNKNOWN, Pointers
from pathproof.facts.program import Body, Program
from pathproof.facts.tables import Row, Tables


def export(program: Program) -> Tables:
    """All relations but `source` and the options."""
    tables, numbers = Tables(program), count(UNKNOWN + 1)
    groups = count()
    for body in program.bodies:
        _BodyExporter(tables, body, Pointers(tables, numbers, body)).run(groups)
    pointers = Pointers(tables, numbers, None)
    for unit in program.units:
        tables.rows["record_part"] += sorted(unit.record_parts)
        for store in unit.initialisers:
            pointers.store(store.place, store.value)
    rivals = tables.rows["rivals"] = sorted((one + 1, other + 1) for one, other in program.rivals())
    contested = {unit for unit, _ in rivals}
    tables.rows["contested"] = [(each.number, each.unit + 1) for each in program.bodies if each.unit + 1 in contested]
    return tables


def source_rows(program: Program) -> list[Row]:
    spans = ((number, point.span) for number, point in program.points.items())
    return [(number, span.file, span.line, span.column, span.text) for number, span in spans if span and span.file]


def library_contract(program: Program, body: Body, call: Call) -> Contract | None:
    if not isinstance(call.callee, Address) or call.callee.symbol.key in program.definitions:
        return None
    return program.contracts.get(call.callee.symbol.name, contract_for(call.callee.symbol, call, body.hosted))


class _BodyExporter:
    def __init__(self, tables: Tables, body: Body, pointers: Pointers) -> None:
        self._tables, self._body, self._pointers = tables, body, pointers
        self._add = tables.add
        self._loads: dict[Load, int] = {}
        self._reads: dict[Temp, int] = {}  # The points of the user's loads, and of the results of calls.
        self._calls: dict[Temp, int] = {}
        self._decisions: dict[Decision, int] = {}

    def run(self, groups: Iterator[int]) -> None:
        body, function, add = self._body, self._body.function, self._add
        add("function", body.number, body.name, body.starts[-1])
        self._tables.object(function.symbol)
        if function.in_header:
            add("in_header", body.number)
        for at in range(len(function.nodes)):
            self._node(at)
        for first, last, operands in function.unsequenced:
            group = next(groups)
            add("unsequenced", group, body.starts[first], body.starts[last])
            for position, events in enumerate(operands):
                for event in events:
                    add(
                        "operand_event",
                        group,
                        position,
                        body.action(event) if isinstance(event, int) else self._loads[event],
                    )
        self._tables.rows["decides"] += body.decided.items()

    def _node(self, at: int) -> None:
        body, add = self._body, self._add
        node, start, point = body.function.nodes[at], body.starts[at], body.action(at)
        add("node", start, body.number)
        for successor in node.successors:
            add("edge", start, body.starts[successor])
        if node.span and at:
            add("statement", start)
        for index, load in enumerate(node.loads):
            use = self._loads[load] = body.load(at, index)
            add("load", use, start, self._pointers.load(load.result, load.place))
            if load.span:
                self._reads[load.result] = use
                add("use", use, start, load.span.text)
        match node.action:
            case Store() as store:
                self._store(point, start, store)
            case Declare(place):
                add("store", point, start, self._pointers.store(place, None))
            case Call() as call:
                self._call(point, start, call)
                self._handles(point, call)
            case Branch() as branch:
                self._branch(at, branch)
            case Return(value, carried):
                if (pointer := self._pointers.as_stored(value)) is not None:
                    add("returned", body.number, pointer)
                if carried and carried.span:
                    add("returns_variable", body.number, self._loads[carried])
                if isinstance(value, Const) and value.type.is_ordered and node.span:
                    add("returns_constant", body.number, point, (value.value + 2**63) % 2**64 - 2**63)

    def _store(self, point: int, node: int, store: Store) -> None:
        self._add("store", point, node, self._pointers.store(store.place, store.value))
        if store.span:
            self._add("def", point, node, store.target)
            if isinstance(store.value, Parameter):
                self._add("parameter_def", self._body.number, store.value.index, point)
            if store.value in self._calls and isinstance(store.place.root, Symbol) and store.target.isidentifier():
                self._add("result_stored", self._calls[store.value], point)

    def _call(self, point: int, node: int, call: Call) -> None:
        add, pointers = self._add, self._pointers
        add("call", point, node, point + 1)
        self._calls[call.result], self._reads[call.result] = point, point + 1
        if call.span:
            add("written_call", point)
        if call.result in pointers.used:
            add("result_used", point)
        if isinstance(call.callee, Address):
            callee = self._tables.object(call.callee.symbol, self._body)
            add("call_to", point, callee)
            add("mentions", self._body.number, callee)
        elif call.callee is not None:
            add("call_via", point, pointers.of(call.callee) or UNKNOWN, call.signature)
        if contract := library_contract(self._tables.program, self._body, call):
            traits = {
                "known": True,
                "state": contract.state,
                "callbacks": contract.callbacks,
                "stops": not contract.returns,
            }
            self._tables.rows["contract"] += [(point, trait) for trait, holds in traits.items() if holds]
            pointers.library_call(point, call, contract)
            return
        pointers.call(point, call)
        for signature in sorted(call.callbacks):
            add("hands_over", point, signature)
        for index, load in call.carried.items():
            if load.span:
                add("passes_variable", point, index, self._loads[load])

    def _handles(self, point: int, call: Call) -> None:
        first = next((each for each in call.arguments if each.type.kind == "pointer"), None)
        if first is not None and (pointer := self._pointers.of(first)) is not None:
            self._add("handles", point, pointer)
        is_used = call.result.type.kind == "pointer" and call.result in self._pointers.used
        if is_used and (pointer := self._pointers.of(call.result)) is not None:
            self._add("handles", point + 1, pointer)

    def _branch(self, at: int, branch: Branch) -> None:
        body, start = self._body, self._body.starts[at]
        self._pointers.of(branch.value)
        if branch.required and branch.decision:
            self._add("condition", start, self._decisions.setdefault(branch.decision, start))
            successors = body.function.nodes[at].successors
            for index, (outcome, successor) in enumerate(zip(branch.outcomes, successors, strict=True)):
                self._add("outcome", body.outcome(at, index), start, outcome.label, body.starts[successor])
            self._tables.rows["tested"] += [(self._reads[each], start) for each in branch.reads if each in self._reads]
