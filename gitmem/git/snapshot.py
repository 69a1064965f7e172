"""Snapshots of uncommitted work, kept in private.git.

A snapshot is one parentless commit that holds only the changed files, as they are in HEAD
(`base/`), in the index (`staged/`) and on disk (`work/`). It shares no object with the code, so
no rebase or gc can break it, and its cost follows the change rather than the repository.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from gitmem.errors import GitError, InvalidError
from gitmem.git.dirs import is_object_id
from gitmem.git.entry import EXECUTABLE, FILE, SYMLINK, Changes, Entry, is_forbidden
from gitmem.git.objects import Objects
from gitmem.git.private import PrivateRepo
from gitmem.git.program import FLUSH, NO_HOOKS, Git, nul_joined
from gitmem.git.remote import SNAPSHOT_REFS, Remote
from gitmem.git.repo import Repo
from gitmem.git.worktree import MAX_FILE_BYTES, FileState, Uncommitted, size_on_disk

LOCAL_REFS = "refs/snapshots/"
MANIFEST = "snapshot.json"
BUNDLE = "commits.bundle"
_SIDES = ("base", "staged", "work")
_OFF = ("core.sparseCheckout", "index.sparse", "core.splitIndex", "core.fsmonitor", "core.safecrlf")
SCRATCH_INDEX = tuple(arg for key in _OFF for arg in ("-c", f"{key}=false"))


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
        self._private = PrivateRepo(repo)

    @property
    def objects(self) -> Objects:
        return self._private.objects

    def has(self, snapshot_id: str) -> bool:
        return self._private.has(snapshot_id)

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
        absent = (blob for blob in wanted if not self.objects.renew(blob))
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
        tree: Changes = {MANIFEST: json.dumps(described | {"files": listing}, indent=1).encode()}
        for path, state in snapshot.files.items():
            for side in _SIDES if state.staged or state.work else ():
                if (entry := getattr(state, side)) and self.objects.has(entry.id):
                    tree[f"{side}/{path}"] = entry
        if snapshot.bundle:
            tree[BUNDLE] = snapshot.bundle
        commit = self.objects.write_commit(
            self.objects.write_tree(None, tree),
            [],
            f"Snapshot {name}\n",
            self._repo.config().identity(),
        )
        self._private.set_ref((SNAPSHOT_REFS if shared else LOCAL_REFS) + name, commit)
        return commit

    def load(self, snapshot_id: str) -> Snapshot:
        """Read a snapshot, checking all that a restore will act on: it may be anyone's."""
        tree = self.objects.tree_of(snapshot_id)
        manifest, bundle = (self.objects.entry(tree, name) for name in (MANIFEST, BUNDLE))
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
        refs = self._private.refs()
        return {
            ref.removeprefix(SNAPSHOT_REFS): refs[ref]
            for ref in refs
            if ref.startswith(SNAPSHOT_REFS)
        }

    def push(self, remote: Remote, name: str, snapshot_id: str) -> str | None:
        return self._private.push(remote, snapshot_id, SNAPSHOT_REFS + name)

    def fetch(self, remote: Remote, name: str, snapshot_id: str) -> None:
        if not self._private.fetch(remote, SNAPSHOT_REFS + name, snapshot_id):
            raise GitError(
                f"The remote's snapshot for {name} is not the one that was handed off.",
                "Ask for a new handoff.",
            )

    @contextmanager
    def scratch_index(self, entries: dict[str, Entry | None]) -> Iterator[Git]:
        """git on the user's files and filters, but with a throwaway index and private objects."""
        with self._private.scratch_folder() as scratch:
            git = self._repo.git.using(
                *SCRATCH_INDEX,
                *FLUSH,
                *NO_HOOKS,
                GIT_INDEX_FILE=str(scratch / "index"),
                GIT_OBJECT_DIRECTORY=str(self._private.git.folder / "objects"),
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


def _checked_id(text: str) -> str:
    if not is_object_id(text):
        raise ValueError(f"it names the object {text!r}")
    return text


def _checked_path(path: str) -> str:
    if is_forbidden(path):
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
