import re
from pathlib import Path

import networkx
import pytest

from pathproof.analysis import Analysis
from pathproof.facts.compilation import find_compilations
from pathproof.graphs import call_graph, flow_graphs
from pathproof.options import Options


def analysis_of(*files):
    return Analysis(find_compilations([Path(file) for file in files], None, []), Options())


def test_a_flow_graph_has_the_users_steps_and_outcomes():
    [graph] = flow_graphs(analysis_of("buffer.c"), "release", patterns=False)
    line = dict(graph.nodes(data="line"))
    kinds = {kind: node for node, kind in graph.nodes(data="kind")}
    outcomes = {(line[source], line[target], label) for source, target, label in graph.edges(data="outcome") if label}
    assert outcomes == {(16, 17, "true"), (16, 18, "false"), (18, 19, "true"), (18, 20, "false")}
    assert len(list(networkx.all_simple_paths(graph, kinds["entry"], kinds["exit"]))) == 4
    assert all(text for _, text in graph.nodes(data="text"))


def test_each_step_of_a_pattern_is_marked():
    analysis = analysis_of("buffer.c")
    [graph] = flow_graphs(analysis, "release")
    marked = {(name, data["line"], None) for _, data in graph.nodes(data=True) for name in data["patterns"]}
    for source, _, data in graph.edges(data=True):
        marked |= {(name, graph.nodes[source]["line"], data["outcome"]) for name in data["patterns"]}
    patterns = analysis.result.patterns.values()
    steps = {
        (each.id, step.line, step.outcome) for each in patterns for step in each.steps if step.function == "release"
    }
    assert marked == steps != set()


def test_the_call_graph_keeps_static_functions_apart():
    Path("other.c").write_text("static void copy(void) {}\nvoid again(void) { void (*f)(void) = copy; f(); }")
    graph = call_graph(analysis_of("buffer.c", "other.c"), patterns=False)
    assert set(graph.successors("touch")) == {"copy (buffer.c)", "release", "strlen"}
    assert set(graph.successors("again")) == {"copy (other.c)"}
    assert (graph.nodes["strlen"]["kind"], graph.nodes["release"]["line"]) == ("external", 14)


def test_the_call_graph_in_dot_marks_functions_with_patterns(command):
    dot = command("graph", "buffer.c")
    assert '"touch" -> "release"' in dot
    assert re.search(r'"release" \[.*color=red', dot)
    assert "color=red" not in command("graph", "buffer.c", "--no-patterns")


def test_source_text_stays_text_in_dot(command):
    Path("say.c").write_text('int puts(const char *);\nvoid say(void) { puts("\\"];&lt;\\N"); }')
    dot = command("graph", "say.c", "--function", "say")
    assert r'label="2: puts(\"\\\"];&amp;lt;\\N\")"' in dot


@pytest.mark.parametrize("words", [(), ("--no-patterns",)])
def test_a_misspelt_function_gets_a_suggestion(command, words):
    assert "release" in command("graph", "buffer.c", "--function", "relase", *words, status=1)
