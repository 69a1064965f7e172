"""Starting to use gitmem in a repository, and stopping."""

import os
import shutil
from dataclasses import dataclass, field, replace

from gitmem.capture.githooks import GitHooks
from gitmem.errors import GitError, GitmemError
from gitmem.git.remote import REMOTE_KEY, checked_address, find_remote
from gitmem.git.repo import BRANCH, BRANCH_REF
from gitmem.index.follow import read_manifest
from gitmem.records.manifest import Manifest
from gitmem.resources import read_resource
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.sync.exchange import Exchange

_LOOKUP_TIMEOUT = 10  # seconds to learn whether the remote has the branch


@dataclass
class InitReport:
    outcome: str  # created, adopted or existing
    store_id: str
    records: int
    hooks_folder: str
    hooks_changed: list[str] = field(default_factory=list)


def init(store: Store, *, remote: str | None, hooks: bool) -> InitReport:
    repo = store.repo
    if remote:
        config = repo.config()
        config.set(REMOTE_KEY, checked_address(config, remote))
    outcome = "existing" if repo.location.read_ref(BRANCH_REF) else _start(store)
    report = InitReport(outcome, store.index.manifest().store_id, 0, "")
    report.records = sum(
        n for by_status in store.index.counts().values() for n in by_status.values()
    )
    if hooks:
        installer = GitHooks(repo)
        try:
            report.hooks_changed = [str(path) for path in installer.install()]
        except OSError as error:
            raise GitmemError(
                f"The store is ready, but the hooks were not installed: {error}.",
                "Make that folder writable and run `gitmem init` again, or pass --no-hooks.",
            ) from None
        report.hooks_folder = "" if installer.disabled else str(installer.folder)
        if report.hooks_changed and installer.in_working_tree:
            store.notify(
                "The hooks are in your working tree. They are safe to commit: gitmem's lines "
                "name no path, and do nothing for anyone who has not run `gitmem init`."
            )
        if installer.disabled:
            store.notify("core.hooksPath turns git's hooks off, so commits give no checkpoints.")
    return report


def uninstall(store: Store) -> list[str]:
    """Remove the hooks and the indexes. The branch, snapshots and settings stay."""
    changed = GitHooks(store.repo).uninstall()
    store.index.database.close()
    shutil.rmtree(store.index.database.folder, ignore_errors=True)
    return [str(path) for path in changed]


def _start(store: Store) -> str:
    repo = store.repo
    if repo.location.read_ref("refs/heads/gitmem"):
        raise GitmemError(
            f"A branch named `gitmem` exists, so git cannot also have {BRANCH}.",
            "Rename it with `git branch -m gitmem NEW_NAME`, then run `gitmem init` again.",
        )
    theirs = _remote_commit(store)
    with store.locked():
        if theirs:
            read_manifest(repo.objects, theirs)  # refuses a newer format before adopting it
            return "adopted" if store.publish(None, theirs, "init") else "existing"
        tx = Transaction(store, "init", None)
        tx.summary = "start the store"
        tx.put_manifest(Manifest(store_id=os.urandom(12).hex()))
        tx.changes["README.md"] = read_resource("templates/branch-readme.md").encode()
        return "created" if tx.commit() else "existing"


def _remote_commit(store: Store) -> str | None:
    """The remote's branch as it is now or, offline, as it was last fetched."""
    remote = find_remote(store.repo)
    if not remote:
        return None
    known = store.repo.location.read_ref(remote.tracking_ref)
    try:
        offered = replace(remote, timeout=min(remote.timeout, _LOOKUP_TIMEOUT)).refs(BRANCH_REF)
        return Exchange(store, remote).fetch() if offered else known
    except GitError as error:
        store.notify(
            f"{error.cause}\nCarrying on without it; `gitmem sync` will merge its records."
        )
        return known
