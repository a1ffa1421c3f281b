"""A preprocessed file with its probes in."""

import os
from pathlib import Path
from typing import NamedTuple

from pathproof.facts import sites
from pathproof.facts.c.lexer import ATTRIBUTE_WORDS
from pathproof.facts.c.tokens import Preprocessed, spacing, tokenize
from pathproof.facts.c.unit import lower_unit
from pathproof.facts.compilation import Compilation
from pathproof.facts.compiler import preprocess
from pathproof.facts.ir import Address, Branch, Call, Declare, Storage, Store, Symbol, Trait, operands_of
from pathproof.facts.program import Body
from pathproof.measure.call_probes import CallProbes, callee_name
from pathproof.measure.flow import is_parameter
from pathproof.measure.function_probes import TAG_FACTOR, FunctionProbes
from pathproof.measure.plan import Plan
from pathproof.measure.recordings import flag_file_name
from pathproof.measure.rewrite import Rewriter
from pathproof.measure.store import Probes
from pathproof.measure.store import Store as DataStore

_PAGE = os.sysconf("SC_PAGE_SIZE")
# A compiler may drop or merge the calls of such a function, which probes give effects.
_EFFECT_FREE = {"const", "pure"}
UNSANITISED = (
    '__attribute__((__noinline__, __no_sanitize_coverage__, __no_sanitize__("address", "undefined", "coverage")))'
)


class Instrumented(NamedTuple):
    text: str
    plan: Plan
    tokens: Preprocessed


def instrument(
    compilation: Compilation, store: DataStore, probes: Probes, sanitised: bool = False, preprocessed: str = ""
) -> Instrumented:
    """With `sanitised`, the probes' own constructor stays out of a sanitiser's sight."""
    text = preprocessed or preprocess(compilation)
    tokens = tokenize(text, compilation.directory)
    plan = Plan(lower_unit(compilation, tokens, 0), store.name_of(compilation.file))
    rewriter = Rewriter(tokens.words, spacing(text))
    writer = _UnitProbes(plan, probes, tokens, rewriter)
    for body in plan.flows:
        writer.function(body)
    _drop_effect_free_attributes(tokens, rewriter)
    # A compiler takes the name of the main file from the first line.
    first_line = text.partition("\n")[0] if text.startswith("# ") else ""
    prelude = _prelude(plan, probes, store, compilation.file, UNSANITISED if sanitised else "")
    return Instrumented(f'{first_line}\n# 1 "<pathproof>"\n{prelude}\n{rewriter.text()}', plan, tokens)


class _UnitProbes:
    def __init__(self, plan: Plan, probes: Probes, tokens: Preprocessed, rewriter: Rewriter) -> None:
        self._plan, self._probes, self._tokens, self._rewriter = plan, probes, tokens, rewriter
        symbols = (body.function.symbol for body in plan.flows)
        self._probed = {each for each in symbols if Trait.WEAK not in each.traits and each.storage is Storage.STATIC}
        self._addressed = {symbol for flow in plan.flows.values() for symbol in flow.addressed}
        for store in plan.program.units[0].initialisers:
            self._addressed |= {each.symbol for each in operands_of(store.value) if isinstance(each, Address)}
        self._last_first = "__clang__" not in tokens.predefined and bool(
            {"__x86_64__", "__i386__"} & tokens.predefined.keys()
        )

    def function(self, body: Body) -> None:
        site = body.function.site
        assert site
        function = FunctionProbes(self._plan, body, self._probes, self._rewriter)
        if self._probes is not Probes.BRANCHES:
            self._data_flow(function)
        for number, node in enumerate(body.function.nodes):
            branch = node.action
            if isinstance(branch, Branch) and branch.site and (branch.required or self._probes is not Probes.BRANCHES):
                function.branch(number, branch)
        if self._probes is not Probes.BRANCHES:
            self._rewriter.replace(site.body, ["{", self._prologue(function, site), site.body, "}"])
            self._drop_register_keywords(site.tokens)

    def _data_flow(self, function: FunctionProbes) -> None:
        body, calls = function.body, CallProbes(function, self._probed, self._last_first)
        nodes = body.function.nodes
        loads = {
            load.site.tokens: (body.load(number, index), load)
            for number, node in enumerate(nodes)
            for index, load in enumerate(node.loads)
            if load.site and body.load(number, index) in self._plan.uses
        }
        for number, node in enumerate(nodes):
            if node.site:
                function.statement(body.starts[number], node.site)
            if isinstance(action := node.action, Store | Declare):
                read = loads.pop(action.site.target.tokens, None) if isinstance(action.site, sites.Assignment) else None
                function.write(body.action(number), action, read[0] if read else None)
            elif isinstance(action, Call):
                for output in action.outputs:
                    function.clobber(output)
                if action.site:
                    calls.call(number, action)
        for point, load in loads.values():
            function.load(point, load)

    def _prologue(self, function: FunctionProbes, site: sites.Definition) -> str:
        symbol = function.body.function.symbol
        name = callee_name(self._plan, symbol)
        address = f"(__pp_size){symbol.name}" if self._has_address(function.body, symbol, site) else name
        code = f"""__pp_word *const __pp_link = __pp_accept(&__pp_self, &__pp_unit, {name}, {address});
            struct __pp_thread *const __pp_thread = __pp_self;
            const __pp_word __pp_first_tag = __pp_unit.first_def * {TAG_FACTOR};"""
        if function.stores_to_memory:
            code += "const __pp_word __pp_mine = __pp_activate(__pp_thread, &__pp_unit);"
        code += "".join(function.locals.values())
        if self._probes is Probes.ROUTES:
            code += """struct __pp_frame __pp_frame;
                __pp_enter(&__pp_frame, &__pp_unit, __pp_link == __pp_thread->unlinked ? 0 : __pp_thread->caller);"""
        return " ".join(code.split()) + function.passing(function.body.number) + function.on_entry

    def _has_address(self, body: Body, symbol: Symbol, site: sites.Definition) -> bool:
        """Whether it may be called through a pointer, and can tell what that pointer is."""
        stores = (node.action for node in body.function.nodes if isinstance(node.action, Store))
        is_hidden = any(is_parameter(each) and each.target == symbol.name for each in stores)
        return (symbol.storage is Storage.EXTERN or symbol in self._addressed) and not (
            site.may_lack_address or is_hidden
        )

    def _drop_register_keywords(self, function: sites.Tokens) -> None:
        """Probes take addresses. A variable that is bound to a register of the machine keeps its keyword."""
        words = self._tokens.words
        for token in range(function.first, function.last):
            if words[token] == "register":
                end = next(at for at in range(token, function.last + 1) if words[at] in (";", "=", "{", "}"))
                if not any(word.strip("_") == "asm" for word in words[token:end]):
                    self._rewriter.drop(token)


def _drop_effect_free_attributes(tokens: Preprocessed, rewriter: Rewriter) -> None:
    for start, word in enumerate(tokens.words):
        if word in ATTRIBUTE_WORDS and not tokens.origins[start].in_system_header:
            for token in range(start + 3, tokens.partner.get(start + 1, 0)):
                is_attribute = tokens.words[token - 1] in ("(", ",") and tokens.words[token + 1] in (")", ",")
                if is_attribute and tokens.words[token].strip("_") in _EFFECT_FREE:
                    rewriter.drop(token)


def _prelude(plan: Plan, probes: Probes, store: DataStore, file: Path, attributes: str) -> str:
    header = Path(__file__).with_name("probes.h").read_text()
    size = (plan.flag_count // _PAGE + 1) * _PAGE
    has_data_flow = probes is not Probes.BRANCHES
    return f"""{header}
static volatile _Bool __pp_flags[{size}] __attribute__((__aligned__({_PAGE})));
static struct __pp_unit __pp_unit = {{
  {_c_string(str(store.folder))}, {_c_string(flag_file_name(plan.key, file))}, {plan.key}ULL,
  __pp_flags, {size}, {plan.def_count if has_data_flow else 0}, {int(probes is Probes.ROUTES)}
}};
{"static __thread struct __pp_thread *__pp_self;" if has_data_flow else ""}
{attributes} __attribute__((__constructor__(101))) static void __pp_begin(void) {{ __pp_start(&__pp_unit); }}"""


def _c_string(text: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(text)) + '"'
