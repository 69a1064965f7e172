"""Noticing gitmem's plugin for Claude Code and its extension for Gemini CLI.

The agents install and remove these themselves. Each has both the hooks and the MCP server.
"""

from fnmatch import fnmatchcase
from pathlib import Path

from gitmem.capture.agents.fields import mapping
from gitmem.installers.agent_files import project_files
from gitmem.installers.agent_list import HOOKS
from gitmem.installers.settings_file import read_settings
from gitmem.installers.user_settings import UserFile

# What each agent calls it, and the command that removes it.
PLUGINS = {
    "claude-code": ("plugin", "claude plugin uninstall gitmem"),
    "gemini-cli": ("extension", "gemini extensions uninstall gitmem"),
}


def has_plugin(agent: str, folder: Path) -> bool:
    """Return whether the agent loads gitmem's plugin or extension if it starts in this folder."""
    if agent == "claude-code":
        return _claude_code_has_it(folder)
    return agent == "gemini-cli" and _gemini_cli_has_it(folder)


def _claude_code_has_it(folder: Path) -> bool:
    """Go by the settings that enable plugins, of which a project's outrank the user's."""
    files = [*project_files(folder, "claude-code", HOOKS), UserFile("claude-code", HOOKS).file]
    enabled: dict[str, object] = {}
    for file in reversed(files):
        enabled |= mapping(read_settings(file), "enabledPlugins")
    return any(name.startswith("gitmem@") and is_on for name, is_on in enabled.items())


def _gemini_cli_has_it(folder: Path) -> bool:
    """Go by the last rule that matches the folder. One that starts with `!` disables it."""
    extensions = UserFile("gemini-cli", HOOKS).file.with_name("extensions")
    rules = mapping(read_settings(extensions / "extension-enablement.json"), "gitmem")
    is_on = (extensions / "gitmem").is_dir()
    if is_on and isinstance(rules.get("overrides"), list):
        for rule in map(str, rules["overrides"]):
            if fnmatchcase(f"{folder}/", rule.removeprefix("!")):
                is_on = not rule.startswith("!")
    return is_on
