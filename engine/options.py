"""What a user can ask of an analysis."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

RULES = Path(str(files("pathproof.rules")))
SCHEMA = Path(str(files("pathproof.facts"))) / "schema.dl"
DEFAULT_CRITERIA = ("all-conditions", "all-uses", "int-all-uses")
EFFORTS = ("low", "normal", "high")
ENGINES = ("embedded", "souffle", "souffle-compiled")


@dataclass(frozen=True)
class Options:
    criteria: tuple[str, ...] = ()  # None means the default ones, or those that `rules` define.
    entries: tuple[str, ...] = ()
    unit: bool = False
    stubs: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()  # Report only what starts in these.
    rules: tuple[Path, ...] = ()
    engine: str = "embedded"
    effort: str = "normal"
    jobs: int = 1
    limit: int = 3000  # The most pairs listed for one object, or paths for one function.

    @property
    def consistency_files(self) -> list[Path]:
        return [file for file in self.rules if file.suffix.lower() == ".lp"]

    @property
    def contract_files(self) -> list[Path]:
        return [file for file in self.rules if file.suffix.lower() == ".toml"]

    @property
    def datalog_files(self) -> list[Path]:
        return [file for file in self.rules if file not in self.consistency_files + self.contract_files]


def built_in_criteria() -> dict[str, Path]:
    """Each is the rule file of its name."""
    return {file.stem: file for file in sorted((RULES / "criteria").glob("*.dl"))}
