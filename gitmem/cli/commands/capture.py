"""hook, capture and watch."""

import sys

import click

from gitmem.cli import launch
from gitmem.cli.commands.sessions import trace_row
from gitmem.cli.common import json_option, open_store
from gitmem.cli.output.printing import say, show, to_json, warn
from gitmem.daemon import client, spawn
from gitmem.daemon.control import ChangeWaiter
from gitmem.display.layout import labelled, short_time, table
from gitmem.display.styled import as_id
from gitmem.records.schema import Data
from gitmem.text.phrases import count


@click.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.argument("agent", default="", metavar="AGENT")
@click.pass_obj
def hook(folder: str, agent: str) -> None:
    """Store an agent's event, read from stdin. Always exits 0.

    The hooks that `gitmem init --agent` installs call this. AGENT is claude-code, codex,
    gemini-cli, cursor, opencode or copilot-cli.
    """
    click.echo(launch.hook(agent, launch.read_event(sys.stdin.buffer), folder), nl=False)


@click.command()
@click.argument("action", type=click.Choice(["status", "pause", "resume"]), default="status")
@json_option
def capture(action: str, as_json: bool) -> None:
    """Show what is captured, or pause or resume that."""
    store = open_store()
    if action != "status":
        store.settings.set("capture.enabled", str(action == "resume"))
    found = store.capture_status()
    state = "paused; `gitmem capture resume` ends that" if found.paused else "on"
    rows = [
        ["Capture", state if found.set_up else "off; `gitmem init` starts it"],
        ["Hooks in", ", ".join(found.agents) or "no agent; run `gitmem init --agent NAME`"],
        ["Shares", found.share],
        ["Excludes", ", ".join(found.exclude) or "nothing"],
        ["Ledger", f"{count(found.sessions, 'session')}, {found.ledger_bytes / 2**20:,.1f} MiB"],
    ]
    show(found, as_json, labelled(rows))


@click.command()
@click.option("--since", metavar="CURSOR|TIME", help="Start after this. Default: now.")
@click.option("--once", is_flag=True, help="Print what has happened, and exit.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def watch(since: str | None, once: bool, as_json: bool) -> None:
    """Stream traces and commits as they happen.

    Each event has a cursor, from which `--since` carries on.
    """
    store = open_store()
    feed = store.watch(since)
    if client.is_wanted() and not once:
        spawn.start_on_demand(str(store.state_dir))
    wait = None if once else ChangeWaiter(store.state_dir)
    if as_json:
        click.echo(to_json({"type": "start", "cursor": feed.cursor}))
    elif wait and sys.stderr.isatty():
        warn("Waiting for agents' traces and the store's commits. Ctrl-C ends it.")
    try:
        while True:
            for event in feed.changes():
                if as_json:
                    click.echo(to_json(event))
                else:
                    say(_event_line(event))
            if not wait:
                break
            wait()
    except KeyboardInterrupt:
        pass
    if not as_json:
        warn(f"To carry on from here: gitmem watch --since {feed.cursor}")


def _event_line(event: Data) -> str:
    if event["type"] == "trace":
        return table([trace_row(event["trace"])])[0]
    if event["type"] == "commit":
        cells = [
            as_id(event["commit"][:13]),
            short_time(event["at"]),
            event["actor"],
            event["subject"],
        ]
        return table([cells])[0]
    return str(event["reason"])
