"""The handoff command."""

from collections.abc import Sequence
from typing import Any

import click

from gitmem.cli.common import json_option, open_store, show_record, token_option, version_option
from gitmem.cli.output import section, show


@click.command()
@click.argument("task_id", metavar="TASK")
@click.option("--to", required=True, metavar="NAME", help="The agent or person to take it.")
@click.option("--message", "-m", "note", default="", metavar="TEXT", help="What they should know.")
@click.option("--next", "next_action", metavar="TEXT", help="What they should do first.")
@click.option(
    "--exclude", multiple=True, metavar="GLOB", help="Leave out these paths (from the root)."
)
@click.option("--no-snapshot", is_flag=True, help="Send no files or commits.")
@click.option("--allow-secrets", is_flag=True, help="Go on although something looks like a secret.")
@click.option("--dry-run", is_flag=True, help="Only say what would travel.")
@version_option
@token_option
@json_option
def handoff(task_id: str, no_snapshot: bool, dry_run: bool, as_json: bool, **options: Any) -> None:
    """Pass a task on, with its unpushed commits and uncommitted files."""
    store = open_store()
    if not dry_run:
        made = store.handoffs.create(task_id, snapshot=not no_snapshot, **options)
        show_record(
            made, as_json, *_cargo(made.commits, made.files), "", "Send it with `gitmem sync`."
        )
        return
    store.tasks.get(task_id)
    preview: dict[str, list[str]] = {"commits": [], "files": [], "left_out": [], "secrets": []}
    if not no_snapshot:
        cargo = store.handoffs.preview(exclude=options["exclude"])
        preview = {
            "commits": [f"{commit.id[:10]} {commit.subject}" for commit in cargo.commits],
            "files": sorted(cargo.snapshot.files),
            "left_out": [f"{path} ({why})" for path, why in cargo.snapshot.left_out.items()],
            "secrets": cargo.secrets,
        }
    lines = ["Nothing was handed off.", *_cargo(preview["commits"], preview["files"])]
    lines += section("Left out:", preview["left_out"]) + section(
        "Likely secrets:", preview["secrets"]
    )
    show(preview, as_json, lines)


def _cargo(commits: Sequence[str], files: Sequence[str]) -> list[str]:
    lines = section("Unpushed commits that will travel:", commits)
    lines += section("Uncommitted files that will travel:", files)
    return lines or ["No commits or files will travel."]
