"""What this machine can compile with."""

import shutil
import subprocess
from functools import cache

import pytest


@cache
def works(*command):
    source = b"#include <errno.h>\n#include <stdio.h>\nint main(void) { return 0; }"
    arguments = [*command, "-xc", "-", "-o", "/dev/null"]
    return (
        bool(shutil.which(command[0])) and not subprocess.run(arguments, input=source, capture_output=True).returncode
    )


def compiler(text):
    """The words of a compiler command. Skips the test if it is missing."""
    if not works(*text.split()):
        pytest.skip(f"needs {text}")
    return tuple(text.split())
