"""Gets the store ready for one `pathproof run`, without harm to any other that is under way."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from pathproof.facts.compilation import display_path
from pathproof.facts.errors import UserError
from pathproof.files import locked, write_whole
from pathproof.measure.store import TABLE_SCRIPT, Probes, Store
from pathproof.measure.table_script import script_for
from pathproof.options import Options


@contextmanager
def measuring(store: Store, options: Options, probes: Probes, is_fresh: bool) -> Iterator[None]:
    """Runs share the store, unless one would forget what another records, or change the routes that it follows."""
    script, script_file = script_for(store, options), store.folder / TABLE_SCRIPT
    with (store.measure / "running.lock").open("a+") as running:
        with locked(store.measure / "starting.lock"):
            try:
                fcntl.flock(running, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if is_fresh:
                    raise _busy(store, "--fresh would forget what it records") from None
                if probes is Probes.ROUTES and script_file.read_bytes() != script:
                    raise _busy(store, "it follows routes under other options") from None
            else:
                if is_fresh:
                    _forget_runs(store)
                write_whole(script_file, script, 0o777)
                store.table.unlink(missing_ok=True)
            fcntl.flock(running, fcntl.LOCK_SH)
        yield


def _busy(store: Store, harm: str) -> UserError:
    remedy = "wait for it, or give this run its own $PATHPROOF_DIR and `pathproof merge` afterwards"
    cause = f"another `pathproof run` is using the store, and {harm}"
    return UserError("store-busy", cause, remedy, display_path(store.folder))


def _forget_runs(store: Store) -> None:
    """All at once, even if this process dies."""
    forgotten = store.measure / "forgotten"
    shutil.rmtree(forgotten, ignore_errors=True)
    if store.runs.exists():
        store.runs.rename(forgotten)
        shutil.rmtree(forgotten)
