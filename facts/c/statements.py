"""Lowers statements."""

import re
from collections.abc import Callable
from dataclasses import replace

from pycparser import c_ast

from pathproof.facts import sites
from pathproof.facts.c.graph import Label, OpenSwitch
from pathproof.facts.c.lowering import Lowering
from pathproof.facts.c.nodes import Asm, Ast, CannotModel, ComputedGoto, LocalLabels, Range
from pathproof.facts.c.operands import Lvalue, Operand
from pathproof.facts.c.types import Array, FunctionType, Opaque, Void
from pathproof.facts.ir import OTHER, Decision, Node, Outcome, Return, Value, unknown


class Statements:
    def __init__(self, lowering: Lowering) -> None:
        self._cx = lowering
        # These have no effect of their own to mark the start of a block with.
        self._structural: dict[type, Callable[[Ast], object]] = {
            c_ast.Compound: self.statement_expression,
            c_ast.If: self._if,
            c_ast.While: lambda node: self._loop(node, None, node.cond, None),
            c_ast.For: lambda node: self._loop(node, node.init, node.cond, node.next),
            c_ast.DoWhile: self._do,
            c_ast.Switch: self._switch,
            c_ast.Case: self._case,
            c_ast.Default: self._case,
            c_ast.Label: self._label,
            LocalLabels: lambda node: lowering.graph.labels[-1].update({name: Label() for name in node.names}),
            c_ast.Decl: lambda node: lowering.declarations.declare(node),
            c_ast.Typedef: lambda node: lowering.declarations.declare(node),
            c_ast.DeclList: lambda node: self.lower_all(node.decls),
            **dict.fromkeys((c_ast.EmptyStatement, c_ast.StaticAssert, c_ast.Pragma), lambda _: None),
        }
        self._simple: dict[type, Callable[[Ast], object]] = {
            c_ast.Break: lambda _: self._jump_out(lowering.graph.break_targets),
            c_ast.Continue: lambda _: self._jump_out(lowering.graph.continue_targets),
            c_ast.Goto: lambda node: self._jump(lowering.graph.label(node.name).node),
            ComputedGoto: self._computed_goto,
            c_ast.Return: self._return,
            Asm: self._asm,
        }

    def lower(self, node: Ast) -> Operand | None:
        """Returns the value of an expression statement, labelled or not."""
        if structural := self._structural.get(type(node)):
            result = structural(node)
            return result if isinstance(node, c_ast.Label) and isinstance(result, Operand) else None
        if (current := self._cx.graph.current).span is None:
            current.span = self._cx.user_span(node)
            current.site = current.span and sites.Statement(self._cx.written(node), type(node) not in self._simple)
        if simple := self._simple.get(type(node)):
            simple(node)
            return None
        return self._cx.expressions.value(node)

    def lower_all(self, nodes: list[Ast]) -> Operand | None:
        result = None
        for node in nodes:
            result = self.lower(node)
        return result

    def statement_expression(self, node: Ast) -> Operand:
        graph = self._cx.graph
        graph.labels.append({})
        outer_cleanups = len(graph.cleanups)
        with self._cx.scope():
            result = self.lower_all(node.block_items or [])
        self._end_scope(outer_cleanups)
        graph.labels.pop()
        return replace(result, constant=False) if result else Operand(unknown(OTHER), Void())

    def _end_scope(self, outer_cleanups: int) -> None:
        if len(self._cx.graph.cleanups) > outer_cleanups:
            self.run_cleanups()
            del self._cx.graph.cleanups[outer_cleanups:]

    def run_cleanups(self) -> None:
        if cleanups := self._cx.graph.cleanups:
            self._cx.graph.count_links(len(cleanups))
            self._cx.run_unknown_code(*(value for cleanup in cleanups for value in cleanup))

    def _keyword(self, node: Ast) -> int:
        return int(node.coord.column)

    def _if(self, node: Ast) -> None:
        graph, after = self._cx.graph, Node()
        with self._cx.scope():
            while isinstance(node, c_ast.If):
                if_true, if_false = Node(), Node()
                self._cx.conditions.decide(node.cond, self._keyword(node), if_true, if_false)
                graph.start(if_true)
                self.lower(node.iftrue)
                graph.link(graph.current, [after])
                graph.start(if_false)
                node = node.iffalse
            if node is not None:
                self.lower(node)
        graph.enter(after)

    def _loop(self, node: Ast, first: Ast, test: Ast, step: Ast) -> None:
        graph, head, body, again, after = self._cx.graph, Node(), Node(), Node(), Node()
        outer_cleanups = len(graph.cleanups)
        with self._cx.scope():
            if first is not None:
                outer, graph.in_loop_header = graph.in_loop_header, True
                self.lower(first)
                graph.in_loop_header = outer
            graph.may_repeat += 1
            graph.enter(head)
            if test is None:
                graph.link(head, [body])
            else:
                self._cx.conditions.decide(test, self._keyword(node), body, after)
            graph.start(body)
            self._loop_body(node.stmt, again, after)
            if step is not None:
                self.lower(step)
            graph.link(graph.current, [head])
            graph.may_repeat -= 1
        graph.start(after)
        self._end_scope(outer_cleanups)

    def _do(self, node: Ast) -> None:
        graph, body, again, after = self._cx.graph, Node(), Node(), Node()
        repeats = not (isinstance(node.cond, c_ast.Constant) and node.cond.value == "0")
        graph.may_repeat += repeats
        graph.enter(body)
        with self._cx.scope():
            self._loop_body(node.stmt, again, after)
            self._cx.conditions.decide(node.cond, self._keyword(node), body, after)
        graph.may_repeat -= repeats
        graph.start(after)

    def _loop_body(self, body: Ast, again: Node, after: Node) -> None:
        graph = self._cx.graph
        graph.break_targets.append(after)
        graph.continue_targets.append(again)
        self.lower(body)
        graph.break_targets.pop()
        graph.continue_targets.pop()
        graph.enter(again)

    def _switch(self, node: Ast) -> None:
        cx, graph, after = self._cx, self._cx.graph, Node()
        start, outer = graph.current, graph.in_system_condition
        graph.in_system_condition |= cx.is_silent or cx.source.is_system(self._keyword(node))
        operand, reads = cx.conditions.evaluate(node.cond)
        switch = OpenSwitch(cx.machine.promoted(operand.type))
        value = cx.operators.convert(operand, switch.type).value
        branch = cx.conditions.branch_on(node.cond, operand, value, reads, keeps_value=True)
        graph.in_system_condition, chooser = outer, graph.current
        if branch.required:
            start.span, branch.decision = start.span or branch.span, Decision(branch.span)
        graph.start(Node())
        graph.switches.append(switch)
        graph.break_targets.append(after)
        self.lower(node.stmt)
        graph.break_targets.pop()
        graph.switches.pop()
        graph.enter(after)
        if all(outcome.label != "default" for outcome in switch.outcomes):
            switch.outcomes.append(Outcome("default"))
            switch.targets.append(after)
        if not switch.exact:
            branch.value, branch.site = unknown(OTHER, branch.value), None
        branch.outcomes, branch.decides = switch.outcomes, [outcome.label for outcome in switch.outcomes]
        graph.link(chooser, switch.targets)

    def _case(self, node: Ast) -> None:
        cx = self._cx
        if not cx.graph.switches:
            raise CannotModel("a case label is outside a switch")
        switch, outcome = cx.graph.switches[-1], Outcome("default")
        if isinstance(node, c_ast.Case):
            ends = (node.expr.low, node.expr.high) if isinstance(node.expr, Range) else (node.expr,)
            bounds = [cx.operators.convert(cx.inspect(end), switch.type).known for end in ends]
            switch.exact &= None not in bounds
            outcome = Outcome("case" if cx.is_silent else f"case {cx.span(node.expr).text}", bounds[0], bounds[-1])
        cx.graph.split()
        switch.outcomes.append(outcome)
        switch.targets.append(cx.graph.current)
        self.lower_all(node.stmts)

    def _label(self, node: Ast) -> Operand | None:
        label = self._cx.graph.label(node.name)
        if label.placed:
            raise CannotModel(f"the label {node.name} is defined twice")
        label.placed = True
        self._cx.graph.may_repeat += 1
        self._cx.graph.enter(label.node)
        return self.lower(node.stmt)

    def _jump(self, target: Node) -> None:
        self.run_cleanups()
        self._cx.graph.leave(target)

    def _jump_out(self, targets: list[Node]) -> None:
        if not targets and not self._cx.is_silent:
            raise CannotModel("a break or continue is outside a loop")
        self._jump(targets[-1] if targets else Node())

    def _computed_goto(self, node: ComputedGoto) -> None:
        self._cx.expressions.value(node.target)
        self.run_cleanups()
        self._cx.graph.computed_gotos.append(self._cx.graph.current)
        self._cx.graph.leave()

    def _return(self, node: Ast) -> None:
        cx = self._cx
        if node.expr is not None:
            operand = cx.expressions.value(node.expr)
            if not isinstance(cx.graph.result, Void):
                carried = cx.calls.bare_variable(node.expr, operand)
                cx.graph.act(Return(cx.operators.convert(operand, cx.graph.result).value, carried))
        self._jump(cx.graph.exit)

    def _asm(self, node: Asm) -> None:
        """It may read or write its operands in place, and use any symbol that its text names."""
        cx = self._cx
        cx.unit.uncontrolled_names |= names_in_assembly(node.template)
        arguments: list[Value] = []
        outputs: list[sites.Access] = []
        operands = cx.graph.operands()
        for constraint, expression in node.operands:
            operand = cx.expressions.lower(expression)
            in_register = set(constraint) <= set("rabcdSDqxinI") and not isinstance(operand.type, Array | FunctionType)
            if isinstance(operand, Lvalue):
                if set(constraint) & set("=+") and (access := cx.access(expression, operand)):
                    outputs.append(access)
                read = cx.load(operand, expression) if in_register else None
                operand = read or cx.operators.address_of(operand, Opaque())
            arguments.append(operand.value)
            operands.next()
        operands.close()
        cx.run_unknown_code(*arguments, outputs=tuple(outputs))
        if node.labels:
            after = Node()
            cx.graph.link(cx.graph.current, [after, *(cx.graph.label(name).node for name in node.labels)])
            cx.graph.start(after)


def names_in_assembly(text: str) -> set[str]:
    names = set(re.findall(r"[A-Za-z_]\w*", re.sub(r"\\.", " ", text)))
    return names | {name.removeprefix("_") for name in names}
