"""Rewrites the rules of a stratum into cheaper ones, just before they run."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from pathproof.datalog.schema import Declaration
from pathproof.datalog.syntax import Atom, Literal, Rule, Variable, positive_atoms, terms_of, variables_of


def rules_that_can_fire(rules: list[Rule], seeded: set[str], counts: Mapping[str, int]) -> list[Rule]:
    """Those whose positive atoms can all have rows, without their negations of empty relations."""
    filled = set(seeded)
    while True:
        live = [
            rule
            for rule in rules
            if all(atom.relation in filled or counts.get(atom.relation) for atom in positive_atoms(rule.body))
        ]
        if filled.issuperset(rule.head.relation for rule in live):
            break
        filled.update(rule.head.relation for rule in live)

    def matters(literal: Literal) -> bool:
        return not (isinstance(literal, Atom) and literal.negated) or counts[literal.relation] > 0

    return [Rule(rule.head, list(filter(matters, rule.body))) for rule in live]


def project_unused_columns(
    rules: list[Rule], recursive: Mapping[str, Declaration]
) -> tuple[list[Rule], list[Declaration]]:
    """In non-linear rules, replaces a recursive atom such as `r(X, _)` with a new relation that lacks the `_`.

    DuckDB has no indexed semi-join with the rows derived so far, and an inner join would repeat X for each of them.
    """
    projections: dict[str, Declaration] = {}
    rewritten = []
    for rule in rules:
        atoms = [atom for atom in positive_atoms(rule.body) if atom.relation in recursive]
        terms = [term for literal in (rule.head, *rule.body) for term in terms_of(literal)]
        uses = Counter(variable.name for variable in variables_of(terms))
        body = list(rule.body)
        for atom in atoms if len(atoms) > 1 else ():
            kept = [i for i, term in enumerate(atom.arguments) if not isinstance(term, Variable) or uses[term.name] > 1]
            if len(kept) == len(atom.arguments):
                continue
            name, whole = f"{atom.relation}{kept}", recursive[atom.relation]
            if name not in projections:
                projections[name] = replace(whole, name=name, columns=tuple(whole.columns[i] for i in kept))
                general = replace(atom, arguments=[Variable(column.name, atom.place) for column in whole.columns])
                rewritten.append(Rule(Atom(name, [general.arguments[i] for i in kept], atom.place), [general]))
            body[body.index(atom)] = Atom(name, [atom.arguments[i] for i in kept], atom.place)
        rewritten.append(Rule(rule.head, body))
    return rewritten, list(projections.values())
