"""Clearing the git lock files that a killed gitmem left behind, and nobody else's."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitmem import system
from gitmem.git.location import Location

_SETTLE = 0.5  # seconds; a living git renames or removes its lock far sooner


class RefGuard:
    """An OS lock, with a marker that names the ref which its holder is about to move."""

    def __init__(self, location: Location, name: str) -> None:
        self._refs = location.common_dir
        self._lock = location.state_dir / f"{name}.lock"
        self._marker = location.state_dir / f"{name}.intent"

    @contextmanager
    def held(self) -> Iterator[None]:
        with system.exclusive_lock(self._lock):
            self._recover()
            yield

    @contextmanager
    def intent(self, ref: str, target: str = "") -> Iterator[None]:
        """Wrap an update of `ref`. `target` is its new value, where that is known."""
        if (self._refs / f"{ref}.lock").exists():  # there before us, so not ours to clear
            yield
            return
        system.write_durably(self._marker, json.dumps([ref, target]).encode())
        yield
        # After an exception the marker stays: a git that was stopped may have left its lock.
        self._marker.unlink()

    def _recover(self) -> None:
        try:
            ref, target = json.loads(self._marker.read_bytes())
        except FileNotFoundError:
            return
        except (ValueError, TypeError):
            pass
        else:
            lock = self._refs / f"{ref}.lock"
            seen = _state_of(lock)
            if seen and (not target or target.encode().startswith(seen[2].strip())):
                time.sleep(_SETTLE)
                if _state_of(lock) == seen:
                    lock.unlink()
        self._marker.unlink()


def _state_of(lock: Path) -> tuple[int, int, bytes] | None:
    try:
        status = lock.stat()
        return status.st_ino, status.st_mtime_ns, lock.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
