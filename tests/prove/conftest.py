import textwrap

import pytest

from pathproof.analysis import Analysis
from pathproof.facts.compilation import find_compilations
from pathproof.options import Options


@pytest.fixture
def analyse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(source, *, flags=(), store=None, **options):
        files = source if isinstance(source, dict) else {"unit.c": source}
        for name, text in files.items():
            (tmp_path / name).write_text(textwrap.dedent(text))
        compilations = find_compilations([tmp_path / name for name in files if name.endswith(".c")], None, flags)
        return Analysis(compilations, Options(**options), store=store)

    return run
