"""The steps of a restore, in order. Only the last one changes anything of the user's."""

import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from gitmem import system
from gitmem.errors import GitError, GitmemError
from gitmem.git.lfs import LfsStore
from gitmem.git.program import NO_HOOKS
from gitmem.git.repo import Repo
from gitmem.git.restore import UNDO_NOTE, Restored, lock_file, undo_command, work_folder
from gitmem.git.restore.destination import Destination
from gitmem.git.restore.merging import Merger
from gitmem.git.restore.plan import Plan, is_submodule, make_plan, parents_of
from gitmem.git.restore.render import Renderer
from gitmem.git.restore.saving import LocalState, differs_from_head
from gitmem.git.restore.swap import Swap, refuse_if_busy
from gitmem.git.snapshot import Snapshot, SnapshotStore
from gitmem.git.worktree import FileState, size_on_disk


@contextmanager
def restoring(repo: Repo, snapshots: SnapshotStore) -> Iterator["Restorer"]:
    """Lock the worktree for a restore, and yield its Restorer.

    One restore at a time runs in a worktree, and none while git is busy there.
    """
    repo.require_worktree()
    scratch = work_folder(repo.location)
    with system.exclusive_lock(lock_file(repo.location)):
        refuse_if_busy(repo)
        shutil.rmtree(scratch, ignore_errors=True)  # of one that was killed
        try:
            yield Restorer(repo, snapshots, scratch)
        except OSError as error:
            raise GitError(
                f"The restore failed: {error}", "Nothing was changed. Mend that and try again."
            ) from None
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


class Restorer:
    """One restore: it merges, plans, saves what is here, and then swaps the files."""

    def __init__(self, repo: Repo, snapshots: SnapshotStore, scratch: Path) -> None:
        self._repo, self._snapshots, self._scratch = repo, snapshots, scratch
        self._renderer = Renderer(repo, snapshots, scratch / "new")

    def restore(
        self,
        snapshot: Snapshot,
        goal: Destination,
        undo: str,
        record: Callable[[Snapshot], object],
        *,
        carried_on: Collection[str] = (),
        always_save: bool = False,
        about: bytes = b"",
    ) -> Restored:
        """Put HEAD at `goal`, and the snapshot's changes on top.

        What is here is first saved under the name `undo`, and `record` gets that snapshot, cut
        down to the local changes that are replaced. `carried_on` holds the paths on which this
        same work was later committed. Where the snapshot clashes with one, the commit stands.
        With `about`, the saved snapshot is a rewind point.
        """
        repo, head = self._repo, self._repo.location.head()
        merger = Merger(repo, self._snapshots)
        work = merger.onto(goal.commit, snapshot.files)
        overtaken = merger.conflicts.intersection(carried_on)
        work = _without(work, overtaken)

        self._store_lfs_content(snapshot)
        plan, local, missing = self._prepare(goal, work)
        lacking = {path for path in missing & work.keys() if work[path].work != work[path].base}
        if lacking:
            work = _without(work, lacking)
            plan, local, missing = self._prepare(goal, work)

        result = Restored(
            branch=goal.branch,
            commit=goal.commit,
            moved=head != (goal.branch, goal.commit),
            files=sorted(_restored_paths(work, plan, is_undo=snapshot.refs is not None)),
            conflicts=sorted(merger.conflicts & work.keys()),
            overtaken=sorted(overtaken),
            left_out=[f"{path} (its Git LFS content has not arrived)" for path in sorted(lacking)],
            pointers=sorted(missing),
            note=goal.note,
        )
        if not (plan.paths() or result.moved or goal.refs or goal.stashes or always_save):
            return result

        saved = local.save(self._snapshots, undo, goal.refs, about)
        paths = plan.paths()
        replaced = {p: s for p, s in saved.files.items() if p in paths and differs_from_head(s)}
        record(replace(saved, files=replaced, left_out={}))
        result.undo = undo
        result.saved = undo if replaced or always_save else ""

        self._store_staged_blobs(plan)
        self._swap(plan, head, goal, self._folders_to_keep(snapshot, plan), undo)
        return result

    def _prepare(
        self, goal: Destination, work: dict[str, FileState]
    ) -> tuple[Plan, LocalState, set[str]]:
        """Plan it, refuse if that would lose anything, and write the new files to one side."""
        plan = make_plan(self._repo, goal.commit, work)
        return plan, LocalState(self._repo, plan), self._renderer.render(plan)

    def _store_lfs_content(self, snapshot: Snapshot) -> None:
        for entry in snapshot.lfs.values():
            LfsStore(self._repo).add(self._snapshots.objects.read(entry.id))

    def _store_staged_blobs(self, plan: Plan) -> None:
        """Copy staged blobs to the user's repository, the only objects that its index may name."""
        code, private = self._repo.objects, self._snapshots.objects
        staged = (state.staged for state in plan.index.values())
        blobs = {entry.id for entry in staged if entry and not is_submodule(entry)}
        code.write_blobs([private.read(b) for b in blobs if not code.has(b) and private.has(b)])

    def _folders_to_keep(self, snapshot: Snapshot, plan: Plan) -> dict[str, int]:
        """Return the folders that an undone restore removed, unless a file takes their place."""
        root = self._repo.require_worktree()

        def will_be_a_file(path: str) -> bool:
            stays = size_on_disk(root, path) is not None and path not in plan.remove
            return stays or path in plan.write

        return {
            folder: mode
            for folder, mode in snapshot.folders.items()
            if not any(map(will_be_a_file, (folder, *parents_of(folder))))
        }

    def _swap(
        self,
        plan: Plan,
        head: tuple[str, str],
        goal: Destination,
        folders: dict[str, int],
        undo: str,
    ) -> None:
        swap = Swap(self._repo, plan, self._renderer.files, self._scratch)
        system.write_durably(self._scratch / UNDO_NOTE, undo.encode())
        try:
            swap.run(head, goal, folders)
        except (GitmemError, OSError) as error:
            cause = error.cause if isinstance(error, GitmemError) else error
            if swap.is_intact:
                hint = "Nothing was changed. Mend that and try again."
            else:
                hint = f"Nor could it be taken back. `{undo_command(undo)}` undoes it."
            raise GitError(f"The restore failed: {cause}", hint) from None
        (self._scratch / UNDO_NOTE).unlink()
        self._repo.git.using(*NO_HOOKS).detached().maybe("update-index", "-q", "--refresh")


def _without(files: dict[str, FileState], paths: set[str]) -> dict[str, FileState]:
    return {path: state for path, state in files.items() if path not in paths}


def _restored_paths(work: dict[str, FileState], plan: Plan, *, is_undo: bool) -> set[str]:
    """Return the paths to report as restored.

    An undo also has unchanged files, which count only if it rewrites them.
    """
    return work.keys() & plan.paths() if is_undo else set(work)
