"""Installing gitmem's hooks and MCP server in an agent's settings, and removing only ours."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gitmem import system
from gitmem.capture import mcpconfig, settingsfile
from gitmem.capture.agents import AGENTS, Setup, adapter
from gitmem.capture.githooks import python_named_in
from gitmem.errors import GitmemError, InvalidError
from gitmem.git.repo import Repo
from gitmem.resources import read_resource

_EXCLUDE = "# Added by gitmem: personal settings.\n/.claude/settings.local.json\n"


@dataclass(frozen=True)
class AgentReport:
    agent: str
    file: str
    changed: bool
    present: bool  # whether the agent seems to be on this machine
    trust: str  # what remains for the user to do
    mcp_file: str = ""  # where the MCP server is registered, if it is


class AgentHooks:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._state = repo.location.state_dir
        self._launcher = self._state / "bin" / "gitmem"

    def detect(self) -> list[str]:
        """The agents that are on this machine, or that the project has settings for."""
        return [agent for agent in AGENTS if self._is_present(agent)]

    def installed(self) -> dict[Path, str]:
        """Each file that gitmem put hooks in, in any worktree that still exists, with its agent."""
        return self._files(lambda setup: setup.file, settingsfile.has_ours)

    def registered(self) -> dict[Path, str]:
        """The same, for the MCP server."""
        return self._files(lambda setup: setup.mcp_file, mcpconfig.has_ours)

    def register(self, agent: str) -> tuple[Path, bool]:
        """Add the MCP server. Returns the file, and whether it changed."""
        file = self._repo.require_worktree() / adapter(agent).SETUP.mcp_file
        old = file.read_bytes() if file.exists() else None
        new, vacant = mcpconfig.with_server(agent, file, old)
        if new != old:
            self._note(f"{file} mcp", vacant)
            system.rewrite(file, new)
        return file, new != old

    def install(self, agent: str, file: Path | None = None) -> AgentReport:
        setup = adapter(agent).SETUP
        file = file or self._repo.require_worktree() / setup.file
        old = file.read_bytes() if file.exists() else None
        new, vacant = settingsfile.with_hooks(agent, file, old)
        self.write_launcher()
        if new != old:
            self._note(file, None if settingsfile.has_ours(old or b"") else vacant)
            system.rewrite(file, new)
            if agent == "claude-code" and old is None:
                self._exclude(on=True)
        return AgentReport(
            agent, str(file), new != old, self._is_present(agent, False), setup.trust
        )

    def uninstall(self, agents: list[str]) -> tuple[list[Path], list[GitmemError]]:
        """The files that changed, and the ones that could not be read."""
        changed, refused = [], []
        # The server first, since it went in last and may share a file with the hooks.
        for files, without, suffix, what in (
            (self.registered(), mcpconfig.without_server, " mcp", "MCP server"),
            (self.installed(), settingsfile.without_hooks, "", "hooks"),
        ):
            for file, agent in ((file, agent) for file, agent in files.items() if agent in agents):
                try:
                    rest = without(agent, file, self._vacancies().get(f"{file}{suffix}", []))
                except InvalidError as error:
                    refused.append(
                        GitmemError(error.cause, f"Remove gitmem's {what} from it by hand.")
                    )
                    continue
                if rest is None and not file.is_symlink():
                    _delete(file)
                    if agent == "claude-code" and not suffix:
                        self._exclude(on=False)
                else:
                    system.rewrite(
                        file, b"{}\n" * (file.suffix != ".toml") if rest is None else rest
                    )
                changed.append(file)
        if not self.installed() and not self.registered():
            shutil.rmtree(self._launcher.parent, ignore_errors=True)
        return [*dict.fromkeys(changed)], refused

    def is_current(self, file: Path, agent: str) -> bool:
        return settingsfile.with_hooks(agent, file, data := file.read_bytes())[0] == data

    def unreadable_siblings(self, agents: list[str]) -> Iterator[InvalidError]:
        """Claude Code also reads the team's settings, which gitmem leaves alone."""
        worktree = self._repo.location.worktree
        if worktree and "claude-code" in agents:
            try:
                file = worktree / ".claude/settings.json"
                settingsfile.parse(
                    "claude-code", file, file.read_bytes() if file.is_file() else b""
                )
            except InvalidError as error:
                yield error

    def launcher_works(self) -> bool:
        with suppress(OSError):
            python = python_named_in(self._launcher.read_bytes())
            return bool(python) and Path(python).exists()
        return False

    def write_launcher(self) -> None:
        script = read_resource("hooks/agents/launcher.sh", PYTHON=shlex.quote(sys.executable))
        system.write_durably(self._launcher, os.fsencode(script), 0o755)

    def _files(
        self, name: Callable[[Setup], str], is_ours: Callable[[bytes], bool]
    ) -> dict[Path, str]:
        found = {}
        for worktree in self._repo.worktrees():
            for agent in AGENTS:
                with suppress(OSError):
                    if is_ours((file := worktree / name(adapter(agent).SETUP)).read_bytes()):
                        found[file] = agent
        return found

    def _is_present(self, agent: str, by_project: bool = True) -> bool:
        setup, worktree = adapter(agent).SETUP, self._repo.location.worktree
        folders = [Path.home() / setup.home]
        if worktree and by_project:
            folders.append(worktree / Path(setup.file).parts[0])
        return any(map(shutil.which, setup.programs)) or any(map(Path.is_dir, folders))

    def _vacancies(self) -> dict[str, list[list[str]]]:
        """By file: what was there, though empty, before gitmem came, and so is to stay."""
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads((self._state / "agents.json").read_bytes()))
        return {}

    def _note(self, file: Path | str, vacant: list[list[str]] | None) -> None:
        if vacant is not None:
            noted = self._vacancies() | {str(file): vacant}
            system.write_durably(self._state / "agents.json", json.dumps(noted).encode())

    def _exclude(self, *, on: bool) -> None:
        """Claude Code has git ignore its personal settings only if it made the file itself."""
        file = self._repo.location.common_dir / "info" / "exclude"
        old = file.read_bytes() if file.exists() else b""
        rest = old.replace(_EXCLUDE.encode(), b"")
        new = _EXCLUDE.encode() + rest if on else rest
        if new != old:
            system.rewrite(file, new)


def _delete(file: Path) -> None:
    file.unlink()
    with suppress(OSError):  # it has other files
        file.parent.rmdir()
        if file.parent.name == "plugins":
            file.parent.parent.rmdir()
