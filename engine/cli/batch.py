"""pathproof batch"""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

from pathproof.cli.shared import add_jobs_option, add_scheduler_option
from pathproof.facts.errors import UserError
from pathproof.settings import Settings
from pathproof.wording import counted, printable

EXAMPLES = """
    pathproof batch nightly.toml > results.jsonl
    pathproof batch nightly.toml --scheduler tcp://scheduler:8786

    where nightly.toml holds a table like this for each job:
        [[job]]
        name = "parser"
        sources = ["parser/src"]
        flags = ["-Iparser/include"]
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path, metavar="MANIFEST", help="a TOML file of [[job]] tables")
    add_jobs_option(parser.add_argument)
    add_scheduler_option(parser, "the jobs")
    parser.add_argument("--restart", action="store_true", help="forget what an unfinished run of this batch has done")


def run(arguments: Namespace) -> int:
    from pathproof.batch.journal import Journal
    from pathproof.batch.manifest import read_manifest
    from pathproof.batch.runner import Runner

    cores = arguments.jobs or Settings().jobs
    jobs = read_manifest(arguments.manifest, cores)
    journal = Journal(arguments.manifest)
    if arguments.restart:
        journal.discard()
    failed = 0
    runner = Runner(arguments.manifest.absolute().parent, journal, cores, arguments.scheduler)
    with closing(runner.run(jobs)) as records:
        for number, record in enumerate(records, 1):
            print(json.dumps(record), flush=True)
            failed += record["status"] == "error"
            print(printable(f"pathproof: [{number}/{len(jobs)}] {record['name']}: {_outcome(record)}"), file=sys.stderr)
    if failed:
        print(
            f"pathproof: {failed} of {counted(len(jobs), 'job')} failed; a new run repeats only those", file=sys.stderr
        )
        return 1
    journal.discard()
    return 0


def _outcome(record: dict[str, Any]) -> str:
    if "error" in record:
        return str(UserError(**record["error"])).replace("pathproof: ", "").replace("\n", "; ")
    return "done earlier" if "resumed" in record else "ok"
