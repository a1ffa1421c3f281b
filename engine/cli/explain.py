"""pathproof explain"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pathproof.cli.progress import analysing
from pathproof.cli.questions import add_output_options, answer_file, layout_of, program_in_question
from pathproof.cli.shared import add_analysis_options, add_source_options, settings_of
from pathproof.facts.errors import UserError

EXAMPLES = """
    pathproof explain parser.c:120                 every obligation on that line
    pathproof explain db35a6763936 -p build        an obligation, or a pattern, by the id in a report
    pathproof explain src/ --path 'f.c:12:true f.c:30 ... g.c:7:false'
"""
_LAYOUTS = ("text", "json")


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s (ID | FILE:LINE | --path STEPS) [SOURCES] [-p BUILD_DIR] [OPTIONS] [-- COMPILER_FLAGS]"
    add_source_options(parser)
    add = parser.add_argument_group("the explanation").add_argument
    steps = "can this path run? Steps are FILE:LINE[:COLUMN][:OUTCOME]. Each comes later in the same call, or after"
    steps += " `...` at any later time, `next` with no decision between, `calls` in a callee, `returns` in a caller"
    add("--path", metavar="STEPS", help=steps)
    add_output_options(add, _LAYOUTS)
    add("--all", action="store_true", default=None, help="cut no list short, and find a path for every open obligation")
    add_analysis_options(parser)


def run(arguments: Namespace) -> int:
    from pathproof.explain.paths import check_path
    from pathproof.explain.records import explanation_record, path_record
    from pathproof.explain.subjects import explain
    from pathproof.explain.text import explanation_lines, path_lines
    from pathproof.report.diagnostics import console_for, print_lines
    from pathproof.report.publish import CONTRADICTED

    if arguments.path is None and not arguments.sources:
        raise UserError("usage", "there is nothing to explain", "give an id, FILE:LINE, or --path STEPS")
    subject = str(arguments.sources.pop(0)) if arguments.path is None else ""
    settings = settings_of(arguments)
    destination = answer_file(arguments.file)
    compilations, store = program_in_question(arguments, settings, _files_named(subject, arguments.path))
    status = 0
    with analysing(settings, compilations) as analysis:
        if arguments.path is None:
            explanation = explain(analysis, subject, store, settings.all)
            record, lines = explanation_record(explanation), explanation_lines(explanation, settings.all)
            status = CONTRADICTED if any(each.is_contradicted for each in explanation.obligations) else 0
        else:
            answer = check_path(analysis, arguments.path)
            record, lines = path_record(answer), path_lines(answer)
    with destination as out:
        if layout_of(arguments, _LAYOUTS) == "json":
            print(json.dumps(record, indent=1), file=out)
        else:
            print_lines(console_for(out), lines)
    return status


def _files_named(subject: str, path: str | None) -> tuple[Path, ...]:
    """This also refuses a slip before any long work."""
    from pathproof.explain.subjects import read_subject
    from pathproof.explain.typed_path import read_path

    named = [read_subject(subject)] if path is None else [each.place for each in read_path(path)]
    return tuple(Path(each.file) for each in named if not isinstance(each, str))
