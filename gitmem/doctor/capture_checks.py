"""The state of capture, and the health of the agents' hooks. `gitmem status` shows both."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from gitmem.errors import InvalidError
from gitmem.frozen import frozen
from gitmem.installers import user_wide, worktrees
from gitmem.installers.agent_hooks import AgentHooks, LostPart
from gitmem.installers.agent_list import HOOKS, SERVER
from gitmem.local.ledger import Ledger
from gitmem.local.preferences import DEFAULT_SHARE, is_set_up, read_preferences
from gitmem.records.session import Session
from gitmem.setup import this_machine
from gitmem.setup.faults import FIX, Fault
from gitmem.store.store import Store


@frozen
class CaptureStatus:
    """What `gitmem capture` prints."""

    paused: bool
    agents: list[str]  # those with gitmem's hooks in their settings
    share: str
    exclude: list[str]
    sessions: int
    ledger_bytes: int
    set_up: bool  # false before `init` and after `uninstall`, when any hooks are idle
    unrecorded: int  # the ledger's sessions that have no record, such as teammates' imported ones


def capture_status(store: Store) -> CaptureStatus:
    store.require_readable()
    preferences, files = read_preferences(store.folder), Ledger(store.folder).files()
    return CaptureStatus(
        paused=preferences.paused,
        agents=AgentHooks(store.repo).captured(),
        share=preferences.share or DEFAULT_SHARE,
        exclude=list(preferences.exclude),
        sessions=len(files),
        ledger_bytes=sum(file.stat().st_size for group in files.values() for file in group),
        set_up=is_set_up(store.folder),
        unrecorded=len(files.keys() - store.index.ids(Session)),
    )


def check_agents(store: Store) -> Iterator[Fault]:
    """Report agents whose hooks or MCP server are gone, outdated or there twice."""
    hooks = AgentHooks(store.repo)
    installed, lost = hooks.installed(), [*hooks.lost()]
    for each in lost:
        yield _lost_fault(hooks, each)
    for file, agent in installed.items():
        try:
            if not hooks.is_current(file, agent):
                message = f"gitmem's hooks in {file} are incomplete or outdated."
                if hooks.may_change(file):
                    yield Fault("warning", message, mend=partial(hooks.update, file, agent))
                else:
                    hint = "git tracks that file. Run `gitmem init` in a clone that is not local."
                    yield Fault("warning", message, hint)
        except InvalidError as error:
            yield Fault("warning", error.cause, error.hint)
    for agent, worktree in hooks.installed_twice():
        message = f"{agent} has gitmem's hooks twice: in {worktree}, and in your own settings."
        yield Fault("warning", message, mend=partial(hooks.install, agent, worktree))
    here = store.repo.location.worktree
    everywhere = hooks.set_up_everywhere()
    yield from _check_user_wide(everywhere)
    for agent in sorted({*installed.values()} - {*everywhere}):
        if not here or LostPart(agent, HOOKS, here) in lost:
            continue
        if not hooks.is_installed_in(here, agent):
            message = f"{agent} has gitmem's hooks in another worktree, but not in this one."
            yield Fault("warning", message, mend=partial(_set_up_here, store, agent))
    if (installed or everywhere) and is_set_up(store.folder):
        yield from _check_launcher(hooks)
    if read_preferences(store.folder).paused:
        yield Fault("warning", "Capture is paused.", "`gitmem capture resume` ends that.")


def _check_launcher(hooks: AgentHooks) -> Iterator[Fault]:
    """Report a launcher that leads to no gitmem, or to one that will not last."""
    python = hooks.launcher_python()
    if python in ("", sys.executable) and (fault := this_machine.temporary_copy()):
        yield fault
    elif not python:
        message = "Agents' hooks can find gitmem only if it is on their PATH."
        yield Fault("warning", message, mend=hooks.write_launcher)


def _check_user_wide(agents: list[str]) -> Iterator[Fault]:
    for agent in agents:
        try:
            if user_wide.is_outdated(agent):
                message = f"gitmem's hooks in your own settings for {agent} are outdated."
                yield Fault("warning", message, mend=partial(user_wide.add, agent, mcp=False))
        except InvalidError as error:
            yield Fault("warning", error.cause, f"Mend it, or {agent} may not be captured.")


def _set_up_here(store: Store, agent: str) -> None:
    """Give this worktree the agent's hooks, and its MCP server if another worktree has that."""
    parts = [(agent, HOOKS)]
    if agent in AgentHooks(store.repo).registered():
        parts.append((agent, SERVER))
    for failure in worktrees.set_up(store.repo, [store.repo.require_worktree()], parts):
        raise failure


def _lost_fault(hooks: AgentHooks, lost: LostPart) -> Fault:
    if lost.part == HOOKS:
        message = f"{lost.agent} is not captured: gitmem's hooks are gone from {lost.file}."
        mend: Callable[[str, Path], object] = hooks.install
    else:
        message = f"{lost.agent} lacks gitmem's tools: the MCP server is gone from {lost.file}."
        mend = hooks.register
    hint = f"{FIX[:-1]}, or `gitmem uninstall --agent {lost.agent}` if that was meant."
    return Fault("warning", message, hint, partial(mend, lost.agent, lost.worktree))
