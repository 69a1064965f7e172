"""Staging a session and its episodes on the branch."""

from gitmem.records.base import differences
from gitmem.records.session import Episode, Session
from gitmem.sessions.episode_boundaries import episode_ids
from gitmem.sessions.episode_records import SessionRecords
from gitmem.sessions.links import Linker, merged_session
from gitmem.sessions.timeline import Timeline
from gitmem.store.transaction import Transaction


def stage(
    tx: Transaction, line: Timeline, digest: SessionRecords, *, write: bool
) -> dict[str, Episode]:
    """Stage the session and its episodes, and return those linked to their tasks.

    Without `write`, nothing is staged. Only a new session gets a provenance event. An episode names
    the traces that it came from, and an event for each turn would outweigh the episodes themselves.
    """
    index = tx.store.index
    stored = {episode.id: episode for episode in index.select(Episode, session=line.session)}
    linker = Linker(tx.store, [(episode, clues.files) for episode, clues in digest.episodes])
    episodes = {e.id: linker.episode(e, clues, stored.get(e.id)) for e, clues in digest.episodes}
    if not write or not episodes:
        return episodes
    # Importing earlier turns, or mending the ledger, can move the point where an episode begins.
    current = {*digest.episode_of.values()}
    others = [old for old in stored.values() if old.id not in current and not old.override]
    candidates = {*episode_ids(line).values()} if others else set()
    for old in others:
        if old.id in candidates or old.last_trace in digest.episode_of:
            tx.changes[stored.pop(old.id).path] = None
    known = index.find(Session, line.session)
    session = merged_session(digest.session, known, [*(stored | episodes).values()])
    pairs = [(known, session), *((stored.get(e.id), e) for e in episodes.values())]
    if tx.changes or any(set(differences(old, new)) - {"status"} for old, new in pairs):
        for episode in reversed(episodes.values()):  # the commit is named after the latest
            tx.put(episode, None)
        tx.put(session, None if known else "session.record")
    return episodes
