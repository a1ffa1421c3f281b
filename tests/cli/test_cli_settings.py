from pathlib import Path

import pytest
from command_line import write

from pathproof.facts.errors import UserError
from pathproof.settings import load_settings
from pathproof.settings_scope import Scope


def test_the_command_line_wins_key_by_key(project):
    write("pathproof.toml", 'entry = "main"\neffort = "high"\nflags = "-Ia \'-DB=c d\'"\nfail-under = 90\n')
    settings = load_settings({"effort": "low"})
    assert (settings.options.entries, settings.options.effort) == (("main",), "low")
    assert (settings.flags, settings.fail_under) == (("-Ia", "-DB=c d"), 90)


def test_another_format_does_not_overwrite_the_projects_report(project):
    write("pathproof.toml", 'format = "sarif"\noutput = "report.sarif"\n')
    assert load_settings({"format": "json"}).output is None


def test_paths_start_at_the_file(project):
    assert load_settings({}, write("ci/nightly.toml", 'sources = "src"')).sources == (Path("ci/src"),)


def test_a_file_from_windows_is_read(project):
    Path("pathproof.toml").write_bytes(b"\xef\xbb\xbfunit = true\r\nlimit = 9\r\n")
    assert (load_settings({}).unit, load_settings({}).limit) == (True, 9)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("\ncriterea = []", ":2: note: did you mean `criteria`"),
        ('\n\nunit = "yes"', ":3: note: make it true or false"),
        ("jobs = true", "a whole number"),
        ('effort = "max"', "low, normal, high"),
        ("entry = [1]", "a list of texts"),
        ('entry = "a"\nentries = ["b"]', "given twice"),
        ("\nentry = main", ":2:9: error: this is not TOML"),
        ("[tool.pathproof]", ":1: error: unknown key `tool`"),
    ],
)
def test_a_bad_setting_names_its_line(project, text, complaint):
    write("pathproof.toml", text)
    with pytest.raises(UserError, match=complaint):
        load_settings({})


@pytest.mark.parametrize("pattern", ["vendor", "vendor/", "./vendor", "vendor/*", "*/z.c", "**/vendor/**", "*.c"])
def test_ways_to_name_a_file(pattern):
    assert Scope(exclude=(pattern,)).excludes("vendor/lib/z.c")
    assert not Scope(exclude=(pattern,)).excludes("vendored/y.h")


def test_exclude_skips_a_file_and_include_narrows_only_the_report(pathproof):
    write("win32/broken.c", "#include <windows.h>\n")
    write("lib/stop.c", "int stop(int x) { if (x) return 1; return 0; }\n")
    options = 'sources = ["."]\ncriteria = ["all-conditions"]\nexclude = ["win32"]\ninclude = ["lib"]\nfail-under = 99'
    write("pathproof.toml", options)
    found = pathproof("analyze", "--format", "json").json
    assert ({each["function"] for each in found["obligations"]}, found["patterns"]) == ({"stop"}, [])
    assert "[empty-scope]" in pathproof("analyze", "--include", "absent").err
