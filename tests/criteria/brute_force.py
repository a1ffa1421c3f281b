"""Each criterion by plain enumeration. An obligation is its variable and then its steps, as roles and points."""

from itertools import product

from walks import Walks

from pathproof.facts import ir


def decisions(turns):
    return [("decision", each) for each in turns]


class BruteForce(Walks):
    def obligations(self, criterion):
        return {(name, *steps) for name, steps in getattr(self, criterion.replace("-", "_"))()}

    # Control flow and calls

    def all_nodes(self):
        return [("", [("node", each)]) for each in self.statements]

    def all_edges(self):
        return [("", decisions([each])) for each in self.decided.values()]

    def all_conditions(self):
        return [("", [("branch", each)]) for each, point in self.points.items() if point.kind.value == "outcome"]

    def evaluations(self):
        """For each way to evaluate a decision: its outcomes, and those among them that could change its result."""
        grouped = {}
        for _, [(_, outcome)] in sorted(self.all_conditions()):
            grouped.setdefault(self.decision(outcome), {}).setdefault(self.points[outcome].node, []).append(outcome)
        for conditions in grouped.values():
            found = {}
            for values in map(set, product(*conditions.values())):
                taken = self._evaluate(conditions, values)
                effective = found.setdefault(taken, set())
                for outcome in taken:
                    for other in conditions[self.points[outcome].node]:
                        changed = self._evaluate(conditions, values - {outcome} | {other})
                        effective |= {outcome} if self.decided[changed[-1]] != self.decided[taken[-1]] else set()
            yield from found.items()

    def _evaluate(self, conditions, values):
        taken, point = [], min(min(each) for each in conditions.values()) - 1
        while point not in self.decided:
            [point] = [each for each in self.after(point) if each in values] or self.after(point)
            taken += [point] * (point in values)
        return tuple(taken)

    def mcdc(self):
        return [("", [("branch", each)]) for _, effective in self.evaluations() for each in effective]

    def all_modules(self):
        return [("", [("node", body.number)]) for body in self.bodies]

    def all_call_sites(self):
        return [("", [("call", each)]) for each in self.calls]

    def all_relations(self):
        return [("", [("node", self.body(call).number), ("node", to.number)]) for call, to in self.calls.items()]

    def all_call_sequences(self):
        def extend(entered, steps):
            for call, callee in self.calls.items():
                if self.body(call) is entered[-1] and callee not in entered:
                    yield "", [*steps, ("call", call), ("node", callee.number)]
                    yield from extend([*entered, callee], [*steps, ("call", call)])

        return extend([next(body for body in self.bodies if body.name == "main")], [])

    # Data flow in a function

    def from_each_def(self, rests):
        """`rests` gives the steps after a def, for the def and its variable."""
        for point in self.defs:
            variable = self.variable(point)
            yield from ((variable.name, [("def", point), *rest]) for rest in rests(point, variable))

    def uses_from(self, start, variable):
        return [each for each in self.reached(start, variable) if self.reads(each, variable)]

    def use_endings(self, start, variable):
        return [[last] for use in self.uses_from(start, variable) for last in self.endings(use)]

    def all_uses(self):
        return self.from_each_def(self.use_endings)

    def all_c_uses(self):
        return [each for each in self.all_uses() if each[1][-1][0] == "use"]

    def all_p_uses(self):
        return [each for each in self.all_uses() if each[1][-1][0] == "branch"]

    def all_defs(self):
        return [(name, steps[:1]) for name, steps in self.all_uses()]

    def paths_to_uses(self, start, variable):
        paths = [(turns, point) for turns, point in self.paths(start, variable) if self.reads(point, variable)]
        # From a start inside a decision, a later operand counts as passed even if it may have been skipped.
        paths = [(turns, use) for turns, use in paths if not turns or ((), use) not in paths]
        return [[*decisions(turns), last] for turns, use in paths for last in self.endings(use)]

    def all_du_paths(self):
        return self.from_each_def(self.paths_to_uses)

    def potential(self, points):
        statements = [[("node", each)] for each in points if each in self.statements]
        return statements + [decisions([self.decided[each]]) for each in points if each in self.decided]

    def all_potential_uses(self):
        return self.from_each_def(lambda *start: self.potential(self.reached(*start)))

    def all_potential_uses_du(self):
        return self.from_each_def(lambda *start: self.potential([point for _, point in self.paths(*start)]))

    def all_potential_du_paths(self):
        def longest(*start):
            found = {turns for turns, _ in self.paths(*start)}
            return map(decisions, found - {turns[:-1] for turns in found if turns})

        return self.from_each_def(longest)

    # Data flow across calls

    def origins(self, start, variable):
        if variable.storage is ir.Storage.LOCAL:
            return set()
        return {origin for end in self.reached(start, variable) for origin in self.entered(end, variable)}

    def across(self, endings):
        """`endings` gives the last steps from where a value comes into an activation."""

        def rests(start, variable):
            origins = self.origins(start, variable)
            for origin in origins:
                yield from endings(origin, variable)
            for read in {use for each in (start, *origins) for use in self.uses_from(each, variable)}:
                for crossing, receiver in self.crossings(read):
                    if receiver:
                        yield from endings(receiver, self.variable(receiver))
                    else:
                        yield from ([last] for last in self.endings(crossing))

        return self.from_each_def(rests)

    def int_all_uses(self):
        return self.across(self.use_endings)

    def int_all_defs(self):
        return [(name, steps[:1]) for name, steps in self.int_all_uses()]

    def coupling_uses(self):
        def first_endings(start, variable):
            uses = [each for each in self.loads if self.reads(each, variable)]
            nodes = {self.points[each][:2] for each in self.reached(start, variable, stops=uses) if each in uses}
            return [[last] for use in uses if self.points[use][:2] in nodes for last in self.endings(use)]

        return self.across(first_endings)

    def int_all_du_paths(self):
        def tails(read):
            for crossing, receiver in self.crossings(read):
                if receiver:
                    feet = self.paths_to_uses(receiver, self.variable(receiver))
                    yield from ([("call", crossing), *foot] for foot in feet)
                else:
                    yield from ([last] for last in self.endings(crossing))

        def rests(start, variable):
            for turns, end in self.paths(start, variable):
                if self.reads(end, variable):
                    yield from ([*decisions(turns), *tail] for tail in tails(end))
                head = decisions(turns) + [("call", end)] * (end in self.calls)
                for origin in self.entered(end, variable) if variable.storage is not ir.Storage.LOCAL else ():
                    middle = [("call", origin)] * (origin - 1 in self.calls)
                    yield from ([*head, *middle, *foot] for foot in self.paths_to_uses(origin, variable))
                    yield from ([*head, *tail] for read in self.uses_from(origin, variable) for tail in tails(read))

        return self.from_each_def(rests)

    def int_all_potential_uses(self):
        def handovers(start, variable):
            for point in self.reached(start, variable):
                if self.reads(point, variable):
                    yield from ((call, to, self.variable(to)) for call, to in self.crossings(point) if to)
                elif variable.storage is not ir.Storage.LOCAL and point in self.calls:
                    yield point, self.calls[point].number, variable
                elif variable.storage is not ir.Storage.LOCAL and point == self.body(point).starts[-1]:
                    yield from ((call + 1, call + 1, variable) for call in self.callers(self.body(point)))

        def rests(*start):
            for call, *onward in handovers(*start):
                yield from ([("call", call), *last] for last in self.potential(self.reached(*onward)))

        return self.from_each_def(rests)
