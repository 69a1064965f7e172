"""An agent's hook: one event in, its traces flushed to the ledger, and perhaps a packet request.

`run_hook` names the steps. It runs on every tool call, so this module and all that it imports keep
clear of pathlib, dataclasses, subprocess, SQLite and click.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from gitmem.capture import identity, overlaps
from gitmem.capture.agents import Data, adapter
from gitmem.capture.agents.fields import first_string, mapping, string, unpacked
from gitmem.capture.appending import append_or_spool
from gitmem.capture.intake import place_in, prepare_for_storage
from gitmem.capture.packet_requests import PacketRequest, reply, request_for
from gitmem.capture.paths import Place
from gitmem.capture.privacy import Privacy
from gitmem.errors import GitmemError, InvalidError
from gitmem.git import dirs
from gitmem.local.error_log import log_error
from gitmem.local.ledger import Ledger
from gitmem.local.preferences import is_set_up, read_preferences
from gitmem.local.presence import Presences
from gitmem.records.ids import digest
from gitmem.records.trace import Change, Trace
from gitmem.system import with_tilde


class Home(NamedTuple):
    """A worktree and its git folders."""

    git_dir: str
    common_dir: str
    worktree: str

    @property
    def state_dir(self) -> str:
        return dirs.state_dir(self.common_dir)


class OtherRepositoryError(Exception):
    """The event belongs to another repository than the one that the caller serves."""


def run_hook(
    agent: str,
    payload: bytes | None,
    project: str,
    cwd: str,
    *,
    by_cursor: bool,
    on_request: Callable[[PacketRequest], object],
    on_coming: Callable[[Trace, Home], object],
    only: str = "",
    pid: int = 0,
) -> tuple[str, str]:
    """Store one event, and return the reply for the agent and the state folder used.

    `project` is the folder that the agent was started in, if it says. `on_request` is called if
    the event calls for a packet, and `on_coming` gets each captured prompt, end of a turn, or call
    that is about to run. With `only`, an event for any other state folder raises
    `OtherRepositoryError`. Every other error is only logged. `pid` is the hook's own process.
    """
    home: Home | None = None
    event: Data = {}
    context = ""
    try:
        event = parse(payload)
        home = find_home(project, _folder_named_in(event), cwd)
        if home and only and home.state_dir != only:
            raise OtherRepositoryError
        if home:
            traces = record(home, agent, event, by_cursor=by_cursor)
            coming = coming_call(home, agent, event, by_cursor=by_cursor)
            moments = [coming] if coming else _turn_edges_among(traces)
            for trace, here in _captured(home, moments):
                on_coming(trace, here)
            context = after_event(agent, event, traces, pid)
            request = packet_request(home, agent, event, traces)
            if request:
                on_request(request._replace(notice=context))
            if coming:
                context = before_call(*coming)
    except OtherRepositoryError:
        raise
    except Exception as error:
        home = home or find_home(project, cwd)
        if home:
            cause = error.cause if isinstance(error, GitmemError) else f"{error!r:.200}"
            log_error(home.state_dir, f"hook {agent[:40]}: {cause}")
    answer = reply(_dialect(agent, event), string(event, "hook_event_name"), context)
    return answer, home.state_dir if home else ""


def parse(payload: bytes | None) -> Data:
    """Return the event as a JSON object. A `payload` of None was too large to read."""
    if payload is None:
        raise InvalidError("The event is over the limit of 16 MiB, and was not stored.")
    try:
        event = json.loads(payload.decode(json.detect_encoding(payload), "replace"), strict=False)
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"The event is not JSON: {error}.") from None
    if not isinstance(event, dict):
        raise InvalidError("The event is not a JSON object.")
    return event


def find_home(*folders: str) -> Home | None:
    """Return the worktree of the first of these folders whose repository has a store."""
    for folder in filter(None, folders):
        found = _dirs_of(folder)
        if found and is_set_up(found.state_dir):
            return found
    return None


def worktree_at(home: Home, folder: str) -> Home | None:
    """Return the worktree that holds the folder, if it is one of the same repository."""
    found = _dirs_of(folder) if folder else None
    return found if found and found.common_dir == home.common_dir and found.worktree else None


def record(home: Home, agent: str, event: Data, *, by_cursor: bool) -> list[tuple[Trace, Home]]:
    """Turn the event into traces, redact them and append them to the ledger.

    Return each with the worktree that it happened in, even while capture is paused.
    """
    preferences = read_preferences(home.state_dir)
    privacy = Privacy(preferences)
    dialect = _dialect(agent, event)
    sender = _sender(agent, event, by_cursor=by_cursor)

    def has_same_purges() -> bool:
        now = read_preferences(home.state_dir)
        return (now.purged, now.purged_traces) == (preferences.purged, preferences.purged_traces)

    traces = []
    for raw in adapter(dialect).from_hook(event, _NoteFiles(Ledger(home.state_dir))):
        if not raw.run and not preferences.paused:
            raise InvalidError("The event names no session.")
        size = identity.transcript_size(raw.transcript)  # first, before the agent moves on
        here, place = _locate(home, raw.cwd)
        trace = _redacted_and_placed(raw, sender, here, place, privacy)
        session = identity.session_id(sender, trace.run)
        if not preferences.paused and session not in preferences.purged_traces:
            trace = _with_id(trace, size)
            if not append_or_spool(home.state_dir, session, trace, has_same_purges):
                return record(home, agent, event, by_cursor=by_cursor)  # a purge came in between
        traces.append((trace, here))
    return traces


def after_event(agent: str, event: Data, traces: list[tuple[Trace, Home]], pid: int) -> str:
    """Note that the session is live, and return what it must hear of other worktrees' changes."""
    answered = adapter(_dialect(agent, event)).SETUP.answered
    notice = ""
    for trace, here in traces:
        session = identity.session_id(trace.agent, trace.run)
        Presences(here.state_dir).note(session, trace, here.worktree, (pid, agent))
        if string(event, "hook_event_name", "callback") in answered:
            notice += overlaps.after_call(here.state_dir, trace, here.worktree)
    return notice


def coming_call(
    home: Home, agent: str, event: Data, *, by_cursor: bool
) -> tuple[Trace, Home] | None:
    """Return the call that a pre-tool event announces, and the worktree that it will run in.

    The trace has its agent, its session and paths from the worktree's root. It is not redacted,
    and must not be stored.
    """
    dialect = _dialect(agent, event)
    call = adapter(dialect).coming_call(event, _NoteFiles(Ledger(home.state_dir)))
    if not call:
        return None
    sender = _sender(agent, event, by_cursor=by_cursor)
    here, place = _locate(home, call.cwd)
    placed = call._replace(
        agent=sender,
        session=identity.session_id(sender, call.run),
        cwd=place.cwd,
        worktree=dirs.worktree_name(here.git_dir, here.common_dir),
        paths=tuple(map(place.relative, call.paths)),
        changes=tuple(Change(place.relative(path), action) for path, action in call.changes),
    )
    return placed, here


def before_call(call: Trace, here: Home) -> str:
    """Return what the model is to be told before this shell command or edit runs.

    It must be empty unless the agent's `SETUP.hears_before_call`: Cursor takes any reply for a
    decision on the permission, and gitmem never makes one.
    """
    return overlaps.before_call(here.state_dir, call, here.worktree)


def packet_request(
    home: Home, agent: str, event: Data, traces: list[tuple[Trace, Home]]
) -> PacketRequest | None:
    """Return the request of the last of the event's traces that calls for a packet."""
    if not traces or read_preferences(home.state_dir).context_auto == "false":
        return None
    request = None
    for trace, here in traces:
        if trace.agent == "cursor" != agent and _cursor_has_hooks(home):
            return None  # Cursor's own hook gets the same event, and answers it
        base = PacketRequest(
            agent=trace.agent,
            dialect=_dialect(agent, event),
            event=string(event, "hook_event_name", "callback"),
            folder=here.worktree or here.git_dir,
            session=identity.session_id(trace.agent, trace.run),
            subagent=trace.subagent,
            trace=trace.id,
            # While it plans, an agent may call no tool that writes.
            may_ask=not trace.subagent and event.get("permission_mode") != "plan",
            cwd=trace.cwd,
        )
        request = request_for(home.state_dir, trace, base) or request
    return request


def _turn_edges_among(traces: list[tuple[Trace, Home]]) -> list[tuple[Trace, Home]]:
    """Return the traces that start or end a turn, each with its session."""
    return [
        (trace._replace(session=identity.session_id(trace.agent, trace.run)), here)
        for trace, here in traces
        if trace.kind == "prompt" or (trace.ends_turn and not trace.subagent)
    ]


def _captured(home: Home, traces: list[tuple[Trace, Home]]) -> list[tuple[Trace, Home]]:
    """Return the traces, unless capture is paused or their session has been purged."""
    if not traces or (preferences := read_preferences(home.state_dir)).paused:
        return []
    return [pair for pair in traces if pair[0].session not in preferences.purged_traces]


def _folder_named_in(event: Data) -> str:
    return string(event, "cwd", "directory") or first_string(event.get("workspace_roots"))


def _dialect(agent: str, event: Data) -> str:
    """Return the agent whose format the event has. Two others also run Claude Code's hooks."""
    if agent != "claude-code":
        return agent
    if "cursor_version" in event or "conversation_id" in event:
        return "cursor"
    # Claude Code's own events all name its transcript.
    transcript = os.path.basename(string(event, "transcript_path"))
    if "timestamp" in event and transcript in ("", "events.jsonl"):
        return "copilot-cli"
    return agent


def _sender(agent: str, event: Data, *, by_cursor: bool) -> str:
    return "cursor" if by_cursor and agent == "claude-code" else _dialect(agent, event)


def _redacted_and_placed(
    raw: Trace, agent: str, here: Home, place: Place, privacy: Privacy
) -> Trace:
    """Return the trace redacted, and with the worktree, branch and commit that it happened on."""
    branch, commit = dirs.read_head(here.git_dir, here.common_dir)
    return prepare_for_storage(raw._replace(branch=branch), place, privacy)._replace(
        agent=agent,
        source="hook",
        commit=commit,
        root=with_tilde(here.worktree) if raw.is_boundary else "",
        worktree=dirs.worktree_name(here.git_dir, here.common_dir),
    )


def _cursor_has_hooks(home: Home) -> bool:
    if os.path.exists(os.path.join(home.git_dir, "gitmem", "cursor-hooks")):  # local mode's
        return True
    file = adapter("cursor").SETUP.file
    if "gitmem hook cursor user" in dirs.read_text(os.path.expanduser("~"), file):
        return True
    return "gitmem hook cursor" in dirs.read_text(home.worktree, file)


def _with_id(trace: Trace, transcript_size: int) -> Trace:
    """Give the trace its id, unless only its place in the ledger tells it from one like it."""
    awaits_exit_code = trace.command and trace.exit_code is None and trace.agent == "codex"
    if not awaits_exit_code:  # then its transcript is needed only to count a turn's tokens
        trace = trace._replace(transcript=with_tilde(trace.transcript) if trace.ends_turn else "")
    anchor: object
    if identity.is_identified(trace):
        anchor = ""
    elif trace.kind != "end" and transcript_size:
        anchor = transcript_size
    elif trace.kind in ("response", "stop", "end"):
        return trace
    else:
        anchor = digest([trace.input, trace.output])
    return trace._replace(id=identity.trace_id(trace, anchor))


def _locate(home: Home, cwd: str) -> tuple[Home, Place]:
    """Return the worktree of this repository that the agent is in, and its place there."""
    if cwd == home.worktree:
        return home, Place(cwd, cwd)
    if found := worktree_at(home, cwd):
        return found, place_in(found.worktree, cwd, os.path.realpath(cwd))
    # A folder that is not here at all is the project as a container or another machine names it.
    spelled = cwd if os.path.isabs(cwd) and not os.path.exists(cwd) else ""
    return home, Place(home.worktree, cwd, spelled)


def _dirs_of(folder: str) -> Home | None:
    with suppress(GitmemError, OSError, ValueError):
        if os.path.isdir(folder) and (found := dirs.find_dirs(folder)):
            return Home(*found)
    return None


class _NoteFiles:
    """`SessionNotes` kept in a small file for each session, beside the ledger."""

    def __init__(self, ledger: Ledger) -> None:
        self._folder = ledger.notes_folder

    def put(self, run: str, facts: Data) -> None:
        os.makedirs(os.path.dirname(self._folder), 0o700, exist_ok=True)
        os.makedirs(self._folder, exist_ok=True)
        with open(os.path.join(self._folder, digest(run)[:20]), "w") as file:
            json.dump(facts, file)

    def get(self, run: str) -> Data:
        return mapping(unpacked(dirs.read_text(self._folder, digest(run)[:20])))
