"""The part of a memory's origin that is read from the ledger."""

from collections.abc import Sequence
from contextlib import closing

from gitmem.local.shown_memories import ShownMemories
from gitmem.outgoing.pushed_code import PushedCode
from gitmem.records.event import Evidence
from gitmem.sessions.evidence import find_evidence, session_under_way
from gitmem.sessions.shared_commands import CommandFilter
from gitmem.sessions.trace_index import TraceIndex
from gitmem.sessions.traces import Traces
from gitmem.store.store import Store


def captured_origin(
    store: Store, trace_ids: Sequence[str]
) -> tuple[str, tuple[Evidence, ...], frozenset[str], tuple[Evidence, ...]]:
    """Return the episode, the evidence, the memories shown, and the evidence for the team."""
    with closing(TraceIndex(store)) as index:
        cited = [Traces(store, index).get(name) for name in trace_ids]
    session = session_under_way(store)
    shown = ShownMemories(store.folder, session).read().shown
    episode, evidence = find_evidence(store, session, cited)
    shared = map(CommandFilter(PushedCode(store)).evidence, evidence)
    return episode, evidence, frozenset(shown), tuple(shared)
