"""pathproof predict"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pathproof.cli.explain import program_in_question
from pathproof.cli.progress import analysing
from pathproof.cli.shared import add_analysis_options, add_source_options, settings_of

EXAMPLES = """
    pathproof predict parser.c
    pathproof predict -p build --function parse_header --all
    pathproof predict -o ranking.json              what the tests of the last `pathproof run` left unknown
"""
_LAYOUTS = ("text", "json")


def configure(parser: ArgumentParser) -> None:
    add_source_options(parser)
    add_analysis_options(parser)
    add = parser.add_argument_group("the ranking").add_argument
    add("--format", dest="layout", choices=_LAYOUTS, help="default: what the suffix of -o suggests, or text")
    add("-o", "--output", dest="file", type=Path, metavar="FILE", help="write to this file")
    add("--all", action="store_true", default=None, help="in text, list the middle of the ranking too")


def run(arguments: Namespace) -> int:
    from pathproof.model import Verdict
    from pathproof.predict import chances
    from pathproof.predict.output import write_ranking
    from pathproof.report.publish import check_output, open_output, tailor
    from pathproof.verdicts import all_verdicts

    settings = settings_of(arguments)
    check_output(arguments.file, is_folder=False)
    compilations, store = program_in_question(settings, (), bool(arguments.sources or arguments.build))
    with analysing(settings, compilations) as analysis:
        whole = all_verdicts(analysis, store)
    result = tailor(whole, analysis.program, settings)
    by_id = chances(result.obligations)
    unknown = [each for each in result.obligations if each.verdict is Verdict.UNKNOWN and not each.is_excused]
    suffix = arguments.file.suffix[1:] if arguments.file else ""
    layout = arguments.layout or (suffix if suffix in _LAYOUTS else "text")
    with open_output(arguments.file) as out:
        write_ranking(sorted(unknown, key=lambda each: by_id[each.id]), by_id, layout, out, settings.all)
    return 0
