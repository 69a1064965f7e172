"""Comparing two snapshots, each laid over its commit."""

import os

from gitmem.errors import NotFoundError
from gitmem.frozen import frozen
from gitmem.git.entry import SUBMODULE, Entry
from gitmem.git.program import quoted
from gitmem.git.repo import Repo
from gitmem.git.snapshot import SCRATCH_INDEX, Snapshot, set_index_entries
from gitmem.git.worktree import STREAM_LARGE_FILES, FileState

_PLAIN = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-renames")
_ACTIONS = {"A": "added", "D": "deleted"}


@frozen
class Comparison:
    """The files that differ between two snapshots, and the patch between them."""

    files: dict[str, str]  # added, deleted or modified, by path
    patch: str


def compare(repo: Repo, old: Snapshot, new: Snapshot) -> Comparison:
    """Return what changed from one snapshot to another.

    The trees are made in a scratch folder, so that neither repository gains an object.
    """
    private = repo.private
    stores = (repo.location.common_dir / "objects", private.git.folder / "objects")
    with private.scratch_folder() as scratch:
        git = repo.git.using(
            *SCRATCH_INDEX,
            *STREAM_LARGE_FILES,
            *("-c", "core.quotePath=off"),
            GIT_INDEX_FILE=str(scratch / "index"),
            GIT_OBJECT_DIRECTORY=str(scratch),
            GIT_ALTERNATE_OBJECT_DIRECTORIES=os.pathsep.join(map(quoted, stores)),
        )
        trees = []
        for snapshot in (old, new):
            if snapshot.bundle and git.maybe("cat-file", "-e", snapshot.commit) is None:
                (scratch / "bundle").write_bytes(snapshot.bundle)
                git.maybe("bundle", "unbundle", str(scratch / "bundle"))
            if git.maybe("read-tree", snapshot.commit or "--empty") is None:
                raise _missing(snapshot)
            set_index_entries(git, {path: state.work for path, state in snapshot.files.items()})
            trees.append(git.text("write-tree", "--missing-ok"))
        rows = git.fields("diff-tree", "-r", "-z", "--name-status", "--no-renames", *trees)
        patch = git.output("diff-tree", "-p", *_PLAIN, *trees).decode(errors="surrogateescape")
    actions = (_ACTIONS.get(letter, "modified") for letter in rows[::2])
    return Comparison(dict(zip(rows[1::2], actions, strict=True)), patch)


def over_head(repo: Repo, snapshot: Snapshot, also: list[str]) -> Snapshot:
    """Return the same files as uncommitted changes to HEAD, with the paths in `also` too."""
    objects = repo.objects
    branch, head = repo.location.head()
    if snapshot.commit and not objects.has(snapshot.commit):
        raise _missing(snapshot)
    head_tree = objects.tree_of(head) if head else ""
    snapshot_tree = objects.tree_of(snapshot.commit) if snapshot.commit else ""

    def entry(tree: str, path: str) -> Entry | None:
        return objects.entry(tree, path) if tree else None

    files = {}
    for path in {
        *also,
        *snapshot.files,
        *(row[0] for row in objects.diff(head_tree, snapshot_tree)),
    }:
        base, own = entry(head_tree, path), snapshot.files.get(path)
        if own:
            state = FileState(base, base, own.work, exact=own.exact)
        else:
            state = FileState(base, base, entry(snapshot_tree, path))
        if all(each.mode != SUBMODULE for each in state.entries()):
            files[path] = own if own and own.base == base else state
    return Snapshot(head, branch, files, lfs=snapshot.lfs, folders=snapshot.folders)


def _missing(snapshot: Snapshot) -> NotFoundError:
    return NotFoundError(
        f"The commit {snapshot.commit[:10]} is not in this clone.",
        "Fetch it, or run `gitmem checkpoint restore` on its checkpoint first.",
    )
