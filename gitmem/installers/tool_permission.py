"""Whether an agent has the `file_notes` tool, and can call it without stopping to ask its user.

gitmem asks for notes only where it can, since a prompt for permission would hold up the turn.
"""

from pathlib import Path

from gitmem.capture.agents import Data
from gitmem.capture.agents.fields import mapping
from gitmem.installers import user_wide
from gitmem.installers.agent_files import file_of, project_files
from gitmem.installers.agent_list import HOOKS, SERVER
from gitmem.installers.mcp_config import NAME
from gitmem.installers.parts import is_provided
from gitmem.installers.settings_file import USER, read_settings
from gitmem.installers.user_settings import UserFile, UserSetting

_CLAUDE_PLUGINS_SERVER = f"plugin_{NAME}_{NAME}"
_GEMINI_RULES = {"mcp_gitmem_file_notes", "mcp_gitmem_*"}


def can_file_notes(worktree: Path, agent: str) -> bool:
    """Return whether the agent's settings have the server, and let it call the tool unasked."""
    is_in_project = is_provided(agent, file_of(worktree, agent, SERVER), SERVER)
    if not is_in_project and not user_wide.provides(agent, SERVER, worktree):
        return False
    files = [UserSetting(worktree, agent, HOOKS).file, *project_files(worktree, agent, HOOKS)]
    if agent == "claude-code":
        is_plugins = not is_in_project and UserFile(agent, SERVER).scope != USER
        server = _CLAUDE_PLUGINS_SERVER if is_plugins else NAME
        return _claude_allows(server, [*map(read_settings, files)])
    if agent == "gemini-cli":
        return _gemini_allows(*map(read_settings, files))
    # Codex goes by the tool's hints, and OpenCode allows every tool. The others ask for each.
    return agent in ("codex", "opencode")


def _claude_allows(server: str, settings: list[Data]) -> bool:
    """Return whether some file allows the tool, and none denies it or has Claude Code ask."""
    rules = {f"mcp__{server}{tool}" for tool in ("__file_notes", "__*", "")}

    def is_under(key: str) -> bool:
        return any(rules & _rules(mapping(each, "permissions"), key) for each in settings)

    return is_under("allow") and not is_under("ask") and not is_under("deny")


def _gemini_allows(users: Data, projects: Data) -> bool:
    """Return whether the server is trusted or the tool allowed.

    A project's list of allowed tools replaces the user's, which is why `init` writes none.
    """
    server = mapping(projects, "mcpServers", NAME) or mapping(users, "mcpServers", NAME)
    tools = mapping(users, "tools") | mapping(projects, "tools")
    return server.get("trust") is True or bool(_GEMINI_RULES & _rules(tools, "allowed"))


def _rules(settings: Data, key: str) -> set[str]:
    found = settings.get(key)
    return set(map(str, found)) if isinstance(found, list) else set()
