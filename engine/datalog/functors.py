"""Soufflé's operators and functors: their types, and SQL with the same meaning."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from pathproof.datalog.schema import NUMBER, SYMBOL

ANY = "any"
_MANY = sys.maxsize


@dataclass(frozen=True)
class Functor:
    parameters: tuple[str, ...]
    """The last one repeats. All that are `ANY`, the result included, are of one kind."""
    result: str
    sql: Callable[..., str]
    arities: range
    partial: bool
    """It fails on some arguments, so it must wait for the literals that may guard it."""


def _fixed(parameters: tuple[str, ...], result: str, template: str, partial: bool = False) -> Functor:
    return Functor(parameters, result, template.format, range(len(parameters), len(parameters) + 1), partial)


def _binary(template: str, partial: bool = False) -> Functor:
    return _fixed((NUMBER, NUMBER), NUMBER, template, partial)


def _variadic(kind: str, function: str, least: int) -> Functor:
    return Functor((kind,), kind, lambda *values: f"{function}({', '.join(values)})", range(least, _MANY), False)


def _range(start: str, stop: str, step: str | None = None) -> str:
    if step is None:
        return f"range({start}, {stop}, CASE WHEN {start} <= {stop} THEN 1 ELSE -1 END)"
    return f"CASE WHEN {step} = 0 AND {start} <> {stop} THEN [{start}] ELSE range({start}, {stop}, {step}) END"


def _signed(bits: str) -> str:
    """The low 64 bits of a HUGEINT, as a signed number."""
    return f"(((({bits}) + {2**63}) & {2**64 - 1}) - {2**63})::BIGINT"


_DIVISOR = "CASE WHEN {1} = 0 THEN error('division by zero') ELSE {1} END"
_SHIFT = "(1::HUGEINT << ({1} & 63))"
_NUMERAL = (
    r"CASE WHEN regexp_full_match({0}::VARCHAR, '-?[0-9]+|0x[0-9a-fA-F]+|0b[01]+') THEN {0}::BIGINT "
    "ELSE error('to_number cannot read \"' || {0} || '\"') END"
)
_SUBSTRING = (
    "CASE WHEN {1} < 0 OR {1} > length({0}) THEN '' "
    "ELSE substr({0}, {1} + 1, CASE WHEN {2} < 0 THEN length({0}) ELSE least({2}, length({0})) END) END"
)

NAMED_FUNCTORS = {
    "cat": _variadic(SYMBOL, "concat", least=1),
    "strlen": _fixed((SYMBOL,), NUMBER, "length({0})"),
    "substr": _fixed((SYMBOL, NUMBER, NUMBER), SYMBOL, _SUBSTRING),
    "to_string": _fixed((ANY,), SYMBOL, "{0}::VARCHAR"),
    "to_number": _fixed((ANY,), NUMBER, _NUMERAL, partial=True),
    "range": Functor((NUMBER,), NUMBER, _range, range(2, 4), partial=False),
}
FUNCTORS = {
    **NAMED_FUNCTORS,
    "min": _variadic(ANY, "least", least=2),
    "max": _variadic(ANY, "greatest", least=2),
    "+": _binary("({0} + {1})"),
    "-": _binary("({0} - {1})"),
    "*": _binary("({0} * {1})"),
    "/": _binary(f"({{0}} // {_DIVISOR})", partial=True),
    "%": _binary(f"({{0}} % {_DIVISOR})", partial=True),
    "^": _binary("trunc(pow({0}, {1}))::BIGINT", partial=True),
    "band": _binary("({0} & {1})"),
    "bor": _binary("({0} | {1})"),
    "bxor": _binary("xor({0}, {1})"),
    "bshl": _binary(_signed(f"{{0}} * {_SHIFT}")),
    "bshr": _binary("({0} >> ({1} & 63))"),
    "bshru": _binary(_signed(f"({{0}}::HUGEINT & {2**64 - 1}) // {_SHIFT}")),
    "land": _binary("({0} <> 0 AND {1} <> 0)::BIGINT"),
    "lor": _binary("({0} <> 0 OR {1} <> 0)::BIGINT"),
    "lxor": _binary("(({0} <> 0) <> ({1} <> 0))::BIGINT"),
    "bnot": _fixed((NUMBER,), NUMBER, "(~{0})"),
    "lnot": _fixed((NUMBER,), NUMBER, "({0} = 0)::BIGINT"),
}
SYMBOL_TESTS = {"contains": "contains({1}, {0})", "match": "regexp_full_match({1}, {0})"}
