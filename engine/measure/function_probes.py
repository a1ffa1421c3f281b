"""Writes the probes of one function, as GNU C. call_probes.py has those of its calls.

Without `register`, gcc at -O0 would send the commonest temporaries through memory.
"""

from collections import defaultdict

from pathproof.facts import sites
from pathproof.facts.ir import Branch, Declare, Load, Scalar, Store, Symbol
from pathproof.facts.program import Body
from pathproof.measure.events import trail
from pathproof.measure.flow import has_probe, is_parameter
from pathproof.measure.plan import Plan, Use, Variable
from pathproof.measure.rewrite import Layer, Pieces, Rewriter
from pathproof.measure.store import Probes

MOST_ARGUMENTS = 32  # As in probes.h.
TAG_FACTOR = f"{1 << 42 | 1}ULL"  # As `tag_of_def` in runtime_pairs.c.


class Memory:
    """The bits that an lvalue names, given C for a pointer to it, or to the record of a bit-field."""

    def __init__(self, pointer: str, type: Scalar, field: sites.BitField | None = None) -> None:
        self.field = field
        self.at, self.size = f"(__pp_size){pointer}", f"sizeof *{pointer}"
        self.lvalue = f"{pointer}->{field.name}" if field else f"(*{pointer})"
        self.bits = f"{self.at}, {field.offset}, {field.width}" if field else f"{self.at}, 0, 8ULL * {self.size}"
        self._bytes = max(type.bits // 8, 1) if type.bits else 0

    def probe(self, name: str, arguments: str) -> str:
        """A call of the run time, by the variant that suits the size."""
        if self.field:
            return f"__pp_{name}_bits({self.bits}, {arguments});"
        if self._bytes in (1, 2, 4, 8):
            return f"__pp_{name}{self._bytes}({self.at}, {arguments});"
        return f"__pp_{name}({self.at}, {self.size}, {arguments});"


class FunctionProbes:
    def __init__(self, plan: Plan, body: Body, probes: Probes, rewriter: Rewriter) -> None:
        self.plan, self.body, self.probes, self.rewriter = plan, body, probes, rewriter
        self.variables = plan.variables[body]
        self.locals: dict[str, str] = {}  # The declaration of each that the probes need.
        self.on_entry = ""
        self._before_test: dict[int, str] = defaultdict(str)  # By the first outcome.
        self._on_outcome: dict[int, str] = defaultdict(str)
        self.stores_to_memory = any(
            isinstance(node.action, Store) and node.action.span and not self._register(node.action)
            for node in body.function.nodes
        )
        self._mine = "__pp_mine" if self.stores_to_memory else "0"

    def local(self, name: str, type: str = "__pp_word") -> str:
        self.locals[name] = f"{type} {name} = 0;"
        return name

    def passing(self, point: int, bits: str = "0, 0, 0") -> str:
        code = f"__pp_flags[{self.plan.flags[point]}] = 1;" if point in self.plan.flags else ""
        if self.probes is Probes.ROUTES:
            code += f"__pp_pass(&__pp_frame, {point}, {bits});"
            code += "".join(f"__pp_pass(&__pp_frame, {each}, 0, 0, 0);" for each in trail(self.plan, point))
        return code

    def statement(self, point: int, site: sites.Statement) -> None:
        if code := self.passing(point):
            pieces: Pieces = (
                [f"(({{{code}}}),", site.tokens, ")"] if site.is_expression else [f"{{{code}", site.tokens, "}"]
            )
            self.rewriter.replace(site.tokens, pieces, Layer.STATEMENT)

    def carry(self, use: Use, tag: str, name: str, is_first: bool = False) -> str:
        """Records that a tag has come to a use, and has the outcome of its condition record it again."""
        tag = f"{tag} + {self.plan.step(use.point, is_first)}ULL"
        if not use.outcomes:
            return f"__pp_note({tag});"
        kept = self._keep_for_outcomes(use, self.local(name))
        for outcome in use.outcomes:
            self._on_outcome[outcome] += f"__pp_note({kept} + {self.plan.step(outcome)}ULL);"
        return f"{kept} = {tag};" + ("" if use.is_last else f"__pp_note({kept});")

    def _keep_for_outcomes(self, use: Use, name: str) -> str:
        if not use.is_certain:
            self._before_test[use.outcomes[0]] += f"{name} = 0,"
        return name

    def load(self, point: int, load: Load) -> None:
        use, site, pointer = self.plan.uses[point], load.site, f"__pp_p{point}"
        assert site
        if use.register:
            if code := self._read_register(use, self._named(load)):
                self.rewriter.replace(site.tokens, [f"(({{{code}}}),", site.tokens, ")"])
            return
        memory = Memory(pointer, load.place.type, site.bit_field)
        value = f"{pointer};}})->{site.bit_field.name}" if site.bit_field else f"*{pointer};}})"
        self.rewriter.replace(site.tokens, ["({", *_point_at(pointer, site), self._read_memory(use, memory), value])

    def _named(self, access: Load | Store | Declare) -> Memory:
        assert isinstance(access.place.root, Symbol)
        memory = Memory(f"(&{access.place.root.name})", access.place.type)
        memory.lvalue = access.place.root.name
        return memory

    def _register(self, action: Store | Declare) -> bool:
        return action.place.root in self.plan.flows[self.body].registers

    def _slot(self, variable: Variable) -> str:
        return self.local(f"__pp_slot{variable.number}", "unsigned")

    def _origin(self, variable: Variable) -> str:
        return self.local(f"__pp_origin{variable.number}")

    def _read_register(self, use: Use, memory: Memory) -> str:
        variable, code = use.register, ""
        assert variable
        slot = str(variable.slot(use.only_def)) if use.only_def else self._slot(variable)
        if use.pair_flags is not None:
            code += f"(__pp_flags + {use.pair_flags})[{slot}] = 1;"
        if use.outcome_flags is not None:
            kept = self._keep_for_outcomes(use, self.local(f"__pp_read{use.point}", "unsigned"))
            code += f"{kept} = {slot};"
            for index, outcome in enumerate(use.outcomes):
                first = use.outcome_flags + index * (1 + len(variable.defs))
                self._on_outcome[outcome] += f"(__pp_flags + {first})[{kept}] = 1;"
        if use.holders and not use.proxy:
            code += self.carry(use, self._origin(variable), f"__pp_held{use.point}")
        code += self._hand_over(use, _own_tag(variable.first_def, slot))
        return code + self.passing(use.point, memory.bits)

    def _read_memory(self, use: Use, memory: Memory) -> str:
        if not (memory.field or use.outcomes or use.holders or use.handed_to):
            step = self.plan.step(use.point, is_first=True)
            return memory.probe("use", f"{self._mine}, {step}ULL") + self.passing(use.point, memory.bits)
        tag = f"__pp_tag{use.point}"
        code = f"register __pp_word {tag} = {memory.probe('peek', self._mine)}"
        code += self.carry(use, tag, f"__pp_read{use.point}", is_first=True)
        if use.holders:
            held = (f"{tag} == {self._holding(each)} ? {self._origin(each)} : " for each in use.holders)
            code += self.carry(use, f"({''.join(held)}0)", f"__pp_held{use.point}")
        return code + self._hand_over(use, tag) + self.passing(use.point, memory.bits)

    def _holding(self, variable: Variable) -> str:
        """The tag that a variable in memory has for as long as it holds what it received."""
        return self.local(f"__pp_holding{variable.number}")

    def _hand_over(self, use: Use, tag: str) -> str:
        if use.handed_to is None or use.position >= MOST_ARGUMENTS:
            return ""
        step = self.plan.step(use.point, is_first=True)
        if use.position < 0:
            return f"*__pp_link = {tag} + {step}ULL;"
        return f"__pp_link{use.handed_to}[{1 + use.position}] = {tag} + {step + self.plan.step(use.handed_to)}ULL;"

    def _written(self, point: int, action: Store | Declare, memory: Memory) -> str:
        """What follows a store."""
        variable = self.variables.get(action.place.root) if isinstance(action.place.root, Symbol) else None
        number, code = self.plan.def_numbers.get(point), ""
        cell = "__pp_nobody" if number is None else f"__pp_mine + {number}"
        if variable and variable.is_register:
            code += f"{self._slot(variable)} = {variable.slot(point)};"
        if number is None and not memory.field and (self.probes is Probes.ROUTES or not self._register(action)):
            code += f"__pp_forget({memory.at}, {memory.size});"
        elif not self._register(action):
            code += memory.probe("define", cell)
        if variable and point in variable.receives:
            assert isinstance(action, Store)
            code += f"{self._origin(variable)} = {self._received(point, action)} + {self.plan.step(point)}ULL;"
            if not variable.is_register:
                code += f"{self._holding(variable)} = {_own_tag(number or 0)};"
        elif variable and variable.is_register and variable.receives:
            code += f"{self._origin(variable)} = 0;"
        return code + self.passing(point, memory.bits)

    def _received(self, point: int, store: Store) -> str:
        if point in self.plan.receivers:
            result = self.plan.receivers[point]
            return f"{self.local(f'__pp_result{result}')} + {self.plan.step(result)}ULL"
        index = getattr(store.value, "index", MOST_ARGUMENTS)
        return f"__pp_link[{1 + index}]" if index < MOST_ARGUMENTS else "0"

    def write(self, point: int, action: Store | Declare, load: int | None) -> None:
        """`load` is the point where `+=` or the like reads its target."""
        site = action.site
        if is_parameter(action):
            self.on_entry += f"{{{self._written(point, action, self._named(action))}}}"
        elif isinstance(site, sites.Assignment):
            assert isinstance(action, Store)
            self._assignment(point, action, site, self.plan.uses.get(load or 0))
        elif isinstance(site, sites.Declarator) and has_probe(action):
            code, end = self._written(point, action, self._named(action)), sites.Tokens(site.end, site.end)
            made_up = f", *__pp_after{point} = ({{{code} (void *)0;}})"
            self.rewriter.replace(end, [end, f"{{{code}}}"] if site.ends_statement else [made_up, end])
        elif isinstance(site, sites.Access):
            self.clobber(site, self.passing(point))
        elif isinstance(site, sites.Literal):
            home, pointer = f"__pp_home{point}", f"__pp_p{point}"
            self.locals[home] = f"char {home}[{site.size}] __attribute__((__aligned__({site.alignment or 64})));"
            moved = f"(__typeof__({pointer}))__pp_keep({home}, (__pp_size){pointer}, {site.size})"
            pieces: Pieces = [f"(*({{__auto_type {pointer} = &", site.tokens, f";{self.passing(point)}{moved};}}))"]
            self.rewriter.replace(site.tokens, pieces)

    def clobber(self, site: sites.Access, code: str = "") -> None:
        if not site.bit_field:
            forget = f"__pp_forget((__pp_size)__pp_p, sizeof *__pp_p); {code} __pp_p;}}))"
            self.rewriter.replace(site.tokens, ["(*({", *_point_at("__pp_p", site), forget])

    def _assignment(self, point: int, store: Store, site: sites.Assignment, use: Use | None) -> None:
        pointer, operand, value = f"__pp_p{point}", f"__pp_operand{point}", f"__pp_value{point}"
        is_register = self._register(store)
        memory = self._named(store) if is_register else Memory(pointer, store.place.type, site.target.bit_field)
        target = memory.lvalue
        pieces: Pieces = ["({"]
        if site.value and site.operator != "=":
            # Compilers, too, run the operand's effects before they read the target.
            pieces += [f"__auto_type {operand} = +(", site.value, ");"]
        if not is_register:
            pieces += _point_at(pointer, site.target)
        if use:
            pieces.append(self._read_register(use, memory) if use.register else self._read_memory(use, memory))
        pieces.append(f"__auto_type {value} = {'(int)' if memory.field and memory.field.reads_as_int else ''}(")
        if site.value:
            pieces += [f"{target} {site.operator} (", site.value if site.operator == "=" else operand, ")"]
        else:
            pieces.append(target + site.operator if site.is_postfix else site.operator + target)
        self.rewriter.replace(site.tokens, [*pieces, f");{self._written(point, store, memory)}{value};}})"])

    def branch(self, node: int, branch: Branch) -> None:
        """Call this after all loads and calls, which leave work for the outcomes."""
        assert branch.site
        points = [self.body.outcome(node, index) for index in range(len(branch.outcomes))]
        arms = [self._on_outcome[point] + self.passing(point) for point in points]
        tested: Pieces = [f"({self._before_test[points[0]]}", branch.site.tokens, ")"]
        if not branch.site.keeps_value:
            # Unlike `?:`, these become plain jumps with no help from the optimiser.
            pieces = ["(", *tested, f"&& ({{{arms[0]} 1;}}) || ({{{arms[1]} 0;}}))"]
        elif branch.outcomes[0].label == "true":
            chosen = f"if (__pp_value) {{{arms[0]}}} else {{{arms[1]}}}"
            pieces = ["({__auto_type __pp_value = (0,", *tested, f"); {chosen} __pp_value;}})"]
        else:
            cases = "".join(
                f"{'default' if low is None else f'case {low % (1 << 64)}ULL'}"
                f"{'' if high is None or high == low else f' ... {high % (1 << 64)}ULL'}: {arm} break;"
                for (_, low, high), arm in zip(branch.outcomes, arms, strict=True)
            )
            pieces = ["({__auto_type __pp_value = +", *tested, f"; switch (__pp_value) {{{cases}}} __pp_value;}})"]
        self.rewriter.replace(branch.site.tokens, pieces, Layer.CONDITION)


def _own_tag(first_def: int, slot: str = "0") -> str:
    """That of a definition which this activation made."""
    return f"__pp_first_tag + {slot} * {TAG_FACTOR} + ({first_def} * {TAG_FACTOR} + 1)"


def _point_at(pointer: str, access: sites.Access) -> Pieces:
    field = access.bit_field
    operator = "" if field and field.through_pointer else "&"
    return [f"register __auto_type {pointer} = {operator}(", field.record if field else access.tokens, ");"]
