"""What the end of an agent's turn puts on the private side: its episodes and a checkpoint."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from gitmem import system
from gitmem.capture.agents import codex
from gitmem.editing.edit import with_authority_checked
from gitmem.git.history import full_id
from gitmem.jobs.turn_checkpoints import TurnSnapshot, take_snapshots
from gitmem.local.ledger import Ledger, has_line, read_lines
from gitmem.local.pending import Pending
from gitmem.local.preferences import DEFAULT_SHARE, read_preferences
from gitmem.local.unlearned import Unlearned
from gitmem.recall.feedback import stage_injections
from gitmem.records.session import Episode
from gitmem.sessions import timeline
from gitmem.sessions.bookmarks import leave_bookmark
from gitmem.sessions.episode_records import derive_records
from gitmem.sessions.ledger_upkeep import digested_size, note_digested
from gitmem.sessions.publishing import stage
from gitmem.sessions.task_notes import with_tasks_noted
from gitmem.sessions.timeline import Entry, Timeline
from gitmem.sessions.token_usage import Usage
from gitmem.sessions.transcript_import import Importer, correction
from gitmem.store.actor import Actor
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.write import transact
from gitmem.text.phrases import count


def record_session(store: Store, session: str, still_leased: Callable[[], None]) -> None:
    """Store what the hooks have added to a session. Doing it again adds nothing."""
    ledger = Ledger(store.folder)
    line = with_tasks_noted(store, _with_late_exit_codes(ledger, timeline.load(ledger, session)))
    done = digested_size(store, session)
    new = [entry for entry in line.entries if entry.file == line.own_file and entry.offset >= done]
    cut_short = bool(line.entries) and line.over and timeline.is_unfinished(line.entries)
    # A compaction in mid-turn, or an exit after one, must not give the turn a second episode.
    publish = cut_short or any(map(_ends_turn, new))
    # The next prompt's rewind point takes the same lock.
    saved = system.at_normal_priority(lambda: take_snapshots(store, line, new, cut_short=cut_short))

    def change(tx: Transaction) -> None:
        last = line.entries[-1].trace
        tx.private = True
        tx.actor = Actor.of_agent(last.agent, last.run)
        tx.code = last.commit or tx.code
        # Read again under the lock, so that a slow worker cannot undo a later turn's episode.
        current = line if ledger.size(session) == line.size else timeline.load(ledger, session)
        episodes = _stage_episodes(tx, current, write=publish)
        for each in saved:
            _stage_checkpoint(tx, each, episodes)
        still_leased()

    if publish or saved:
        transact(store, "session.record", change, repeatable=True)
    transcripts = [e.trace.transcript for e in new if e.trace.ends_turn and e.trace.transcript]
    if transcripts:
        latest = Path(os.path.expanduser(transcripts[-1]))  # noqa: PTH111
        Usage(store.folder).note({session: [latest]})
        first = line.entries[0].trace
        Importer(store, first.agent).take_prose(session, latest, since=first.at)
    if not line.ended:
        leave_bookmark(ledger, line)
    _mark_done(store, line, advance=publish or not timeline.is_unfinished(line.entries))


def record_imported(store: Store, sessions: Sequence[str]) -> None:
    """Store the episodes of imported sessions, all in one commit.

    They get no checkpoints, because the working tree has moved on since.
    """
    ledger = Ledger(store.folder)
    read: dict[str, Timeline] = {}

    def change(tx: Transaction) -> None:
        tx.private = True
        for done, session in enumerate(sessions, 1):
            line = with_tasks_noted(store, timeline.load(ledger, session))
            _stage_episodes(tx, line, write=True)
            if not any(entry.trace.source == "hook" for entry in line.entries):
                line.entries = line.entries[-1:]  # all that is needed below
                read[session] = line
            store.progress("Digesting", done, len(sessions))
        tx.summary = f"{count(len(sessions), 'session')} from transcripts"

    transact(store, "import", with_authority_checked(change), repeatable=True)
    for line in read.values():
        _mark_done(store, line, advance=True)


def _ends_turn(entry: Entry) -> bool:
    """Return whether the entry calls for its turn to be stored.

    A trace from a transcript is new only if its import was cut off before storing the episodes.
    """
    return entry.trace.ends_turn or entry.trace.source == "transcript"


def _stage_episodes(tx: Transaction, line: Timeline, *, write: bool) -> dict[str, Episode]:
    """Work out the session's episodes, stage them if `write`, and return them by trace id."""
    level = read_preferences(tx.store.folder).share or DEFAULT_SHARE
    if level == "none" or not line.entries:
        return {}
    found = derive_records(line, level, partial(full_id, tx.store.repo.git))
    episodes = stage(tx, line, found, write=write)
    by_trace = {
        trace: episodes[name] for trace, name in found.episode_of.items() if name in episodes
    }
    if write:
        stage_injections(tx, line.session, by_trace)
    return by_trace


def _stage_checkpoint(tx: Transaction, saved: TurnSnapshot, episodes: dict[str, Episode]) -> None:
    if tx.read(saved.draft.path) is None:
        episode = episodes.get(saved.trace.id)
        tx.put(saved.checkpoint(tx, episode), "checkpoint.create")


def _with_late_exit_codes(ledger: Ledger, line: Timeline) -> Timeline:
    """Add the exit codes that Codex writes to its transcript only after the command's hook."""
    own = (entry.trace for entry in line.entries if entry.file == line.own_file)
    awaited = (
        trace for trace in own if trace.transcript and trace.command and trace.exit_code is None
    )
    codes = ((trace, codex.exit_code(trace.transcript, trace.event_id)) for trace in awaited)
    found = [correction(trace, code) for trace, code in codes if code is not None]
    if not found:
        return line
    with ledger.locked(line.session), ledger.appending(line.session) as appender:
        for trace in found:
            appender.add(trace)
    return timeline.load(ledger, line.session)


def _mark_done(store: Store, line: Timeline, *, advance: bool) -> None:
    """Take the session off the pending list and, with `advance`, note how far it is recorded."""
    ledger = Ledger(store.folder)
    at_rest = not line.entries or line.over or not timeline.is_unfinished(line.entries)
    with ledger.locked(line.session):
        if line.size and not has_line(line.own_file, line.size, line.head):
            return  # a purge has rewritten it since, and it is still due
        if advance and line.size:
            Unlearned(store.folder).mark(line.session)
            note_digested(store, line.session, line.size, line.head)
        moved = any(read_lines(line.own_file, line.size))
        Pending(store.folder).settle(line.session, line.size if moved else None, at_rest=at_rest)
