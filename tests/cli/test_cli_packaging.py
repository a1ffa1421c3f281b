import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_wheel_would_hold_every_package():
    """An editable install finds an unlisted package, so nothing else would notice."""
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    found = {
        ".".join((name, *marker.parent.relative_to(ROOT / folder).parts))
        for name, folder in setup["package-dir"].items()
        for marker in (ROOT / folder).rglob("__init__.py")
    }
    assert found == set(setup["packages"])
