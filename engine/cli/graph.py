"""pathproof graph"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pathproof.cli.progress import analysing
from pathproof.cli.questions import answer_file
from pathproof.cli.shared import add_analysis_options, add_source_options, settings_of

EXAMPLES = """
    pathproof graph src/ | dot -Tsvg > calls.svg             the call graph
    pathproof graph parser.c --function parse -o parse.dot   one function's control flow
"""


def configure(parser: ArgumentParser) -> None:
    add_source_options(parser)
    add = parser.add_argument_group("the drawing").add_argument
    add("--no-patterns", dest="patterns", action="store_false", help="prove nothing, and so mark nothing")
    add("-o", "--output", dest="file", type=Path, metavar="FILE", help="write the DOT text to this file")
    add_analysis_options(parser)


def run(arguments: Namespace) -> int:
    from pathproof.graphs import call_graph, flow_graphs, to_dot

    settings = settings_of(arguments)
    destination = answer_file(arguments.file)
    with analysing(settings) as analysis:
        drawn = [
            to_dot(each) for name in settings.functions for each in flow_graphs(analysis, name, arguments.patterns)
        ]
        drawn = drawn or [to_dot(call_graph(analysis, arguments.patterns))]
    with destination as out:
        out.writelines(drawn)
    return 0
