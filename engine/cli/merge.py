"""pathproof merge"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pathproof.measure.recordings import check_runs, merge_runs
from pathproof.measure.store import DEFAULT_NAME, Store
from pathproof.wording import counted

EXAMPLES = """
    pathproof merge shard-1/.pathproof shard-2/.pathproof && pathproof report
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("stores", nargs="+", type=Path, metavar="STORE", help="a store to add to this project's own")


def run(arguments: Namespace) -> int:
    stores = [Store(each / DEFAULT_NAME if (each / DEFAULT_NAME).is_dir() else each) for each in arguments.stores]
    for store in stores:
        store.check()
        check_runs(store)
    target = Store.find().create()
    for store in stores:
        target.adopt_builds(store)
        merge_runs(store, target)
    print(f"pathproof: merged {counted(len(stores), 'store')}", file=sys.stderr)
    return 0
