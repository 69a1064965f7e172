"""`init --user` and `uninstall --user`, which need no repository."""

from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

from gitmem.capture.agents import AGENTS, adapter
from gitmem.errors import GitmemError, InvalidError
from gitmem.installers import user_wide
from gitmem.installers.agent_hooks import AgentReport
from gitmem.installers.agent_list import HOOKS, SERVER
from gitmem.installers.parts import NAMES
from gitmem.installers.plugins import PLUGINS, has_plugin
from gitmem.installers.user_settings import UserFile
from gitmem.setup import this_machine
from gitmem.setup.faults import raise_together

Notify = Callable[[str], None]


def init_for_user(names: Sequence[str], *, mcp: bool, notify: Notify) -> list[AgentReport]:
    """Set these agents up in their user-level settings. An unreadable file stops only its own."""
    this_machine.refuse_windows()
    if not (agents := _agents_named(names)):
        raise InvalidError("Found no agent here.", f"Name one with --agent: {', '.join(AGENTS)}.")
    reports = []
    refused: list[GitmemError] = []
    for agent in agents:
        if has_plugin(agent, Path.home()):
            kind, removal = PLUGINS[agent]
            notify(f"{agent} also has gitmem's {kind}, which it can do without: `{removal}`.")
        try:
            reports.append(_set_up(agent, mcp=mcp))
        except InvalidError as error:
            refused.append(InvalidError(error.cause, "Mend it, then run this again."))
        except OSError as error:
            refused.append(GitmemError(f"{agent} is not set up: {error}.", "Check that path."))
    if refused:  # the reports will not be printed
        for done in reports:
            notify(f"{done.agent}: the hooks are in {done.file}. {done.trust}")
    raise_together(refused)
    if fault := this_machine.temporary_copy():
        notify(f"warning: {fault.message} {fault.hint}")
    return reports


def uninstall_for_user(names: Sequence[str], *, notify: Notify) -> list[str]:
    """Undo that for these agents, or for all, and return the files that changed."""
    agents = _agents_named(names) if names else AGENTS
    changed, refused = [], []
    # The server first, since it went in last and may share a file with the hooks.
    for part, agent in product((SERVER, HOOKS), agents):
        try:
            changed += user_wide.remove(agent, part)
        except InvalidError as error:
            hint = f"Remove gitmem's {NAMES[part]} from it by hand."
            refused.append(GitmemError(error.cause, hint))
    for agent in agents:
        if has_plugin(agent, Path.home()):
            kind, removal = PLUGINS[agent]
            notify(f"{agent} still has gitmem's {kind}. `{removal}` removes it.")
    raise_together(refused)
    return [*map(str, dict.fromkeys(changed))]


def _agents_named(names: Sequence[str]) -> list[str]:
    """Return the named agents, with "auto" standing for those on this machine."""
    found = [*filter(user_wide.is_on_machine, AGENTS)] if "auto" in names else []
    return [*dict.fromkeys([*found, *(name for name in names if name != "auto")])]


def _set_up(agent: str, *, mcp: bool) -> AgentReport:
    is_present = user_wide.is_on_machine(agent)  # first, since its folder may be about to be made
    changed = user_wide.add(agent, mcp=mcp)
    hooks, server = (str(UserFile(agent, part).file) for part in (HOOKS, SERVER))
    trust = adapter(agent).SETUP.user_trust
    return AgentReport(agent, hooks, changed, is_present, trust, server if mcp else "")
