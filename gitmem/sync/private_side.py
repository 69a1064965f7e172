"""Syncing a project's private side between its user's machines.

It goes only to the remote of the personal store, on a branch that is named after the project's id.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from gitmem import system
from gitmem.errors import GitError, IdFormatError, InvalidError
from gitmem.git import history, ids
from gitmem.git.dirs import PRIVATE_REF
from gitmem.git.remote import Remote, Update
from gitmem.git.remotes import FOLLOW_KEY, REMOTE_KEY, SHA256_KEY, find_own_remote, remote_at
from gitmem.index.follow import read_manifest
from gitmem.outgoing.gate import Gate
from gitmem.purge.eraser import Eraser
from gitmem.records.ids import digest
from gitmem.store.personal import Personal
from gitmem.store.store import Store
from gitmem.store.tree_merge import TreeMerge, check_paths

_FETCHED = "refs/gitmem/fetched-private"
_LAST_BRANCH = "followed"  # a file in the state folder
_ATTEMPTS = 10


def personal_remote(store: Store) -> tuple[Store, Remote] | None:
    """Return the personal store and its remote, if a project's private side goes there."""
    if store.is_personal or store.repo.location.is_local:
        return None
    personal = Personal(store).to_read()
    remote = personal and find_own_remote(personal.repo, store.repo.id_format)
    return (personal, remote) if personal and remote else None


def refuse_other_branches(remote: Remote) -> None:
    """Raise if the remote has any branch but private sides: it may be a team's."""
    if any(not ref.startswith(f"{PRIVATE_REF}/") for ref in remote.refs("refs/heads/*")):
        raise InvalidError(
            f"{remote.label} is named as your own remote, but it has other branches.",
            "Name an empty, private repository with "
            "`gitmem config --global sync.sha256-remote URL`. Nothing was sent there.",
        )


@contextmanager
def taking_sha256_remote(store: Store, personal: Store, remote: Remote) -> Iterator[None]:
    """Make it the user's remote for SHA-256 projects, if it turns out to be in that format.

    Where that is git's default, the one remote that a user makes cannot hold the personal store.
    """
    try:
        yield
    except (GitError, InvalidError) as error:
        if store.repo.id_format != ids.SHA256 or not (
            isinstance(error, IdFormatError)
            or ids.SHA256 in map(ids.format_of, remote.refs().values())
        ):
            raise
        refuse_other_branches(remote)
        config = personal.repo.config()
        config.set(SHA256_KEY, remote.address)
        config.set(REMOTE_KEY, None)
        store.notify(
            f"{remote.label} has SHA-256 ids, so it is now your sync.sha256-remote. Your personal "
            "store and SHA-1 projects need a SHA-1 one, as `gitmem config --global sync.remote`."
        )


def is_following(store: Store) -> bool:
    """Return whether work goes there by itself, by this clone's setting or the personal store's."""
    config = store.repo.config()
    if not config.get(FOLLOW_KEY) and (personal := Personal(store).to_read()):
        config = personal.repo.config()
    return config.flag(FOLLOW_KEY)


class PrivateExchange:
    """One sync of the private side with the personal store's remote."""

    def __init__(
        self, store: Store, personal: Store, remote: Remote, *, allow_secrets: bool = False
    ) -> None:
        self._store, self._private = store, store.repo.private
        self._remote = for_private_git(store, personal, remote)
        self._gate = Gate(store, self._remote, allow_secrets=allow_secrets)
        self._ref = f"{PRIVATE_REF}/{digest(store.index.manifest().store_id)[:16]}"
        self.received = self.sent = 0  # commits
        self.is_forced = False

    def count_unsent(self) -> int:
        """Return how many commits a sync would send. It raises what the gate would."""
        if not (tip := self._store.private_tip()):
            return 0
        theirs = self._remote.refs(self._ref).get(self._ref)
        self._gate.check(Update(self._ref, tip, is_private=True))
        known = [f"^{theirs}"] if theirs and self._private.has(theirs) else []
        return history.count(self._private.git, tip, *known)

    def run(self, eraser: Eraser, *, push: bool) -> None:
        """Fetch, merge and push.

        A branch from before the store's id changed is merged and deleted.
        """
        with system.exclusive_lock(self._store.folder / "following.lock"):
            earlier = self._earlier_branch()
            earlier_tip = self._receive(earlier, eraser)[0] if earlier else None
            self._exchange(eraser, push=push)
            if push:
                if earlier_tip:
                    self._gate.push(Update(earlier, "", earlier_tip))
                system.write_durably(self._store.folder / _LAST_BRANCH, self._ref.encode())

    def _exchange(self, eraser: Eraser, *, push: bool) -> None:
        for _ in range(_ATTEMPTS):
            theirs, clean = self._receive(self._ref, eraser)
            tip = self._store.private_tip()
            if not push or not tip or tip == theirs:
                return
            replacing = theirs if clean != theirs else None
            self._gate.remote_has([theirs] if theirs else [])
            refusal = self._gate.push(Update(self._ref, tip, replacing, is_private=True))
            if refusal is None:
                self.sent = history.count(self._private.git, f"{clean}..{tip}" if clean else tip)
                self.is_forced = bool(replacing)
                return
            if self._remote.refs(self._ref).get(self._ref) == theirs:
                break
        raise GitError(
            f"{self._remote.label} refused your private records: {refusal}",
            "Let branches under gitmem/ be pushed there, also by force after a purge.",
        )

    def _receive(self, ref: str, eraser: Eraser) -> tuple[str | None, str | None]:
        """Merge that branch. Return its commit there, and that commit without what is purged."""
        theirs = self._remote.refs(ref).get(ref)
        ours = self._store.private_tip()
        if not theirs or theirs == ours:
            return theirs, theirs
        with self._private.unpruned():
            # Only a holder of this exchange's lock moves it, so a lock file is a killed one's.
            (self._private.folder / f"{_FETCHED}.lock").unlink(missing_ok=True)
            self._remote.fetch(f"+{ref}:{_FETCHED}")
            theirs = self._private.read_ref(_FETCHED) or theirs
            clean = eraser.purged_private_commit(theirs, ours or None)
            self._private.set_ref(_FETCHED, clean)
        self._merge(clean)
        self._private.update_refs([f"delete {_FETCHED}"])
        return theirs, clean

    def _merge(self, theirs: str) -> None:
        store, git, objects = self._store, self._private.git, self._private.objects
        with store.locked():
            ours = store.private_tip()
            if ours and history.is_ancestor(git, theirs, ours):
                return
            if not read_manifest(objects, theirs).private:
                raise InvalidError(
                    f"The branch for this project on {self._remote.label} has no private records.",
                    "Delete that branch there, and sync again. Nothing was changed.",
                )
            new = theirs
            if ours and not history.is_ancestor(git, ours, theirs):
                check_paths(objects, ours, theirs, self._remote.label)
                changes = TreeMerge(self._private).changes(ours, theirs)
                tree = objects.write_tree(objects.tree_of(ours), changes)
                message = f"sync merge\n\nGitmem-Op: sync.merge\nGitmem-Clone: {store.clone_id}\n"
                identity = store.repo.config().identity()
                new = objects.write_commit(tree, [ours, theirs], message, identity)
            store.publish(ours or None, new, "sync", PRIVATE_REF)
            self.received += history.count(git, f"{ours}..{theirs}" if ours else theirs)

    def _earlier_branch(self) -> str:
        """Return the branch of the last exchange, if a merge has changed the store's id since."""
        with suppress(FileNotFoundError):
            last = (self._store.folder / _LAST_BRANCH).read_text(errors="replace")
            if last != self._ref and last.startswith(f"{PRIVATE_REF}/"):
                return last
        return ""


def for_private_git(store: Store, personal: Store, remote: Remote) -> Remote:
    """Return the same remote, reached from private.git with the personal store's settings.

    It raises if that is one of the project's, which others may read and write.
    """
    config = store.repo.config()
    for address in filter(None, (*config.remotes(), config.get(REMOTE_KEY))):
        if remote_at(store.repo, config, address).push_side().is_same_as(remote.push_side()):
            raise InvalidError(
                f"{remote.label} is named as your own remote, but it is this project's.",
                "Name an empty, private repository with `gitmem config --global sync.remote URL`.",
            )
    address = remote.address
    if remote.named:
        address = remote.git.text("remote", "get-url", "--push", "--", address)
    settings = f"include.path={personal.repo.location.common_dir / 'config'}"
    git = store.repo.private.git.using("-c", settings)
    return replace(remote, git=git, address=address, named=False)
