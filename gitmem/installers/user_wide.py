"""Setting an agent up once, for every repository in which gitmem has been started."""

import shutil
from pathlib import Path

from gitmem.capture.agents import adapter
from gitmem.installers.agent_list import HOOKS, SERVER
from gitmem.installers.plugins import has_plugin
from gitmem.installers.settings_file import LOCAL, USER
from gitmem.installers.user_settings import UserFile


def is_on_machine(agent: str) -> bool:
    """Return whether the agent's program or its folder of settings is here."""
    setup = adapter(agent).SETUP
    return any(map(shutil.which, setup.programs)) or (Path.home() / setup.home).is_dir()


def provides(agent: str, part: str, worktree: Path) -> bool:
    """Return whether the agent gets the part from its user's settings, or from a plugin."""
    return UserFile(agent, part).scope == USER or has_plugin(agent, worktree)


def add(agent: str, *, mcp: bool) -> bool:
    """Add the hooks and perhaps the server, or neither, and return whether anything changed."""
    files = [UserFile(agent, part) for part in ((HOOKS, SERVER) if mcp else (HOOKS,))]
    for each in files:
        each.with_entry(USER)  # raises for a file that cannot be read
    changes = [each.add(USER) for each in files]
    return any(changes)


def remove(agent: str, part: str) -> list[Path]:
    """Take the part out, and return its file if that changed.

    An entry that worktrees in local mode rely on stays, for them alone.
    """
    user = UserFile(agent, part)
    changed = user.add(LOCAL) if user.switches else user.remove()
    return [user.file] if changed else []


def is_outdated(agent: str) -> bool:
    """Return whether the hooks that `add` wrote differ from what this release writes."""
    user = UserFile(agent, HOOKS)
    is_ours = user.is_gitmems and user.scope == USER
    return is_ours and user.with_entry(USER)[0] != user.file.read_bytes()
