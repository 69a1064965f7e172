"""Making the personal store's repository and its first commit."""

import os
from pathlib import Path

from gitmem import system
from gitmem.errors import NotFoundError
from gitmem.git.dirs import BRANCH
from gitmem.git.ids import SHA1
from gitmem.git.private import init_bare
from gitmem.local import receipts
from gitmem.records.manifest import Manifest
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction


def initialize(path: Path) -> None:
    """Make a bare repository that only its user can read, and start a store in it."""
    receipts.require_own_process()
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with system.exclusive_lock(path.parent / "personal.lock"):
            # The same on every machine, whatever its git's default, so that they can share it.
            init_bare(path, SHA1, "-b", BRANCH)
    except OSError as error:
        raise NotFoundError(
            f"Cannot make the personal store in {path}: {error.strerror}.",
            "Set XDG_DATA_HOME to a folder that you can write to.",
        ) from None
    store = Store(path, None, print)
    with store.locked():
        tx = Transaction(store, "init", None)
        tx.summary = "start the personal store"
        tx.put_manifest(Manifest(store_id=os.urandom(12).hex(), personal="true"))
        tx.commit()
