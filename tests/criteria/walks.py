"""Walks the points of a program of scalars, one at a time. It reads the IR, and none of the facts or rules."""

from pathproof.facts import ir
from pathproof.facts.program import Kind


class Walks:
    def __init__(self, program):
        self.points, self.bodies = program.points, program.bodies
        self.decided = {outcome: whole for body in self.bodies for outcome, whole in body.decided.items()}
        self.stores, self.loads, self.calls, self.tests = {}, {}, {}, {}
        named = {body.name: body for body in self.bodies}
        for body in self.bodies:
            for at, node in enumerate(body.function.nodes):
                self.loads |= {body.load(at, index): load for index, load in enumerate(node.loads) if load.span}
                match node.action:
                    case ir.Store() | ir.Declare():
                        self.stores[body.action(at)] = node.action
                    case ir.Call():
                        self.calls[body.action(at)] = named[node.action.callee.symbol.name]
                    case ir.Branch():
                        self.tests |= dict.fromkeys(node.action.reads, self.after(body.action(at)))
        self.defs = {point: each for point, each in self.stores.items() if getattr(each, "span", None)}
        self.statements = {
            point for point, each in self.points.items() if each.kind is Kind.NODE and each.node and each.span
        }
        self._sparing = {}

    def body(self, point):
        return self.points[point].body

    def action(self, point):
        return self.body(point).function.nodes[self.points[point].node].action

    def decision(self, outcome):
        return self.action(outcome).decision

    def variable(self, point):
        return (self.stores.get(point) or self.loads[point]).place.root

    def after(self, point):
        body, at, kind, index = self.points[point]
        successors = body.function.nodes[at].successors
        if kind is Kind.OUTCOME:
            return [body.starts[successors[index]]]
        if kind is Kind.ACTION and isinstance(self.action(point), ir.Branch):
            return [body.outcome(at, each) for each in range(len(successors))]
        following = self.points.get(point + 1)
        if following and following[:2] == (body, at) and following.kind is not Kind.DECIDED:
            return [point + 1]
        return [body.starts[each] for each in successors]

    def sparing(self, variable):
        """The functions that never write the variable, or can return without having done so."""
        if variable.storage is ir.Storage.LOCAL:
            return self.bodies
        if variable.key not in self._sparing:
            found = self._sparing[variable.key] = set(self.bodies) - self._writers(variable)
            while True:
                more = {body for body in self.bodies if body.starts[-1] in self.reached(body.number, variable)}
                if more <= found:
                    break
                found |= more
        return self._sparing[variable.key]

    def _writers(self, variable):
        found = {self.body(point) for point in self.stores if self.variable(point).key == variable.key}
        while more := {self.body(call) for call, callee in self.calls.items() if callee in found} - found:
            found |= more
        return found

    def kills(self, point, variable):
        if point in self.calls:
            return self.calls[point] not in self.sparing(variable)
        return point in self.stores and self.variable(point).key == variable.key

    def reads(self, point, variable):
        return point in self.loads and self.variable(point).key == variable.key

    def reached(self, start, variable, stops=()):
        """The points of the same activation that the variable gets to unchanged, those that end its way included."""
        found, pending = set(), list(self.after(start))
        while pending:
            if (point := pending.pop()) not in found:
                found.add(point)
                pending += [] if point in stops or self.kills(point, variable) else self.after(point)
        return found

    def paths(self, start, variable):
        """The decisions on the way to each point, for each def-clear path that repeats no point and no decision."""

        def extend(point, passed, turns, ended):
            if point in self.decided:
                if self.decision(point) in ended:
                    return
                turns, ended = (*turns, self.decided[point]), {*ended, self.decision(point)}
            yield turns, point
            for following in [] if self.kills(point, variable) else self.after(point):
                if following not in passed:
                    yield from extend(following, {*passed, following}, turns, ended)

        return {each for first in self.after(start) for each in extend(first, {start, first}, (), set())}

    def callers(self, body):
        return [call for call, callee in self.calls.items() if callee is body]

    def entered(self, end, variable):
        """The entries and results where a global comes into other activations, once it has got to a call or an exit."""
        found, pending = set(), [(end, end not in self.calls)]
        while pending:
            point, may_return = pending.pop()
            if point in self.calls:
                onward = {(self.calls[point].number, False)}
            elif may_return and point == self.body(point).starts[-1]:
                onward = {(call + 1, True) for call in self.callers(self.body(point))}
            else:
                continue
            for origin, may_return in onward - found:
                found.add((origin, may_return))
                pending += [(each, may_return) for each in self.reached(origin, variable)]
        return {origin for origin, _ in found}

    def endings(self, use):
        """The last step of each obligation that a use, or the result of a call, gives."""
        value = self.loads[use].result if use in self.loads else self.action(use).result
        return [("branch", each) for each in self.tests.get(value, ())] or [("use", use)]

    def crossings(self, read):
        """For a bare variable that is passed or returned: each call or result, with the def that receives it."""
        load, action = self.loads[read], self.action(read)
        for call, callee in self.calls.items():
            for index in (index for index, each in self.action(call).carried.items() if each is load):
                parameters = (point for point, each in self.defs.items() if getattr(each.value, "index", -1) == index)
                yield call, next(point for point in parameters if self.body(point) is callee)
        if isinstance(action, ir.Return) and action.carried is load:
            for call in self.callers(self.body(read)):
                result = self.action(call).result
                values = (value for node in self.body(call).function.nodes for value in ir.values_of(node))
                if any(result in ir.operands_of(value) for value in values):
                    yield call + 1, None
                yield from ((call + 1, point) for point, each in self.defs.items() if each.value is result)
