"""Rebuilding the indexes and purging, which reach both the records and the traces."""

from collections.abc import Callable

from gitmem.errors import InvalidError
from gitmem.memory.code.verdicts import Verdicts
from gitmem.memory.kept_checks import KeptChecks
from gitmem.past_work.index import PastIndex
from gitmem.purge import targets
from gitmem.purge.purge import PurgeReport, purge
from gitmem.recall import traces as trace_words
from gitmem.records.base import Record
from gitmem.search.whoosh_index import searcher_for
from gitmem.sessions.sessions import Episodes
from gitmem.sessions.traces import Traces
from gitmem.workspace.workspace import Workspace


def reindex(workspace: Workspace) -> int:
    """Rebuild the indexes from the branch and the ledger, and return the number of records."""
    index = workspace.catch_up().index
    index.database.tip()  # raises if there is no store, before anything is discarded
    index.database.discard()
    workspace.trace_index.discard()
    PastIndex(workspace.store.folder).discard()
    KeptChecks(workspace.store).discard()
    Verdicts(workspace.store.folder).discard()
    trace_words.discard(index.database.folder)
    index.database.finish()
    with searcher_for(index):
        return len(index.ids(Record))


def purge_record_or_text(
    workspace: Workspace,
    record_id: str | None,
    text: str | None,
    get_record: Callable[[str], Record],
    *,
    reason: str,
    dry_run: bool,
) -> PurgeReport:
    """Erase a record or a string. With neither, apply the earlier purges again."""
    workspace.catch_up()
    store = workspace.holder(record_id, as_author=False)
    store.require_readable()
    if record_id is not None and text is not None:
        raise InvalidError("A purge takes a record or a string.", "Give one of them.")
    target = None
    if text is not None:
        target = targets.of_text(store, text)
    elif record_id is not None:
        episodes = Episodes(workspace.store, workspace.trace_index)
        traces = Traces(workspace.store, workspace.trace_index)
        target = targets.of_record(store, record_id, get_record, episodes, traces)
    return purge(store, target, reason=reason, dry_run=dry_run)
