"""sync and conflicts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

import gitmem
import gitmem.git
from gitmem import system
from gitmem.cli.common import (
    global_option,
    hint_prefix,
    is_global,
    json_option,
    limit_option,
    open_store,
    show_record,
)
from gitmem.cli.output.preview import first_sync_prompt, preview_lines, yes_option
from gitmem.cli.output.printing import show, warn
from gitmem.cli.output.progress import working
from gitmem.cli.stdin import PROSE
from gitmem.display import record_text
from gitmem.display.layout import labelled, one_line, table
from gitmem.display.styled import as_id
from gitmem.errors import NotFoundError, UnsupportedError
from gitmem.records.base import Record
from gitmem.sync.report import SyncReport
from gitmem.text.phrases import count

if TYPE_CHECKING:
    from gitmem.api import Gitmem
    from gitmem.editing.conflicts import OpenConflict


@click.command()
@click.option("--dry-run", is_flag=True, help="Only list what would leave, and for where.")
@click.option("--no-push", is_flag=True, help="Fetch and merge only.")
@click.option("--allow-first-branch", is_flag=True, help="Push even to a remote with no branches.")
@click.option("--allow-secrets", is_flag=True, help="Also send what only looks like a secret.")
@yes_option
@click.option("--background", is_flag=True, hidden=True)
@global_option
@json_option
def sync(
    dry_run: bool, no_push: bool, yes: bool, background: bool, as_json: bool, **options: bool
) -> None:
    """Fetch, merge by field and push. It forces only to carry out a purge."""
    if dry_run and (no_push or background):
        raise click.UsageError("--dry-run lists what would be pushed, so leave out --no-push.")
    store = open_store()
    if dry_run:
        with working("Comparing with the remote"):
            preview = store.preview_sync(**options)
        show(preview, as_json, [*preview_lines(preview), "", "Dry run: nothing was sent."])
        return
    if background:
        if gitmem.git.owns_process:
            system.lower_priority()
        store.sync_unattended()
        return
    if is_global() and _has_only_sha256_remote(store):  # which cannot hold the personal store
        report = SyncReport("your own remote")
    else:
        with working("Syncing"):
            report = store.sync(push=not no_push, confirm=first_sync_prompt(yes), **options)
    if is_global():
        _also_sync_private(report, push=not no_push, allow_secrets=options["allow_secrets"])
    show(report, as_json, _report_lines(report))


def _has_only_sha256_remote(personal: Gitmem) -> bool:
    settings = personal.settings
    return bool(settings.get("sync.sha256-remote").value) and not settings.get("sync.remote").value


def _report_lines(report: SyncReport) -> list[str]:
    moved = [
        f"{verb} {count(number, noun)}"
        for verb, number, noun in (
            ("received", report.received, "commit"),
            ("received", len(report.snapshots_received), "snapshot"),
            ("received", report.traces_received, "trace"),
            ("sent", report.sent, "commit"),
            ("sent", len(report.snapshots_sent), "snapshot"),
            ("sent", report.traces_sent, "trace"),
            ("sent", len(report.proposals_sent), "proposal"),
            ("deleted", len(report.snapshots_expired), "expired snapshot"),
        )
        if number
    ]
    if report.routed:
        moved.append(f"your work waits in {report.routed}")
    lines = [f"Synced with {report.remote}: {', '.join(moved) or 'nothing new'}."]
    if report.private_received:
        lines.append(f"Got {count(report.private_received, 'private commit')} from your remote.")
    if report.private_sent:
        lines.append(f"Sent {count(report.private_sent, 'private commit')} to your own remote.")
    if report.work_sent:
        lines.append(
            f"Sent the work of {count(len(report.work_sent), 'worktree')} to your own remote."
        )
    if report.work_received:
        lines.append("Got work from another machine of yours; see `gitmem resume`.")
    if report.proposals_merged:
        lines.append(f"Recorded the review of {', '.join(report.proposals_merged)}.")
    if report.purges_applied:
        lines.append(
            f"Applied {count(report.purges_applied, 'purge')} from another clone to this one."
        )
    if report.forced:
        lines.append(f"Force-pushed, without the purged content: {', '.join(report.forced)}.")
    if report.conflicts:
        lines.append(
            f"{count(report.conflicts, 'conflict')} to settle; see `{hint_prefix()} conflicts`."
        )
    return lines


def _also_sync_private(report: SyncReport, **options: bool) -> None:
    """Add the private side of the project that the command runs in, if there is one."""
    try:
        project = gitmem.open(click.get_current_context().obj, on_notice=warn)
    except (NotFoundError, UnsupportedError):
        return
    with project, working("Syncing"):
        if project.exists:
            done = project.sync_private(**options)
            report.private_sent = done.private_sent
            report.private_received = done.private_received
            report.work_sent, report.work_received = done.work_sent, done.work_received
            report.forced += done.forced


@click.group(invoke_without_command=True)
@global_option
@limit_option(0)
@json_option
@click.pass_context
def conflicts(ctx: click.Context, limit: int, as_json: bool) -> None:
    """List what merges could not decide. No value was dropped."""
    if ctx.invoked_subcommand:
        return
    found = list(open_store().conflicts.list())[: limit or None]
    show(found, as_json, (line for each in found for line in _conflict_lines(each, brief=True)))
    if not as_json:
        how = f"Settle each with `{hint_prefix()} conflicts resolve ID --take current|other`."
        warn(how if found else f"No conflicts. `{hint_prefix()} sync` merges other clones' work.")


@conflicts.command("show")
@click.argument("conflict_id", metavar="ID")
@global_option
@json_option
def show_conflict(conflict_id: str, as_json: bool) -> None:
    """Show one conflict, with both values in full."""
    found = open_store().conflicts.get(conflict_id)
    show(found, as_json, _conflict_lines(found, brief=False))


def _conflict_lines(conflict: OpenConflict, *, brief: bool) -> list[str]:
    lines = table([[as_id(conflict.id), conflict.record, conflict.title]])
    if conflict.type != "field":
        return [*lines, one_line(f"  {conflict.type}: {conflict.detail}")]
    as_text = record_text.brief if brief else record_text.plain_text
    rows = [
        [f"{conflict.field}, current:", as_text(conflict.current)],
        [f"{conflict.field}, other:", as_text(conflict.other)],
    ]
    return lines + labelled(rows, indent="  ")


@conflicts.command()
@click.argument("conflict_id", metavar="ID")
@click.option("--take", type=click.Choice(["current", "other"]), help="The value to keep.")
@click.option("--value", type=PROSE, metavar="TEXT", help="A new value instead.")
@global_option
@json_option
def resolve(conflict_id: str, take: str | None, value: str | None, as_json: bool) -> None:
    """Settle one conflict. For a cycle, `--take other` cuts its first link."""
    if (take is None) == (value is None):
        raise click.UsageError("Give one of --take and --value.")
    result = open_store().conflicts.resolve(conflict_id, take=take, value=value)
    if isinstance(result, Record):
        show_record(result, as_json)
    else:
        show(result, as_json, [f"Settled {result.id} in {result.path}."])
