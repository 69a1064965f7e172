"""The status, together with the lists that it only counts."""

from collections.abc import Sequence

from gitmem.editing.conflicts import Conflicts, OpenConflict
from gitmem.frozen import frozen
from gitmem.records.task import Task
from gitmem.review.catalog import Catalog, Proposal
from gitmem.store.store import Store
from gitmem.views.inbox import Waiting, inbox
from gitmem.views.page import Page
from gitmem.views.status import Status, Tallies, status


@frozen
class Overview:
    """What needs attention."""

    status: Status
    ready: Page[Task]
    proposals: Sequence[Proposal]
    conflicts: Sequence[OpenConflict]
    inbox: Sequence[Waiting]  # without those two, or the status's handoffs


def overview(store: Store, ready: Page[Task]) -> Overview:
    """Gather the overview, given the first page of the ready tasks."""
    conflicts, proposals = Conflicts(store).list(), Catalog(store).list()
    found = status(store, Tallies(ready.total, len(conflicts), len(proposals)))
    waiting = [each for each in inbox(store, None, with_merges=False) if each.type != "handoff"]
    return Overview(found, ready, proposals, conflicts, waiting)
