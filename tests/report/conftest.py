from contextlib import chdir
from copy import deepcopy
from pathlib import Path

import pytest
from command_line import GAUGE, Outcome, pathproof, project, write

from pathproof.analysis import Analysis
from pathproof.model import Verdict
from pathproof.report.publish import publish
from pathproof.settings import Settings

__all__ = ["pathproof", "project"]

CRITERIA = ("all-nodes", "all-conditions", "all-uses")
# What gauge(0, &result) runs.
LINES_RUN = {3, 5, 6, 10, 14, 15}


@pytest.fixture(scope="session")
def gauge_analysis(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("gauge")):
        settings = Settings(sources=(write("gauge.c", GAUGE),), criteria=CRITERIA, jobs=1)
        analysis = Analysis(settings.compilations(), settings.options)
        assert analysis.result.patterns
    return analysis


@pytest.fixture
def result(gauge_analysis):
    return deepcopy(gauge_analysis.result)


@pytest.fixture
def measured(result):
    """The same result, after one test."""
    result.measured = CRITERIA
    for each in result.obligations:
        if all(step.line in LINES_RUN and step.outcome != "true" for step in each.steps):
            each.verdict, each.tests = Verdict.COVERED, ("test_low",)
    return result


@pytest.fixture
def branch(result):
    def find(text, outcome):
        [found] = [
            each
            for each in result.obligations
            if each.criterion == "all-conditions" and (each.start.text, each.start.outcome) == (text, outcome)
        ]
        return found

    return find


@pytest.fixture
def report(result, gauge_analysis, project, capsys):
    """Publishes the result as it now stands."""

    def run(format="text", output=None, **settings):
        chosen = Settings(format=format, output=output and Path(output), **settings)
        status = publish(result, gauge_analysis, chosen)
        return Outcome(status, *capsys.readouterr())

    return run
