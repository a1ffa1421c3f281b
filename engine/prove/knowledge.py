"""What the rules have found out about the whole program, in the form that proofs look it up."""

from collections import defaultdict
from functools import cache, reduce
from itertools import count
from operator import or_

from pathproof.datalog import Database
from pathproof.facts.ir import Call, Load, Node, Place, Temp, Trait
from pathproof.facts.program import Body, Program
from pathproof.facts.tables import OUTSIDE_FUNCTION
from pathproof.prove.loops import Layout, lay_out, reached_from

RELATIONS = (
    *("may_change", "touches", "writes_at", "may_write", "racy", "torn", "private", "may_call", "must_call"),
    "never_returns",
    *("root", "open", "reachable", "invokes", "tangled_node", "reorders", "returns_twice", "whole_program"),
)
EVERYTHING = -1
ANY_STUB = 1
"""Memory is sets of bits, one for each cell that something writes. Only a stub writes this first one."""


class Knowledge:
    def __init__(self, program: Program, accesses: dict[Place | Call, int], database: Database) -> None:
        rows = database.rows
        self.program = program
        self.bodies = {body.number: body for body in program.bodies}
        self.targets: dict[int, list[int]] = defaultdict(list)
        self.callers: dict[int, list[int]] = defaultdict(list)  # The calls that may run each function.
        self.reachable = {function for (function,) in rows("reachable")}
        for call, function in sorted(rows("may_call")):
            self.targets[call].append(function)
            if program.points[call].body.number in self.reachable:
                self.callers[function].append(call)
        self.must_call: dict[int, int] = {row[0]: row[1] for row in rows("must_call")}
        self.never_returns = {call for (call,) in rows("never_returns")}
        self.roots = {function for (function,) in rows("root")}
        self.tangled = {node for node, _ in rows("tangled_node")}
        self.setjmps = {call for call, _ in rows("returns_twice")}
        self.has_setjmp = {function for _, function in rows("returns_twice")}
        self.whole_program = bool(rows("whole_program"))
        self._open = {function for (function,) in rows("open")}
        self._invokers: dict[int, list[int]] = defaultdict(list)  # The callers of each function.
        for caller, callee in rows("invokes"):
            self._invokers[callee].append(caller)
        self._reorders: dict[int, list[int]] = defaultdict(list)
        for source, target in sorted(rows("reorders")):
            self._reorders[source].append(target)
        self._accesses = accesses
        self._read_memory(database)
        self._layouts: dict[int, Layout] = {}
        self._temps: dict[int, dict[Temp, tuple[int, Load | Call]]] = {}
        self._ancestors: dict[int, set[int]] = {}

    def _read_memory(self, database: Database) -> None:
        positions = count(1)
        bit = cache(lambda *cell: 1 << next(positions))
        self._writes: dict[int, int] = defaultdict(int)  # By point, or by function for a whole call of it.
        for relation in ("writes_at", "may_write"):
            for writer, target, start, end in database.stream(relation):
                self._writes[writer] |= bit(target, start, end)
        for call, functions in self.targets.items():
            self._writes[call] |= reduce(or_, (self._writes[each] for each in functions))
        changers: dict[tuple[object, ...], int] = defaultdict(int)
        for row in database.rows("may_change"):
            changers[row[3:]] |= bit(*row[:3])
        private = {number for (number,) in database.rows("private")}
        self._changers: dict[int, int] = defaultdict(int)
        for row in database.rows("touches"):
            if row[1] not in private:
                self._changers[row[0]] |= ANY_STUB | changers[row[1:]]
        self._racy = {access for (access,) in database.rows("racy")}
        self._torn = {access for (access,) in database.rows("torn")}

    def changers(self, place: Place | Call) -> int:
        """The cells whose writing may change the place. None do if it is private."""
        return self._changers.get(self._accesses[place], 0)

    def is_racy(self, place: Place) -> bool:
        return place.volatile or self._accesses[place] in self._racy

    def is_torn(self, place: Place) -> bool:
        return self._accesses[place] in self._torn

    def searches_steady_memory(self, call: Call) -> bool:
        return call in self._accesses and self._accesses[call] not in self._racy

    def is_barrier(self, node: Node) -> bool:
        """A volatile or atomic read may be what tells this thread of another's writes."""
        return any(self.changers(load.place) for load in node.loads if load.place.volatile)

    def writes(self, point: int) -> int:
        """The cells that a store or call may write."""
        return self._writes.get(point, 0)

    @property
    def outside_writes(self) -> int:
        return self._writes[OUTSIDE_FUNCTION]

    def starts_program(self, body: Body) -> bool:
        """Whether nothing of the program has run when the function starts."""
        if not self.whole_program or body.name != "main" or body.number in self._open or self.callers.get(body.number):
            return False
        return not any(Trait.KEPT in self.program.traits(symbol) for symbol in self.program.symbols.values())

    def may_run(self, call: int, function: int) -> bool:
        """Whether the function may run during the call."""
        if function not in self._ancestors:
            self._ancestors[function] = reached_from([function], self._invokers)
        return not self._ancestors[function].isdisjoint(self.targets.get(call, ()))

    def layout(self, body: Body) -> Layout:
        if body.number not in self._layouts:
            points = self.program.points
            successors = [
                [*node.successors, *(points[each].node for each in self._reorders.get(start, ()))]
                for node, start in zip(body.function.nodes, body.starts, strict=True)
            ]
            self._layouts[body.number] = lay_out(successors)
        return self._layouts[body.number]

    def origin(self, body: Body, temp: Temp) -> tuple[int, Load | Call] | None:
        """The node, and the load or call in it, that gives a temporary."""
        if body.number not in self._temps:
            self._temps[body.number] = {
                each.result: (at, each)
                for at, node in enumerate(body.function.nodes)
                for each in (*node.loads, node.action)
                if isinstance(each, Load | Call)
            }
        return self._temps[body.number].get(temp)
