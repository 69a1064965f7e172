"""Replacing the user's files, index and HEAD with ones that are ready, all of them or none.

Old files are moved aside and not deleted, and each step notes how to take it back. No filter runs
here and nothing is downloaded, so it takes moments.
"""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gitmem import system
from gitmem.errors import GitError, GitmemError
from gitmem.git.program import NO_HOOKS, nul_joined
from gitmem.git.repo import Repo
from gitmem.git.restore.destination import Destination
from gitmem.git.restore.plan import Plan, is_folder, parents_of, stamp
from gitmem.git.snapshot import set_index_entries
from gitmem.git.worktree import INDEX_FLAGS, read_index

_OUR_LOCK = b"gitmem is restoring a checkpoint\n"


def refuse_if_busy(repo: Repo) -> None:
    """Raise if git is in the middle of an operation, or holds the index.

    Call it under the restore's own lock, so that an index.lock of gitmem's is a dead one's.
    """
    if busy := repo.location.operation_in_progress():
        hint = f"Finish it or run `git {busy} --abort`, then try again. Nothing was changed."
        raise GitmemError(f"A {busy} is in progress.", hint)
    lock = repo.location.git_dir / "index.lock"
    with suppress(FileNotFoundError):
        if lock.read_bytes() != _OUR_LOCK:
            raise _locked(lock)
        lock.unlink()


class Swap:
    """The last step of a restore, which moves the new files in from the folder `ready`."""

    def __init__(self, repo: Repo, plan: Plan, ready: Path, scratch: Path) -> None:
        self._repo, self._plan, self._ready, self._scratch = repo, plan, ready, scratch
        self._root = repo.require_worktree()
        # The arriving commits may have changed the hooks.
        self._git = repo.git.using(*NO_HOOKS).detached()
        self._undo = ExitStack()
        self.is_intact = True  # nothing has changed, or all has been taken back

    def run(self, head: tuple[str, str], goal: Destination, folders: dict[str, int]) -> None:
        """Go from `head` to `goal`. The `folders` are to exist afterwards, even if empty."""
        index = self._repo.location.git_dir / "index"
        with system.uninterrupted(), _locking(index, self._scratch):
            self._refuse_if_changed_meanwhile(head)
            self.is_intact = False
            try:
                self._remove_files(keeping=folders)
                self._add_files(folders)
                new_index = self._write_index(index)
                self._move_head(head, goal)
                self._add_stashes(goal.stashes)
                new_index.replace(index)
            except BaseException:
                self._undo.close()
                self.is_intact = True
                raise

    def _refuse_if_changed_meanwhile(self, head: tuple[str, str]) -> None:
        plan, index = self._plan, read_index(self._git)
        for path, before in plan.stamps.items():
            if stamp(self._root, path) != before or index.get(path) != plan.old_index.get(path):
                raise GitError(f"{path} changed while the restore was being prepared.")
        if self._repo.location.head() != head:
            raise GitError("HEAD moved while the restore was being prepared.")

    def _remove_files(self, keeping: dict[str, int]) -> None:
        for number, path in enumerate(sorted(self._plan.remove)):
            if os.path.lexists(self._root / path):  # where case is ignored, two paths can be one
                self._move(self._root / path, self._scratch / f"old-{number}")
        for name in sorted(self._plan.emptied - keeping.keys(), reverse=True):
            folder = self._root / name
            if not is_folder(self._root, name) or any(folder.iterdir()):
                continue
            if name in self._plan.write or not folder.samefile("."):  # a shell may be in it
                mode = stat.S_IMODE(folder.stat().st_mode)
                folder.rmdir()
                self._undo.callback(_make_folder, folder, mode)

    def _add_files(self, folders: dict[str, int]) -> None:
        plan = self._plan
        needed = {folder for path in (*plan.write, *plan.submodules) for folder in parents_of(path)}
        needed |= plan.submodules
        for name in sorted(needed | folders.keys()):
            if not is_folder(self._root, name):
                _make_folder(self._root / name, folders.get(name))
                self._undo.callback((self._root / name).rmdir)
        for path in sorted(plan.write):
            if os.path.lexists(self._ready / path):
                self._move(self._ready / path, self._root / path)

    def _write_index(self, index: Path) -> Path:
        """Write a changed copy of the index, and return its path."""
        copy = self._scratch / "new-index"
        entries = self._plan.index
        if index.exists():
            shutil.copy2(index, copy)  # git goes by its time to tell which entries it can trust
        # `update-index` misplaces entries in a sparse index. git makes it sparse again later.
        options = ("--literal-pathspecs", "-c", "index.sparse=false")
        git = self._git.using(*options, GIT_INDEX_FILE=str(copy))
        set_index_entries(git, {path: state.staged for path, state in entries.items()})
        if intended := [path for path, state in entries.items() if state.intent_to_add]:
            how = ("--intent-to-add", "--force", "--sparse", "--pathspec-file-nul")
            git.output("add", *how, "--pathspec-from-file=-", stdin=nul_joined(intended))
        for flag in INDEX_FLAGS:
            if flagged := [path for path, state in entries.items() if flag in state.flags]:
                git.output("update-index", f"--{flag}", "-z", "--stdin", stdin=nul_joined(flagged))
        if not copy.exists():
            git.output("read-tree", "--empty")
        return copy

    def _move_head(self, head: tuple[str, str], goal: Destination) -> None:
        """Move the refs and HEAD. A ref is deleted last, so HEAD never names one that has gone."""
        for ref, (old, new) in goal.refs.items():
            if new:
                self._move_ref(ref, old, new)
        if head != (goal.branch, goal.commit):
            self._point_head(head, (goal.branch, goal.commit))
            self._undo.callback(self._point_head, (goal.branch, goal.commit), head)
        for ref, (old, new) in goal.refs.items():
            if not new:
                self._move_ref(ref, old, new)

    def _add_stashes(self, stashes: dict[str, str]) -> None:
        for commit, message in stashes.items():
            self._git.output("stash", "store", "--quiet", f"--message={message}", commit)
            self._undo.callback(self._git.output, "stash", "drop", "--quiet")

    def _move_ref(self, ref: str, old: str, new: str) -> None:
        def update(start: str, end: str) -> None:
            values = (ref, end, start) if end else ("-d", ref, start)
            self._git.output("update-ref", "-m", "gitmem: restore", *values)

        update(old, new)
        self._undo.callback(update, new, old)

    def _point_head(self, old: tuple[str, str], new: tuple[str, str]) -> None:
        """Point HEAD at `new`, with the words that `git switch -` looks for in the reflog."""
        branch, commit = new
        start = old[0] or old[1]
        reason = ("-m", f"checkout: moving from {start} to {branch or commit}")
        if not branch:
            self._git.output("update-ref", *reason, "--no-deref", "HEAD", commit)
        elif branch != old[0]:
            self._git.output("symbolic-ref", *reason, "HEAD", f"refs/heads/{branch}")

    def _move(self, source: Path, target: Path) -> None:
        _move(source, target)
        self._undo.callback(_move, target, source)


def _move(source: Path, target: Path) -> None:
    if os.path.lexists(target):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target))
    try:
        shutil.move(source, target)
    except OSError:  # between file systems it copies, and may have left a part
        target.unlink(missing_ok=True)
        raise


def _make_folder(folder: Path, mode: int | None) -> None:
    folder.mkdir()
    if mode is not None:
        folder.chmod(mode)


@contextmanager
def _locking(index: Path, scratch: Path) -> Iterator[None]:
    """Keep git from changing the index, by the lock file that git itself would make."""
    lock = index.with_name("index.lock")
    (draft := scratch / lock.name).write_bytes(_OUR_LOCK)
    try:
        os.link(draft, lock)  # in one step, so that a kill leaves none that looks like git's
    except OSError:  # it exists, or this file system has no links
        try:
            lock.touch(exist_ok=False)
        except FileExistsError:
            raise _locked(lock) from None
    try:
        draft.replace(lock)  # which does nothing if they are one file
        yield
    finally:
        lock.unlink(missing_ok=True)


def _locked(lock: Path) -> GitError:
    return GitError(
        f"{lock} exists.", "Wait for the other git command, or delete the file if none is running."
    )
