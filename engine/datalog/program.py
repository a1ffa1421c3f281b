"""A checked program, split into strata."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pathproof.datalog.cache import remembered
from pathproof.datalog.schema import Declaration, Types, declare
from pathproof.datalog.souffle_tool import declared_relations
from pathproof.datalog.sources import Passage, read_passages
from pathproof.datalog.strata import Stratum, stratify
from pathproof.datalog.syntax import UNSUPPORTED, Rule, TypeDefinition
from pathproof.facts.errors import UserError

# Less text than this is checked about as quickly as it is looked up.
_WORTH_CACHING = 10_000


@dataclass
class Program:
    relations: dict[str, Declaration]
    strata: list[Stratum]
    """Each comes after those that it reads."""
    passages: list[Passage]
    """Its text, with includes followed."""
    types: list[TypeDefinition]
    needs_souffle: bool = False
    """Its rules and types are unknown, and all relations count as one stratum."""

    @classmethod
    def load(
        cls, files: Sequence[Path | Passage], include_dirs: Sequence[Path] = (), engine: str = "embedded"
    ) -> "Program":
        """For an `engine` other than the embedded one, the rules may use anything that Soufflé has."""
        passages = read_passages(files, include_dirs)
        try:
            if sum(len(passage.text) for passage in passages) < _WORTH_CACHING:
                return _checked(passages)
            return remembered(repr(passages), lambda: _checked(passages))
        except UserError as error:
            if engine == "embedded" or error.slug != UNSUPPORTED:
                raise
        relations = declared_relations(passages)
        return cls(relations, [Stratum(list(relations), [], [])], passages, [], needs_souffle=True)

    def inputs_behind(self, names: Iterable[str]) -> list[str]:
        """The input relations that the rows of `names` depend on."""
        needed = set(names)
        for stratum in reversed(self.strata):
            if not needed.isdisjoint(stratum.relations):
                needed.update(stratum.relations, stratum.reads)
        return [name for name, declaration in self.relations.items() if declaration.is_input and name in needed]


def _checked(passages: list[Passage]) -> Program:
    # A cached program needs none of these.
    from pathproof.datalog.check import check
    from pathproof.datalog.components import instantiate
    from pathproof.datalog.loops import compile_loops
    from pathproof.datalog.normalise import normalise
    from pathproof.datalog.parser import parse

    try:
        items = instantiate(parse(passages), {})
        definitions = [item for item in items if isinstance(item, TypeDefinition)]
        types = Types(definitions)
        relations = declare(items, types)
        rules = [normalise(item) for item in items if isinstance(item, Rule)]
        for rule in rules:
            check(rule, relations, types)
    except RecursionError:
        raise UserError("datalog-limit", "the rules are nested too deeply", "split the longest term") from None
    strata = stratify(list(relations), rules)
    for stratum in strata:
        stratum.loops = compile_loops(stratum)
    return Program(relations, strata, passages, definitions)
