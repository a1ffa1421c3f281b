"""A function's control-flow graph and the call graph, as networkx graphs and as DOT, with patterns marked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from networkx import DiGraph, MultiDiGraph

from pathproof.facts.errors import UserError
from pathproof.facts.ir import Branch, Call, Node, Span, Store
from pathproof.facts.program import Body, Program
from pathproof.model import Pattern
from pathproof.query.results import StepPoints
from pathproof.wording import did_you_mean, printable

if TYPE_CHECKING:
    from pathproof.analysis import Analysis

_LONGEST_LABEL = 60
_MOST_PATTERNS_NAMED = 3


def flow_graphs(analysis: Analysis, function: str, patterns: bool = True) -> list[MultiDiGraph[int]]:
    """One for each compilation of each function of that name. Without `patterns`, nothing is proved.

    A node has `file`, `line`, `text`, `kind` and `patterns`: the ids of those that have a step there.
    An edge has `outcome`, which is None unless it leaves a condition, and `patterns`.
    """
    bodies = [body for body in analysis.program.bodies if body.name == function]
    if not bodies:
        remedy = did_you_mean(function, {body.name for body in analysis.program.bodies}, "add the file that defines it")
        raise UserError("unknown-function", f"no function `{function}` is defined in these files", remedy)
    marks = _patterns_by_point(analysis.program, analysis.result.patterns.values()) if patterns else {}
    return [_flow_graph(body, marks) for body in bodies]


def _patterns_by_point(program: Program, patterns: Iterable[Pattern]) -> dict[int, set[str]]:
    points, marks = StepPoints(program), defaultdict(set)
    for pattern in patterns:
        for point in (point for step in pattern.steps for point in points.of(step)):
            marks[point].add(pattern.id)
    return marks


def _flow_graph(body: Body, marks: Mapping[int, set[str]]) -> MultiDiGraph[int]:
    def patterns_at(points: Iterable[int]) -> tuple[str, ...]:
        return tuple(sorted({pattern for point in points for pattern in marks.get(point, ())}))

    function = body.function
    graph: MultiDiGraph[int] = MultiDiGraph(name=body.name)
    for at, node in enumerate(function.nodes):
        span = _span_of(node)
        kind = {0: "entry", function.exit: "exit"}.get(at, "condition" if len(node.successors) > 1 else "step")
        text = {"entry": body.name, "exit": f"end of {body.name}"}.get(kind, span.text if span else "")
        own = range(body.starts[at], body.action(at) + (node.action is not None) + isinstance(node.action, Call))
        place = span or function.span
        graph.add_node(
            body.starts[at], file=place.file, line=place.line, text=text, kind=kind, patterns=patterns_at(own)
        )
    for at, node in enumerate(function.nodes):
        for index, successor in enumerate(node.successors):
            outcome, points = None, []
            if isinstance(node.action, Branch):
                outcome, points = node.action.outcomes[index].label, [body.outcome(at, index)]
                points += [body.decided[point] for point in points if point in body.decided]
            graph.add_edge(body.starts[at], body.starts[successor], outcome=outcome, patterns=patterns_at(points))
    _bypass_unwritten_steps(graph)
    return graph


def _span_of(node: Node) -> Span | None:
    return (node.action.span if isinstance(node.action, Store | Call | Branch) else None) or node.span


def _bypass_unwritten_steps(graph: MultiDiGraph[int]) -> None:
    """The front end adds nodes for joins and temporaries, which would only clutter a drawing."""
    for node in [node for node, data in graph.nodes(data=True) if not data["text"] and not data["patterns"]]:
        if len(successors := list(graph.successors(node))) == 1 and successors != [node]:
            for source, _, data in list(graph.in_edges(node, data=True)):
                graph.add_edge(source, successors[0], **data)
            graph.remove_node(node)


def call_graph(analysis: Analysis, patterns: bool = True) -> DiGraph[str]:
    """A node is a function's name; `NAME (FILE)` where files define different functions of one name.

    A node has `text`, `kind` ("function", or "external" with no body), `patterns` and, with a body, `file` and
    `line`. An edge has `patterns`, which are those that span both its ends.
    """
    program, database = analysis.program, analysis.database
    database.prefetch(["may_call", "call_to", "object", "written_call"])
    marks: dict[str, set[str]] = defaultdict(set)
    for pattern in analysis.result.patterns.values() if patterns else ():
        for name in (*(step.function for step in pattern.steps), *pattern.depends_on):
            marks[name].add(pattern.id)
    files = defaultdict(set)
    for body in program.bodies:
        files[body.name].add(body.function.span.file)
    graph: DiGraph[str] = DiGraph(name="calls")
    keys = {}
    for body in program.bodies:
        span, name = body.function.span, body.name
        key = keys[body.number] = name if len(files[name]) == 1 else f"{name} ({span.file})"
        graph.add_node(
            key, text=name, kind="function", file=span.file, line=span.line, patterns=tuple(sorted(marks[name]))
        )
    names = {number: name for number, name, _ in database.rows("object")}
    targets = [(call, keys[callee]) for call, callee in database.rows("may_call") if callee in keys]
    targets += [(call, names[callee]) for call, callee in database.rows("call_to") if names[callee] not in files]
    written = {call for (call,) in database.rows("written_call")}
    for caller, callee in sorted(
        {(keys[program.points[call].body.number], to) for call, to in targets if call in written}
    ):
        if callee not in graph:
            graph.add_node(callee, text=callee, kind="external", patterns=())
        shared = set(graph.nodes[caller]["patterns"]) & set(graph.nodes[callee]["patterns"])
        graph.add_edge(caller, callee, patterns=tuple(sorted(shared)) if caller != callee else ())
    return graph


def to_dot(graph: DiGraph[Any]) -> str:
    """For Graphviz. What belongs to a pattern is red, and names it."""
    return "".join(f"{line}\n" for line in _dot_lines(graph))


def _dot_lines(graph: DiGraph[Any]) -> Iterator[str]:
    shapes = {"entry": "oval", "exit": "oval", "condition": "hexagon", "external": "plaintext"}
    yield f"digraph {_quoted(graph.name)} {{"
    yield '  node [fontname="monospace"]; edge [fontname="monospace"];'
    for node, data in graph.nodes(data=True):
        label = f"{data['line']}: {data['text']}" if data["kind"] in ("step", "condition") else data["text"]
        shown = _attributes(str(node) if data["kind"] == "function" else label, data["patterns"])
        yield f"  {_quoted(str(node))} [shape={shapes.get(data['kind'], 'box')}, {shown}];"
    for source, target, data in graph.edges(data=True):
        shown = _attributes(data.get("outcome") or "", data["patterns"])
        yield f"  {_quoted(str(source))} -> {_quoted(str(target))} [{shown}];"
    yield "}"


def _attributes(label: str, patterns: tuple[str, ...]) -> str:
    if len(label) > _LONGEST_LABEL:
        label = label[: _LONGEST_LABEL - 3] + "..."
    if not patterns:
        return f"label={_quoted(label)}"
    more = len(patterns) - _MOST_PATTERNS_NAMED
    named = " ".join(patterns[:_MOST_PATTERNS_NAMED]) + (f" and {more} more" if more > 0 else "")
    return f"label={_quoted(*filter(None, [label, named]))}, color=red, fontcolor=red"


def _quoted(*lines: str) -> str:
    """Graphviz reads escapes and HTML entities in a string."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(printable(line).translate(escapes) for line in lines) + '"'
