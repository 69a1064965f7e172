"""Keeping new objects from a `git gc --prune=now` that runs meanwhile.

That deletes each loose object which no ref led to when it looked, even if one does by now. It
spares packs that are newer than its start, and those with a `.keep` file.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from gitmem.errors import GitError
from gitmem.git.entry import ObjectError
from gitmem.git.repo import Repo

T = TypeVar("T")

_ATTEMPTS = 12
_ABANDONED = 12 * 3600  # seconds after which git itself ignores a gc.pid


class GcGuard:
    """A guard for the objects of one write or sync.

    Use it under the lock called `name`, and `begin` before writing objects.
    """

    def __init__(self, repo: Repo, name: str) -> None:
        self._repo = repo
        self._common = repo.location.common_dir
        self._note = f"gitmem {name}"  # the content of this guard's `.keep` files
        self._before: object = None

    def begin(self) -> None:
        """Note the state of garbage collection, for `is_needed` to compare with."""
        self._before = self._collection_stamp()

    def is_needed(self) -> bool:
        """Return whether a collection is running, or has run since `begin`."""
        return self._before is None or self._before != self._collection_stamp()

    def retrying(self, work: Callable[[], T]) -> T:
        """Do `work`, and again if a collection may have taken its objects.

        It must have no other effect than to write objects.
        """
        for attempt in range(1, _ATTEMPTS):
            self.begin()
            try:
                return work()
            except ObjectError:
                if not self.is_needed():
                    raise
            self._repo.reopen()
            time.sleep(0.02 * attempt)
        self.begin()
        return work()

    def move(self, ref: str, old: str | None, new: str, swap: Callable[[], bool]) -> bool:
        """Call `swap`, which points the ref at `new` if it can, and return whether it did.

        The new objects are then safe, or this raises.
        """
        if self.is_needed():
            with self._in_kept_pack(old, new):
                return swap()
        if moved := swap():
            self.secure(ref, old, new)
        return moved

    def secure(self, ref: str, old: str | None, new: str) -> None:
        """Protect the objects of a ref that has just moved. If it is too late, move it back."""
        if not self.is_needed():
            return
        try:
            with self._in_kept_pack(old, new):
                pass
        except ObjectError:
            git = self._repo.git
            if git.maybe("rev-list", "--objects", new, *self._exclusions(old, new)) is None:
                undo = (ref, old, new) if old else ("-d", ref, new)
                git.attempt("update-ref", *undo)
                spared = ("--expire=never", "--expire-unreachable=never")
                git.attempt("reflog", "expire", "--stale-fix", *spared, ref)
                raise

    @contextmanager
    def _in_kept_pack(self, old: str | None, new: str) -> Iterator[None]:
        """Hold the new objects in a pack with a `.keep` file while the block runs."""
        git = self._repo.git.flushing()
        try:
            pack = git.pack([new, *self._exclusions(old, new)])
            git.output("index-pack", "--stdin", f"--keep={self._note}", stdin=pack)
        except GitError as error:
            raise ObjectError(
                f"Could not save the change while git gc was running: {error.cause}",
                "Nothing was written. Try again, and check that the disk has room.",
            ) from None
        try:
            yield
        finally:
            for keep in self._common.glob("objects/pack/*.keep"):  # also a killed gitmem's
                with suppress(FileNotFoundError):
                    if keep.read_bytes().strip() == self._note.encode():
                        keep.unlink()

    def _exclusions(self, old: str | None, new: str) -> list[str]:
        """Return the history to leave out. A new branch, as a proposal's, starts from main."""
        start = old or self._repo.location.read_ref(self._repo.location.store_ref)
        return [f"^{start}"] if start and start != new else []

    def _collection_stamp(self) -> object:
        """Return a value that each collection changes, or None during one.

        Each starts by writing the packed refs anew. Where there are none, the git folder's own time
        serves, which gc.pid changes as it comes and goes.
        """
        started = _time_of(self._common / "gc.pid")
        if started and time.time() - started < _ABANDONED:
            return None
        has_packed_refs = not self._repo.location.has_reftable
        return _time_of(self._common / "packed-refs" if has_packed_refs else self._common)


def _time_of(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except FileNotFoundError:
        return 0
