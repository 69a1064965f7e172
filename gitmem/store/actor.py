"""Who is acting. This is attribution, not authentication."""

import re
from collections.abc import Mapping

from gitmem.errors import InvalidError
from gitmem.frozen import frozen

# Each agent, the variables that it sets for its commands, and the one with its session's id.
# Cursor comes first because it also runs hooks that were configured for Claude Code.
_AGENTS = (
    ("cursor", ("CURSOR_AGENT",), ""),
    ("codex", ("CODEX_THREAD_ID", "CODEX_SANDBOX"), "CODEX_THREAD_ID"),
    ("gemini-cli", ("GEMINI_CLI",), ""),
    ("opencode", ("OPENCODE",), ""),
    ("copilot-cli", ("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"), "COPILOT_AGENT_SESSION_ID"),
    ("claude-code", ("CLAUDECODE",), "CLAUDE_CODE_SESSION_ID"),
)
_AGENT_VARIABLES = [name for _, signs, session in _AGENTS for name in (*signs, session) if name]
VARIABLES = tuple(dict.fromkeys(["GITMEM_ACTOR", "GITMEM_SESSION", *_AGENT_VARIABLES]))


@frozen
class Actor:
    """Who a write is attributed to, and in which of an agent's sessions."""

    name: str  # user, verifier or agent:<name>
    session: str = ""

    @classmethod
    def of_agent(cls, agent: str, run: str) -> "Actor":
        """Return the actor for an agent's name and its own id for the session, both made safe."""
        return cls(f"agent:{_sanitized(agent).replace(':', '_')[:64]}", _sanitized(run))

    @property
    def is_user(self) -> bool:
        """Return whether this has a user's authority. `verifier` has only an agent's."""
        return self.name == "user"


def find_actor(env: Mapping[str, str], name: str | None = None) -> Actor:
    """Return the actor named by `name`, else by GITMEM_ACTOR, else by an agent's variables."""
    detected, session = _detect(env)
    name = name or env.get("GITMEM_ACTOR", "").strip() or detected
    if not re.fullmatch(r"user|verifier|agent:[\w.@/+-]{1,64}", name):
        raise InvalidError(
            f"{name!r} is not an actor.", "Set GITMEM_ACTOR to user, verifier or agent:<name>."
        )
    if name != detected:
        session = ""
    return Actor(name, _sanitized(env.get("GITMEM_SESSION") or session))


def _detect(env: Mapping[str, str]) -> tuple[str, str]:
    """Return the actor and the session that an agent's variables show, or else the user."""
    for agent, signs, session_variable in _AGENTS:
        if any(env.get(sign) for sign in signs):
            return f"agent:{agent}", env.get(session_variable, "")
    return "user", ""


def _sanitized(text: str) -> str:
    return re.sub(r"[^\w.:@/+-]", "_", text.strip())[:128]
