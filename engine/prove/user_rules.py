"""A user's own consistency rules for clingo: constraints on `taken(Function, Condition, Outcome)`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import clingo
from clingo import ast

from pathproof.facts.errors import UserError
from pathproof.prove.circuit import TRUE, Reason
from pathproof.prove.scene import Scene
from pathproof.stray_characters import NOT_UTF8, explain_stray

_PREFIX = "user_"
_COMPLAINT = re.compile(r"<string>:(\d+):(\d+)\S*: error: (.*)")
_UNDECODED = "\N{REPLACEMENT CHARACTER}"
_FOREIGN = re.compile(r"[^\x01-\x7f]")
_REMEDY = 'write facts, rules and constraints such as `:- taken(F, "a", "true"), taken(F, "b", "true").`'


class UserRules(NamedTuple):
    names: str
    text: str

    def extend(self, scene: Scene) -> str:
        """The rules, with the outcomes of a scene as their input."""
        circuit, lines = scene.circuit, [self.text]
        for visit, guards in scene.branches:
            body, at = visit.frame.body, visit.node or 0
            branch = body.branch(at)
            if any(_UNDECODED in each for each in (branch.span.text, *(each.label for each in branch.outcomes))):
                continue  # Conditions that differ could read the same.
            for index, guard in enumerate(guards):
                # Through a requirement, so that a conflict names the outcomes that it needs.
                circuit.require(TRUE, guard, seen := circuit.free(), Reason("outcome", body.outcome(at, index)))
                parts = [clingo.String(each) for each in (body.name, branch.span.text, branch.outcomes[index].label)]
                lines.append(f"{clingo.Function(f'{_PREFIX}taken', parts)} :- on({seen}).")
        return "\n".join(lines)


class _Renamer(ast.Transformer):
    """Keeps the user's predicates apart from ours. A scene leaves out rounds, so only what is taken is certain."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def refuse(self, node: ast.AST, cause: str, remedy: str = _REMEDY) -> UserError:
        start = node.location.begin
        return UserError("bad-consistency-rule", cause, remedy, str(self._file), start.line, start.column)

    def visit_Rule(self, node: ast.AST) -> ast.AST:
        for part in (node.head, *node.body):
            is_plain = part.ast_type is ast.ASTType.Literal and not part.atom.ast_type.name.endswith(
                ("Aggregate", "TheoryAtom")
            )
            if not is_plain or part.sign != ast.Sign.NoSign:
                raise self.refuse(
                    part, "negation, choices and aggregates could turn a path that is not shown into a proof"
                )
        return node.update(**self.visit_children(node))

    def visit_SymbolicTerm(self, node: ast.AST) -> ast.AST:
        if _UNDECODED in str(node):
            raise self.refuse(node, *NOT_UTF8)
        return node

    def visit_SymbolicAtom(self, node: ast.AST) -> ast.AST:
        if node.symbol.ast_type is not ast.ASTType.Function:
            raise self.refuse(node.symbol, "this is not a plain atom")
        return node.update(symbol=self(node.symbol).update(name=_PREFIX + node.symbol.name))


def read_user_rules(files: Sequence[Path]) -> UserRules | None:
    texts = [_read(file) for file in files]
    return UserRules(", ".join(file.name for file in files), "\n".join(texts)) if files else None


def _read(file: Path) -> str:
    try:
        source = file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise UserError(
            "bad-consistency-rule", f"cannot read it: {error.strerror}", "check the path", str(file)
        ) from None
    statements: list[ast.AST] = []
    complaints: list[str] = []

    def log(_: clingo.MessageCode, message: str) -> None:
        complaints.append(message)

    renamer, control = _Renamer(file), clingo.Control(logger=log)
    try:
        # clingo aborts if it has to quote a part of a character, and stops reading at a NUL. No token has a backtick.
        ast.parse_string(_FOREIGN.sub("`", source), lambda _: None, logger=log)
        ast.parse_string(source.replace("\0", " "), statements.append, logger=log)
        rules = [renamer(each) for each in statements if each.ast_type is ast.ASTType.Rule]
        for other in statements[1:]:
            if other.ast_type not in (ast.ASTType.Rule, ast.ASTType.Comment):
                raise renamer.refuse(other, "directives are not read")
        with ast.ProgramBuilder(control) as builder:
            for rule in rules:
                builder.add(rule)
        control.ground([("base", [])])
    except RuntimeError:
        raise _first_complaint("".join(complaints), file, source) from None
    if not control.solve().satisfiable:
        raise UserError(
            "bad-consistency-rule", "these rules contradict themselves, whatever is taken", _REMEDY, str(file)
        )
    return "\n".join(map(str, rules))


def _first_complaint(complaints: str, file: Path, source: str) -> UserError:
    if not (found := _COMPLAINT.search(complaints)):
        return UserError("bad-consistency-rule", "clingo cannot read it", _REMEDY, str(file))
    line, column = int(found[1]), int(found[2])
    stray = explain_stray(source, line, column)
    cause, remedy = stray or (found[3].replace("unsafe variables in:", "no atom gives a variable its value"), _REMEDY)
    return UserError("bad-consistency-rule", cause, remedy, str(file), line, column)
