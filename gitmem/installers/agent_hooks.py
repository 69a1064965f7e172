"""Installing gitmem's hooks and MCP server in an agent's settings, and removing only ours."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import product
from pathlib import Path

from gitmem import system
from gitmem.capture.agents import AGENTS, adapter
from gitmem.errors import GitmemError, InvalidError
from gitmem.frozen import frozen
from gitmem.git import dirs
from gitmem.git.repo import Repo
from gitmem.installers import hook_watch, settings_file, user_wide
from gitmem.installers.agent_files import (
    agents_sharing,
    file_in_project,
    file_of,
    project_file,
    project_files,
)
from gitmem.installers.agent_list import HOOKS, SERVER, AgentList
from gitmem.installers.git_excludes import (
    CLAUDE_SETTINGS,
    Excludes,
    is_committed_by_team,
    is_tracked,
)
from gitmem.installers.git_hooks import python_named_in
from gitmem.installers.parts import (
    NAMES,
    content_of,
    has_part,
    is_provided,
    with_part,
    without_part,
    write_rest,
)
from gitmem.installers.settings_file import LOCAL, TEAM_SETTINGS, USER
from gitmem.installers.user_settings import UserFile, UserSetting
from gitmem.resources import read_resource

_EDITION = "edition"  # a file beside the launcher


class LeftOutError(GitmemError):
    """No file can take the hooks or the server unseen by git."""


@frozen
class AgentReport:
    """What `init` did for one agent."""

    agent: str
    file: str
    changed: bool
    present: bool  # whether the agent seems to be on this machine
    trust: str  # what remains for the user to do
    mcp_file: str = ""  # where the MCP server is registered, if it is


@frozen
class LostPart:
    """Something that gitmem set up for an agent, and that is no longer in its file."""

    agent: str
    part: str  # HOOKS or SERVER
    worktree: Path

    @property
    def file(self) -> Path:
        return file_of(self.worktree, self.agent, self.part)


class AgentHooks:
    """The two parts of each agent's set-up, its hooks and its MCP server, in every worktree."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._state = repo.location.state_dir
        self._launcher = self._state / "bin" / "gitmem"
        self._excludes = Excludes(repo, self._has_made)

    def detect(self) -> list[str]:
        """Return the agents that are on this machine, or that the project has settings for."""
        return [a for a in AGENTS if user_wide.is_on_machine(a) or self._has_project_settings(a)]

    def captured(self) -> list[str]:
        """Return the agents that have gitmem's hooks: in any worktree, or for every repository."""
        return sorted({*self.installed().values(), *self.set_up_everywhere()})

    def set_up_everywhere(self) -> list[str]:
        """Return the agents that get the hooks from their user's settings, or from a plugin."""
        folder = self._repo.location.worktree or self._repo.location.common_dir
        return [agent for agent in AGENTS if user_wide.provides(agent, HOOKS, folder)]

    def installed(self) -> dict[Path, str]:
        """Return each file that has gitmem's hooks, in any worktree, with its agent."""
        return dict(self._files(HOOKS))

    def registered(self) -> set[str]:
        """Return the agents that have gitmem's MCP server in any worktree."""
        return {agent for _, agent in self._files(SERVER)}

    def lost(self) -> Iterator[LostPart]:
        """Yield the parts that are gone from any worktree, other than by `uninstall`."""
        listed = self._agent_list()
        for worktree in self._worktrees:
            for agent, part in listed.of(worktree):
                file = file_of(worktree, agent, part)
                if not (
                    is_provided(agent, file, part) or user_wide.provides(agent, part, worktree)
                ):
                    yield LostPart(agent, part, worktree)

    def installed_twice(self) -> Iterator[tuple[str, Path]]:
        """Yield each agent and worktree with hooks in both the user's and the project's file."""
        for worktree in self._worktrees:
            for agent in AGENTS:
                has_own = has_part(file_in_project(worktree, agent, HOOKS), HOOKS)
                if has_own and UserSetting(worktree, agent, HOOKS).is_on:
                    yield agent, worktree

    def is_installed_in(self, worktree: Path, agent: str) -> bool:
        return has_part(file_of(worktree, agent, HOOKS), HOOKS)

    def register(self, agent: str, worktree: Path | None = None) -> tuple[Path, bool]:
        """Add the MCP server, and return the file and whether it changed."""
        return self._add(worktree or self._repo.require_worktree(), agent, SERVER)

    def expected_parts(self) -> list[tuple[str, str]]:
        """Return each agent that was set up in any worktree, with each of its parts."""
        return self._agent_list().of_any()

    def add_unseen(self, worktree: Path, agent: str, part: str) -> None:
        """Add a part as local mode does, so that `git status` shows nothing new."""
        self._add(worktree, agent, part, unseen=True)

    def forgo_server(self, agent: str) -> None:
        """Stop expecting the MCP server in this worktree, if it is not there."""
        worktree = self._repo.require_worktree()
        if not has_part(file_of(worktree, agent, SERVER), SERVER):
            self._agent_list().note(worktree, agent, SERVER, expected=False)

    def install(self, agent: str, worktree: Path | None = None) -> AgentReport:
        """Add the hooks, in this worktree unless another is given."""
        file, changed = self._add(worktree or self._repo.require_worktree(), agent, HOOKS)
        trust = adapter(agent).SETUP.trust
        return AgentReport(agent, str(file), changed, user_wide.is_on_machine(agent), trust)

    def uninstall(self, agents: list[str]) -> tuple[list[Path], list[GitmemError]]:
        """Remove both parts. Return the changed files, and an error for each unreadable one."""
        changed, refused = [], []
        self._agent_list().forget(agents)
        # A file that has both gives up the server first, since that went in last. An entry that
        # two agents share can go only once both have lost their hooks.
        for part, worktree, agent in product((SERVER, HOOKS, SERVER), self._worktrees, agents):
            for remove in (self._remove_from_project, self._remove_from_user):
                try:
                    changed += remove(worktree, agent, part)
                except InvalidError as error:
                    hint = f"Remove gitmem's {NAMES[part]} from it by hand."
                    refused.append(GitmemError(error.cause, hint))
        self._excludes.tidy()
        return [*dict.fromkeys(changed)], [*{error.cause: error for error in refused}.values()]

    def remove_launcher(self) -> None:
        shutil.rmtree(self._launcher.parent, ignore_errors=True)

    def is_current(self, file: Path, agent: str) -> bool:
        """Return whether the file's hooks are all there, as this release writes them."""
        return self._updated(file, agent) == file.read_bytes()

    def has_old_command(self, file: Path, agent: str) -> bool:
        """Return whether the file lacks the command that this release installs."""
        user = self._user_file_at(file, agent)
        command = settings_file.hook_command(agent, user.scope if user else "")
        return json.dumps(command).encode() not in file.read_bytes().replace(b"\0", b"")

    def may_change(self, file: Path) -> bool:
        """Return False for a file that git tracks, if the store is local."""
        return not (self._repo.location.is_local and is_tracked(file))

    def update(self, file: Path, agent: str) -> None:
        """Bring the hooks that a file has up to date."""
        system.rewrite(file, self._updated(file, agent))

    def upgrade(self) -> None:
        """Take over from an earlier release: list what it set up, and replace its hooks.

        A file that git tracks is left for `init` or `doctor --fix`, and so is a hook that the user
        has taken out since this edition of the hooks came.
        """
        self._agent_list().save()
        if not self._launcher.exists():  # by which a plugin's hooks will find gitmem
            self.write_launcher()
        is_new_edition = dirs.read_text(self._launcher.parent, _EDITION) != hook_watch.EDITION
        for file, agent in self.installed().items():
            with suppress(InvalidError):  # `status` names it
                is_linked = file != file.resolve()  # perhaps into a repository of dotfiles
                is_old = self.has_old_command(file, agent) or (
                    is_new_edition and not self.is_current(file, agent)
                )
                if is_old and not is_linked and not is_tracked(file):
                    self.update(file, agent)
        if is_new_edition:
            self._note_edition()

    def unreadable_team_settings(self, agents: list[str]) -> Iterator[InvalidError]:
        """Yield an error if Claude Code's team settings, which gitmem leaves alone, are broken."""
        worktree = self._repo.location.worktree
        if worktree and "claude-code" in agents:
            try:
                file = worktree / TEAM_SETTINGS
                settings_file.parse(
                    "claude-code", file, file.read_bytes() if file.is_file() else b""
                )
            except InvalidError as error:
                yield error

    def launcher_python(self) -> str:
        """Return the Python that the script which hooks start names, if that exists."""
        with suppress(OSError):
            python = python_named_in(self._launcher.read_bytes())
            return python if Path(python).exists() else ""
        return ""

    def write_launcher(self) -> None:
        if not self._launcher.exists():  # a first install, with nothing to take over
            self._agent_list().save()
            self._note_edition()
        script = read_resource("hooks/agents/launcher.sh", PYTHON=shlex.quote(sys.executable))
        system.write_durably(self._launcher, os.fsencode(script), 0o755)

    def _note_edition(self) -> None:
        system.write_durably(self._launcher.with_name(_EDITION), hook_watch.EDITION.encode())

    def _add(
        self, worktree: Path, agent: str, part: str, *, unseen: bool = False
    ) -> tuple[Path, bool]:
        """Add a part, and return the file that has it and whether anything changed."""
        file, listed = file_in_project(worktree, agent, part), self._agent_list()
        unseen = unseen or self._repo.location.is_local
        if (
            unseen
            and not is_provided(agent, file, part)
            and not self._excludes.can_write(worktree, file)
        ):
            file, changed = self._add_for_user(worktree, agent, part)
        else:
            changed = self.may_change(file) and self._add_to_project(worktree, agent, part, unseen)
            if UserSetting(worktree, agent, part).is_on:
                self._remove_from_user(worktree, agent, part)
        self.write_launcher()
        listed.note(worktree, agent, part, expected=has_part(file, part))
        return file, changed

    def _add_to_project(self, worktree: Path, agent: str, part: str, unseen: bool) -> bool:
        file = file_in_project(worktree, agent, part)
        name, old = file.relative_to(worktree).as_posix(), content_of(file)
        new, vacant = with_part(agent, file, part)
        if new != old and not has_part(file, part):
            self._note_vacancies(_vacancy_key(file, part), vacant)
        is_gitmems = [] not in self._vacancies().get(_vacancy_key(file, part), [[]])
        if (name == CLAUDE_SETTINGS and old is None) or (
            unseen and is_gitmems and self._excludes.can_hide(worktree, file)
        ):
            self._excludes.add(name)
        if new != old:
            system.rewrite(file, new)
        return new != old

    def _add_for_user(self, worktree: Path, agent: str, part: str) -> tuple[Path, bool]:
        setting = UserSetting(worktree, agent, part)
        file = setting.file
        if is_tracked(file) or file.is_relative_to(worktree):
            raise LeftOutError(
                f"{agent} goes without gitmem's {NAMES[part]}: git would show a change to "
                f"{project_file(worktree, agent, part)}, and to {file}.",
                f"Stop tracking one of them, then run `gitmem init --agent {agent}` again.",
            )
        is_users_own = setting.scope == USER or (setting.scope and not setting.is_gitmems)
        is_changed = not is_users_own and setting.add(LOCAL)
        is_changed = is_changed or not setting.is_on
        setting.turn_on()
        self._excludes.tidy(project_file(worktree, agent, part).relative_to(worktree).as_posix())
        return file, is_changed

    def _remove_from_project(self, worktree: Path, agent: str, part: str) -> list[Path]:
        files = project_files(worktree, agent, part)
        found = [file for file in files if has_part(file, part)]
        if not found or self._is_needed_by_another(worktree, agent, part):
            return []
        if files[0].is_file() and _vacancy_key(files[0], part) in self._vacancies():
            found.append(files[0])  # what came with the hooks may have stayed when they were moved
        changed = []
        for file in dict.fromkeys(found):
            if self._repo.location.is_local and is_committed_by_team(file):
                continue
            vacant = self._vacancies().get(_vacancy_key(file, part), [])
            if (rest := without_part(agent, file, part, vacant)) != file.read_bytes():
                write_rest(file, rest)
                _remove_empty_folders(file, worktree)
                changed.append(file)
        return changed

    def _is_needed_by_another(self, worktree: Path, agent: str, part: str) -> bool:
        """Return whether an agent that reads the same entry is still set up in the worktree."""
        return any(self.is_installed_in(worktree, other) for other in agents_sharing(agent, part))

    def _remove_from_user(self, worktree: Path, agent: str, part: str) -> list[Path]:
        """Remove a part of local mode's from the user's settings, and return the file if it did.

        An entry that other worktrees still use stays, idle for this one.
        """
        setting = UserSetting(worktree, agent, part)
        setting.turn_off()
        if not setting.is_gitmems or setting.switches or setting.scope == USER:
            return []
        return [setting.file] if setting.remove() else []

    def _updated(self, file: Path, agent: str) -> bytes:
        data, user = file.read_bytes(), self._user_file_at(file, agent)
        if user:
            return user.with_entry(user.scope)[0] if user.is_gitmems else data
        return with_part(agent, file, HOOKS)[0]

    def _user_file_at(self, file: Path, agent: str) -> UserFile | None:
        """Return the hooks' file as a user-level one, unless it is only a project's.

        It can be both, where the home folder is a repository.
        """
        user = UserFile(agent, HOOKS, file)
        is_projects = any(file in project_files(each, agent, HOOKS) for each in self._worktrees)
        return user if user.is_gitmems or not is_projects else None

    def _files(self, part: str) -> Iterator[tuple[Path, str]]:
        """Yield each file that has the part and that some worktree relies on, with its agent."""
        for worktree, agent in product(self._worktrees, AGENTS):
            relied_on = file_of(worktree, agent, part)
            for file in dict.fromkeys([relied_on, *project_files(worktree, agent, part)[1:]]):
                if has_part(file, part):
                    yield file, agent

    @cached_property
    def _worktrees(self) -> list[Path]:
        return [folder for folder in self._repo.worktrees() if folder.is_dir()]

    def _agent_list(self) -> AgentList:
        return AgentList(self._state, self._set_up_earlier)

    def _set_up_earlier(self) -> Iterator[tuple[Path, str, str]]:
        """Yield what release 0.1.0, which kept no list, set up and did not uninstall.

        It noted each file that it added to. Uninstalling the last agent removed the launcher, and
        uninstalling Claude Code removed its line from info/exclude.
        """
        if not self._launcher.exists():
            return
        noted, is_any_left = self._vacancies(), bool(self.installed())
        for worktree in self._worktrees:
            for agent in AGENTS:
                hooks, server = (file_of(worktree, agent, part) for part in (HOOKS, SERVER))
                is_kept = not is_any_left
                if agent == "claude-code" and [] not in noted.get(str(hooks), [[]]):
                    is_kept = self._excludes.has(CLAUDE_SETTINGS)
                if is_kept or has_part(hooks, HOOKS) or has_part(server, SERVER):
                    if str(hooks) in noted:
                        yield worktree, agent, HOOKS
                    is_its_own = str(hooks) in noted or not agents_sharing(agent, SERVER)
                    if _vacancy_key(server, SERVER) in noted and is_its_own:
                        yield worktree, agent, SERVER

    def _has_project_settings(self, agent: str) -> bool:
        """Return whether the project has the agent's folder. `.github` says nothing of Copilot."""
        folder, worktree = Path(adapter(agent).SETUP.file).parts[0], self._repo.location.worktree
        return worktree is not None and folder != ".github" and (worktree / folder).is_dir()

    def _vacancies(self) -> dict[str, list[list[str]]]:
        """Return, for each file, the keys that were there but empty before gitmem came.

        They stay when gitmem is removed. Each is a path of keys, and `[]` is the file itself.
        """
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads((self._state / "agents.json").read_bytes()))
        return {}

    def _has_made(self, file: Path) -> bool:
        """Return whether the file has a part for which gitmem created it."""
        noted = self._vacancies()
        return any(
            [] not in noted.get(_vacancy_key(file, part), [[]]) and has_part(file, part)
            for part in (HOOKS, SERVER)
        )

    def _note_vacancies(self, key: str, vacant: list[list[str]]) -> None:
        noted = self._vacancies() | {key: vacant}
        system.write_durably(self._state / "agents.json", json.dumps(noted).encode())


def _vacancy_key(file: Path, part: str) -> str:
    return str(file) if part == HOOKS else f"{file} mcp"


def _remove_empty_folders(file: Path, worktree: Path) -> None:
    with suppress(OSError):  # it has other files
        for folder in file.relative_to(worktree).parents[:-1]:
            (worktree / folder).rmdir()
