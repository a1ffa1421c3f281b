"""Lowers decisions, and the operators that branch: `&&`, `||` and `?:`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from pycparser import c_ast

from pathproof.facts import sites
from pathproof.facts.c.lowering import Lowering
from pathproof.facts.c.nodes import Ast
from pathproof.facts.c.operands import Operand
from pathproof.facts.c.types import CType, Opaque, Pointer, Record, Void, compatible
from pathproof.facts.ir import OTHER, Branch, Decision, Node, Outcome, Span, Temp, Value, unknown

_TRUTH = [Outcome("true"), Outcome("false", 0, 0)]
_NOWHERE = Span("", 0, 0, 0, "")


class Conditions:
    def __init__(self, lowering: Lowering) -> None:
        self._cx = lowering

    def decide(self, node: Ast, keyword: int, if_true: Node, if_false: Node) -> Operand | None:
        """Ends the current node. Returns the decision if it is a constant. `keyword` is the token that asks it."""
        with self._decision(node, keyword, if_true, if_false):
            return self._branch(node, if_true, if_false)

    @contextmanager
    def _decision(self, node: Ast, keyword: int, if_true: Node, if_false: Node) -> Iterator[None]:
        graph = self._cx.graph
        outer = graph.in_system_condition, graph.conditions
        graph.in_system_condition |= self._is_system(keyword)
        graph.conditions = []
        yield
        labels, decision = {if_true: "true", if_false: "false"}, None
        for condition in graph.conditions:
            if isinstance(branch := condition.action, Branch) and branch.required:
                decision = branch.decision = decision or Decision(self._cx.span(node))
                branch.decides = [labels.get(each) for each in graph.destinations(condition, [if_true, if_false])]
        graph.in_system_condition, graph.conditions = outer

    def _is_system(self, token: int) -> bool:
        return self._cx.is_silent or self._cx.source.is_system(token)

    def _is_split(self, node: Ast) -> bool:
        """Whether it is made of conditions. The user's test of a system macro is one, whatever is in it."""
        if isinstance(node, c_ast.UnaryOp) and node.op == "!":
            return self._is_split(node.expr)
        if not isinstance(node, c_ast.BinaryOp) or node.op not in ("&&", "||"):
            return False
        return self._cx.graph.in_system_condition or not self._is_system(self._cx.parser.operators[node])

    def _branch(self, node: Ast, if_true: Node, if_false: Node) -> Operand | None:
        operators = self._cx.operators
        if not self._is_split(node):
            operand = self._test(node, if_true, if_false)
            return operand if operand.constant else None
        if node.op == "!":
            inner = self._branch(node.expr, if_false, if_true)
            return inner and operators.unary("!", inner)
        second, is_and = Node(), node.op == "&&"
        left = self._branch(node.left, second if is_and else if_true, if_false if is_and else second)
        self._cx.graph.start(second)
        right = self._branch(node.right, if_true, if_false)
        if left is None or right is None:
            return None
        decides = left.known is not None and bool(left.known) != is_and
        known = left.known if decides else None if left.known is None else right.known
        return operators.integer(None if known is None else int(bool(known)), self._cx.machine.int)

    def _test(self, node: Ast, if_true: Node, if_false: Node, keeps_value: bool = False) -> Operand:
        graph = self._cx.graph
        start = graph.current
        operand, reads = self.evaluate(node)
        if operand.known is not None:
            graph.link(graph.current, [if_true if operand.known else if_false])
        else:
            branch = self.branch_on(node, operand, self._cx.operators.is_nonzero(operand), reads, keeps_value)
            branch.outcomes = _TRUTH
            start.span = start.span or (branch.span if branch.required else None)
            graph.conditions.append(graph.current)
            graph.link(graph.current, [if_true, if_false])
        return operand

    def evaluate(self, node: Ast) -> tuple[Operand, list[Temp]]:
        """A condition's value, and the loads and calls written inside it."""
        graph = self._cx.graph
        outer, graph.reads = graph.reads, []
        operand = self._cx.expressions.value(node)
        reads, graph.reads = graph.reads, outer
        return operand, reads

    def branch_on(self, node: Ast, operand: Operand, value: Value, reads: list[Temp], keeps_value: bool) -> Branch:
        """The caller fills in its outcomes."""
        graph = self._cx.graph
        required = not (operand.constant or graph.in_system_condition)
        if not required:
            graph.reads += reads
        span = _NOWHERE if self._cx.is_silent else self._cx.span(node)
        graph.current.action = branch = Branch(value, [], span, required, reads if required else [])
        # A probe would keep a compiler from dropping the dead arm of a constant test.
        if not self._cx.is_silent and (keeps_value or not operand.constant):
            branch.site = sites.Test(self._cx.written(node), keeps_value)
        return branch

    def perhaps(self, node: Ast) -> None:
        """For an expression that a compiler may or may not evaluate."""
        graph, evaluated, after = self._cx.graph, Node(), Node()
        if graph.is_discarded:
            return
        graph.link(graph.current, [evaluated, after])
        graph.start(evaluated)
        self._cx.expressions.value(node)
        graph.enter(after)

    def truth(self, node: Ast) -> Operand:
        cx, arms = self._cx, [Node(), Node()]
        constant = self.decide(node, cx.parser.operators[node], *arms)
        values = [cx.operators.integer(value, cx.machine.int) for value in (1, 0)]
        result = self._join([cx.graph.start(arm) for arm in arms], values, cx.machine.int)
        return constant or result

    def choice(self, node: Ast) -> Operand:
        cx, graph, arms = self._cx, self._cx.graph, [Node(), Node()]
        question = cx.parser.operators[node]
        if node.iftrue is None:
            with self._decision(node.cond, question, *arms):
                tested = self._test(node.cond, arms[0], arms[1], keeps_value=True)
            constant = tested if tested.constant else None
        else:
            constant = self.decide(node.cond, question, *arms)
        ends, values = [], []
        for arm, expression in zip(arms, (node.iftrue, node.iffalse), strict=True):
            graph.start(arm)
            values.append(tested if expression is None else cx.expressions.value(expression))
            if expression is not None and constant is None and not self._is_system(question):
                arm.span = arm.span or cx.user_span(expression)
            ends.append(graph.current)
        type = self._result_type(*values)
        result = self._join(ends, values, type)
        if constant is not None and constant.known is not None:
            return cx.operators.convert(values[0 if constant.known else 1], type)
        return replace(result, constant=constant is not None and all(value.constant for value in values))

    def _join(self, ends: list[Node], values: list[Operand], type: CType) -> Operand:
        cx, after = self._cx, Node()
        result = None if isinstance(type, Void) else cx.temporary(type)
        for end, value in zip(ends, values, strict=True):
            cx.graph.current = end
            if result is not None:
                cx.store(result, value)
            cx.graph.link(cx.graph.current, [after])
        cx.graph.start(after)
        return Operand(unknown(OTHER), type) if result is None else cx.load(result)

    def _result_type(self, left: Operand, right: Operand) -> CType:
        first, second = left.type, right.type
        if isinstance(first, Void) or isinstance(second, Void):
            return Void()
        if isinstance(first, Pointer) and isinstance(second, Pointer):
            for null, other in ((left, second), (right, first)):
                if null.known == 0 and null.type == self._cx.machine.void_pointer:
                    return other
            same = compatible(first.target.unqualified(), second.target.unqualified())
            target = (
                first.target if same else Void() if same is False else first.target if first == second else Opaque()
            )
            qualified = target.qualified(first.target.const, first.target.volatile)
            return self._cx.machine.pointer(qualified.qualified(second.target.const, second.target.volatile))
        for each in (first, second):
            if isinstance(each, Pointer | Record):
                return each
        return self._cx.machine.common(first, second)
