"""Snapshots of uncommitted work, kept in private.git.

A snapshot is one parentless commit that holds only the changed files, as they are in HEAD
(`base/`), in the index (`staged/`) and on disk (`work/`). It shares no object with the code, so
no rebase or gc can break it, and its cost follows the change rather than the repository.

`work/` is what git would commit. A snapshot that stays on this machine also has each file's
permissions, and under `exact/` the bytes on disk where a filter or line endings make those differ.
"""

import json
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any

from gitmem.errors import GitError, InvalidError
from gitmem.git.dirs import LOCAL_REFS, is_object_id
from gitmem.git.entry import EXECUTABLE, FILE, SYMLINK, Changes, Entry, is_forbidden
from gitmem.git.ids import DIGITS
from gitmem.git.objects import Objects
from gitmem.git.program import FLUSH, NO_HOOKS, Git, nul_joined
from gitmem.git.remote import SNAPSHOT_REFS, Remote
from gitmem.git.repo import Repo
from gitmem.git.worktree import (
    INDEX_FLAGS,
    MAX_FILE_BYTES,
    Exact,
    FileState,
    Uncommitted,
    exact_on_disk,
    hash_files,
    paths_on_disk,
)

MANIFEST = "snapshot.json"
BUNDLE = "commits.bundle"
ABOUT = "point.json"
MAX_HANDOFF_BYTES = 50 * 1024 * 1024
LFS = "lfs"
_ALLOWS_SECRETS = "Gitmem-Allow-Secrets: true\n"
_SIDES = ("base", "staged", "work")
_OFF = ("core.sparseCheckout", "index.sparse", "core.splitIndex", "core.fsmonitor", "core.safecrlf")
SCRATCH_INDEX = tuple(arg for key in _OFF for arg in ("-c", f"{key}=false"))

RefMoves = dict[str, tuple[str, str]]  # each ref's old and new commit; empty where there is none


@dataclass
class Snapshot:
    """The uncommitted work in a working tree, over one commit."""

    commit: str  # HEAD when it was taken; empty before the first commit
    branch: str
    files: dict[str, FileState] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    bundle: bytes = b""  # commits that the remote lacks
    lfs: dict[str, Entry] = field(default_factory=dict)  # the content of LFS files, by its oid
    # Only a snapshot from before a restore has these two, with which that restore is undone.
    refs: RefMoves | None = None  # those that the restore moved
    folders: dict[str, int] = field(default_factory=dict)  # the permissions of those it touched
    about: bytes = b""  # what makes it a rewind point
    ref: str = ""  # where it was saved


class SnapshotStore:
    """The snapshots in private.git: taking, saving, fetching and loading them."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._private = repo.private

    @property
    def objects(self) -> Objects:
        return self._private.objects

    def has(self, snapshot_id: str) -> bool:
        return self._private.has(snapshot_id)

    def writing(self) -> AbstractContextManager[None]:
        """Hold this from `capture` until `save`, so that a purge deletes nothing in between."""
        return self._private.writing()

    def take(self, changes: Uncommitted, name: str) -> Snapshot:
        """Save these changes exactly, on this machine only."""
        with self.writing():
            snapshot = self.capture(changes)
            self.add_exact_bytes(snapshot.files)
            if snapshot.files:
                self.save(snapshot, name)
        return snapshot

    def capture(self, changes: Uncommitted) -> Snapshot:
        """Copy the changed files as git would commit them. They are kept once `save` has run."""
        branch, commit = self._repo.location.head()
        files = {path: replace(state) for path, state in changes.files.items()}
        snapshot = Snapshot(commit, branch, files, dict(changes.left_out))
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

    def add_exact_bytes(self, files: dict[str, FileState]) -> None:
        """Fill in each file's `exact`, and copy the bytes of those that git would change."""
        root = self._repo.require_worktree()
        differing = {}
        for path, state in files.items():
            state.exact = exact_on_disk(root, path, self.objects.id_format) if state.work else None
            if state.work and state.exact and state.exact.blob != state.work.id:
                differing[path] = state.exact
        blobs = hash_files(self._writing_privately(), [*differing], "-w", "--no-filters")
        for path, blob in blobs.items():
            files[path].exact = differing[path]._replace(blob=blob)

    def save(self, snapshot: Snapshot, name: str) -> None:
        """Keep the snapshot, for this machine only."""
        snapshot.ref = LOCAL_REFS + name
        self._private.set_ref(snapshot.ref, self.write(snapshot, name))

    def share(self, snapshot: Snapshot, name: str, commit: str) -> None:
        """Keep the commit that `write` made of it, where a sync can send it."""
        snapshot.ref = SNAPSHOT_REFS + name
        self._private.set_ref(snapshot.ref, commit)

    def allows_secrets(self, snapshot_id: str) -> bool:
        """Return whether its sender said that it may travel, whatever it seems to hold."""
        return self.objects.raw(snapshot_id).endswith(f"\n{_ALLOWS_SECRETS}".encode())

    def write(self, snapshot: Snapshot, name: str, *, allow_secrets: bool = False) -> str:
        """Write the snapshot's commit, and return its id. No ref names it yet."""
        tree: Changes = {MANIFEST: _manifest(snapshot)}
        for path, state in snapshot.files.items():
            for side in _SIDES if state.staged or state.work else ():
                if (entry := getattr(state, side)) and self.objects.has(entry.id):
                    tree[f"{side}/{path}"] = entry
            if state.exact and state.work and state.exact.blob != state.work.id:
                tree[f"exact/{path}"] = Entry(FILE, state.exact.blob)
        tree |= {f"{LFS}/{oid}": entry for oid, entry in snapshot.lfs.items()}
        if snapshot.bundle:
            tree[BUNDLE] = snapshot.bundle
        if snapshot.about:
            tree[ABOUT] = snapshot.about
        return self.objects.write_commit(
            self.objects.write_tree(None, tree),
            [],
            f"Snapshot {name}\n\n{_ALLOWS_SECRETS}" if allow_secrets else f"Snapshot {name}\n",
            self._repo.config().identity(),
        )

    def id_of(self, snapshot: Snapshot) -> str:
        """Return its commit as of now, which a purge may have rewritten, or "" if it is unsaved."""
        if not snapshot.ref:
            return ""
        return self._private.read_ref(snapshot.ref) or ""

    def is_local(self, snapshot_id: str) -> bool:
        """Return whether it was taken in this clone, and not for a handoff."""
        refs = self._private.refs()
        return any(refs[ref] == snapshot_id for ref in refs if ref.startswith(LOCAL_REFS))

    def load(self, snapshot_id: str, *, local: bool = False) -> Snapshot:
        """Read a snapshot, checking all that a restore will act on: it may be anyone's.

        Exact bytes, permissions, flags and refs are read only from a `local` one.
        """
        tree = self.objects.tree_of(snapshot_id)
        try:
            data = json.loads(self._read(self.objects.entry(tree, MANIFEST)))
            if data["format"] != 1:
                raise ValueError("it is in a newer format")
            snapshot = Snapshot(data["commit"] and _checked_id(data["commit"]), str(data["branch"]))
            for path, described in data["files"].items():
                state = _state(described, local=local)
                if not is_forbidden(path):
                    snapshot.files[path] = state
                elif state.entries():  # with no content, it is only a name and is passed over
                    raise ValueError(f"it names the path {path!r}")
            snapshot.bundle = self._read(self.objects.entry(tree, BUNDLE))
            for path, entry in self.objects.files_under(tree, LFS):
                if entry.is_file and self.objects.size(entry.id) <= MAX_FILE_BYTES:
                    snapshot.lfs[path.removeprefix(f"{LFS}/")] = entry
            if local and "refs" in data:
                snapshot.refs = {ref: (old, new) for ref, (old, new) in data["refs"].items()}
                snapshot.folders = data["folders"]
            return snapshot
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InvalidError(
                f"The snapshot {snapshot_id[:10]} cannot be used: {error}",
                "Nothing was changed. Upgrade gitmem, or ask for a new handoff.",
            ) from None

    def shared(self) -> dict[str, str]:
        """Return the snapshots that were handed off, by the handoff's id."""
        refs = self._private.refs()
        return {
            ref.removeprefix(SNAPSHOT_REFS): refs[ref]
            for ref in refs
            if ref.startswith(SNAPSHOT_REFS)
        }

    def fetch(self, remote: Remote, name: str, snapshot_id: str) -> None:
        """Fetch a handoff's snapshot. Raise unless the remote has that very one."""
        if not self._private.fetch(remote, SNAPSHOT_REFS + name, snapshot_id):
            raise GitError(
                f"The remote's snapshot for {name} is not the one that was handed off.",
                "Ask for a new handoff.",
            )

    def holder(self, blob: str) -> Objects:
        """Return the objects that have a snapshot's blob. An unchanged one may be in the code."""
        return self.objects if self.objects.has(blob) else self._repo.objects

    def _read(self, entry: Entry | None) -> bytes:
        data = self.objects.read_small(entry.id, MAX_HANDOFF_BYTES) if entry else b""
        if isinstance(data, int):
            raise ValueError("it holds a file of over 50 MiB")
        return data

    def _writing_privately(self) -> Git:
        """Return git on the user's files and filters, writing its objects to private.git."""
        return self._repo.git.using(
            *SCRATCH_INDEX,
            *FLUSH,
            *NO_HOOKS,
            GIT_OBJECT_DIRECTORY=str(self._private.git.folder / "objects"),
            GIT_NO_LAZY_FETCH="1",
        )

    def _hash_working_files(self, files: dict[str, FileState]) -> dict[str, Entry]:
        root = self._repo.require_worktree()
        present = paths_on_disk(root, files)
        if not present:
            return {}
        git = self._writing_privately()
        with self._private.scratch_folder() as scratch:
            git = git.using(GIT_INDEX_FILE=str(scratch / "index"))
            # The staged entries carry the modes where the file system has none.
            set_index_entries(git, {p: files[p].staged for p in present if files[p].staged})
            git.output(
                "update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_joined(present)
            )
            rows = (row.partition("\t") for row in git.fields("ls-files", "--stage", "-z"))
            return {path: Entry(int(meta[:6], 8), meta.split()[1]) for meta, _, path in rows}


def set_index_entries(git: Git, entries: dict[str, Entry | None]) -> None:
    """Set these entries in the index that `git` uses. None removes one."""
    nothing = "" if all(entries.values()) else "0" * DIGITS[git.id_format()]
    rows = [
        f"{entry.mode:o} {entry.id}\t{path}" if entry else f"0 {nothing}\t{path}"
        for path, entry in sorted(entries.items(), key=lambda item: item[1] is not None)
    ]
    git.output("update-index", "--replace", "-z", "--index-info", stdin=nul_joined(rows))


def _manifest(snapshot: Snapshot) -> bytes:
    files: dict[str, dict[str, object]] = {}
    for path, state in snapshot.files.items():
        files[path] = {side: getattr(state, side) for side in (*_SIDES, "intent_to_add")}
        if state.exact:
            files[path]["exact"] = state.exact
        if state.flags:
            files[path]["flags"] = state.flags
    data = {"format": 1, "commit": snapshot.commit, "branch": snapshot.branch, "files": files}
    if snapshot.refs is not None:
        data |= {"refs": snapshot.refs, "folders": snapshot.folders}
    return json.dumps(data, indent=1).encode()


def _checked_id(text: str) -> str:
    if not is_object_id(text):
        raise ValueError(f"it names the object {text!r}")
    return text


def _state(data: dict[str, Any], *, local: bool) -> FileState:
    def entry(raw: object) -> Entry | None:
        if raw is None:
            return None
        if not isinstance(raw, list) or len(raw) != 2 or raw[0] not in (FILE, EXECUTABLE, SYMLINK):
            raise ValueError(f"it holds the entry {raw!r}")
        return Entry(raw[0], _checked_id(raw[1]))

    base, staged, work = (entry(data[side]) for side in _SIDES)
    state = FileState(base, staged, work, bool(data["intent_to_add"]))
    if local:
        state.exact = Exact(*data["exact"]) if "exact" in data else None
        state.flags = tuple(flag for flag in INDEX_FLAGS if flag in data.get("flags", ()))
    return state
