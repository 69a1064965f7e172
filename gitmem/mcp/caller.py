"""Who is calling a tool, and opening the store for them. It is always an agent."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mcp.server.mcpserver import Context

import gitmem
from gitmem.api import Gitmem
from gitmem.store.actor import find_actor
from gitmem.tasks import unnamed_sessions

# How each agent's name for itself starts.
_CLIENTS = {
    "claude-code": "claude-code",
    "codex": "codex",
    "gemini": "gemini-cli",
    "cursor": "cursor",
    "opencode": "opencode",
    "copilot": "copilot-cli",
    "github-copilot": "copilot-cli",
}
_SHARING_AN_ENTRY = {"agent:claude-code", "agent:copilot-cli"}  # both read .mcp.json
# Given a result's fields, Claude Code, Codex and Copilot CLI send them to their model.
# Cursor has not been seen to do otherwise.
_TEXT_ONLY = ("claude-code", "codex", "copilot-cli", "cursor")


class Caller:
    """The agent that uses this server.

    Its name is `agent`, or else GITMEM_ACTOR if that is an agent, or else the client's own name.
    Only the client can say which it is of two agents that start the server from one entry.
    """

    def __init__(self, folder: str, agent: str) -> None:
        self._folder = folder
        self._original_actor = os.environ.get("GITMEM_ACTOR", "").strip()
        self._actor = ""
        if agent:
            self._actor = f"agent:{agent}"
        elif self._original_actor.startswith("agent:"):
            self._actor = self._original_actor
        self._session = os.environ.get("GITMEM_SESSION", "")
        self._claim_tokens: set[str] = set()
        self._lock = threading.Lock()  # the actor reaches the store through the environment
        find_actor(os.environ, self._actor or "agent:mcp")  # refuses a bad name before serving

    @contextmanager
    def opened(self, context: Context[Any, Any] | None, notices: list[str]) -> Iterator[Gitmem]:
        """Open the store for one call, so that each sees the current branch and settings."""
        client = f"agent:{_client_name(context)}"
        actor = client if {self._actor, client} <= _SHARING_AN_ENTRY else self._actor or client
        with self._lock:
            os.environ["GITMEM_SESSION"] = self._session or _session_of(context)
            os.environ["GITMEM_ACTOR"] = actor  # for the programs that the call starts
            outside = unnamed_sessions.server_tokens.set(self._claim_tokens)
            try:
                with gitmem.open(self._folder, on_notice=notices.append) as store:
                    yield store
            finally:
                os.environ["GITMEM_ACTOR"] = self._original_actor
                unnamed_sessions.server_tokens.reset(outside)


def form_for(context: Context[Any, Any]) -> str:
    """Return the fullest form of result from which this client's model gets only the text."""
    name = _client_name(context)
    if name == "gitmem":  # another store's `recall`, which ranks each result
        return "json"
    return "text" if name in _TEXT_ONLY else "both"


def _client_name(context: Context[Any, Any] | None) -> str:
    given = context.session.client_params if context else None
    name = re.sub(r"[^\w.-]+", "-", given.client_info.name.lower())[:64] if given else ""
    known = (agent for start, agent in _CLIENTS.items() if name.startswith(start))
    return next(known, name.strip("-") or "mcp")


def _session_of(context: Context[Any, Any] | None) -> str:
    """Return the session that a call names. Codex names it there, not in the environment."""
    if not context:
        return ""
    meta: dict[str, Any] = dict(context.request_context.meta or {})
    session = meta.get("threadId")
    return session if isinstance(session, str) else ""
