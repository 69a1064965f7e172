"""The captured work behind a statement: its episode, and the traces that may travel with it."""

from collections.abc import Sequence

from gitmem.capture.identity import session_id
from gitmem.capture.paths import is_inside
from gitmem.local.ledger import Ledger, lines_backwards, read_lines
from gitmem.local.pending import Pending
from gitmem.local.preferences import DEFAULT_SHARE, read_preferences
from gitmem.records import values
from gitmem.records.event import Evidence
from gitmem.records.session import CommandRun
from gitmem.records.trace import Trace
from gitmem.sessions import timeline
from gitmem.sessions.bookmarks import find_place, leave_bookmark
from gitmem.sessions.episode_records import level_of, run_of
from gitmem.sessions.timeline import Entry, Timeline
from gitmem.store.store import Store
from gitmem.text.phrases import shorten

_MOST_CALLS = 5
_FARTHEST = 200  # lines from a session's end, in which those calls are looked for
_EXCERPT = 300


def find_evidence(
    store: Store, session: str, cited: Sequence[Trace]
) -> tuple[str, tuple[Evidence, ...]]:
    """Return the id of the episode behind a statement, and its evidence.

    With nothing cited, the evidence is the latest of the turn in the caller's `session`.
    """
    episode, latest = _episode_under_way(Ledger(store.folder), session) if session else ("", [])
    episode = episode or (cited[0].episode if cited else "")
    entries = [timeline.entry_of(trace) for trace in cited] or latest
    level = read_preferences(store.folder).share or DEFAULT_SHARE
    evidence = {entry.trace.id: evidence_of(entry, level) for entry in entries}
    return episode, tuple(evidence.values())


def evidence_of(entry: Entry, level: str) -> Evidence:
    """Return as much of a trace as this level of sharing lets a record carry."""
    trace, level = entry.trace, level_of(entry.trace, level)
    if level == "none":
        return Evidence(id=trace.id)
    run = run_of(entry) if trace.command.strip() else None
    said = ""
    if level == "excerpts":
        said = trace.text[: _EXCERPT * 2] or trace.output
    return Evidence(
        id=trace.id,
        kind=trace.kind,
        at=trace.at,
        tool=values.line(trace.tool),
        command=run.command if run else "",
        exit_code=run.exit_code if run else None,
        error=entry.error,
        paths=tuple(values.line(path) for path in trace.paths if is_inside(path))[:10],
        excerpt=shorten(values.line(said), _EXCERPT),
    )


def evidence_of_command(run: CommandRun) -> Evidence:
    """Return the evidence for a command that is known only from its episode."""
    return Evidence(
        id=run.id, kind="tool", command=run.command, exit_code=run.exit_code, error=run.error
    )


def session_under_way(store: Store) -> str:
    """Return the id of the caller's session, or "" for a user and where it cannot be told.

    Some agents do not tell their commands which session that is, and then only one may be under
    way.
    """
    actor, ledger = store.actor, Ledger(store.folder)
    agent = actor.name.removeprefix("agent:")
    if actor.is_user or agent == actor.name:
        return ""
    if actor.session:
        return session_id(agent, actor.session)
    place = agent, store.repo.location.worktree_name
    sessions = [
        line.session
        for line in (_end_of(ledger, name) for name in Pending(store.folder).all())
        if line.entries
        and (line.entries[-1].trace.agent, line.entries[-1].trace.worktree) == place
        and timeline.is_unfinished(line.entries)
        and not line.over
    ]
    return sessions[0] if len(sessions) == 1 else ""


def _episode_under_way(ledger: Ledger, session: str) -> tuple[str, list[Entry]]:
    """Return the id of the session's last episode, and the latest that happened in it."""
    if not (place := find_place(ledger, session)):
        span = leave_bookmark(ledger, timeline.load(ledger, session, again=True))
        return (span.id, _latest(span.entries)) if span else ("", [])
    path = ledger.path(session)
    start = max(place.start, _start_of_end(path))
    entries = timeline.load_end(ledger, session, start, place.check_tasks).entries
    if place.prompt is not None and place.prompt < start:
        line = next(read_lines(path, place.prompt), None)
        entries[:0] = [timeline.entry_of(line.trace)] if line and line.trace else []
    return place.episode, _latest(entries)


def _end_of(ledger: Ledger, session: str) -> Timeline:
    """Return a timeline that has at least the session's last entries."""
    if ledger.is_all_own(session):
        line = timeline.load_end(ledger, session, _start_of_end(ledger.path(session)), {})
        if all(entry.trace.source == "hook" for entry in line.entries):  # and so in order
            return line
    return timeline.load(ledger, session, again=True)


def _start_of_end(path: str) -> int:
    """Return the offset from which the file shows its latest calls, and how its turn stands."""
    calls, shows_turn = 0, False
    for number, line in enumerate(lines_backwards(path), 1):
        if trace := line.trace:
            calls += _is_call(trace) and _does_something(trace) and not trace.provisional
            is_own_work = trace.kind in ("prompt", "tool") and not trace.subagent
            shows_turn = shows_turn or trace.ends_turn or is_own_work
        if shows_turn and (calls >= _MOST_CALLS or number >= _FARTHEST):
            return line.offset
    return 0


def _latest(entries: list[Entry]) -> list[Entry]:
    """Return the last prompt, and the last calls that ran or changed something, else any."""
    prompts = [entry for entry in entries if entry.trace.kind == "prompt"]
    calls = [entry for entry in entries[-_FARTHEST:] if _is_call(entry.trace)]
    doing = [entry for entry in calls if _does_something(entry.trace)]
    return prompts[-1:] + (doing or calls)[-_MOST_CALLS:]


def _is_call(trace: Trace) -> bool:
    return trace.kind == "tool" and "gitmem " not in trace.command


def _does_something(trace: Trace) -> bool:
    return bool(trace.command or trace.changes)
