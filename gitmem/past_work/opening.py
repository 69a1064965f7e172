"""Opening the index of past work, after updating it for as long as the caller can wait."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from math import inf

from gitmem.past_work.behind import find_behind
from gitmem.past_work.index import PastIndex, UnusableError
from gitmem.past_work.term_counts import note_common_terms
from gitmem.store.store import Store

COMMAND_WAITS = 5  # seconds
HOOK_WAITS = 0.5
_HOOK_PATIENCE = 0.02  # seconds for another writer, which may be a job with a low priority


@contextmanager
def past_work(store: Store, seconds: float = COMMAND_WAITS) -> Iterator[PastIndex]:
    """Yield the index, after indexing what is new for about that long."""
    with closing(PastIndex(store.folder)) as index:
        if seconds and not _catch_up(index, store, seconds):
            store.notify(
                "Past work is still being indexed. "
                "The daemon sees to that, or run `gitmem jobs run`."
            )
        yield index


def _catch_up(index: PastIndex, store: Store, seconds: float) -> bool:
    """Index what is new for about that long, and return whether nothing is left to do."""
    deadline = time.monotonic() + seconds
    in_a_hurry = seconds <= HOOK_WAITS
    if in_a_hurry:
        index.patience = _HOOK_PATIENCE
    is_job = seconds == inf
    behind = find_behind(index, store, in_a_hurry=in_a_hurry, in_full=is_job)
    # An index that cannot be written, as in a sandbox, is read as it is.
    with suppress(UnusableError):
        if not behind.is_empty or not index.noted("is_settled"):
            from gitmem.past_work.updating import steps  # it loads markdown and sessions' readers

            with closing(steps(index, store.repo, behind)) as running:
                if not all(time.monotonic() < deadline for _ in running):
                    return False
        elif is_job and behind.folders != index.noted("folders"):
            index.note({"folders": behind.folders})
        if not in_a_hurry:
            note_common_terms(index)
    return True
