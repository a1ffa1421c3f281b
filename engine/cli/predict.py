"""pathproof predict"""

from argparse import ArgumentParser, Namespace

from pathproof.cli.progress import analysing
from pathproof.cli.questions import add_output_options, answer_file, layout_of, program_in_question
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
    add_output_options(add, _LAYOUTS)
    add("--all", action="store_true", default=None, help="in text, list the middle of the ranking too")


def run(arguments: Namespace) -> int:
    from pathproof.model import Verdict
    from pathproof.predict import chances
    from pathproof.predict.output import write_ranking
    from pathproof.report.publish import tailor
    from pathproof.verdicts import all_verdicts

    settings = settings_of(arguments)
    destination = answer_file(arguments.file)
    compilations, store = program_in_question(arguments, settings)
    with analysing(settings, compilations) as analysis:
        whole = all_verdicts(analysis, store)
    result = tailor(whole, analysis, settings)
    by_id = chances(result.obligations)
    unknown = [each for each in result.obligations if each.verdict is Verdict.UNKNOWN and not each.is_excused]
    unknown.sort(key=lambda each: by_id[each.id])
    with destination as out:
        write_ranking(unknown, by_id, layout_of(arguments, _LAYOUTS), out, settings.all)
    return 0
