"""Knowing that a `git push` has landed. git has a hook for its start, and none for its end."""

import time
from pathlib import Path

from gitmem.git.ref_changes import has_remote_branch_moved

_MARK = "pushing"  # the pre-push hook touches this file in the state folder
_LONGEST_WAIT = 60  # seconds


def has_landed(state_dir: Path) -> bool:
    """Return whether a remote-tracking branch has moved since a push began."""
    began = _began(state_dir)
    return bool(began) and has_remote_branch_moved(str(state_dir.parent), began)


def wait_for_landing(state_dir: Path) -> None:
    """Wait for a push that is under way, and give up after a minute if it fails or is slow."""
    while time.time() < _began(state_dir) + _LONGEST_WAIT and not has_landed(state_dir):
        time.sleep(0.2)


def forget(state_dir: Path) -> None:
    """Clear the mark of a push that has been dealt with."""
    (state_dir / _MARK).unlink(missing_ok=True)


def _began(state_dir: Path) -> float:
    try:
        return (state_dir / _MARK).stat().st_mtime
    except OSError:
        return 0
