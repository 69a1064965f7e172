"""Answering an agent's hook with a context packet, and once in a session a request for notes."""

import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from gitmem import system
from gitmem.capture.agents import adapter
from gitmem.capture.packet_requests import PacketRequest, reply
from gitmem.errors import GitmemError
from gitmem.index.passages import Passages
from gitmem.local.error_log import log_error
from gitmem.local.shown_memories import CitedFiles, Seen, ShownMemories
from gitmem.recall.context.layout import tokens_in
from gitmem.recall.context.packets import Occasion, Packet, Packets
from gitmem.recall.files import new_places
from gitmem.recall.scopes import Scopes
from gitmem.records import packet_frame
from gitmem.records.memory import Memory
from gitmem.review.reviewed_store import ReviewedStore
from gitmem.sessions.pushback import pushes_back
from gitmem.text.prompts import own_words
from gitmem.workspace.looking import look_at_remotes
from gitmem.workspace.workspace import Workspace

_FRAME = 60  # bytes around a request


def answer(request: PacketRequest, state_dir: str, deadline: float) -> str:
    """Return the hook's reply, with a packet if there is one. An error is only logged.

    After `deadline`, nobody is waiting for the reply.
    """
    context = ""
    try:
        store = ReviewedStore(Path(request.folder), f"agent:{request.agent}", lambda notice: None)
        with closing(Workspace(store)) as workspace, ExitStack() as stack:
            if workspace.store.folder == Path(state_dir):
                store.index.database.in_a_hurry = True
                if store.index.database.is_far_behind():
                    workspace.make_do_with_sketch()
                    stack.callback(store.index.database.finish_in_background)
                context = _packet_text(workspace, request, deadline)
    except Exception as error:
        cause = error.cause if isinstance(error, GitmemError) else f"{error!r:.200}"
        log_error(state_dir, f"context for {request.agent}: {cause}")
    return reply(request.dialect, request.event, f"{request.notice}\n{context}".strip())


def _packet_text(workspace: Workspace, request: PacketRequest, deadline: float) -> str:
    """Build the packet that a request calls for, and note that the session has seen it.

    It reads the branch as it is, since recording pending turns could keep the agent waiting.
    """
    packets = Packets(workspace.seen, workspace.personal)
    notes = ShownMemories(workspace.store.folder, request.session, request.subagent)
    if request.prompt or notes.read().is_owed:
        look_at_remotes(workspace.store, is_start=not request.prompt, deadline=deadline)
    citing = _memories_citing(workspace, request)
    notes.add(())  # makes the file that is locked below
    with system.exclusive_lock(notes.path, deadline - time.time()):  # calls can run side by side
        seen = notes.read()
        occasion = _occasion_for(request, seen, citing)
        asking = "" if seen.is_asked or workspace.is_sketch else _words_that_ask(workspace, request)
        if not occasion and not asking:
            return ""
        occasion = occasion or Occasion(session=request.session, trace=request.trace)
        cap = adapter(request.agent).SETUP.cap - (len(asking.encode()) + _FRAME if asking else 0)
        packet = packets.draft(occasion, cap=cap, shown=frozenset(seen.shown))
        if time.time() > deadline:
            raise GitmemError("It took too long, so the agent went on without it.")
        if asking:
            packet = _with_request(packet, asking)
            notes.add_asked()
        packets.note(
            packet.logged, subagent=request.subagent, offered=citing, also=packet.also_shown
        )
        return packet.text


def _words_that_ask(workspace: Workspace, request: PacketRequest) -> str:
    """Return the request for notes, if this is the moment for it."""
    if not request.may_ask or (request.prompt and not pushes_back(own_words(request.prompt))):
        return ""
    # Imported here because it loads the ledger's readers, which few prompts and calls need.
    from gitmem.workspace.note_request import ask_for_notes

    return ask_for_notes(workspace.store, request)


def _with_request(packet: Packet, words: str) -> Packet:
    """Return the packet with the request after it, and named in its entry for the log."""
    text = f"{packet.text}\n{packet_frame.as_request(packet.id, words)}".lstrip()
    trigger = f"{packet.logged.trigger}+notes".removeprefix("+")
    logged = replace(packet.logged, trigger=trigger, tokens=tokens_in(text))
    return replace(packet, text=text, logged=logged)


def _occasion_for(request: PacketRequest, seen: Seen, citing: set[str]) -> Occasion | None:
    """Return what the packet is for, or None if there is nothing new to tell the session."""
    files = request.paths if citing - seen.shown - seen.offered else ()
    if not (seen.is_owed or request.prompt or files or request.failure):
        return None
    return Occasion(
        seen.is_owed,
        request.prompt,
        files,
        request.failure,
        request.session,
        request.trace,
        request.cwd,
        frozenset(seen.offered),
    )


def _memories_citing(workspace: Workspace, request: PacketRequest) -> set[str]:
    """Return the ids of the memories that cite the request's files, or apply to them.

    If the list of cited files that later hooks go by is out of date, this writes it again.
    """
    listed = CitedFiles(workspace.store.folder, request.agent)
    if (found := listed.citing(request.paths)) is not None:
        return found
    stamp, stores = listed.stamp(), workspace.personal.in_scope(None)
    pairs = [p for s in stores for p in Passages(s.index.database.query).cited_by(Memory.kind)]
    pairs += [*new_places(workspace.seen, pairs)]
    scopes = Scopes(workspace.seen, stores)
    if not workspace.is_sketch:
        listed.write(stamp, pairs, scopes.by_patterns)
    return {name for path, name in pairs if path in request.paths} | scopes.applying(request.paths)
