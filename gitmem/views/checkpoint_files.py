"""The files of a checkpoint, and so of a handoff, each with its state."""

from contextlib import suppress
from typing import NamedTuple

from gitmem.checkpoints.checkpoints import MAX_LISTED
from gitmem.checkpoints.commit_links import readable
from gitmem.checkpoints.handoffs import WITHOUT_FILES
from gitmem.errors import GitError, InvalidError
from gitmem.frozen import frozen
from gitmem.git import history
from gitmem.git.changed_files import changed_files
from gitmem.git.snapshot import SnapshotStore
from gitmem.git.worktree import FileState
from gitmem.records.checkpoint import Checkpoint
from gitmem.store.store import Store


class ListedFile(NamedTuple):
    """A file of a checkpoint."""

    path: str
    state: str  # added, modified, deleted, untracked or left out; changed if no more is known
    detail: str = ""  # whether it is staged, or why it was left out


@frozen
class CheckpointFiles:
    """The files of a commit or a snapshot, and those that were left out of it."""

    files: list[ListedFile]
    is_here: bool  # whether this clone has the commit or snapshot, or only the record's list
    may_be_cut: bool = False  # whether that list is as long as a record allows
    stayed_behind: bool = False  # whether it is a handoff's that was made without its files


def files_of(store: Store, checkpoint: Checkpoint) -> CheckpointFiles:
    """Return the checkpoint's files from git, or else as its record lists them."""
    if checkpoint.title == WITHOUT_FILES:
        return CheckpointFiles([], is_here=False, stayed_behind=True)
    left_out = [*map(_left_out, checkpoint.left_out)]
    with suppress(GitError, InvalidError):  # what cannot be read is as good as absent
        if (files := _from_git(store, checkpoint)) is not None:
            return CheckpointFiles([*left_out, *sorted(files)], is_here=True)
    files = [ListedFile(path, "changed") for path in checkpoint.files]
    for change in checkpoint.changes:
        blob, _, path = change.partition(" ")
        files.append(ListedFile(path, "changed" if blob.strip("0") else "deleted"))
    is_cut = len(files) >= MAX_LISTED
    return CheckpointFiles([*left_out, *sorted(files)], is_here=False, may_be_cut=is_cut)


def _from_git(store: Store, checkpoint: Checkpoint) -> list[ListedFile] | None:
    git, snapshots = store.repo.git, SnapshotStore(store.repo)
    if checkpoint.trigger == "commit":
        if not checkpoint.commit or not history.full_id(git, checkpoint.commit):
            return None
        commit = history.log(git, "-1", checkpoint.commit, "--")[0]
        return [ListedFile(readable(p), state) for p, state in changed_files(git, commit).items()]
    if not checkpoint.snapshot:
        return None if checkpoint.files else []
    if not snapshots.has(checkpoint.snapshot):
        return None
    files = snapshots.load(checkpoint.snapshot).files
    return [ListedFile(readable(path), *_state_of(file)) for path, file in files.items()]


def _state_of(file: FileState) -> tuple[str, str]:
    """Return what became of a file, and how much of that is staged."""
    if not file.base and not file.staged and not file.intent_to_add:
        return "untracked", ""
    state = "modified"
    if not file.work:
        state = "deleted"
    elif not file.base:
        state = "added"
    if file.staged == file.base:
        return state, "not staged"
    return state, "staged" if file.staged == file.work else "partly staged"


def _left_out(noted: str) -> ListedFile:
    """Read `path (why)`."""
    path, _, why = noted.removesuffix(")").rpartition(" (")
    return ListedFile(path, "left out", why) if path else ListedFile(noted, "left out")
