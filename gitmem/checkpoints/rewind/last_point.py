"""Telling whether anything has changed since a worktree's last point.

This is all that a hook does where nothing has, so it imports only built-in modules.
"""

from __future__ import annotations

import marshal
import os
import time
import zlib

from gitmem.git import dirs, quick_status, ref_changes

Stamp = tuple[int, ...]

TURN_ENDED = "the turn ended"  # as a cause
_LAST = "gitmem/last-rewind-point"  # in the worktree's git folder
_COARSE_CLOCK = 2 * 10**9  # nanoseconds, on the file systems that keep whole seconds
_LONGEST_TAKING = 12  # seconds from the look at a worktree until its point is noted


class Occasion:
    """An event that calls for a point in one worktree. `cause` is what the point comes before."""

    def __init__(self, git_dir: str, common_dir: str, root: str, session: str, cause: str) -> None:
        self.git_dir, self.common_dir, self.root = git_dir, common_dir, root
        self.session, self.cause = session, cause
        self.state_dir = dirs.state_dir(common_dir)

    def fields(self) -> tuple[str, ...]:
        """Return it as plain values, which can pass between a hook and the daemon."""
        return self.git_dir, self.common_dir, self.root, self.session, self.cause


class Glance:
    """The worktree as it is now, by git's status rows and the times of the files that they name."""

    def __init__(self, occasion: Occasion, rows: list[str]) -> None:
        self.occasion = occasion
        common = occasion.common_dir
        paths = map(quick_status.path_in, rows)
        self.stamps = {path: _stamp(f"{occasion.root}/{path}") for path in paths}
        self.settings = [
            _stamp(f"{occasion.state_dir}/preferences.json"),
            _stamp(f"{common}/config"),
        ]
        self.fingerprint = (
            zlib.crc32(os.fsencode("\0".join(rows))),
            dirs.read_head(occasion.git_dir, common),
            [*self.stamps.values(), *self.settings],
            ref_changes.code_branches_stamp(common, _stamp),
        )

    def reuse_last_point(self) -> bool:
        """Let the last point stand for this occasion too, or return False if things differ."""
        fingerprint, point, _, _ = self._last()
        if fingerprint != self.fingerprint:
            return False
        occasion = self.occasion
        if point:  # there is none while automatic snapshots are off
            if not dirs.read_ref(dirs.private_dir(occasion.common_dir), dirs.LOCAL_REFS + point):
                return False
            if occasion.cause != TURN_ENDED:  # the earlier cause says more
                reuse = f"{time.time()} {occasion.session} {occasion.cause}"
                _write(os.path.join(reuse_folder(occasion.state_dir), point), reuse.encode())
        return True

    def scanned_before(self) -> set[str]:
        """Return the paths that were free of secrets at the last point, and have not changed."""
        _, _, settings, scanned = self._last()
        known = scanned if settings == self.settings else set()
        return {path for path, stamp in self.stamps.items() if stamp and stamp in known}

    def note(self, point: str, scanned: list[str], *, is_complete: bool = True) -> None:
        """Note the point that was taken of this. An incomplete one is never reused."""
        stamps = {self.stamps.get(path) for path in scanned}
        last = (self.fingerprint if is_complete else None, point, self.settings, stamps)
        _write(os.path.join(self.occasion.git_dir, _LAST), marshal.dumps(last))

    def _last(self) -> tuple[object, str, object, set[Stamp]]:
        try:
            with open(os.path.join(self.occasion.git_dir, _LAST), "rb") as file:
                fingerprint, point, settings, scanned = marshal.loads(file.read())
        except (OSError, EOFError, ValueError, TypeError):
            return None, "", None, set()
        return fingerprint, point, settings, scanned


def is_newer_than_last_point(git_dir: str, file: str) -> bool:
    """Return whether the file exists, and may have changed since its worktree's last point."""
    changed, noted = _stamp(file), _stamp(os.path.join(git_dir, _LAST))
    return bool(changed) and (not noted or changed[-1] > noted[-1] - _LONGEST_TAKING * 10**9)


def reuse_folder(state_dir: str | os.PathLike[str]) -> str:
    """Return the folder with a file for each point that has stood for a later occasion too."""
    return os.path.join(state_dir, "rewind")


def _stamp(file: str) -> Stamp:
    """Return a value that changes whenever the file does."""
    try:
        found = os.lstat(file)
    except (OSError, ValueError):
        return ()
    changed = found.st_ctime_ns
    if not changed % 10**9 and time.time_ns() - changed < _COARSE_CLOCK:
        return (time.time_ns(),)  # it could change again and keep its time
    return found.st_ino, found.st_size, found.st_mtime_ns, changed


def _write(file: str, data: bytes) -> None:
    """Replace a file whose loss costs only time, so it is not flushed."""
    os.makedirs(os.path.dirname(file), exist_ok=True)
    temporary = f"{file}.{os.getpid()}"
    with open(temporary, "wb") as stream:
        stream.write(data)
    os.replace(temporary, file)
