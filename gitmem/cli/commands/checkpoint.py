"""The checkpoint commands."""

from __future__ import annotations

import sys

import click

from gitmem.cli.commands.show import show_of
from gitmem.cli.common import (
    as_of_option,
    json_option,
    limit_option,
    open_store,
    show_record,
    show_records,
)
from gitmem.cli.output.printing import advise, show, warn
from gitmem.cli.stdin import PROSE
from gitmem.display import record_text
from gitmem.display.layout import first_few, one_line, section, table
from gitmem.display.resume_text import restored_lines
from gitmem.records.checkpoint import Checkpoint


@click.group(
    invoke_without_command=True, commands=[show_of(Checkpoint, "Show a checkpoint with its files.")]
)
@click.option(
    "--message", "-m", "note", type=PROSE, default="", metavar="TEXT", help="Where things stand."
)
@click.option("--task", metavar="ID", help="Default: the active task.")
@click.option(
    "--next", "next_action", type=PROSE, metavar="TEXT", help="Set the task's next action."
)
@json_option
@click.pass_context
def checkpoint(
    ctx: click.Context, note: str, task: str | None, next_action: str | None, as_json: bool
) -> None:
    """Snapshot staged, unstaged and untracked work, locally."""
    if ctx.invoked_subcommand:
        if note or task or next_action or as_json:
            raise click.UsageError(f"Put options after `{ctx.invoked_subcommand}`.")
        return
    taken = open_store().checkpoints.create(note, task=task, next_action=next_action)
    show_record(taken, as_json, *section("Snapshot of", first_few(taken.files))[1:])
    for path in taken.left_out:
        warn(f"Left out of the snapshot: {one_line(path)}.")


@checkpoint.command("list")
@click.option("--task", metavar="ID", help="Only this task's.")
@click.option("--commit", metavar="REV", help="Those behind this commit, through rewrites.")
@as_of_option
@limit_option()
@json_option
def list_checkpoints(
    task: str | None, commit: str | None, limit: int | None, as_json: bool
) -> None:
    """List checkpoints, newest first."""
    store = open_store()
    if commit is None:
        empty = "No checkpoints yet. Each `git commit` gives one, and so does `gitmem checkpoint`."
        show_records(
            store, lambda n: store.checkpoints.list(task=task, limit=n), limit, as_json, empty
        )
        return
    owner = store.tasks.get(task).id if task else task
    links = [
        link
        for link in store.checkpoints.for_commit(commit)
        if owner in (None, link.checkpoint.task)
    ]
    links = links[::-1][: limit or None]
    rows = [
        ["inferred" if link.inferred else "recorded", *record_text.row(link.checkpoint)]
        for link in links
    ]
    show(links, as_json, table(rows))
    if not links:
        advise(
            f"No checkpoint is linked to {commit}. `gitmem sync` fetches other clones'.", as_json
        )


@checkpoint.command()
@click.argument("old", metavar="ID")
@click.argument("new", metavar="[OTHER]", required=False)
@click.option("--stat", is_flag=True, help="Only the paths.")
@json_option
def diff(old: str, new: str | None, stat: bool, as_json: bool) -> None:
    """Show how the files differ from a checkpoint to another, or to the working tree."""
    found = open_store().checkpoints.diff(old, new)
    paths = table([[action, path] for path, action in found.files.items()], whole=True)
    if stat or as_json or sys.stdout.isatty():
        show(found, as_json, paths if stat else [found.patch.removesuffix("\n")])
    else:  # as it is, for `git apply`
        click.echo(found.patch.encode(errors="surrogateescape"), nl=False)
    if not paths:
        advise("The files are the same. `gitmem checkpoint list` has others to compare.", as_json)


@checkpoint.command()
@click.argument("checkpoint_id", metavar="ID")
@click.option("--exact", is_flag=True, help="Also undo all that came after it. HEAD stays.")
@click.option("--onto-head", is_flag=True, help="Bring only its uncommitted changes. HEAD stays.")
@json_option
def restore(checkpoint_id: str, exact: bool, onto_head: bool, as_json: bool) -> None:
    """Bring back a checkpoint's work, all of it or none, in a way that can be undone."""
    if exact and onto_head:
        raise click.UsageError("Give either --exact or --onto-head.")
    store = open_store()
    restored = store.checkpoints.restore(checkpoint_id, exact=exact, onto_head=onto_head)
    show(restored, as_json, restored_lines(restored))
    if not exact:
        advise("Later changes to other files are kept; --exact undoes those too.", as_json)
