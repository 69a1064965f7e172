"""What a hook leaves to another process: sending its user's work, and looking for what waits.

`local/following.py` starts these. Each holds a lock while it runs, and ends when it is done.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import gitmem
from gitmem import system
from gitmem.api import Gitmem
from gitmem.errors import GitmemError
from gitmem.git.program import clean_environment
from gitmem.git.repo import Repo
from gitmem.local import following, pushes
from gitmem.local.error_log import log_error
from gitmem.local.pending import Pending
from gitmem.store.actor import VARIABLES

_PAUSE = 0.5  # seconds


def run_errand() -> None:
    """Run the errand that `sys.argv` names, with the state folder and its lock's descriptor."""
    errand, state_dir, lock = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
    os.set_inheritable(lock, False)
    os.closerange(3, lock)
    os.closerange(lock + 1, 4096)
    os.chdir("/")
    kept = {name: value for name, value in clean_environment().items() if name not in VARIABLES}
    os.environ.clear()
    os.environ.update(kept)
    if errand == following.SEND:  # a hook may wait a moment for the others
        system.lower_priority()
        _send_while_due(state_dir, lock)
    elif errand == following.FETCH_OWN_WORK:
        with_store(state_dir, lambda store: store.own_work.fetch())
    else:
        with_store(state_dir, lambda store: store.sync_unattended(push=False))


def with_store(state_dir: Path, work: Callable[[Gitmem], bool | None]) -> bool:
    """Open the store for `work` and return its result. An error is only logged."""
    common_dir = state_dir.parent
    try:  # from a worktree, because a remote's path may be relative to that
        folder = next(filter(Path.is_dir, Repo(common_dir).worktrees()), common_dir)
        with gitmem.open(folder, on_notice=lambda notice: None) as store:
            return bool(work(store))
    except (GitmemError, OSError) as error:
        log_error(state_dir, f"in the background: {error}")
    return False


def send_own_work(state_dir: Path) -> bool:
    """Send what is due, and return whether that is still to be done."""

    def send(store: Gitmem) -> bool:
        store.own_work.send_changes()
        return True

    following.note_sending(state_dir)
    began = time.monotonic()
    is_sent = with_store(state_dir, send)
    following.note_sent(state_dir, time.monotonic() - began)
    if not is_sent:
        following.mark_due(state_dir)
    return not is_sent


def _send_while_due(state_dir: Path, lock: int | None) -> None:
    """Send until nothing is due, so that an agent's last call goes even if no event follows it.

    After a failure it ends, and the next event starts it again.
    """
    while lock is not None:
        time.sleep(_PAUSE)
        if following.has_rested(state_dir) or Pending(state_dir).due():  # a turn has ended
            pushes.wait_for_landing(state_dir)
            if send_own_work(state_dir):
                return
        if not following.is_due(state_dir):
            os.close(lock)  # an event just before this found it held, and started no other
            file = following.lock_of(state_dir, following.SEND)
            lock = system.take_lock(file) if following.is_due(state_dir) else None
