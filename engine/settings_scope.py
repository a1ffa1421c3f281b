"""Which files a project wants reports on."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import PurePath
from typing import TYPE_CHECKING

from pathproof.facts.errors import UserError

if TYPE_CHECKING:
    from pathproof.facts.program import Program
    from pathproof.model import Result


@dataclass(frozen=True)
class Scope:
    """Patterns are globs over paths as reports show them. `*` crosses folders, and a folder stands for all in it."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def excludes(self, file: str) -> bool:
        return _matches(file, self.exclude)

    def holds(self, file: str) -> bool:
        return not self.excludes(file) and (not self.include or _matches(file, self.include))

    def narrow(self, result: "Result", program: "Program") -> "Result":
        """Keeps what lies wholly in scope, and every contradiction, since one puts all the proofs in doubt."""
        if not self.include and not self.exclude:
            return result
        holds = cache(self.holds)
        kept = [each for each in result.obligations if each.is_contradicted or all(holds(s.file) for s in each.steps)]
        if result.obligations and not kept:
            remedy = f"they must match paths as reports show them, such as {result.obligations[0].start.file}"
            raise UserError("empty-scope", "`include` and `exclude` leave nothing to report", remedy)
        cited = {name for each in kept for name in each.patterns}
        inside = {body.name for body in program.bodies if holds(body.function.span.file)}
        outside = {body.name for body in program.bodies} - inside
        return replace(
            result,
            obligations=kept,
            patterns={name: each for name, each in result.patterns.items() if name in cited},
            unlisted=[each for each in result.unlisted if each.subject not in outside],
            notices=[each for each in result.notices if each.file is None or holds(each.file)],
        )


def _matches(file: str, patterns: tuple[str, ...]) -> bool:
    path = PurePath(file)
    # `**/` may also stand for no folder at all.
    globs = {glob for each in patterns for glob in (str(PurePath(each)), str(PurePath(each)).replace("**/", ""))}
    return any(fnmatchcase(str(part), glob) for part in (path, *path.parents) for glob in globs)
