"""Lists the obligations of C text, without proving them."""

from pathlib import Path

from pathproof import obligations, routes
from pathproof.analysis import Analysis
from pathproof.facts.compilation import Compilation
from pathproof.options import Options

EXAMPLES = Path(__file__).parents[2] / "examples"


def analysis_of(text, *criteria, **options):
    source = Path("subject.c").absolute()
    source.write_text(text)
    return Analysis([Compilation(source, Path.cwd(), ("cc",))], Options(criteria=criteria, **options))


def listed(analysis):
    """The obligations, and the routes that they name."""
    database = analysis.database
    database.prefetch([*routes.RELATIONS, *obligations.RELATIONS])
    named = routes.read_routes(database)
    return obligations.read_obligations(database, named, analysis.steps, analysis.criteria, ()), named


def outline(obligation):
    """The lines of the steps of an obligation in a JSON report, each with the first letter of its outcome."""
    return " ".join(f"{step['line']}{step.get('outcome', '')[:1].upper()}" for step in obligation["steps"])
