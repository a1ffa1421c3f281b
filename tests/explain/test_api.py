import json
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import write

import pathproof as api


def test_importing_the_package_loads_no_solver():
    script = "import sys, pathproof; pathproof.UserError; print({'z3', 'clingo', 'networkx'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_every_exported_name_exists():
    assert [getattr(api, name).__name__ for name in api.__all__] == api.__all__
    assert not hasattr(api, "analyse")


def test_it_reports_what_the_command_does_even_after_explaining(pathproof):
    write("pathproof.toml", 'criteria = ["all-conditions"]\nentries = "gauge"')
    project = api.analyze([Path("gauge.c"), "packet.c"], entries=["gauge", "frame_size"])
    assert project.explain("gauge.c:7:true").functions == ("gauge",)
    assert project.check_path("packet.c:9:true").patterns
    project.write_report("report.json")
    words = "analyze gauge.c packet.c --entry gauge --entry frame_size --format json"
    assert json.loads(Path("report.json").read_text()) == pathproof(*words.split()).json


@pytest.mark.parametrize(
    ("keywords", "slug"),
    [({"effort": "max"}, "usage"), ({"critera": "mcdc"}, "usage"), ({"criteria": "all"}, "unknown-criterion")],
)
def test_bad_arguments_are_refused_at_once(keywords, slug):
    with pytest.raises(api.UserError) as caught:
        api.analyze("gauge.c", **keywords)
    assert (caught.value.slug, caught.value.file) == (slug, None)


def test_a_misspelt_filter_is_no_empty_answer():
    project = api.analyze("gauge.c")
    with pytest.raises(api.UserError, match="not analysed"):
        project.obligations("mcdc")
    with pytest.raises(ValueError, match="infeasable"):
        project.obligations(verdict="infeasable")


def test_a_stored_proof_is_explained_without_the_program(project):
    known = api.analyze("gauge.c", criteria="all-conditions")
    [dead] = known.obligations(verdict="infeasible")
    fresh = api.analyze("gauge.c", criteria="all-conditions")
    assert fresh.explain(dead) == known.explain(dead)
    assert "program" not in vars(fresh.analysis)
