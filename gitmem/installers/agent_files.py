"""Which files an agent's hooks and MCP server are in, for one worktree."""

from pathlib import Path

from gitmem.capture.agents import AGENTS, adapter
from gitmem.installers.agent_list import HOOKS
from gitmem.installers.parts import has_part
from gitmem.installers.settings_file import TEAM_SETTINGS
from gitmem.installers.user_settings import UserSetting


def project_file(worktree: Path, agent: str, part: str) -> Path:
    """Return the file in the worktree where `init` usually puts the agent's hooks or server."""
    setup = adapter(agent).SETUP
    return worktree / (setup.file if part == HOOKS else setup.mcp_file)


def project_files(worktree: Path, agent: str, part: str) -> list[Path]:
    """Return that file, and any other to which a team may have moved the part."""
    usual = project_file(worktree, agent, part)
    return [usual, worktree / TEAM_SETTINGS] if (agent, part) == ("claude-code", HOOKS) else [usual]


def file_in_project(worktree: Path, agent: str, part: str) -> Path:
    """Return the first of those files that has the part, or else the usual one."""
    files = project_files(worktree, agent, part)
    return next((file for file in files if has_part(file, part)), files[0])


def file_of(worktree: Path, agent: str, part: str) -> Path:
    """Return the file that this worktree relies on: the user's if switched on, else its own."""
    setting = UserSetting(worktree, agent, part)
    return setting.file if setting.is_on else file_in_project(worktree, agent, part)


def agents_sharing(agent: str, part: str) -> list[str]:
    """Return the other agents that read this part from the same file in a project."""
    file = project_file(Path(), agent, part)
    return [each for each in AGENTS if each != agent and project_file(Path(), each, part) == file]
