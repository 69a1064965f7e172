"""Giving every worktree the agents that were set up in any, unseen by `git status`."""

from collections.abc import Iterable
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.git import dirs
from gitmem.git.repo import Repo
from gitmem.installers import hook_watch
from gitmem.installers.agent_files import file_of
from gitmem.installers.agent_hooks import AgentHooks
from gitmem.installers.parts import is_provided


def set_up_new_worktrees(repo: Repo) -> list[GitmemError]:
    """Set up each worktree that has been added since the last call, and return what failed.

    A worktree gets one try, so what its user takes out stays out.
    """
    new = hook_watch.new_worktrees(str(repo.location.state_dir))
    if not new:
        return []
    try:
        folders = [folder for folder in repo.worktrees() if _git_dir(folder) in new]
        return set_up(repo, folders, AgentHooks(repo).expected_parts())
    finally:
        for git_dir in new:
            hook_watch.note_worktree(git_dir)


def set_up(
    repo: Repo, worktrees: Iterable[Path], parts: list[tuple[str, str]]
) -> list[GitmemError]:
    """Add each agent's part to the worktrees that lack it, and return what failed."""
    hooks, failures = AgentHooks(repo), []
    for worktree in worktrees:
        if not _has_code(repo, worktree):
            continue
        for agent, part in parts:
            try:
                if not is_provided(agent, file_of(worktree, agent, part), part):
                    hooks.add_unseen(worktree, agent, part)
            except GitmemError as error:
                failures.append(error)
            except OSError as error:
                cause = f"{agent} is not set up in {worktree}: {error}."
                failures.append(GitmemError(cause, f"Run `gitmem init --agent {agent}` there."))
    return failures


def _has_code(repo: Repo, worktree: Path) -> bool:
    """Return whether the worktree is there, and is not a checkout of gitmem's own records."""
    git_dir = _git_dir(worktree)
    if not git_dir:
        return False
    return not dirs.read_head(git_dir, str(repo.location.common_dir))[0].startswith("gitmem/")


def _git_dir(worktree: Path) -> str:
    try:
        found = dirs.find_dirs(str(worktree)) if (worktree / ".git").exists() else None
    except GitmemError:
        return ""
    return found[0] if found else ""
