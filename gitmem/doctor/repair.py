"""Mending the branch itself. Each repair adds to history or points at it; none drops a commit."""

from gitmem.errors import GitError, InvalidError
from gitmem.git import dirs, history
from gitmem.git.remotes import find_remote
from gitmem.index.follow import read_manifest
from gitmem.records import manifest
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction


def last_known_commit(store: Store) -> str | None:
    """Return the furthest commit that the branch is known to have reached."""
    repo, location = store.repo, store.repo.location
    remote = find_remote(repo)
    seen = [
        *(commit for commit, _ in location.reflog(location.store_ref)[-1:]),
        store.index.database.last_commit(),
        location.read_ref(remote.tracking_ref) if remote else None,
        dirs.read_packed_ref(str(location.common_dir), location.store_ref),
    ]
    best = None
    for commit in seen:
        if not commit or not repo.objects.has(commit):
            continue
        if not best or history.is_ancestor(repo.git, best, commit):
            best = commit
    return best


def restore_ref(store: Store, commit: str) -> None:
    """Point a missing or damaged branch at the commit."""
    location = store.repo.location
    with store.locked():
        try:
            location.read_ref(location.store_ref)
        except GitError:
            location.overwrite_damaged_ref(location.store_ref, commit)
        else:
            store.publish(None, commit, "doctor")  # only creates; a branch that is there stays


def restore_manifest(store: Store) -> None:
    """Commit the last readable gitmem.yaml on top."""
    objects = store.repo.objects
    with store.locked():
        tx = Transaction(store, "doctor", store.tip())
        tx.summary = f"restore {manifest.PATH}"
        for commit in history.log(store.repo.git, store.tip(), "--", manifest.PATH):
            try:
                read_manifest(objects, commit.id)
            except InvalidError:
                continue
            tx.changes[manifest.PATH] = objects.entry(objects.tree_of(commit.id), manifest.PATH)
            tx.commit()
            return
    raise InvalidError(
        f"No commit on the branch has a readable {manifest.PATH}.",
        "If it is not gitmem's, rename it with `git branch -m` and run `gitmem init`.",
    )
