"""What the functions of the C library may do, from library.toml."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from pathproof.facts.ir import Call, Symbol, Trait

_CONVERSION = re.compile(r"%[^%a-zA-Z]*[hlLjztqI]*(.)", re.DOTALL)


@dataclass(frozen=True)
class Contract:
    """The fields are described in library.toml."""

    arguments: str = ""
    result: str | int = "outside"
    state: bool = True
    copies: tuple[int, int] | None = None
    points: tuple[int, int] | None = None
    format: int | None = None
    callbacks: bool = False
    returns: bool = True
    finds: str | int | None = None
    echoes: str = ""
    absolute: bool = False
    hands_back: bool = False
    at_most: int | None = None
    counts: int | None = None
    fills: str = ""
    zeroed: bool = False
    range: tuple[int, int] | None = None
    standard: bool = False

    def uses(self, call: Call) -> str:
        """One letter for each argument of the call."""
        rest = self.arguments[-1:] or "k"
        if self.format is not None:
            text = call.literals.get(self.format)
            rest = "r" if text is not None and not {"n", "p"} & set(_CONVERSION.findall(text)) else "k"
        return self.arguments.ljust(len(call.arguments), rest)[: len(call.arguments)]


_PURE = Contract("r", result="any", state=False)


@cache
def contracts() -> dict[str, Contract]:
    table: dict[str, Contract] = {}
    for group in tomllib.loads(files(__package__).joinpath("library.toml").read_text())["contract"]:
        fields = {key: tuple(value) if isinstance(value, list) else value for key, value in group.items()}
        standard, others = fields.pop("standard", ""), fields.pop("others", "")
        assert isinstance(standard, str) and isinstance(others, str)
        table |= dict.fromkeys(standard.split(), Contract(**fields, standard=True))  # type: ignore[arg-type]
        table |= dict.fromkeys(others.split(), Contract(**fields))  # type: ignore[arg-type]
    return table


def contract_for(symbol: Symbol, call: Call, hosted: bool) -> Contract | None:
    """For a function with no body. Only a system header or the C standard says that a name is the library's."""
    name = symbol.name.removeprefix("__builtin_")
    is_built_in = name != symbol.name
    is_library = is_built_in or Trait.SYSTEM in symbol.traits
    if contract := contracts().get(name):
        return contract if is_library or (contract.standard and hosted) else None
    takes_addresses = any(argument.type.may_hold_address for argument in call.arguments)
    if is_library and Trait.PURE in symbol.traits and not takes_addresses:
        return _PURE
    return None
