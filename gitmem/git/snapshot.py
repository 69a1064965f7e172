"""Snapshots of uncommitted work, kept in private.git.

A snapshot is one parentless commit that holds only the changed files, as they are in HEAD
(`base/`), in the index (`staged/`) and on disk (`work/`). It shares no object with the code, so
no rebase or gc can break it, and its cost follows the change rather than the repository.
"""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from gitmem import system
from gitmem.errors import GitError, InvalidError
from gitmem.git.entry import EXECUTABLE, FILE, SYMLINK, Changes, Entry, is_object_id
from gitmem.git.objects import Objects
from gitmem.git.program import FLUSH, NO_HOOKS, Git, line_joined, nul_joined
from gitmem.git.remote import SNAPSHOT_REFS, Remote
from gitmem.git.repo import Repo
from gitmem.git.worktree import MAX_FILE_BYTES, FileState, Uncommitted, size_on_disk

_LOCAL_REFS = "refs/snapshots/"
_MANIFEST = "snapshot.json"
_BUNDLE = "commits.bundle"
_SIDES = ("base", "staged", "work")


@dataclass
class Snapshot:
    commit: str  # HEAD when it was taken; empty before the first commit
    branch: str
    files: dict[str, FileState] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    bundle: bytes = b""  # commits that no remote has


class SnapshotStore:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._folder = repo.location.state_dir / "private.git"

    @cached_property
    def _git(self) -> Git:
        state = self._folder.parent
        if not (self._folder / "objects").is_dir():  # the last thing that `git init` makes
            with system.exclusive_lock(state / "private.lock"):
                Git(state).using(GIT_DEFAULT_REF_FORMAT="files").output(
                    "init", "-q", "--bare", "--template=", "--object-format=sha1", "private.git"
                )
        return Git(self._folder, f"--git-dir={self._folder}", *FLUSH, *NO_HOOKS)

    @cached_property
    def objects(self) -> Objects:
        return Objects(self._folder, self._git)

    def has(self, snapshot_id: str) -> bool:
        return self._folder.exists() and self.objects.has(snapshot_id)

    def capture(self, changes: Uncommitted) -> Snapshot:
        """Copy the changed files' contents. They are kept once `save` has run."""
        branch, commit = self._repo.location.head()
        snapshot = Snapshot(commit, branch, dict(changes.files), dict(changes.left_out))
        source = self._repo.objects
        for path, state in changes.files.items():
            if (
                state.staged
                and state.staged != state.base
                and source.size(state.staged.id) > MAX_FILE_BYTES
            ):
                snapshot.left_out[path] = "over 10 MiB"
                del snapshot.files[path]
        for path, entry in self._hash_working_files(snapshot.files).items():
            snapshot.files[path].work = entry
        wanted = {e.id for s in snapshot.files.values() for e in s.entries() if s.staged or s.work}
        absent = (blob for blob in wanted if not self.objects.has(blob))
        self.objects.write_blobs(
            [source.read(b) for b in absent if source.size(b) <= MAX_FILE_BYTES]
        )
        return snapshot

    def save(self, snapshot: Snapshot, name: str, *, shared: bool = False) -> str:
        """Write the snapshot under a ref. Only a `shared` one can ever be pushed."""
        listing = {
            path: {side: getattr(state, side) for side in _SIDES}
            | {"intent_to_add": state.intent_to_add}
            for path, state in snapshot.files.items()
        }
        described = {"format": 1, "commit": snapshot.commit, "branch": snapshot.branch}
        tree: Changes = {_MANIFEST: json.dumps(described | {"files": listing}, indent=1).encode()}
        for path, state in snapshot.files.items():
            for side in _SIDES if state.staged or state.work else ():
                if (entry := getattr(state, side)) and self.objects.has(entry.id):
                    tree[f"{side}/{path}"] = entry
        if snapshot.bundle:
            tree[_BUNDLE] = snapshot.bundle
        commit = self.objects.write_commit(
            self.objects.write_tree(None, tree),
            [],
            f"Snapshot {name}\n",
            self._repo.config().identity(),
        )
        self._git.output("update-ref", (SNAPSHOT_REFS if shared else _LOCAL_REFS) + name, commit)
        return commit

    def load(self, snapshot_id: str) -> Snapshot:
        """Read a snapshot, checking all that a restore will act on: it may be anyone's."""
        tree = self.objects.tree_of(snapshot_id)
        manifest, bundle = (self.objects.entry(tree, name) for name in (_MANIFEST, _BUNDLE))
        try:
            data = json.loads(self.objects.read(manifest.id) if manifest else b"")
            if data["format"] != 1:
                raise ValueError("it is in a newer format")
            files = {_checked_path(path): _state(state) for path, state in data["files"].items()}
            commit = data["commit"] and _checked_id(data["commit"])
            commits = self.objects.read(bundle.id) if bundle else b""
            return Snapshot(commit, str(data["branch"]), files, bundle=commits)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InvalidError(
                f"The snapshot {snapshot_id[:10]} cannot be used: {error}",
                "Nothing was changed. Upgrade gitmem, or ask for a new handoff.",
            ) from None

    def shared(self) -> dict[str, str]:
        """The snapshots that were handed off, by the handoff's id."""
        if not self._folder.exists():
            return {}
        listed = self._git.text("for-each-ref", "--format=%(refname) %(objectname)", SNAPSHOT_REFS)
        return dict(row.removeprefix(SNAPSHOT_REFS).split() for row in listed.splitlines())

    def push(self, remote: Remote, name: str, snapshot_id: str) -> str | None:
        """Run from the user's repository, where the remote's settings are."""
        git = remote.git.using(GIT_ALTERNATE_OBJECT_DIRECTORIES=_quoted(self._folder / "objects"))
        return replace(remote, git=git).push(snapshot_id, SNAPSHOT_REFS + name)

    def fetch(self, remote: Remote, name: str, snapshot_id: str) -> None:
        """Fetch into a scratch folder, so that the code's own objects gain nothing."""
        private = self._git
        with self.scratch_folder() as scratch:
            git = remote.git.using(
                GIT_OBJECT_DIRECTORY=str(scratch),
                GIT_ALTERNATE_OBJECT_DIRECTORIES=_quoted(
                    self._repo.location.common_dir / "objects"
                ),
            )
            replace(remote, git=git).fetch(SNAPSHOT_REFS + name)
            if git.maybe("cat-file", "-e", snapshot_id) is None:
                raise GitError(
                    f"The remote's snapshot for {name} is not the one that was handed off.",
                    "Ask for a new handoff.",
                )
            pack = git.output(
                "pack-objects", "-q", "--revs", "--stdout", stdin=line_joined([snapshot_id])
            )
        private.output("index-pack", "--stdin", stdin=pack)
        private.output("update-ref", SNAPSHOT_REFS + name, snapshot_id)

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="tmp-", dir=self._folder.parent) as folder:
            yield Path(folder)

    @contextmanager
    def scratch_index(self, entries: dict[str, Entry | None]) -> Iterator[Git]:
        """git on the user's files and filters, but with a throwaway index and private objects."""
        off = ("core.sparseCheckout", "index.sparse", "core.splitIndex", "core.fsmonitor")
        options = [arg for key in (*off, "core.safecrlf") for arg in ("-c", f"{key}=false")]
        with self.scratch_folder() as scratch:
            git = self._repo.git.using(
                *options,
                *FLUSH,
                *NO_HOOKS,
                GIT_INDEX_FILE=str(scratch / "index"),
                GIT_OBJECT_DIRECTORY=str(self._git.folder / "objects"),
                GIT_NO_LAZY_FETCH="1",
            )
            set_index_entries(git, entries)
            yield git

    def _hash_working_files(self, files: dict[str, FileState]) -> dict[str, Entry]:
        root = self._repo.require_worktree()
        present = [path for path in files if size_on_disk(root, path) is not None]
        # The staged entries carry the modes where the file system has none.
        seed = {path: files[path].staged for path in present if files[path].staged}
        with self.scratch_index(seed) as git:
            git.output(
                "update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_joined(present)
            )
            rows = (row.partition("\t") for row in git.fields("ls-files", "--stage", "-z"))
            return {path: Entry(int(meta[:6], 8), meta[7:47]) for meta, _, path in rows}


def set_index_entries(git: Git, entries: dict[str, Entry | None]) -> None:
    rows = [
        f"{entry.mode:o} {entry.id}\t{path}" if entry else f"0 {'0' * 40}\t{path}"
        for path, entry in sorted(entries.items(), key=lambda item: item[1] is not None)
    ]
    git.output("update-index", "--replace", "-z", "--index-info", stdin=nul_joined(rows))


def _quoted(path: Path) -> str:
    """A path as one item of git's list of alternate object folders."""
    text = str(path)
    return json.dumps(text, ensure_ascii=False) if os.pathsep in text else text


def _checked_id(text: str) -> str:
    if not is_object_id(text):
        raise ValueError(f"it names the object {text!r}")
    return text


def _checked_path(path: str) -> str:
    for part in path.replace("\\", "/").split("/"):
        visible = "".join(filter(str.isprintable, part)).lower().rstrip(". ")
        if part in ("", ".", "..") or visible in (".git", "git~1") or "\0" in part:
            raise ValueError(f"it names the path {path!r}")
    return path


def _state(data: dict[str, object]) -> FileState:
    def entry(raw: object) -> Entry | None:
        if raw is None:
            return None
        if not isinstance(raw, list) or len(raw) != 2 or raw[0] not in (FILE, EXECUTABLE, SYMLINK):
            raise ValueError(f"it holds the entry {raw!r}")
        return Entry(raw[0], _checked_id(raw[1]))

    base, staged, work = (entry(data[side]) for side in _SIDES)
    return FileState(base, staged, work, bool(data["intent_to_add"]))
