"""The one kind of error that users see."""

from dataclasses import dataclass


@dataclass
class UserError(Exception):
    """Bad input, told with its place, cause and remedy. `slug` names its entry in docs/messages.md."""

    slug: str
    cause: str
    remedy: str
    file: str | None = None
    line: int | None = None
    column: int | None = None

    def __post_init__(self) -> None:
        # Pickling rebuilds an exception from `args`, and worker processes send these back.
        self.args = (self.slug, self.cause, self.remedy, self.file, self.line, self.column)

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part) or "pathproof"

    def __str__(self) -> str:
        return f"{self.place}: error: {self.cause} [{self.slug}]\n{self.place}: note: {self.remedy}"
