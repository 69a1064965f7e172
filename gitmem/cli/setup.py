"""init, config and uninstall."""

from pathlib import Path

import click

from gitmem.cli.common import json_option, open_store
from gitmem.cli.output import count, show, table


@click.command()
@click.option("--remote", metavar="NAME|URL", help="Keep the records on this private remote.")
@click.option("--no-hooks", is_flag=True, help="Do not install the git hooks.")
@json_option
def init(remote: str | None, no_hooks: bool, as_json: bool) -> None:
    """Start a store, or adopt the remote's, and install the git hooks."""
    report = open_store().init(remote=remote, hooks=not no_hooks)
    records = count(report.records, "record")
    lines = [
        {
            "created": "Created the branch gitmem/main.",
            "adopted": f"Adopted gitmem/main from the remote: {records}.",
            "existing": f"gitmem/main is already here: {records}.",
        }[report.outcome]
    ]
    if report.hooks_changed:
        files = [Path(path) for path in report.hooks_changed]
        folder, names = files[0].parent, ", ".join(file.name for file in files)
        lines.append(f"Added gitmem to the git hooks in {folder}: {names}.")
    follow_up = "`gitmem resume`" if report.records else '`gitmem task create "TITLE"`'
    show(report, as_json, [*lines, f"Next: {follow_up}."])


@click.command()
@click.argument("key", required=False)
@click.argument("value", required=False)
@click.option("--unset", is_flag=True, help="Restore the default.")
@json_option
def config(key: str | None, value: str | None, unset: bool, as_json: bool) -> None:
    """List the settings, or read or change one."""
    if unset and (key is None or value is not None):
        raise click.UsageError("--unset takes a KEY and no VALUE.")
    settings = open_store().settings
    if key is None:
        found = settings.all()
        show(
            found, as_json, table([[s.key, s.value or "-", s.scope, s.description] for s in found])
        )
    elif value is None and not unset:
        setting = settings.get(key)
        show(setting, as_json, [setting.value])
    else:
        setting = settings.set(key, value)
        show(setting, as_json, [f"{key} = {setting.value or '-'} ({setting.scope})"])


@click.command()
@json_option
def uninstall(as_json: bool) -> None:
    """Remove gitmem's hooks and indexes. The records stay."""
    changed = open_store().uninstall()
    lines = [
        f"Removed gitmem from {count(len(changed), 'git hook')}.",
        "The branch gitmem/main and your snapshots are kept; `gitmem init` picks them up again.",
    ]
    show({"hooks_changed": changed}, as_json, lines)
