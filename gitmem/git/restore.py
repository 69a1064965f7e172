"""Putting a snapshot's work into the working tree and the index."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gitmem.errors import GitError, GitmemError
from gitmem.git.checkout import Destination, choose_destination
from gitmem.git.entry import SUBMODULE, Entry
from gitmem.git.program import NO_HOOKS, nul_joined
from gitmem.git.repo import Repo
from gitmem.git.snapshot import Snapshot, SnapshotStore, set_index_entries
from gitmem.git.textmerge import merge_lines
from gitmem.git.worktree import (
    MAX_FILE_BYTES,
    FileState,
    Uncommitted,
    blobs_on_disk,
    size_on_disk,
    uncommitted,
)


@dataclass
class Restored:
    branch: str
    commit: str
    moved: bool  # HEAD changed
    files: list[str]
    conflicts: list[str] = field(default_factory=list)
    overtaken: list[str] = field(default_factory=list)  # left as later commits have them
    saved: str = ""  # the checkpoint that holds the local changes that were replaced
    note: str = ""


class Restorer:
    def __init__(self, repo: Repo, snapshots: SnapshotStore) -> None:
        self._repo = repo
        self._root = repo.require_worktree()
        self._snapshots = snapshots
        self._git = repo.git.using(*NO_HOOKS)  # the arriving commits may have changed the hooks
        self._conflicts: set[str] = set()

    def restore(
        self,
        snapshot: Snapshot,
        name: str,
        *,
        known_as: list[str],
        carried_on: Collection[str],
        save: Callable[[Uncommitted], str],
        always: bool = False,
    ) -> Restored:
        """`save` is called before anything changes, if local changes are in the way or `always`.

        `carried_on` holds the paths on which this same work was later committed. Where the
        snapshot clashes with one of those, the commit stands.
        """
        location = self._repo.location
        if busy := location.operation_in_progress():
            raise GitmemError(f"A {busy} is in progress.", "Finish or abort it, then restore.")
        if (location.git_dir / "index.lock").exists():
            raise GitError(
                f"{location.git_dir / 'index.lock'} exists.",
                "Wait for the other git command, or delete the file if none is running.",
            )
        here, head = location.head()
        goal = choose_destination(self._repo, snapshot, known_as, name)
        head_tree, goal_tree = (self._tree(commit) for commit in (head, goal.commit))
        wanted = {
            path: self._rebased(path, state, self._entry(goal_tree, path))
            for path, state in snapshot.files.items()
        }
        overtaken = self._conflicts.intersection(carried_on)
        wanted = {path: state for path, state in wanted.items() if path not in overtaken}
        moving = {
            path
            for path, old, new in self._repo.objects.diff(head_tree, goal_tree)
            if all(entry.mode != SUBMODULE for entry in (old, new) if entry)
        }
        local = uncommitted(self._git)
        in_the_way = self._in_the_way(local, head_tree, wanted, moving)
        result = Restored(
            branch=goal.branch,
            commit=goal.commit,
            moved=(here, head) != (goal.branch, goal.commit),
            files=sorted(wanted),
            conflicts=sorted(self._conflicts - overtaken),
            overtaken=sorted(overtaken),
            note=goal.note,
        )
        if in_the_way or always:
            result.saved = save(local)
        try:
            bases = {path: local.files[path].base for path in in_the_way}
            self._apply({path: FileState(base, base, base) for path, base in bases.items()})
            if result.moved:
                self._switch(goal)
            self._apply(wanted)
        except (GitError, OSError) as error:
            hint = "Mend that and try again."
            if result.saved:
                hint += f" `gitmem checkpoint restore {result.saved}` returns your changes."
            raise GitError(f"The restore stopped part-way: {error}", hint) from None
        return result

    def _in_the_way(
        self, local: Uncommitted, head: str | None, wanted: dict[str, FileState], moving: set[str]
    ) -> list[str]:
        """The paths whose local state would be lost. Those that `git status` hides join `local`."""
        touched = wanted.keys() | moving
        parents = {parent.as_posix() for path in touched for parent in Path(path).parents[:-1]}
        exposed = touched | {path for path in parents if size_on_disk(self._root, path) is not None}
        for path in touched - parents:
            folder = self._root / path
            if folder.is_dir() and not folder.is_symlink():
                inside = (file.relative_to(self._root).as_posix() for file in folder.rglob("*"))
                exposed |= {file for file in inside if size_on_disk(self._root, file) is not None}
        on_disk = blobs_on_disk(self._git, sorted(exposed))
        for path, blob in on_disk.items():  # ignored, or marked as unchanged
            base = self._entry(head, path)
            if (
                path not in local.files
                and path not in local.left_out
                and (not base or base.id != blob)
            ):
                local.files[path] = FileState(base, base)

        def already_there(path: str) -> bool:
            goal = wanted.get(path)
            if goal is None or path in moving or path not in local.files:
                return False
            staged = local.files[path].staged
            return on_disk.get(path) == (goal.work and goal.work.id) and staged in (
                goal.staged,
                goal.base,
            )

        blocking = [
            p for p in local.paths() if (p in exposed or p in parents) and not already_there(p)
        ]
        for path in blocking:
            state = local.files.get(path)
            staged = state.staged if state and state.staged != state.base else None
            size = max(
                size_on_disk(self._root, path) or 0,
                self._repo.objects.size(staged.id) if staged else 0,
            )
            if not state or size > MAX_FILE_BYTES:
                raise GitmemError(
                    f"{path} would be replaced, and no snapshot can hold it "
                    f"({local.left_out.get(path, 'over 10 MiB')}).",
                    "Move it away or commit it, then restore. Nothing was changed.",
                )
        return blocking

    def _rebased(self, path: str, state: FileState, current: Entry | None) -> FileState:
        """The snapshot's changes to one path, carried over to the version committed here."""
        work, clean = self._merged(state.base, current, state.work)
        staged, staged_clean = self._merged(state.base, current, state.staged)
        if not clean:
            self._conflicts.add(path)
        staged = staged if staged_clean else current
        return FileState(current, staged, work, state.intent_to_add and not staged)

    def _merged(
        self, base: Entry | None, current: Entry | None, side: Entry | None
    ) -> tuple[Entry | None, bool]:
        if current in (base, side):
            return side, True
        if side == base:
            return current, True
        if current and side and current.is_file and side.is_file:
            with suppress(GitError):  # a base too large for the snapshot and not here either
                old, ours, theirs = (self._read(entry) for entry in (base, current, side))
                data, clean = merge_lines(self._git, old, ours, theirs, ("here", "snapshot"))
                if data is not None:
                    mode = current.mode if base and side.mode == base.mode else side.mode
                    return Entry(mode, self._snapshots.objects.write_blobs([data])[0]), clean
        return side or current, False

    def _switch(self, goal: Destination) -> None:
        if not goal.commit:
            self._git.output("symbolic-ref", "HEAD", f"refs/heads/{goal.branch}")
        else:
            how = ("-B", goal.branch) if goal.branch else ("--detach",)
            self._git.output("checkout", "-q", "--no-recurse-submodules", *how, goal.commit, "--")

    def _apply(self, files: dict[str, FileState]) -> None:
        if not files:
            return
        private, code = self._snapshots.objects, self._repo.objects
        on_disk: dict[str, Entry | None] = {p: s.work for p, s in files.items() if s.work}
        staged = {path: state.staged for path, state in files.items()}
        for target, entries in ((private, on_disk), (code, staged)):
            absent = {entry for entry in entries.values() if entry and not target.has(entry.id)}
            target.write_blobs([self._read(entry) for entry in absent])
        for path in files.keys() - on_disk.keys():
            if size_on_disk(self._root, path) is not None:
                (self._root / path).unlink()
                for parent in Path(path).parents[:-1]:
                    with suppress(OSError):
                        (self._root / parent).rmdir()
        with self._snapshots.scratch_index(on_disk) as git:  # git applies filters, modes and links
            git.output("checkout-index", "--force", "--all")
        set_index_entries(self._git, staged)
        if intended := [path for path, state in files.items() if state.intent_to_add]:
            self._git.using("--literal-pathspecs").output(
                *(
                    "add",
                    "--intent-to-add",
                    "--force",
                    "--pathspec-from-file=-",
                    "--pathspec-file-nul",
                ),
                stdin=nul_joined(intended),
            )
        self._git.maybe("update-index", "-q", "--refresh")

    def _read(self, entry: Entry | None) -> bytes:
        if not entry:
            return b""
        private = self._snapshots.objects
        return (private if private.has(entry.id) else self._repo.objects).read(entry.id)

    def _tree(self, commit: str) -> str | None:
        return self._repo.objects.tree_of(commit) if commit else None

    def _entry(self, tree: str | None, path: str) -> Entry | None:
        return self._repo.objects.entry(tree, path) if tree else None
