"""The sizes past which C is refused, so that time and memory stay bounded. docs/inputs.md states them."""

from pathproof.facts.c.nodes import CannotModel

MOST_TOKENS = 5_000_000  # In one preprocessed file.
DEEPEST_NESTING = 1000
DEEPEST_RECORD = 250  # Held by value. Each record lists all that it holds.
LARGEST_TYPE = 2000  # Hashing or comparing a type recurses on the C stack.
MOST_LINKS = 2_000_000  # In one function, of the kinds that grow with the square of its text.


class TooLarge(CannotModel):
    """Past a limit, whether or not the compiler accepts it."""

    def __init__(self, reason: str = "it is nested too deeply") -> None:
        super().__init__(reason)
