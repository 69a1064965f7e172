"""init, config and uninstall."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gitmem.capture.agents import AGENTS
from gitmem.cli.common import global_option, json_option, open_store
from gitmem.cli.output.printing import say, show, warn
from gitmem.cli.output.progress import working
from gitmem.cli.suggestions import choice_hint
from gitmem.daemon import client, spawn
from gitmem.daemon.control import DaemonControl
from gitmem.display.layout import one_line, table
from gitmem.errors import InvalidError
from gitmem.store.personal import has_personal_store
from gitmem.system import with_tilde
from gitmem.text.phrases import count
from gitmem.views.names import setting_values

if TYPE_CHECKING:
    from gitmem.installers.agent_hooks import AgentReport
    from gitmem.setup.install import InitReport


def _agent_option(help: str) -> Callable[[Any], Any]:
    names = click.Choice([*AGENTS, "auto"])
    return click.option("--agent", "agents", type=names, multiple=True, help=f"{help} Repeatable.")


@click.command()
@_agent_option("Set up this agent; auto means each that is found here.")
@click.option("--user", is_flag=True, help="Set the agents up once, for all your repositories.")
@click.option("--remote", metavar="NAME|URL", help="Keep the records on this private remote.")
@click.option("--local/--no-local", default=None, help="Never push, and keep `git status` clean.")
@click.option("--no-hooks", is_flag=True, help="Do not install the git hooks.")
@click.option("--no-mcp", is_flag=True, help="Do not register the MCP server with the agents.")
@click.option(
    "--import/--no-import",
    "wants_import",
    default=None,
    help="Run `import all` without asking, or do not look for anything to import.",
)
@json_option
def init(
    agents: tuple[str, ...],
    user: bool,
    remote: str | None,
    local: bool | None,
    no_hooks: bool,
    no_mcp: bool,
    wants_import: bool | None,
    as_json: bool,
) -> None:
    """Start a store, or adopt the remote's, and install the hooks.

    It then lists the rule files, decision records, trackers and past sessions that it finds, and in
    a terminal asks whether to import them.

    With --user it starts no store, and needs no repository. The agents then use gitmem in each
    repository where you run `gitmem init`, and nowhere else.
    """
    if user:
        if not agents or remote or local is not None or no_hooks or wants_import:
            raise click.UsageError("--user needs --agent, and takes only --no-mcp besides.")
        _init_for_user(agents, mcp=not no_mcp, as_json=as_json)
        return
    # Imported here because it loads every importer, which `config` does not need.
    from gitmem.cli import import_offer

    with working("Setting up"):
        store = open_store()
        report = store.init(
            remote=remote, hooks=not no_hooks, agents=agents, mcp=not no_mcp, local=local
        )
    found = [] if wants_import is False else import_offer.find_quietly(store)
    if not as_json:
        say(*_init_lines(report))
    imported = None
    if wants_import or (not as_json and import_offer.offer(store, found)):
        imported = import_offer.import_found(store, as_json=as_json)
    if client.is_wanted() and not no_hooks:  # it indexes the history meanwhile
        spawn.start_on_demand(str(store.state_dir))
    follow_up = "`gitmem resume`" if report.records else '`gitmem task create "TITLE"`'
    if report.agents or report.user_wide:
        follow_up = "work with the agent, then see `gitmem episode list`"
    elif imported and imported.steps:
        follow_up = '`gitmem recall "QUESTION"`'
    show(asdict(report) | {"found": found, "imported": imported}, as_json, [f"Next: {follow_up}."])


def _init_for_user(agents: tuple[str, ...], *, mcp: bool, as_json: bool) -> None:
    from gitmem.setup.user_install import init_for_user  # `config` does not need the installers

    reports = init_for_user(agents, mcp=mcp, notify=warn)
    lines = [line for done in reports for line in _agent_lines(done, with_tilde)]
    lines.append("Next: `gitmem init`, in each repository where you want it and have yet to.")
    show({"agents": [*map(asdict, reports)]}, as_json, lines)


def _agent_lines(done: AgentReport, shorten: Callable[[str], str]) -> list[str]:
    verb = "added hooks to" if done.changed else "hooks are in"
    lines = [f"{done.agent}: {verb} {shorten(done.file)}."]
    if done.mcp_file:
        lines.append(f"  The MCP server is in {shorten(done.mcp_file)}.")
    if not done.present:
        lines.append("  It does not seem to be installed on this machine.")
    return [*lines, f"  Still to do: {done.trust}"]


def _init_lines(report: InitReport) -> list[str]:
    records = count(report.records, "record")
    lines = [
        {
            "created": "Created the branch gitmem/main.",
            "adopted": f"Adopted gitmem/main from the remote: {records}.",
            "existing": f"gitmem/main is already here: {records}.",
        }[report.outcome]
    ]
    if report.local:
        lines = [f"The store is local, with {records}. Nothing is pushed; `gitmem sync` fetches."]
    if report.hooks_changed:
        files = [Path(path) for path in report.hooks_changed]
        folder = files[0].parent
        names = ", ".join(file.name for file in files)
        lines.append(f"Added gitmem to the git hooks in {folder}: {names}.")
    for done in report.agents:
        lines += _agent_lines(done, os.path.relpath)
    if report.user_wide:
        lines.append(f"Set up for all your repositories: {', '.join(report.user_wide)}.")
    if report.detected:
        found = " ".join(f"--agent {agent}" for agent in report.detected)
        lines.append(f"To capture the work of agents found here: `gitmem init {found}`.")
    if report.agents and not has_personal_store():
        lines.append("Optional: `gitmem profile onboard` tells agents how you like to work.")
    return lines


@click.command()
@click.argument("key", required=False)
@click.argument("value", required=False)
@click.option("--unset", is_flag=True, help="Restore the default.")
@click.option("--add", is_flag=True, help="Add VALUE to a list, rather than replace it.")
@global_option
@json_option
def config(key: str | None, value: str | None, unset: bool, add: bool, as_json: bool) -> None:
    """List the settings, or read or change one."""
    if unset and (key is None or value is not None):
        raise click.UsageError("--unset takes a KEY and no VALUE.")
    if add and value is None:
        raise click.UsageError("--add takes a KEY and a VALUE.")
    settings = open_store().settings
    if key is None:
        found = settings.all()
        show(
            found,
            as_json,
            table([[s.key, _shown(s.value), s.scope, s.description] for s in found], whole=True),
        )
    elif value is None and not unset:
        setting = settings.get(key)
        show(setting, as_json, [setting.value])
    else:
        try:
            setting = settings.add(key, value) if add and value else settings.set(key, value)
        except InvalidError as error:
            meant = "" if add else choice_hint(value or "", setting_values(key))
            raise InvalidError(error.cause, error.hint + meant) from None
        show(setting, as_json, [f"{key} = {_shown(setting.value)} ({setting.scope})"])


@click.command()
@_agent_option("Remove only this agent's hooks and MCP server.")
@click.option("--user", is_flag=True, help="Undo `init --user`, and change no repository.")
@json_option
def uninstall(agents: tuple[str, ...], user: bool, as_json: bool) -> None:
    """Remove gitmem's hooks and indexes. Records and traces stay."""
    if user:
        from gitmem.setup.user_install import uninstall_for_user  # as in `init`

        changed = uninstall_for_user(agents, notify=warn)
        show({"hooks_changed": changed}, as_json, _removal_lines(changed))
        return
    store = open_store()
    if not agents:
        DaemonControl(store.state_dir).stop()
    changed = store.uninstall(agents=agents)
    lines = _removal_lines(changed)
    if not agents:
        lines += [
            "The branch is kept, and so are your private records, traces and snapshots, which",
            f"are in {one_line(str(store.state_dir))}. `gitmem init` picks them up again.",
        ]
    show({"hooks_changed": changed}, as_json, lines)


def _removal_lines(changed: list[str]) -> list[str]:
    files = [f"  {one_line(file)}" for file in changed]
    return [f"Removed gitmem from {count(len(changed), 'file')}.", *files]


def _shown(value: str) -> str:
    return value.replace("\n", "  ") or "-"
