"""Letting go of old snapshots that nobody asked for. Those of handoffs and of `checkpoint` stay."""

import time
from contextlib import suppress

from gitmem.git.private import PrivateRepo
from gitmem.git.snapshot import LOCAL_REFS
from gitmem.records import times
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.goal import OVER, Goal
from gitmem.records.task import UNFINISHED, Task
from gitmem.store import unpacked
from gitmem.store.store import Store

RETENTION_KEY = "gitmem.snapshotretention"
DEFAULT_RETENTION = "30d"
_ALWAYS_KEPT = 20  # the latest, however old, so that a project which has rested can be resumed


def expire_snapshots(store: Store) -> None:
    """Those of turns, and of the earlier steps of goals that are over. The rest are packed."""
    private = PrivateRepo(store.repo)
    with unpacked.tidying(store.repo) as is_ours:
        if not is_ours or not private.folder.exists():
            return
        steps = {
            attempt.checkpoint
            for goal in store.index.select(Goal, status=OVER)
            for attempt in goal.attempts
            if attempt.checkpoint != goal.checkpoint
        }
        cutoff, taken = _cutoff(store), private.dates(LOCAL_REFS)
        names = sorted(taken, key=taken.__getitem__)
        automatic = [name for name in names if name.startswith("auto-") or name in steps]
        old = [LOCAL_REFS + name for name in automatic[:-_ALWAYS_KEPT] if taken[name] < cutoff]
        if old:
            needed, commits = _latest_of_unfinished(store), private.refs()
            old = [ref for ref in old if commits.get(ref) not in needed]
        private.collect(old)


def _latest_of_unfinished(store: Store) -> set[str]:
    """A task that has rested may have its work nowhere else."""
    tasks = store.index.ids(Task, status=UNFINISHED)
    taken = store.index.select(Checkpoint, task=tasks, order=["sequence", "created"])
    return {*{each.task: each.snapshot for each in taken if each.snapshot}.values()}


def _cutoff(store: Store) -> float:
    with suppress(ValueError):  # `forever`
        kept = store.repo.config().get(RETENTION_KEY) or DEFAULT_RETENTION
        return time.time() - times.seconds_in(kept)
    return 0
