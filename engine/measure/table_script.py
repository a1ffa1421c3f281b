"""The script that `pathproof run` leaves in the store, with which a test has the table of routes made."""

import json
import os
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pathproof.cli.main import guarded
from pathproof.files import locked
from pathproof.measure.shims import python_command
from pathproof.measure.store import Store
from pathproof.measure.wrapper import INSIDE_VARIABLE
from pathproof.options import Options


def script_for(store: Store, options: Options) -> bytes:
    given = json.dumps(asdict(options), default=lambda path: str(path.absolute()))
    command = python_command("-m", __name__, str(store.folder), given)
    # A test may run with any environment, and the compiler must see the one that it built in.
    kept = (name for name in ("PATH", "CPATH", "C_INCLUDE_PATH", "PYTHONPATH") if name in os.environ)
    variables = shlex.join([*(f"{name}={os.environ[name]}" for name in kept), f"{INSIDE_VARIABLE}=1"])
    return os.fsencode(
        f"#!/bin/sh\ncd {shlex.quote(str(Path.cwd()))} && exec /usr/bin/env -i {variables} {command} </dev/null >&2\n"
    )


def _make_table(folder: str, given: str) -> int:
    from pathproof.analysis import Analysis
    from pathproof.measure.table import plans_of, write_table

    store = Store(Path(folder))
    fields: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in json.loads(given).items()
    }
    fields["rules"] = tuple(map(Path, fields["rules"]))
    with locked(store.measure / "table.lock"):
        while not store.table.exists():
            before, compilations = _stamps(store), store.compilations()
            analysis = Analysis(compilations, Options(**fields))
            routes = (route for each in analysis.routes.values() for route in each)
            plans = plans_of(analysis.program, compilations, store)
            write_table(analysis.program, routes, analysis.criteria, plans, store)
            if _stamps(store) != before:  # A parallel build has compiled something meanwhile.
                store.table.unlink(missing_ok=True)
    return 0


def _stamps(store: Store) -> list[tuple[Path, int]]:
    return [(file, file.stat().st_mtime_ns) for file in store.build_files()]


def main() -> None:
    sys.exit(guarded(lambda: _make_table(*sys.argv[1:])))


if __name__ == "__main__":
    main()
