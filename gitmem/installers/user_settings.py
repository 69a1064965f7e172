"""An agent's user-level settings, for where git would show a change to the usual file.

The agent reads them in every project. So gitmem's entry there acts only in a worktree whose git
folder has a switch file for it, and it stays until the last such worktree has let go.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from gitmem import system
from gitmem.errors import GitmemError
from gitmem.git import dirs
from gitmem.installers.agent_list import HOOKS, SERVER

# The variable that moves the folder, the folder under the home, and the file in it.
_PLACES = {
    ("claude-code", HOOKS): ("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
    ("claude-code", SERVER): ("CLAUDE_CONFIG_DIR", "", ".claude.json"),
    ("codex", HOOKS): ("CODEX_HOME", ".codex", "hooks.json"),
    ("codex", SERVER): ("CODEX_HOME", ".codex", "config.toml"),
    ("gemini-cli", HOOKS): ("GEMINI_CLI_HOME", "", ".gemini/settings.json"),
    ("gemini-cli", SERVER): ("GEMINI_CLI_HOME", "", ".gemini/settings.json"),
    ("cursor", HOOKS): ("", ".cursor", "hooks.json"),
    ("cursor", SERVER): ("", ".cursor", "mcp.json"),
    ("opencode", HOOKS): ("XDG_CONFIG_HOME", ".config", "opencode/plugins/gitmem.js"),
    ("opencode", SERVER): ("XDG_CONFIG_HOME", ".config", "opencode/opencode.json"),
    ("copilot-cli", HOOKS): ("COPILOT_HOME", ".copilot", "hooks/gitmem.json"),
    ("copilot-cli", SERVER): ("COPILOT_HOME", ".copilot", "mcp-config.json"),
}


def switch_test(agent: str, part: str, git: str = "git") -> str:
    """Return the shell test for whether the current worktree uses the user-level entry."""
    return f'[ -e "$({git} rev-parse --absolute-git-dir 2>/dev/null)/gitmem/{agent}-{part}" ]'


class UserSetting:
    """One part, the hooks or the server, of one agent's set-up in one worktree."""

    def __init__(self, worktree: Path, agent: str, part: str) -> None:
        git_dir = worktree / ".git"
        with suppress(GitmemError):  # a worktree that has lost its git folder has no switch
            if git_dir.is_file() and (found := dirs.find_dirs(str(worktree))):
                git_dir = Path(found[0])
        self._switch = git_dir.resolve() / "gitmem" / f"{agent}-{part}"
        self.is_on = self._switch.is_file()
        variable, folder, name = _PLACES[agent, part]
        if self.is_on:  # it names the file, since the variable may have changed
            self.file = Path(os.fsdecode(self._switch.read_bytes()))
        else:
            self.file = Path(os.environ.get(variable) or Path.home() / folder, name).absolute()
        self._notes = self.file.with_name(f".{self.file.name.lstrip('.')}.gitmem-{part}")

    @property
    def is_gitmems(self) -> bool:
        """Return whether gitmem made the entry. The user may have copied one there."""
        return self._notes.exists()

    @property
    def has_other_users(self) -> bool:
        return bool(self._other_switches())

    @property
    def vacant(self) -> list[list[str]]:
        """Return the paths that the file had, though empty, before gitmem came."""
        return [[*path] for path in self._noted("vacant")]

    def write(self, data: bytes, vacant: list[list[str]]) -> None:
        """Replace the file, and note what removing the entry must restore."""
        if not self.is_gitmems:
            made = [str(folder) for folder in self.file.parents if not folder.exists()]
            self._note(vacant=vacant, folders=made)
        if self.file.exists():
            system.rewrite(self.file, data)
        else:
            system.write_durably(self.file, data, 0o600)  # the agent may add credentials to it

    def turn_on(self) -> None:
        """Make the entry act in this worktree."""
        if self.is_gitmems:
            self._note(switches=sorted({*self._other_switches(), str(self._switch)}))
        system.write_durably(self._switch, os.fsencode(self.file))
        self.is_on = True

    def turn_off(self) -> None:
        self._switch.unlink(missing_ok=True)
        self.is_on = False

    def restore(self, rest: bytes | None) -> None:
        """Leave the file with only `rest`, or delete it and the folders that were made for it."""
        folders = self._noted("folders")
        if rest is None:
            self.file.unlink(missing_ok=True)
        elif rest != self.file.read_bytes():
            system.rewrite(self.file, rest)
        self._notes.unlink()
        for folder in folders:
            with suppress(OSError):  # it has other files
                Path(folder).rmdir()

    def _other_switches(self) -> list[str]:
        others = (each for each in self._noted("switches") if each != str(self._switch))
        return [each for each in others if Path(each).exists()]

    def _noted(self, key: str) -> list[str]:
        with suppress(OSError, ValueError, TypeError, KeyError):
            return list(json.loads(self._notes.read_bytes())[key])
        return []

    def _note(self, **changes: object) -> None:
        noted = {key: self._noted(key) for key in ("vacant", "folders", "switches")}
        system.write_durably(self._notes, json.dumps(noted | changes).encode())
