"""The agents. Each has a module here for its hooks, and one under `transcripts` for its files.

An adapter only maps: its traces still hold raw text and the platform's own paths.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol, cast

from gitmem.errors import InvalidError
from gitmem.records.trace import Trace

AGENTS = ("claude-code", "codex", "gemini-cli", "cursor", "opencode", "copilot-cli")

Data = dict[str, Any]


class Setup(NamedTuple):
    """Where an agent's hooks go, and how to tell that the agent is on this machine."""

    file: str  # in the worktree
    programs: tuple[str, ...]
    home: str  # its folder under the user's home
    trust: str  # what the user must still do before the hooks fire
    user_trust: str = "Start a new session."  # the same, for hooks in the user's own settings
    comments: bool = False  # whether the agent reads JSON with comments
    mcp_file: str = ""  # in the worktree
    answered: tuple[str, ...] = ()  # the events whose reply reaches the model
    cap: int = 9_900  # bytes of such a reply that do, with a little to spare
    hears_before_call: bool = False  # whether the reply to its pre-tool event reaches the model


class SessionNotes(Protocol):
    """What a platform says of a session only once, kept for its later events."""

    def put(self, run: str, facts: Data) -> None: ...

    def get(self, run: str) -> Data: ...


class Adapter(Protocol):
    """What each agent's module here provides."""

    SETUP: Setup

    def from_hook(self, event: Data, notes: SessionNotes) -> Iterator[Trace]: ...

    def coming_call(self, event: Data, notes: SessionNotes) -> Trace | None:
        """Return the call that a pre-tool event announces, or None for any other event."""


def adapter(agent: str) -> Adapter:
    """Return the module that turns this agent's hook events into traces."""
    return cast("Adapter", import_for_agent(__name__, agent))


def import_for_agent(package: str, agent: str) -> object:
    """Import the agent's module from `package`. Raise for a name that is not in `AGENTS`."""
    if agent not in AGENTS:
        raise InvalidError(f"{agent!r} is not an agent.", f"Use one of {', '.join(AGENTS)}.")
    return __import__(f"{package}.{agent.replace('-', '_')}", fromlist=["_"])
