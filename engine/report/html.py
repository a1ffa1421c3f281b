"""A static site: an overview, and a viewer that loads one part of the source at a time."""

import json
from collections import Counter
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pathproof.facts.errors import UserError
from pathproof.facts.program import Program
from pathproof.files import write_whole
from pathproof.model import NOWHERE, Result, Step
from pathproof.report.coverage import coverage_by_criterion, coverage_of, grouped, measured_obligations, percent, share
from pathproof.report.html_parts import Parts
from pathproof.report.phrases import describe_contradiction, describe_excuse, describe_unlisted, steps_to_show
from pathproof.wording import counted, printable

_SIGNATURE = b'<meta name="generator" content="pathproof">'


def check_folder(folder: Path) -> None:
    index = folder / "index.html"
    taken = [name for name in ("index.html", "source.html", "assets", "parts") if (folder / name).exists()]
    if taken and not (index.is_file() and _SIGNATURE in index.read_bytes()):
        cause = f"it holds {taken[0]}, which pathproof did not write"
        raise UserError("bad-output", cause, "give -o another folder", str(folder))


def write_html(result: Result, program: Program, folder: Path) -> Path:
    """Gives the path of the first page."""
    environment = Environment(
        loader=PackageLoader("pathproof.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(percent=percent, quoted=_quoted, counted=counted, thousands="{:,}".format)
    environment.globals.update(
        link=_link, share=share, describe_unlisted=describe_unlisted, result=result, title=Path.cwd().name
    )
    environment.globals.update(describe_contradiction=describe_contradiction, describe_excuse=describe_excuse)
    for page, values in (("index.html", _overview(result)), ("source.html", {})):
        # Half an index may lack its signature, and then the folder would never be written again.
        write_whole(folder / page, environment.get_template(page).render(values).encode())
    for name in ("assets", "parts"):
        (folder / name).mkdir(exist_ok=True)
    for asset in (files("pathproof.report") / "templates").iterdir():
        if asset.name.endswith((".js", ".css")):
            (folder / "assets" / asset.name).write_bytes(asset.read_bytes())
    for old in (folder / "parts").glob("[0-9]*.js"):
        old.unlink()
    parts = Parts(result, program)
    _write_data(folder, "index", parts.index())
    for number in range(len(parts.starts)):
        _write_data(folder, str(number), parts.part(number))
    return folder / "index.html"


def _write_data(folder: Path, name: str, data: object) -> None:
    """As a script, since a page opened from a disk may not fetch."""
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    (folder / "parts" / f"{name}.js").write_text(f'received("{name}", {text});\n')


def _quoted(text: str) -> Markup:
    """Explanations put source text between backticks."""
    pieces = enumerate(printable(text).split("`"))
    return Markup().join(Markup("<samp>{}</samp>").format(piece) if index % 2 else piece for index, piece in pieces)


def _link(step: Step, **item: str) -> str:
    return "source.html#" + urlencode({"file": printable(step.file), "line": step.line, **item}, safe="/")


def _overview(result: Result) -> dict[str, object]:
    obligations = measured_obligations(result) if result.measured else result.obligations
    by_file = grouped(obligations, lambda each: each.start.file)
    by_function = grouped(obligations, lambda each: (each.start.file, each.function))
    settled, excused = result.settled_by(), result.excused_by()
    return {
        "criteria": coverage_by_criterion(result),
        "files": [(NOWHERE._replace(file=file, line=1), coverage_of(own)) for file, own in sorted(by_file.items())],
        "functions": [
            (name, min(each.start for each in own), coverage_of(own)) for (_, name), own in sorted(by_function.items())
        ],
        "patterns": [
            (each, (NOWHERE, *steps_to_show(each, settled[each.id]))[-1], len(settled[each.id]))
            for each in result.patterns.values()
        ],
        "causes": Counter(each.cause for each in result.patterns.values()).most_common(),
        "excuses": [(each, excused[each.id]) for each in result.excuses.values()],
        "contradictions": [each for each in result.obligations if each.is_contradicted],
    }
