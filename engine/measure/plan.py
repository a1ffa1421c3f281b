"""Which probes a unit gets, and what each proves. The wrapper and the report both work this out from the IR.

A flag is a byte that a probe sets. A local that only its name reaches is a register: its last writer is kept
in a slot beside it, and its pairs are flags too. All other pairs are tags, which probes.h explains.
Points are numbered as if the unit were the whole program.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from pathproof.facts import sites
from pathproof.facts.ir import (
    Branch,
    Call,
    Function,
    Load,
    Operation,
    Return,
    Storage,
    Store,
    Symbol,
    Temp,
    Trait,
    Unit,
)
from pathproof.facts.program import Body, Program
from pathproof.measure import keys
from pathproof.measure.flow import UNDEFINED, Flow, has_probe, is_parameter
from pathproof.measure.store import FORMAT


@dataclass(eq=False)
class Variable:
    """Slot 0 is no definition, and slot i is `defs[i - 1]`. One that `receives` is a parameter or holds a result."""

    number: int
    is_register: bool
    first_def: int = 0
    defs: list[int] = field(default_factory=list)
    receives: set[int] = field(default_factory=set)
    view: str = ""

    def slot(self, point: int) -> int:
        return self.defs.index(point) + 1 if point in self.defs else 0


@dataclass(eq=False)
class Use:
    """A load, or the result of a call."""

    point: int
    node: int
    register: Variable | None = None
    only_def: int | None = None  # The one definition of the register that reaches it.
    holders: list[Variable] = field(default_factory=list)  # What it may read a received value from.
    handed_to: int | None = None  # The call or return that takes it by value.
    position: int = -1  # Among that call's arguments.
    outcomes: range = range(0)  # Of the condition that it is in.
    is_certain: bool = False  # The condition is never evaluated without it.
    is_last: bool = False  # Nothing but loads comes between it and the outcome, which so records it too.
    pair_flags: int | None = None  # The first of one for each slot.
    outcome_flags: int | None = None  # The first of one for each slot and outcome.
    proxy: "Use | None" = None  # A later use of the same value, which records for both that it was received.


class Plan:
    def __init__(self, unit: Unit, name: str) -> None:
        """`name` tells apart files that have the same text."""
        self.program = Program([unit])
        self.key = keys.key_of(FORMAT, name, unit.digest, len(self.program.points))
        self.flag_count = 0
        self.def_count = 1
        self.flags: dict[int, int] = {}  # Of the points that have their own.
        self.witnesses: dict[int, list[int]] = {}  # If any of these flags is set, the point was passed.
        self.def_numbers: dict[int, int] = {}
        self.uses: dict[int, Use] = {}
        self.receivers: dict[int, int] = {}  # From a store to the RESULT point whose value it takes.
        self.flows = {body: Flow(body.function) for body in self.program.bodies if takes_probes(body.function)}
        self.variables: dict[Body, dict[Symbol, Variable]] = {}
        for body in self.flows:
            self._number_defs(body)
            self._plan_uses(body)
            self._place_flags(body)

    def step(self, point: int, is_first: bool = False) -> int:
        return keys.step(self.key, point, is_first)

    def _new_flags(self, count: int) -> int:
        self.flag_count += count
        return self.flag_count - count

    def _flag(self, point: int) -> list[int]:
        if point not in self.flags:
            self.flags[point] = self._new_flags(1)
        self.witnesses[point] = [self.flags[point]]
        return self.witnesses[point]

    def _number_defs(self, body: Body) -> None:
        flow, nodes = self.flows[body], body.function.nodes
        variables = self.variables[body] = {}
        results = {
            node.action.result: body.result(number)
            for number, node in enumerate(nodes)
            if isinstance(node.action, Call) and is_linkable(node.action)
        }
        through_pointers: list[int] = []
        for number, node in enumerate(nodes):
            if not (isinstance(store := node.action, Store) and store.span and has_probe(store)):
                continue
            point, root, value = body.action(number), store.place.root, store.value
            if not isinstance(root, Symbol):
                through_pointers.append(point)
                continue
            variable = variables.setdefault(root, Variable(len(variables), root in flow.registers))
            variable.defs.append(point)
            if isinstance(value, Operation) and value.op == "convert":
                value = value.operands[0]
            if isinstance(value, Temp) and value in results and store.target.isidentifier():
                self.receivers[point] = results[value]
            if is_parameter(store) or point in self.receivers:
                variable.receives.add(point)
                variable.view = "" if store.place.type.kind == "other" else store.place.view.type
        for group in (*variables.values(), Variable(0, False, defs=through_pointers)):
            group.first_def = self.def_count
            self.def_numbers |= {point: self.def_count + slot for slot, point in enumerate(group.defs, 1)}
            self.def_count += 1 + len(group.defs)

    def _plan_uses(self, body: Body) -> None:
        flow = self.flows[body]
        found: dict[Temp, Use] = {}
        aliased = [
            variable
            for symbol, variable in self.variables[body].items()
            if variable.receives and (symbol in flow.addressed or symbol.storage is not Storage.LOCAL)
        ]
        for number, node in enumerate(flow.nodes):
            for index, load in enumerate(node.loads):
                if use := self._plan_load(body, Use(body.load(number, index), number), load, aliased):
                    found[load.result] = use
            if isinstance(call := node.action, Call) and is_linkable(call) and call.result in flow.used:
                found[call.result] = Use(body.result(number), number)
        for number, node in enumerate(flow.nodes):
            match node.action:
                case Call() as call if is_linkable(call):
                    for position, load in call.carried.items():
                        if use := found.get(load.result):
                            use.handed_to, use.position = body.action(number), position
                case Return(_, Load() as load) if load.result in found:
                    found[load.result].handed_to = body.action(number)
                case Branch() as branch if branch.site:
                    for use in filter(None, map(found.get, branch.reads)):
                        use.outcomes = range(body.outcome(number, 0), body.outcome(number, len(branch.outcomes)))
                        use.is_certain, use.is_last = flow.always_precedes(use.node, number), use.node == number
        for use in found.values():
            self.uses[use.point] = use
            if use.register:
                slots = 1 + len(use.register.defs)
                if use.only_def is None and not use.is_last:
                    use.pair_flags = self._new_flags(slots)
                if use.outcomes and not (use.only_def and use.is_certain):
                    use.outcome_flags = self._new_flags(slots * len(use.outcomes))

    def _plan_load(self, body: Body, use: Use, load: Load, aliased: list[Variable]) -> Use | None:
        flow, root = self.flows[body], load.place.root
        if not load.site or (isinstance(root, Symbol) and Trait.READ_ONLY in root.traits):
            return None
        if not isinstance(root, Symbol):
            use.holders = [each for each in aliased if each.view in ("", load.place.view.type)]
            return use
        variable = self.variables[body].get(root)
        use.holders = [variable] if variable and variable.receives else []
        if root in flow.registers:
            if variable is None:
                return None
            use.register = variable
            reaching = [each if each == UNDEFINED else body.action(each) for each in flow.defs_reaching(use.node, root)]
            use.only_def = reaching[0] if len(reaching) == 1 and reaching[0] in variable.defs else None
            use.holders = use.holders if variable.receives & set(reaching) else []
        return use

    def _place_flags(self, body: Body) -> None:
        """A stretch needs one flag, as late as can be: all that comes before it in the stretch has then been passed."""
        flow, function = self.flows[body], body.function
        reordered = {number for group in function.unsequenced for number in range(group.first + 1, group.last + 1)}
        entering: dict[int, list[int]] = defaultdict(list)
        for number, node in enumerate(flow.nodes):
            if isinstance(branch := node.action, Branch) and branch.site:
                for index, successor in enumerate(node.successors):
                    entering[successor] += self._flag(body.outcome(number, index))
            elif _has_result_probe(node.action) and node.successors and flow.only_next(number) is None:
                self._flag(body.result(number))
        for point, decided in body.decided.items():
            self.witnesses[decided] = self.witnesses.get(decided, []) + self.witnesses.get(point, [])
        for stretch in flow.stretches():
            last = stretch[-1]
            later: list[int] = []
            if isinstance(action := flow.nodes[last].action, Branch) and action.site:
                later = [self.flags[body.outcome(last, index)] for index in range(len(action.outcomes))]
            following: dict[Variable, Use] = {}
            for point, number, takes_flag in reversed(list(self._points_of(body, stretch))):
                if stretch[0] in reordered and number in reordered:
                    # A compiler may run these after something that follows them here, and a call may never return.
                    later, following = [], {}
                if takes_flag and not later:
                    later = self._flag(point)
                self.witnesses[point] = later
                if (use := self.uses.get(point)) and use.register and use.only_def and use.holders:
                    other = following.get(use.register)
                    if other and other.only_def == use.only_def and not use.outcomes:
                        use.proxy = other
                    else:
                        following[use.register] = use
        for number, flags in entering.items():
            self.witnesses[body.starts[number]] = self.witnesses[body.starts[number]] + flags

    def _points_of(self, body: Body, stretch: list[int]) -> list[tuple[int, int, bool]]:
        """Each with its node, and whether it could have a flag and is worth one."""
        flow, first = self.flows[body], stretch[0]
        points = []
        if len(before := flow.predecessors[first]) == 1 and isinstance(call := flow.nodes[before[0]].action, Call):
            points.append((body.result(before[0]), first, _has_result_probe(call)))
        for number in stretch:
            node = flow.nodes[number]
            points.append((body.starts[number], number, number == 0 or node.site is not None))
            for point in (body.load(number, index) for index in range(len(node.loads))):
                points.append((point, number, point in self.uses))
            if (action := node.action) is not None:
                is_def = isinstance(action, Store) and action.span is not None and has_probe(action)
                points.append((body.action(number), number, is_def or (isinstance(action, Call) and bool(action.site))))
        return points


def takes_probes(function: Function) -> bool:
    """A compound literal must move out of the probes' way, and that needs its size."""
    return function.site is not None and not any(
        isinstance(store := node.action, Store) and isinstance(store.site, sites.Literal) and store.site.size is None
        for node in function.nodes
    )


def is_linkable(call: Call) -> bool:
    """Whether it may go to a function with probes."""
    return call.site is not None and call.site.has_result is not None


def _has_result_probe(action: object) -> bool:
    return isinstance(action, Call) and is_linkable(action) and action.span is not None
