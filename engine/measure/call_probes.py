"""Writes the probes of a call. Its arguments are evaluated first, so that nothing comes between probe and callee."""

from pathproof.facts.ir import Address, Call, Storage, Symbol
from pathproof.measure import keys
from pathproof.measure.function_probes import FunctionProbes
from pathproof.measure.library_writes import has_result, written_extents
from pathproof.measure.plan import Plan, is_linkable
from pathproof.measure.rewrite import Pieces
from pathproof.measure.store import Probes


def callee_name(plan: Plan, function: Symbol) -> str:
    """What a direct call and its callee know each other by. No address has its top bit set."""
    key = keys.key_of(function.name, plan.key if function.storage is Storage.STATIC else 0)
    return f"(__pp_size){key | 1 << 63 | 1 << 31}ULL"


class CallProbes:
    def __init__(self, function: FunctionProbes, probed: set[Symbol], last_first: bool) -> None:
        """`probed` have probes in this unit. `last_first` is the order in which the compiler evaluates arguments."""
        self._function, self._probed, self._last_first = function, probed, last_first
        self._received = set(function.plan.receivers.values())

    def call(self, node: int, call: Call) -> None:
        function, site = self._function, call.site
        assert site
        point, link, result = function.body.action(node), f"__pp_link{function.body.action(node)}", "__pp_value"
        direct = call.callee.symbol if isinstance(call.callee, Address) else None
        names = [f"__pp_argument{point}_{position}" for position in range(len(site.arguments))]
        hoisted: list[Pieces] = []
        arguments: Pieces = []
        values = []
        for name, argument, value in zip(names, site.arguments, call.arguments, strict=True):
            arguments += [", ", argument.tokens if argument.fixed else name]
            if not argument.fixed:
                hoisted.append([f"__auto_type {name} = (0,", argument.tokens, ");"])
            elif value.type.is_ordered:
                hoisted.append([f"__pp_size {name} = (__pp_size)(", argument.tokens, ");"])
            values.append(f"(__pp_size){name}")
        extents = written_extents(call, function.body.hosted, values, f"(__pp_size){result}")
        forget = "" if direct in self._probed else "".join(f"__pp_forget({at}, {size});" for at, size in extents)
        handled = next(
            (name for name, each in zip(values, call.arguments, strict=True) if each.type.kind == "pointer"), "0"
        )
        before, after = function.passing(point, f"{handled}, 0, 0"), ""
        pieces: Pieces = ["({"]
        if is_linkable(call) and (forget or self._needs_link(point, call)):
            pieces.append(f"__pp_word {link}[{1 + len(names)}] = {{0}};")
            before += "__pp_thread->caller = &__pp_frame;" if function.probes is Probes.ROUTES else ""
            before += f"__pp_thread->link = {link};"
            before += (
                f"__pp_thread->callee = {callee_name(function.plan, direct) if direct else '(__pp_size)__pp_callee'};"
            )
            after = "" if direct in self._probed else f"if (!*{link}) {{__pp_thread->callee = 0; {forget}}}"
        elif has_result(call) is None:
            before += forget
        else:
            after = forget
        is_reversed = self._last_first and any(each.last + 1 == node for each in function.body.function.unsequenced)
        if not direct:
            pieces += ["__auto_type __pp_callee = (", site.callee, ");"]
        pieces += [piece for each in (reversed(hoisted) if is_reversed else hoisted) for piece in each]
        pieces += [before, f"__auto_type {result} = " if has_result(call) else ""]
        # An undeclared or built-in function cannot be named in parentheses.
        named: Pieces = [site.callee] if site.callee.first == site.callee.last else ["(", site.callee, ")"]
        pieces += [*(named if direct else ["__pp_callee"]), "(", *arguments[1:], ");"]
        if has_result(call) is not None:
            pieces += [after, self._returned(point + 1, call, link), f"{result};" if has_result(call) else "(void)0;"]
        function.rewriter.replace(site.tokens, [*pieces, "})"])

    def _needs_link(self, point: int, call: Call) -> bool:
        return bool(call.carried) or point + 1 in self._function.plan.uses or self._function.probes is Probes.ROUTES

    def _returned(self, point: int, call: Call, link: str) -> str:
        function, code = self._function, ""
        if use := function.plan.uses.get(point):
            code += function.carry(use, f"*{link}", f"__pp_read{point}")
        if point in self._received:
            code += f"{function.local(f'__pp_result{point}')} = *{link};"
        is_pointer = has_result(call) and (call.result.type.kind == "pointer" or not is_linkable(call))
        return code + function.passing(point, f"{'(__pp_size)__pp_value' if is_pointer else 0}, 0, 0")
