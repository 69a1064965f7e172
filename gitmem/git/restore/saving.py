"""The snapshot that undoes a restore: all that the restore will touch, exactly as it is."""

import stat
from dataclasses import replace

from gitmem.errors import GitmemError
from gitmem.git import lfs
from gitmem.git.repo import Repo
from gitmem.git.restore.plan import Plan, is_folder, is_submodule, parents_of
from gitmem.git.snapshot import RefMoves, Snapshot, SnapshotStore
from gitmem.git.worktree import (
    MAX_FILE_BYTES,
    FileState,
    exact_on_disk,
    size_on_disk,
    uncommitted,
)


class LocalState:
    """The files that are here now. Making one raises if the plan replaces what it cannot save."""

    def __init__(self, repo: Repo, plan: Plan) -> None:
        self._repo, self._root, self._plan = repo, repo.require_worktree(), plan
        self._changes = uncommitted(repo.git)  # gains the ignored and hidden files in the way
        self._unchanged: dict[str, FileState] = {}
        head = repo.location.head()[1]
        tree = repo.objects.tree_of(head) if head else None
        for path in sorted(plan.paths()):
            base = repo.objects.entry(tree, path) if tree else None
            self._add(path, replace(plan.old_index.get(path, FileState()), base=base))

    def save(self, snapshots: SnapshotStore, name: str, refs: RefMoves, about: bytes) -> Snapshot:
        """Save the snapshot that undoes the restore, and return it.

        It has the other local changes too, so that it stands for the whole working tree.
        """
        with snapshots.writing():
            snapshot = snapshots.capture(self._changes)
            snapshot.files |= self._unchanged
            snapshots.add_exact_bytes(
                {path: s for path, s in snapshot.files.items() if not self._git_has(path, s)}
            )
            snapshot.refs, snapshot.folders, snapshot.about = refs, self._folders(), about
            snapshots.save(snapshot, name)
        return snapshot

    def _add(self, path: str, state: FileState) -> None:
        changes = self._changes
        on_disk = self._plan.old_blobs.get(path)
        if is_submodule(state.base) or is_submodule(state.staged):
            # Switching back restores its entry, and its folder is never touched.
            if state.staged != state.base or on_disk:
                raise _cannot_save(path, "a submodule")
            return
        if path in changes.left_out and on_disk:
            raise _cannot_save(path, changes.left_out[path])
        committed = state.base.id if state.base else None
        is_changed = state.staged != state.base or state.intent_to_add or path in changes.files
        if not is_changed and on_disk in (None, committed):
            self._unchanged[path] = replace(state, work=state.base if on_disk else None)
            return
        sizes = [size_on_disk(self._root, path) or 0]
        if state.staged and state.staged != state.base:
            sizes.append(self._repo.objects.size(state.staged.id))
        if max(sizes) > MAX_FILE_BYTES:
            raise _cannot_save(path, "over 10 MiB")
        changes.files[path] = state

    def _git_has(self, path: str, state: FileState) -> bool:
        """Return whether it is a large file whose very bytes are committed, and need no copy."""
        if not state.work or (size_on_disk(self._root, path) or 0) <= MAX_FILE_BYTES:
            return False
        committed = self._repo.objects.read_small(state.work.id, lfs.MAX_POINTER_BYTES)
        if pointer := lfs.pointer_in(committed):
            is_stored = lfs.LfsStore(self._repo).has(pointer)
            return is_stored and lfs.oid_of(self._root / path) == pointer.oid
        exact = exact_on_disk(self._root, path, self._repo.id_format)
        return bool(exact and exact.blob == state.work.id)

    def _folders(self) -> dict[str, int]:
        plan, root = self._plan, self._root
        touched = plan.emptied | {folder for path in plan.paths() for folder in parents_of(path)}
        present = (folder for folder in sorted(touched) if is_folder(root, folder))
        return {folder: stat.S_IMODE((root / folder).stat().st_mode) for folder in present}


def differs_from_head(state: FileState) -> bool:
    """Return whether a saved path had something that checking out HEAD would not bring back."""
    if state.intent_to_add or state.staged != state.base:
        return True
    if state.work != state.base:
        return bool(state.work) or "skip-worktree" not in state.flags
    return bool(state.exact and state.work and state.exact.blob != state.work.id)


def _cannot_save(path: str, why: str) -> GitmemError:
    return GitmemError(
        f"{path} would be replaced, and no snapshot can hold it ({why}).",
        "Move it away or commit it, then restore. Nothing was changed.",
    )
