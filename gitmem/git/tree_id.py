"""The id that git would give a working tree, were all of it committed. Nothing is written."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git import ids
from gitmem.git.entry import EXECUTABLE, FILE, SUBMODULE, SYMLINK, TREE, Entry, tree_bytes
from gitmem.git.repo import Repo
from gitmem.git.worktree import blobs_on_disk, uncommitted


class WorkingTree(NamedTuple):
    """A working tree's id, and how it differs from HEAD."""

    id: str  # so committing the work does not change it
    commit: str
    changes: dict[str, Entry | None]  # against that commit
    untracked: set[str]


def working_tree(repo: Repo) -> WorkingTree:
    """Work out the id of the working tree as it is now."""
    root = repo.require_worktree()
    _, commit = repo.location.head()
    base = repo.git.text("rev-parse", f"{commit}^{{tree}}") if commit else None
    found, empty = uncommitted(repo.git), ids.empty_tree(repo.id_format)
    if not (paths := found.paths()):
        return WorkingTree(base or empty, commit, {}, set())
    blobs = blobs_on_disk(repo.git, paths)
    changes: dict[str, Entry | None] = {}
    has_modes = repo.config().get("core.filemode") != "false"
    for path in paths:
        file, state = root / path, found.files.get(path)
        if path not in blobs:
            changes[path] = _nested_repository(
                root / path, is_submodule=found.left_out.get(path) == "a submodule"
            )
        elif file.is_symlink():
            changes[path] = Entry(SYMLINK, blobs[path])
        elif has_modes:
            changes[path] = Entry(EXECUTABLE if file.stat().st_mode & 0o100 else FILE, blobs[path])
        else:
            changes[path] = Entry(
                state.staged.mode if state and state.staged else FILE, blobs[path]
            )
    untracked = {p for p, s in found.files.items() if not s.entries() and not s.intent_to_add}
    return WorkingTree(_hash_tree(repo, base, changes) or empty, commit, changes, untracked)


def _nested_repository(folder: Path, *, is_submodule: bool) -> Entry | None:
    """Return a nested repository's entry: its commit, or a changed submodule's working tree.

    git is not run in one that is no submodule: its config may be anyone's, and can name programs.
    """
    with suppress(GitmemError):
        if (folder / ".git").exists():
            repo = Repo(folder)
            inner = working_tree(repo) if is_submodule else None
            commit = inner.id if inner and inner.changes else repo.location.head()[1]
            return Entry(SUBMODULE, commit) if commit else None
    return None


def _hash_tree(repo: Repo, base: str | None, changes: dict[str, Entry | None]) -> str | None:
    entries: dict[str, Entry | None] = {**repo.objects.listing(base)}
    folders: dict[str, dict[str, Entry | None]] = defaultdict(dict)
    for path, entry in changes.items():
        name, _, rest = path.partition("/")
        if rest:
            folders[name][rest] = entry
        elif entry or not _tree_in(entries.get(name)):
            entries[name] = entry
    for name, inside in folders.items():
        if subtree := _hash_tree(repo, _tree_in(entries.get(name)), inside):
            entries[name] = Entry(TREE, subtree)
        elif _tree_in(entries.get(name)):
            entries[name] = None
    data = tree_bytes({name: entry for name, entry in entries.items() if entry})
    return ids.object_id("tree", data, repo.id_format) if data else None


def _tree_in(entry: Entry | None) -> str | None:
    return entry.id if entry and entry.mode == TREE else None
