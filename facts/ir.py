"""The graph IR: every conversion, short circuit, load, store and call of a C function, made explicit.

A node does its loads, then at most one action, then goes to one of its successors. Values are pure trees
over the results of loads and calls. Offsets and sizes of places count bits, so a bit-field is a place too.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, Flag, auto
from typing import Literal, NamedTuple

from pathproof.facts import sites

FAR = 1 << 60  # Past the end of every object.
ENTRY = 0


class Span(NamedTuple):
    """An expression in the user's own text. `width` is how much of its first line it takes."""

    file: str
    line: int
    column: int
    width: int
    text: str


class Scalar(NamedTuple):
    """The type of a value. `other` is whatever has no model: records, vectors, complex numbers."""

    kind: Literal["int", "pointer", "float", "other"]
    bits: int = 0
    signed: bool = False
    is_ieee: bool = False  # A float or double that the compiler keeps to IEEE 754, with no excess precision.

    @property
    def is_ordered(self) -> bool:
        return self.kind == "int" or self.kind == "pointer"

    @property
    def has_model(self) -> bool:
        return self.is_ordered or self.is_ieee

    @property
    def may_hold_address(self) -> bool:
        return self.kind == "pointer" or self.kind == "other"


OTHER = Scalar("other")


class Storage(Enum):
    LOCAL = "local"
    STATIC = "static"  # Lives as long as the program, and other files cannot name it.
    EXTERN = "extern"


class Trait(Flag):
    NONE = 0
    DEFINED = auto()
    SYSTEM = auto()  # Declared in a system header.
    READ_ONLY = auto()
    WEAK = auto()
    NO_RETURN = auto()
    RETURNS_TWICE = auto()
    PURE = auto()
    KEPT = auto()  # The start-up code or the linker uses it without a call in the source.
    UNCONTROLLED = auto()  # Code that has no model may use it at any moment.
    REASSIGNED = auto()  # A local that may get a second value within one activation.


@dataclass(slots=True, eq=False)
class Symbol:
    """A variable or function. Equal keys in different units are the same thing."""

    key: str
    name: str
    storage: Storage
    traits: Trait = Trait.NONE
    signature: str | None = None  # Only functions have one.
    constant: int | None = None  # The value of a read-only scalar with a constant initialiser.


@dataclass(slots=True, eq=False)
class Const:
    value: int
    type: Scalar


@dataclass(slots=True, eq=False)
class Temp:
    """The result of one load or call."""

    type: Scalar


@dataclass(slots=True, eq=False)
class Parameter:
    index: int
    type: Scalar


@dataclass(slots=True, eq=False)
class Address:
    symbol: Symbol
    type: Scalar


@dataclass(slots=True, eq=False)
class Operation:
    """`op` is a C operator, or one of these.

    convert: to `type`. neg: unary minus. member, step: a pointer plus bytes, to a member or by arithmetic.
    distance: between two pointers. unknown: any value, and the addresses among its operands escape.
    rank: the float that has this rank, as in floats.py.
    """

    op: str
    operands: tuple[Value, ...]
    type: Scalar


class Part(NamedTuple):
    start: int
    end: int
    value: Value


@dataclass(slots=True, eq=False)
class Aggregate:
    """A braced initialiser. If `plain`, its parts do not overlap and the rest is zero."""

    parts: list[Part]
    plain: bool
    type: Scalar = OTHER


Value = Const | Temp | Parameter | Address | Operation | Aggregate


def unknown(type: Scalar, *operands: Value) -> Operation:
    return Operation("unknown", operands, type)


class View(NamedTuple):
    """How an access sees memory: the type read or written, and the member that it names, if any."""

    type: str
    record: str = ""
    member: str = ""


@dataclass(slots=True, eq=False)
class Place:
    """Bits of a variable, or of what a pointer points at.

    The access starts at `offset` plus `index` bytes. It touches all of `start` to `end` if there is no index,
    and otherwise some part of that range.
    """

    root: Symbol | Value
    offset: int
    index: Value | None
    start: int
    end: int
    type: Scalar
    view: View
    volatile: bool = False


@dataclass(slots=True, eq=False)
class Load:
    """A load, store or call without a span is not the user's, and makes no obligation."""

    result: Temp
    place: Place
    span: Span | None
    site: sites.Access | None = None


StoreSite = sites.Assignment | sites.Declarator | sites.Access | sites.Literal | None


@dataclass(slots=True, eq=False)
class Store:
    place: Place
    value: Value
    span: Span | None
    target: str = ""  # The assigned expression, as written.
    site: StoreSite = None


@dataclass(slots=True, eq=False)
class Declare:
    """A local begins its life, with no value."""

    place: Place
    site: sites.Declarator | None = None


@dataclass(slots=True, eq=False)
class Call:
    """With no callee, this is code that has no model, such as inline assembly."""

    result: Temp
    callee: Value | None
    arguments: list[Value]
    span: Span | None
    signature: str = ""
    carried: dict[int, Load] = field(default_factory=dict)  # The arguments that are bare variables.
    literals: dict[int, str] = field(default_factory=dict)  # The arguments that are string literals.
    callbacks: frozenset[str] = frozenset()  # The signatures of functions that the arguments can hand over.
    site: sites.Invocation | None = None
    outputs: tuple[sites.Access, ...] = ()  # What assembly says that it writes.


class Outcome(NamedTuple):
    """Taken when the value lies from `low` to `high`; with no bounds, when no other outcome is."""

    label: str
    low: int | None = None
    high: int | None = None


@dataclass(slots=True, eq=False)
class Decision:
    """A whole controlling expression."""

    span: Span


@dataclass(slots=True, eq=False)
class Branch:
    """A condition or a switch. Outcome i leads to successor i."""

    value: Value
    outcomes: list[Outcome]
    span: Span
    required: bool  # False for constants and for the conditions of system macros.
    reads: list[Temp] = field(default_factory=list)  # The loads and calls written inside the condition.
    decision: Decision | None = None  # Only a required branch has one.
    decides: list[str | None] = field(default_factory=list)  # The decision's outcome that each outcome settles, if any.
    site: sites.Test | None = None


@dataclass(slots=True, eq=False)
class Return:
    value: Value
    carried: Load | None


Action = Store | Declare | Call | Branch | Return


@dataclass(slots=True, eq=False)
class Node:
    loads: list[Load] = field(default_factory=list)
    action: Action | None = None
    successors: list[int] = field(default_factory=list)
    span: Span | None = None  # The first statement or operand that starts here.
    site: sites.Statement | None = None


class Unsequenced(NamedTuple):
    """Nodes `first` to `last` evaluate operands that C may run in any order. Events are loads, or node numbers."""

    first: int
    last: int
    operands: list[list[Load | int]]


@dataclass(slots=True, eq=False)
class Function:
    """Node 0 is the entry and the last node is the exit."""

    symbol: Symbol
    span: Span
    nodes: list[Node]
    unsequenced: list[Unsequenced]
    parameters: list[Scalar]
    in_header: bool
    wraps: bool  # Signed overflow wraps.
    site: sites.Definition | None = None  # None if it takes no probes.

    @property
    def exit(self) -> int:
        return len(self.nodes) - 1


class Unmodelled(NamedTuple):
    """A function or declaration that the compiler accepts and the front end does not."""

    span: Span
    reason: str


@dataclass(slots=True, eq=False)
class Unit:
    """One compilation of one file."""

    symbols: list[Symbol] = field(default_factory=list)  # All but the locals.
    functions: list[Function] = field(default_factory=list)
    initialisers: list[Store] = field(default_factory=list)
    record_parts: set[tuple[str, str]] = field(default_factory=set)
    unmodelled: list[Unmodelled] = field(default_factory=list)
    uncontrolled_names: set[str] = field(default_factory=set)
    hosted: bool = True  # The names of the C standard's functions mean those functions.
    interposable: bool = False  # It may go into a shared library, where another definition can replace one of its own.
    digest: str = ""  # Of its tokens.


def operands_of(value: Value) -> Iterator[Value]:
    """The value and all that it is made of."""
    pending = [value]
    while pending:
        yield (value := pending.pop())
        if isinstance(value, Operation):
            pending.extend(value.operands)
        elif isinstance(value, Aggregate):
            pending.extend(part.value for part in value.parts)


def values_of(node: Node) -> Iterator[Value]:
    """The values that a node evaluates."""
    action = node.action
    places = [load.place for load in node.loads]
    if isinstance(action, Store):
        places.append(action.place)
    for place in places:
        if not isinstance(place.root, Symbol):
            yield place.root
        if place.index is not None:
            yield place.index
    if isinstance(action, Call):
        yield from action.arguments
        if action.callee is not None:
            yield action.callee
    elif isinstance(action, Store | Branch | Return):
        yield action.value
