"""Three-way merge of two commits of the branch."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from gitmem.errors import GitError
from gitmem.git import history
from gitmem.git.dirs import BRANCH
from gitmem.git.entry import FILE, Changes, Entry, is_forbidden
from gitmem.git.ids import blob_id
from gitmem.git.repo import Repo
from gitmem.records.ids import derived_id
from gitmem.records.kinds import MAX_RECORD_BYTES, SET_ASIDE
from gitmem.store import after_merge
from gitmem.store.file_merge import merge_file

if TYPE_CHECKING:
    from gitmem.git.objects import Objects
    from gitmem.git.private import PrivateRepo

_MAX_DEPTH = 200


class _Version(Protocol):
    """The branch at a commit, or at an imagined merge of several."""

    commits: list[str]

    def get(self, path: str) -> Entry | None: ...


class TreeMerge:
    """Merges two commits file by file. What cannot be combined is set aside, never dropped."""

    def __init__(self, repo: Repo | PrivateRepo) -> None:
        self.repo = repo
        self._merged_blobs: dict[str, bytes] = {}  # only those in the result are ever written

    def changes(self, ours: str, theirs: str) -> Changes:
        """Return what turns our tree into the merged one. Either side gets the same tree."""
        a, b = _Stored(self, ours), _Stored(self, theirs)
        merge = _Merged(self, a, b)
        differing = {path: old for path, old, _ in self.repo.objects.diff(a.tree, b.tree)}
        result = {path: merge.get(path) for path in differing}
        sides = self._reader(a), self._reader(b)
        for path, data in after_merge.mend_merge(self._reader(merge), sides, [*differing]).items():
            blob = blob_id(data, self.repo.objects.id_format)
            self._merged_blobs[blob] = data
            result[path] = Entry(FILE, blob)
            differing[path] = a.get(path)
        folders = {path[:at] for path in result if result[path] for at in _slashes(path)}
        for path in folders & result.keys():  # a file on one side, a folder on the other
            if file := result[path]:
                merge.lost[path] = file
                result[path] = None
        for path, file in merge.lost.items():
            result[f"{SET_ASIDE}/{derived_id('x', path, file.id)}/{path}"] = file
        return {
            path: self._merged_blobs.get(entry.id, entry) if entry else None
            for path, entry in result.items()
            if entry != differing.get(path)
        }

    def merge_base(self, a: _Version, b: _Version) -> _Version | None:
        """Return the two versions' base. Several are merged, since picking one would undo edits."""
        base: _Version | None = None
        for commit in history.merge_bases(self.repo.git, b.commits[0], a.commits):
            other = _Stored(self, commit)
            base = _Merged(self, base, other) if base else other
        return base

    def combine(
        self, path: str, bases: tuple[Entry | None, Entry | None], a: Entry, b: Entry
    ) -> tuple[Entry, Entry | None]:
        """Return the merged file, and the side that had to be set aside, if any."""
        first, second = self._content(a), self._content(b)
        if first is None or second is None or first == second:
            loser, winner = sorted((a, b), key=lambda e: (self._content(e) is not None, e))
            return winner, (None if a.id == b.id else loser)
        old = self._content(bases[0]), self._content(bases[1])
        merged, lost = merge_file(self.repo.git, path, old, (first, second))
        if lost is not None:
            return (a, b) if lost == second else (b, a)
        entry = Entry(FILE, blob_id(merged, self.repo.objects.id_format))
        self._merged_blobs[entry.id] = merged
        return entry, None

    def _reader(self, version: _Version) -> Callable[[str], bytes | None]:
        return lambda path: self._content(version.get(path))

    def _content(self, entry: Entry | None) -> bytes | None:
        """Return a file's bytes, or None for a link, a submodule or a file too large to merge."""
        if entry is None or not entry.is_file:
            return None
        if entry.id in self._merged_blobs:
            return self._merged_blobs[entry.id]
        objects = self.repo.objects
        return objects.read(entry.id) if objects.size(entry.id) <= MAX_RECORD_BYTES else None


class _Stored:
    """The branch at one commit."""

    def __init__(self, merge: TreeMerge, commit: str) -> None:
        self.commits = [commit]
        self._objects = merge.repo.objects
        self.tree = self._objects.tree_of(commit)

    def get(self, path: str) -> Entry | None:
        return self._objects.entry(self.tree, path)


class _Merged:
    """Two versions merged. A path is merged only when asked for, so a virtual base is cheap."""

    def __init__(self, merge: TreeMerge, a: _Version, b: _Version) -> None:
        self.commits = [*a.commits, *b.commits]
        self.lost: dict[str, Entry] = {}
        self._merge = merge
        self._a, self._b = a, b

    def get(self, path: str) -> Entry | None:
        a, b = self._a.get(path), self._b.get(path)
        if a == b:
            return a
        base = self._base.get(path) if self._base else None
        if base in (a, b):
            return b if base == a else a
        if a is None or b is None:  # an edit beats a delete
            return a or b
        bases: tuple[Entry | None, Entry | None] = (base, base)
        if base is None:  # both sides added it, so each is compared with the version it added
            first, second = (
                Entry(FILE, added[path]) if path in added else None for added in self._originals
            )
            bases = (first, second)
            if first and first == second and first.id in (a.id, b.id):
                return b if first.id == a.id else a
        merged, lost = self._merge.combine(path, bases, a, b)
        if lost:
            self.lost[path] = lost
        return merged

    @cached_property
    def _base(self) -> _Version | None:
        return self._merge.merge_base(self._a, self._b)

    @cached_property
    def _originals(self) -> list[dict[str, str]]:
        git = self._merge.repo.git
        return [history.first_versions(git, side.commits) for side in (self._a, self._b)]


def check_paths(objects: Objects, ours: str, theirs: str, remote: str) -> None:
    """Refuse a tree that could not be indexed, merged or checked out."""
    trees = objects.tree_of(ours), objects.tree_of(theirs)
    try:
        for path in [path for path, _, new in objects.diff(*trees) if new]:
            if is_forbidden(path.replace("\\", "_")):
                raise GitError(f"The path {path[:200]!r} is one that git forbids.")
            if path.count("/") > _MAX_DEPTH:
                raise GitError(f"The path {path[:60]!r}… is over {_MAX_DEPTH} folders deep.")
    except GitError as error:
        raise GitError(
            f"On {remote}: {error.cause}",
            f"Remove that from the remote's {BRANCH} with plain git. Nothing here was changed.",
        ) from None


def _slashes(path: str) -> list[int]:
    return [at for at, character in enumerate(path) if character == "/"]
