"""The handoff commands."""

from collections.abc import Sequence
from typing import Any

import click

from gitmem.checkpoints.own_work.work import is_work_id
from gitmem.cli.commands.show import show_page
from gitmem.cli.common import (
    json_option,
    open_store,
    reason_option,
    show_record,
    stacked,
    token_option,
    version_option,
)
from gitmem.cli.groups import DefaultCommandGroup
from gitmem.cli.output.printing import advise, show
from gitmem.cli.output.progress import working
from gitmem.cli.stdin import PROSE
from gitmem.display import record_text, work_text
from gitmem.display.layout import one_line, section, short_time, table
from gitmem.display.resume_text import render_resumption
from gitmem.display.styled import as_id, as_status
from gitmem.records.checkpoint import Handoff
from gitmem.tasks.people import plain

_name = click.argument("name", metavar="HANDOFF|TASK")
_sending_options = stacked(
    click.option(
        "--message",
        "-m",
        "note",
        type=PROSE,
        default="",
        metavar="TEXT",
        help="What they should know.",
    ),
    click.option(
        "--next", "next_action", type=PROSE, metavar="TEXT", help="What they should do first."
    ),
    click.option(
        "--exclude", multiple=True, metavar="GLOB", help="Leave out these paths (from the root)."
    ),
    click.option("--no-snapshot", is_flag=True, help="Send no files or commits."),
    click.option(
        "--allow-secrets", is_flag=True, help="Go on although something looks like a secret."
    ),
    version_option,
    token_option,
    json_option,
)


class _HandoffGroup(DefaultCommandGroup):
    """`handoff TASK --to NAME` is short for `handoff create`."""

    def default_command(self, args: list[str]) -> str:
        has_receiver = any(word.partition("=")[0] == "--to" for word in args)
        is_named = args and args[0] in self.commands and (args[0] == "create" or not has_receiver)
        return "" if is_named else "create"


@click.group(cls=_HandoffGroup, no_args_is_help=False)
def handoff() -> None:
    """Pass work on to your other machines or, with a task, to anyone.

    `gitmem handoff` and `gitmem handoff TASK --to NAME` are short for `handoff create`.
    """


@handoff.command()
@click.argument("task_id", metavar="[TASK]", required=False)
@click.option("--to", metavar="NAME", help="The agent or person to take the task.")
@click.option("--dry-run", is_flag=True, help="Only say what would travel.")
@_sending_options
def create(
    task_id: str | None, no_snapshot: bool, dry_run: bool, as_json: bool, **options: Any
) -> None:
    """Pass work on, with its unpushed commits and uncommitted files.

    With no task, this worktree's work goes at once to your own remote, with its recap as the note.
    """
    if task_id is None:
        _hand_off_to_me(as_json, snapshot=not no_snapshot, dry_run=dry_run, **options)
        return
    if options["to"] is None:
        raise click.MissingParameter(param_hint="'--to'", param_type="option")
    store = open_store()
    if not dry_run:
        _show_sent(store.handoffs.create(task_id, snapshot=not no_snapshot, **options), as_json)
        return
    store.tasks.get(task_id)
    preview: dict[str, list[str]] = {"commits": [], "files": [], "left_out": [], "secrets": []}
    if not no_snapshot:
        contents = store.handoffs.preview(exclude=options["exclude"])
        preview = {
            "commits": [f"{commit.id[:10]} {commit.subject}" for commit in contents.commits],
            "files": sorted(contents.snapshot.files),
            "left_out": [f"{path} ({why})" for path, why in contents.snapshot.left_out.items()],
            "secrets": contents.secrets,
        }
    lines = ["Nothing was handed off.", *_travel_lines(preview["commits"], preview["files"])]
    lines += section("Left out:", map(one_line, preview["left_out"]))
    show(preview, as_json, lines + section("Likely secrets:", map(one_line, preview["secrets"])))


def _hand_off_to_me(
    as_json: bool,
    *,
    to: str | None,
    note: str,
    next_action: str | None,
    if_version: str | None,
    token: str | None,
    **options: Any,
) -> None:
    if if_version or (to and to.lower() not in ("user", "me")):
        raise click.UsageError(
            "Only a task can go to someone else, or has a version. Name one, or run "
            "`gitmem handoff` alone to send this work to your other machines."
        )
    note = "\n".join(filter(None, (note, next_action and f"Next: {next_action}")))
    with working("Handing off"):
        work = open_store().own_work.hand_off(note=note, **options)
    ending = "Sent to your own remote. On your other machine, run `gitmem resume --restore`."
    if options["dry_run"]:
        ending = "Dry run: nothing was handed off."
    show(work, as_json, [*work_text.details(work), "", ending])


@handoff.command()
@_name
@click.option("--restore", is_flag=True, help="Also bring back the commits and uncommitted work.")
@click.option("--ttl", metavar="DURATION", help="How long the claim lasts.")
@json_option
def accept(name: str, restore: bool, ttl: str | None, as_json: bool) -> None:
    """Claim a handed-off task, and show what has changed since it was frozen."""
    store = open_store()
    if is_work_id(name):  # there is no task to claim
        value, lines = render_resumption(store, store.resume(name, restore=restore))
        show(value, as_json, lines)
        return
    accepted = store.handoffs.accept(name, ttl=ttl)
    value, lines = render_resumption(store, store.resume(accepted.task, restore=restore))
    show(accepted.to_json() | {"resume": value}, as_json, lines)


@handoff.command()
@_name
@reason_option
@json_option
def decline(name: str, reason: str, as_json: bool) -> None:
    """Turn down a handoff. The task is its sender's again.

    Work from another machine of yours is not offered again until it changes.
    """
    if is_work_id(name):
        work = open_store().own_work.decline(name)
        show(work, as_json, [one_line(f"Declined {work.id}, which is still in {work.place}.")])
        return
    show_record(open_store().handoffs.decline(name, reason=reason), as_json)


@handoff.command()
@_name
@_sending_options
def back(name: str, no_snapshot: bool, as_json: bool, **options: Any) -> None:
    """Hand a task back to whoever sent it, with the work so far."""
    _show_sent(open_store().handoffs.back(name, snapshot=not no_snapshot, **options), as_json)


@handoff.command("list")
@click.argument("task_id", metavar="[TASK]", required=False)
@json_option
def list_handoffs(task_id: str | None, as_json: bool) -> None:
    """List a task's chain of owners, or else all the work that waits."""
    store = open_store()
    own = [] if task_id else store.own_work.waiting()
    handoffs = store.handoffs
    found = handoffs.chain(task_id) if task_id else handoffs.waiting()
    rows = [
        [
            as_id(h.id),
            short_time(h.created),
            as_status(h.status),
            f"{h.created_by} -> {h.to}",
            h.task,
            _note_and_answer(h),
        ]
        for h in found
    ]
    show([*found, *own], as_json, [*table(rows, whole=True), *work_text.rows(own)])
    if not found and not own:
        advise("No handoffs. `gitmem handoff TASK --to NAME` makes one.", as_json)


@handoff.command("show")
@_name
@json_option
def show_handoff(name: str, as_json: bool) -> None:
    """Show a handoff, a task's latest one, or work from another machine of yours."""
    store = open_store()
    if is_work_id(name):
        work = store.own_work.get(name)
        show(work, as_json, work_text.details(work))
    else:
        show_page(store, store.handoffs.get(name).id, as_json=as_json)


def _note_and_answer(each: Handoff) -> str:
    answer = ""
    if each.answer:
        answer = f"{each.answered_by}: {each.answer}"
    elif each.answered_by and plain(each.answered_by) != plain(each.to):
        answer = f"answered by {each.answered_by}"
    return " / ".join(record_text.brief(text, 80) for text in (each.note, answer) if text)


def _show_sent(made: Handoff, as_json: bool) -> None:
    show_record(
        made, as_json, *_travel_lines(made.commits, made.files), "", "Send it with `gitmem sync`."
    )


def _travel_lines(commits: Sequence[str], files: Sequence[str]) -> list[str]:
    lines = section("Unpushed commits that will travel:", map(one_line, commits))
    lines += section("Uncommitted files that will travel:", map(one_line, files))
    return lines or ["No commits or files will travel."]
