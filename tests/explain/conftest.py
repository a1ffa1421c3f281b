import shutil
from pathlib import Path

import pytest
from command_line import pathproof, project

__all__ = ["pathproof", "project"]


@pytest.fixture(autouse=True)
def packet(project):
    shutil.copy(Path(__file__).parents[2] / "examples" / "packet.c", project)
