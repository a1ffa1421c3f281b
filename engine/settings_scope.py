"""Which files a project wants reports on."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePath


@dataclass(frozen=True)
class Scope:
    """Patterns are globs over paths as reports show them. `*` crosses folders, and a folder stands for all in it."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def excludes(self, file: str) -> bool:
        return _matches(file, self.exclude)

    def holds(self, file: str) -> bool:
        return not self.excludes(file) and (not self.include or _matches(file, self.include))


def _matches(file: str, patterns: tuple[str, ...]) -> bool:
    path = PurePath(file)
    # `**/` may also stand for no folder at all.
    globs = {glob for each in patterns for glob in (str(PurePath(each)), str(PurePath(each)).replace("**/", ""))}
    return any(fnmatchcase(str(part), glob) for part in (path, *path.parents) for glob in globs)
