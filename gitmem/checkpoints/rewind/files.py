"""How the files that are here differ from a point's. Nothing is written."""

import stat
from collections.abc import Collection, Iterable

from gitmem.capture.paths import is_excluded
from gitmem.checkpoints.rewind.points import SavedPoint
from gitmem.frozen import frozen
from gitmem.git.entry import EXECUTABLE, FILE, SYMLINK, Entry
from gitmem.git.ignoring import IGNORE_FILE, ignored_under
from gitmem.git.repo import Repo
from gitmem.git.restore.plan import is_submodule, parents_of
from gitmem.git.snapshot import Snapshot, SnapshotStore
from gitmem.git.worktree import FileState, blobs_on_disk, exact_on_disk, uncommitted


@frozen
class Difference:
    """What it takes to make the files a point's."""

    work: dict[str, FileState]  # to lay over the point's commit
    actions: dict[str, str]  # bring back, revert, remove or stage, by path
    spared: dict[str, str]  # the changed files that stay as they are, and why


class PresentFiles:
    """The working tree and the index as they are now, read once for any number of points."""

    def __init__(self, repo: Repo, snapshots: SnapshotStore, excluded: Collection[str]) -> None:
        self._repo, self._snapshots, self._excluded = repo, snapshots, excluded
        self._root = repo.require_worktree()
        self._changes = uncommitted(repo.git, submodules=False)
        self._tree = self._tree_of(repo.location.head()[1])
        self._has_modes = repo.config().get("core.filemode") != "false"
        self._blobs: dict[str, str | None] = {}

    def difference_from(self, point: SavedPoint, snapshot: Snapshot, commit: str) -> Difference:
        """Compare with the point's snapshot, laid over `commit`.

        A file is spared if the point could not have held it: its absence there says nothing.
        """
        tree = self._tree_of(commit)
        later = self._changes.files.keys() - snapshot.files.keys()
        spared = self._unknown_to(point, snapshot, tree, later)
        spared |= {p: why for p, why in self._changes.left_out.items() if p not in snapshot.files}
        work = snapshot.files | {p: self._committed(tree, p) for p in later - spared.keys()}
        switched = {path for path, _, _ in self._repo.objects.diff(self._tree, tree)}
        wanted = {path: self._committed(tree, path) for path in switched} | work
        self._hash(work.keys() | (switched & self._changes.files.keys()))
        actions = {path: self._action(path, wanted[path]) for path in sorted(wanted)}
        return Difference(
            {path: state for path, state in work.items() if not is_submodule(state.base)},
            {path: action for path, action in actions.items() if action},
            {path: why for path, why in spared.items() if path not in switched},
        )

    def _unknown_to(
        self, point: SavedPoint, snapshot: Snapshot, tree: str | None, paths: set[str]
    ) -> dict[str, str]:
        """Return those of the paths that the point left out, excluded or ignored, and which."""
        patterns = [*point.excluded, *self._excluded]
        found = {}
        for path in paths:
            places = (place for place in (path, *parents_of(path)) if place in point.left_out)
            if place := next(places, ""):
                found[path] = point.left_out[place]
            elif is_excluded(path, patterns):
                found[path] = "excluded"
        new = [path for path in paths - found.keys() if not self._committed(tree, path).base]
        folders = {f"{folder}/" for path in new for folder in parents_of(path)}
        rules = {}
        for name in (folder + IGNORE_FILE for folder in ("", *folders)) if new else ():
            entry = (snapshot.files.get(name) or self._committed(tree, name)).work
            if entry and entry.is_file:
                rules[name] = self._snapshots.holder(entry.id).read(entry.id)
        return found | dict.fromkeys(ignored_under(self._repo, rules, new), "ignored then")

    def _action(self, path: str, then: FileState) -> str:
        """Return what a rewind does to one path, or "" if it is as it was."""
        committed = self._committed(self._tree, path)
        now = self._on_disk(path) if path in self._blobs else committed.work
        if then.work and not now:
            return "bring back"
        if now and not then.work:
            return "remove"
        if now and then.work and not self._is_same(path, now, then):
            return "revert"
        is_only_staged = then.staged and then.staged not in (then.base, then.work)
        if is_only_staged and then.staged != self._changes.files.get(path, committed).staged:
            return "stage"
        return ""

    def _is_same(self, path: str, now: Entry, then: FileState) -> bool:
        if then.exact:
            return exact_on_disk(self._root, path, self._repo.id_format) == then.exact
        return now == then.work if self._has_modes else bool(then.work and now.id == then.work.id)

    def _hash(self, paths: Iterable[str]) -> None:
        missing = [path for path in paths if path not in self._blobs]
        self._blobs |= dict.fromkeys(missing) | blobs_on_disk(self._repo.git, missing)

    def _on_disk(self, path: str) -> Entry | None:
        if not (blob := self._blobs[path]):
            return None
        mode = (self._root / path).lstat().st_mode
        if stat.S_ISLNK(mode):
            return Entry(SYMLINK, blob)
        return Entry(EXECUTABLE if mode & stat.S_IXUSR else FILE, blob)

    def _committed(self, tree: str | None, path: str) -> FileState:
        entry = self._repo.objects.entry(tree, path) if tree else None
        return FileState(entry, entry, entry)

    def _tree_of(self, commit: str) -> str | None:
        return self._repo.objects.tree_of(commit) if commit else None
