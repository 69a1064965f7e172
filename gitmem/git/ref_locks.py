"""Clearing the git lock files that a killed gitmem left behind, and nobody else's."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from gitmem import system
from gitmem.git import reftable
from gitmem.git.location import Location

_SETTLE = 0.5  # seconds; a living git renames or removes its lock far sooner
_LONGEST = 900  # seconds after the marker, from which a lock is taken to be someone else's
_LONGEST_SWAP = 5  # the same for the move of one ref in a reftable, whose lock names no commit
# What the holder of a lock may move at any time, through git commands that take several refs.
_COVERED = {"sync": "refs/remotes/**/gitmem/**/* refs/gitmem/**/*"}
_PACKED = ("packed-refs.new", "packed-refs.lock")


class _LockState(NamedTuple):
    inode: int
    changed_ns: int
    content: bytes

    @property
    def identity(self) -> list[int]:
        """Return what tells this lock file from a later one, as the marker stores it."""
        return [self.inode, self.changed_ns]


class RefGuard:
    """An OS lock, with a marker that names the refs which its holder is about to move."""

    def __init__(self, location: Location, name: str, git_dir: Path | None = None) -> None:
        self._location, self._refs = location, git_dir or location.common_dir
        self._has_reftable = reftable.is_used(self._refs)
        self._lock = location.state_dir / f"{name}.lock"
        self._marker = location.state_dir / f"{name}.intent"
        self._covered = _COVERED.get(name)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Hold the lock, after clearing up what a killed holder left."""
        with system.exclusive_lock(self._lock):
            self._recover()
            if self._has_reftable and self._locks(""):
                self._recover_for_others()
            with self.intent(self._covered) if self._covered else nullcontext():
                yield

    @contextmanager
    def intent(self, ref: str, target: str = "") -> Iterator[None]:
        """Note that the block updates `ref`, or several globs, to `target` if that is known."""
        others = [state.identity for state in self._locks(ref).values()]  # there before us
        system.write_durably(self._marker, json.dumps([ref, target, *others]).encode())
        try:
            yield
        except Exception:
            # The marker stays only if a git that was stopped has left its lock.
            if all(state.identity in others for state in self._locks(ref).values()):
                self._marker.unlink()
            raise
        self._marker.unlink()

    def _recover_for_others(self) -> None:
        """Clear up after any killed holder, since a reftable's one lock stops every update."""
        for name in ("write", "sync"):
            other = RefGuard(self._location, name)
            if (descriptor := system.take_lock(other._lock)) is not None:
                try:
                    other._recover()
                finally:
                    os.close(descriptor)

    def _recover(self) -> None:
        """Delete the lock files that the marker shows to be a killed gitmem's, and the marker."""
        try:
            ref, target, *others = json.loads(self._marker.read_bytes())
            longest = _LONGEST
            if self._has_reftable and target:
                longest, target = _LONGEST_SWAP, ""
            latest = self._marker.stat().st_mtime_ns + longest * 10**9
            ours = {
                lock: state
                for lock, state in self._locks(ref).items()
                if state.identity not in others
                and state.changed_ns < latest
                and (not target or target.encode().startswith(state.content.strip()))
            }
        except FileNotFoundError:
            return
        except (ValueError, TypeError, AttributeError):
            ours = {}
        if ours:
            # To delete a ref, git locks it and then at once the packed refs.
            moments = [state.changed_ns for state in ours.values() if not state.content]
            for file in (self._refs / name for name in _PACKED):
                packed = _state_of(file)
                if packed and any(0 <= packed.changed_ns - at < 1e9 for at in moments):
                    ours = {file: packed} | ours
            time.sleep(_SETTLE)
            if not all(_state_of(file) == ours[file] for file in ours):  # its git is at work
                ours = {file: state for file, state in ours.items() if file.name not in _PACKED}
            for file, state in ours.items():
                if _state_of(file) == state:
                    file.unlink(missing_ok=True)
        self._marker.unlink()

    def _locks(self, refs: str) -> dict[Path, _LockState]:
        files: list[Path] = []
        for ref in ["reftable/*"] if self._has_reftable else refs.split(" "):
            if "*" in ref:
                files += self._refs.glob(f"{ref}.lock")
            else:
                files.append(self._refs / f"{ref}.lock")
        return {file: state for file in files if (state := _state_of(file))}


def _state_of(lock: Path) -> _LockState | None:
    try:
        status = lock.stat()
        return _LockState(status.st_ino, status.st_mtime_ns, lock.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
