"""The branch as a store: its index, its lock and its ref. `write.py` changes it."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from copy import copy
from functools import partial
from pathlib import Path
from typing import Self

from gitmem import system
from gitmem.errors import GitError, GitmemError
from gitmem.git.dirs import BRANCH, BRANCH_REF, LOCAL_REF, PRIVATE_REF
from gitmem.git.gc_guard import GcGuard
from gitmem.git.ref_locks import RefGuard
from gitmem.git.repo import Repo
from gitmem.index.database import Database
from gitmem.index.queries import Index
from gitmem.local import packing, unfinished_write
from gitmem.store.actor import Actor, find_actor

Progress = Callable[[str, int, int], None]

LEAVING_LOCAL_MODE = "To work with the team's remote, run `gitmem init --no-local`."
_PATIENCE = 3.0  # seconds to wait for plain git to release the ref


class Store:
    """One repository's records, as one caller sees them."""

    def __init__(self, path: Path, actor: str | None, notify: Callable[[str], None]) -> None:
        self.repo = Repo(path)
        self.folder = self.repo.location.state_dir
        self.notify = notify
        self.index = Index(Database(self.repo, lambda label, done, total: None))
        self.moment = ""  # set in a view of the past, which cannot be written to
        self.given_actor = actor
        self._ref_guard = RefGuard(self.repo.location, "write")
        self.gc_guard = GcGuard(self.repo, "write")

    @property
    def actor(self) -> Actor:
        return find_actor(os.environ, self.given_actor)

    @property
    def progress(self) -> Progress:
        return self.index.database.progress

    @property
    def clone_id(self) -> str:
        """Return this clone's random id, which is empty until its first write."""
        with suppress(FileNotFoundError):
            return (self.folder / "clone-id").read_text(errors="replace").strip()
        return ""

    @property
    def is_personal(self) -> bool:
        return bool(self.index.manifest().personal)

    def require_readable(self) -> None:
        """Raise unless there is a store here, in a format that this version reads."""
        self.index.manifest()

    def pending(self) -> dict[str, str]:
        """Return the proposal of each record that this store shows with an unreviewed change."""
        return {}

    def tip(self) -> str:
        """Return the branch's commit, or raise if there is no store."""
        return self.index.database.tip()

    def private_tip(self) -> str:
        """Return the private side's commit, which is empty until something private is written."""
        return self.index.database.private_tip()

    def beside(self, path: Path) -> Store:
        """Open another repository's store, for the same caller."""
        return Store(path, self.given_actor, self.notify)

    def acting_as(self, actor: str) -> Self:
        """Return a copy of this store whose writes are attributed to `actor`."""
        other = copy(self)
        other.given_actor = actor
        return other

    def at(self, commit: str, moment: str, private: str = "") -> Self:
        """Return the store as it was at a commit, with its private side if `private` names one."""
        past = self.through(Index(self.index.database.pinned(commit, private)))
        past.moment = moment
        return past

    def through(self, index: Index) -> Self:
        """Return a copy of this store that reads another index."""
        other = copy(self)
        other.index = index
        return other

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the write lock, having first finished any write that stopped half way."""
        if self.moment:
            raise GitmemError("The past cannot be changed.", "Write to the store itself.")
        with ExitStack() as stack:
            try:
                stack.enter_context(self._ref_guard.held())
                if not self.clone_id:
                    system.write_durably(self.folder / "clone-id", os.urandom(6).hex().encode())
            except OSError as error:
                raise GitmemError(
                    f"Cannot write to {self.folder}: {error.strerror}.",
                    "An agent's sandbox, such as Codex's, may forbid writing to the git folder. "
                    "Use gitmem's MCP tools there; `gitmem init --agent` registers them.",
                ) from None
            self.gc_guard.begin()
            if moves := unfinished_write.read(self.folder):
                self._finish_write(moves)
            yield

    def refuse_if_checked_out(self) -> None:
        """Raise if the branch is checked out, since the next commit there would undo a write."""
        location = self.repo.location
        if folder := location.checkout_of(location.store_ref):
            raise GitmemError(
                f"{BRANCH} is checked out in {folder}, so gitmem will not write to it: "
                "a commit made there would undo the write.",
                f"Commit any edits there, then run `git switch --detach` in {folder}, "
                "or remove that worktree. Reading works meanwhile.",
            )

    def publish(self, old: str | None, new: str, reason: str, ref: str = BRANCH_REF) -> bool:
        """Move a branch from `old` to `new`, or return False if it is no longer at `old`.

        Call it under `locked`.
        """
        self.refuse_if_checked_out()
        if ref == PRIVATE_REF:
            return self.repo.private.swap_ref(ref, old, new)
        if ref == BRANCH_REF:
            ref = self.repo.location.store_ref
        elif self.repo.location.is_local and ref.startswith("refs/heads/"):
            raise GitmemError("This store is local, so it has no proposals.", LEAVING_LOCAL_MODE)
        packing.note_write(self.folder)
        return self.gc_guard.move(ref, old, new, lambda: self._swap(ref, old, new, reason))

    def moving(self, ref: str) -> AbstractContextManager[None]:
        """Note that git is about to move a ref, so that its locks are cleared if it is killed.

        Use it under `locked`.
        """
        return self._ref_guard.intent(ref)

    def _finish_write(self, moves: list[unfinished_write.Move]) -> None:
        """Move the other branches of a write that stopped after it had moved its first."""
        location, private = self.repo.location, self.repo.private
        first, *others = moves
        if not self.has_landed(first.new):
            others = []  # nothing was published, so there is nothing to finish
        for ref, old, new in others:
            if self.has_landed(new):
                continue
            if ref == PRIVATE_REF and private.has(new) and private.swap_ref(ref, old, new):
                continue
            walk = ("rev-list", "--objects", "--quiet", new, f"^{first.new}", "--")
            is_whole = self.repo.git.maybe(*walk) is not None  # git gc may have been there
            swap = partial(self._swap, ref, old, new, "finish a write")
            if (
                not is_whole
                or location.checkout_of(ref)
                or not self.gc_guard.move(ref, old, new, swap)
            ):
                self.notify(
                    f"A command stopped after its commit {first.new[:10]}, and its change to "
                    f"{ref.removeprefix('refs/heads/')} can no longer be made."
                )
        unfinished_write.forget(self.folder)

    def _swap(self, ref: str, old: str | None, new: str, reason: str) -> bool:
        """Compare and swap the ref, waiting a little while plain git holds its lock."""
        location = self.repo.location
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            with self._ref_guard.intent(ref, new):
                if self.repo.objects.swap_ref(ref, old, new, f"gitmem: {reason}"):
                    return True
            if location.read_ref(ref) != old:
                return False
            time.sleep(0.05)
        raise GitError(
            f"{location.lock_file(ref)} exists, and gitmem did not make it.",
            "If no git command is running, delete that file. Nothing was written.",
        )

    def has_landed(self, commit: str) -> bool:
        """Return whether one of gitmem's branches contains the commit."""
        git = self.repo.private.git if self.repo.private.has(commit) else self.repo.git
        holders = ("--count=1", f"--contains={commit}", "refs/heads/gitmem/", LOCAL_REF)
        return bool(git.maybe("for-each-ref", *holders))
