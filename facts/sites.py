"""Where the parts of the IR are written among a unit's preprocessed tokens. Probes are inserted by these.

What has no site cannot take a probe: the front end made it up, or C gives no way to name it.
"""

from typing import NamedTuple


class Tokens(NamedTuple):
    first: int
    last: int


class BitField(NamedTuple):
    """`offset` counts bits from the start of the record."""

    record: Tokens
    through_pointer: bool
    name: str
    offset: int
    width: int
    reads_as_int: bool


class Access(NamedTuple):
    """An lvalue. As the site of a store, it is one that assembly or a built-in function writes in place."""

    tokens: Tokens
    bit_field: BitField | None = None


class Assignment(NamedTuple):
    """`++` and `--` have no value."""

    tokens: Tokens
    target: Access
    operator: str
    value: Tokens | None
    is_postfix: bool = False


class Declarator(NamedTuple):
    """`end` is the comma or semicolon after it. A `lone` one shares its specifiers with no made-up declarator."""

    end: int
    ends_statement: bool
    lone: bool


class Literal(NamedTuple):
    """A compound literal."""

    tokens: Tokens
    size: int | None
    alignment: int | None


class Argument(NamedTuple):
    """A `fixed` one has no effects, and must stay where it is. The callee may write `writable` bytes through it."""

    tokens: Tokens
    fixed: bool
    writable: int


class Invocation(NamedTuple):
    """`has_result` is None for a built-in function whose type is not known."""

    tokens: Tokens
    callee: Tokens
    arguments: tuple[Argument, ...]
    has_result: bool | None


class Test(NamedTuple):
    """What a branch tests. The value of a switch, or of the left of `?:`, is needed for more than its truth."""

    tokens: Tokens
    keeps_value: bool


class Statement(NamedTuple):
    tokens: Tokens
    is_expression: bool


class Definition(NamedTuple):
    """A function. `tokens` runs from its specifiers to its closing brace."""

    tokens: Tokens
    body: Tokens
    may_lack_address: bool  # It is inline, and perhaps nothing defines the copy that a pointer would need.
