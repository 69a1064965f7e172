"""An agent's user-level settings, which it reads in every project.

gitmem's entry there has one of two scopes. After `init --user`, it acts wherever gitmem has been
started. Local mode uses one where git would show a change to the usual file. That acts only in a
worktree whose git folder has a switch file for it, and stays until the last such has let go.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from gitmem import system
from gitmem.errors import GitmemError
from gitmem.git import dirs
from gitmem.installers import mcp_config, settings_file
from gitmem.installers.agent_list import HOOKS, SERVER
from gitmem.installers.parts import content_of, has_part, without_part, write_rest
from gitmem.installers.settings_file import LOCAL, PLUGIN, USER
from gitmem.resources import read_resource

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


class UserFile:
    """The user-level file for one part, the hooks or the server, of one agent's set-up."""

    def __init__(self, agent: str, part: str, file: Path | None = None) -> None:
        variable, folder, name = _PLACES[agent, part]
        self.agent, self.part = agent, part
        self.file = file or Path(os.environ.get(variable) or Path.home() / folder, name).absolute()
        self._notes = self.file.with_name(f".{self.file.name.lstrip('.')}.gitmem-{part}")
        self._script = self.file.with_name(mcp_config.SCRIPT)

    @property
    def is_gitmems(self) -> bool:
        """Return whether gitmem made the entry. The user may have copied one there."""
        return self._notes.exists()

    @property
    def scope(self) -> str:
        """Return where the entry acts, or "" if there is none. A user's own copy acts anywhere."""
        if not has_part(self.file, self.part):
            return ""
        if self.part == HOOKS:
            is_local = settings_file.has_local_ones(self.file.read_bytes())
        else:
            is_local = f"\nscope={LOCAL}\n" in dirs.read_text(self.file.parent, self._script.name)
        return LOCAL if is_local else USER

    @property
    def switches(self) -> list[str]:
        """Return the switch of each worktree in local mode that relies on the entry."""
        return [each for each in self._noted("switches") if Path(each).exists()]

    def with_entry(self, scope: str) -> tuple[bytes, list[list[str]]]:
        """Return the content with the entry, and the paths in it that were there but empty."""
        old = content_of(self.file)
        if self.part == HOOKS:
            return settings_file.with_hooks(self.agent, self.file, old, scope)
        return mcp_config.with_server(self.agent, self.file, old, self._script)

    def add(self, scope: str) -> bool:
        """Add the entry or give it this scope, and return whether anything changed."""
        old, old_scope = content_of(self.file), self.scope
        new, vacant = self.with_entry(scope)
        if new != old and not self.is_gitmems:  # what removing the entry must restore
            made = [str(folder) for folder in self.file.parents if not folder.exists()]
            self._note(vacant=vacant, folders=made)
        if self.part == SERVER and mcp_config.SCRIPT.encode() in new.replace(b"\0", b""):
            script = read_resource("hooks/plugin/server.sh")
            script = script.replace(f"\nscope={PLUGIN}\n", f"\nscope={scope}\n")
            system.write_durably(self._script, script.encode())
        if old is None and not self.file.is_symlink():
            system.write_durably(self.file, new, 0o600)  # the agent may add credentials to it
        elif new != old:
            system.rewrite(self.file, new)
        return new != old or self.scope != old_scope

    def remove(self) -> bool:
        """Take the entry out, with all that was made for it, and return whether it was there."""
        is_there, folders = has_part(self.file, self.part), self._noted("folders")
        if is_there:
            vacant = [[*path] for path in self._noted("vacant")]
            write_rest(self.file, without_part(self.agent, self.file, self.part, vacant))
        if self.part == SERVER:
            self._script.unlink(missing_ok=True)
        self._notes.unlink(missing_ok=True)
        for folder in folders:
            with suppress(OSError):  # it has other files
                Path(folder).rmdir()
        return is_there

    def _noted(self, key: str) -> list[str]:
        with suppress(OSError, ValueError, TypeError, KeyError):
            return list(json.loads(self._notes.read_bytes())[key])
        return []

    def _note(self, **changes: object) -> None:
        noted = {key: self._noted(key) for key in ("vacant", "folders", "switches")}
        system.write_durably(self._notes, json.dumps(noted | changes).encode())


class UserSetting(UserFile):
    """That file as one worktree in local mode uses it."""

    def __init__(self, worktree: Path, agent: str, part: str) -> None:
        git_dir = worktree / ".git"
        with suppress(GitmemError):  # a worktree that has lost its git folder has no switch
            if git_dir.is_file() and (found := dirs.find_dirs(str(worktree))):
                git_dir = Path(found[0])
        self._switch = git_dir.resolve() / "gitmem" / f"{agent}-{part}"
        self.is_on = self._switch.is_file()
        # The switch names the file, since the variable may have changed.
        named = Path(os.fsdecode(self._switch.read_bytes())) if self.is_on else None
        super().__init__(agent, part, named)

    def turn_on(self) -> None:
        """Make the entry act in this worktree."""
        if self.is_gitmems:
            self._note(switches=sorted({*self.switches, str(self._switch)}))
        system.write_durably(self._switch, os.fsencode(self.file))
        self.is_on = True

    def turn_off(self) -> None:
        self._switch.unlink(missing_ok=True)
        self.is_on = False
