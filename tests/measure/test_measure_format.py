"""What users have stored must open whole. format_1/ was written by commit b9f1c96: never write it again.

If this fails, the numbering of points, the keys of probes, or the ids and fingerprints of excuses have changed.
"""

import json
import shutil
from pathlib import Path

from command_line import write

KEPT = Path(__file__).with_name("format_1")
CRITERIA = ("-c", "all-conditions", "-c", "all-uses", "-c", "int-all-uses", "-c", "all-du-paths")


def test_coverage_and_excuses_of_format_1_open_whole(pathproof, project):
    shutil.copytree(KEPT, project, dirs_exist_ok=True)
    kept = json.loads((KEPT / "store.json").read_text())
    for name, text in kept["texts"].items():
        write(f".pathproof/{name}", text)
    for name, recording in kept["recordings"].items():
        with write(f".pathproof/{name}", "").open("wb") as out:
            out.truncate(recording["size"])
            for offset, digits in (each.split(":") for each in recording["bytes"].split()):
                out.seek(int(offset))
                out.write(bytes.fromhex(digits))
    report = pathproof("report", *CRITERIA, "--format", "json").json
    for test, ids in kept["covered"].items():
        assert {each["id"] for each in report["obligations"] if test in each["tests"]} == set(ids.split())
    assert {each["id"] for each in report["obligations"] if each.get("excuse")} == set(kept["excused"].split())
    assert ([each["state"] for each in report["excuses"]], report["notices"]) == (["applied"] * 2, [])
