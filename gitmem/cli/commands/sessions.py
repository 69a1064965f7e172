"""session, episode, outcome and trace."""

import click

from gitmem.capture.agents import AGENTS
from gitmem.cli.commands.show import show_of, show_page
from gitmem.cli.common import (
    SCREENFUL,
    as_of_option,
    json_option,
    limit_option,
    open_store,
    reason_option,
    show_record,
    show_records,
    version_option,
)
from gitmem.cli.output.printing import show, warn
from gitmem.cli.suggestions import choice_hint
from gitmem.display import record_text
from gitmem.display.layout import short_time, table
from gitmem.display.styled import as_id, styled
from gitmem.records.schema import Data
from gitmem.records.session import OUTCOMES, Episode, Session
from gitmem.records.trace import VIEWS

_NOTHING = (
    "Nothing is captured yet. Work with an agent that `gitmem init --agent NAME` has set up, "
    "or run `gitmem import AGENT`."
)
session_option = click.option("--session", metavar="ID", help="Only this session's.")


@click.group(commands=[show_of(Session, "Show a session with its episodes.")])
def session() -> None:
    """List agents' sessions."""


@session.command("list")
@click.option("--agent", type=click.Choice(AGENTS), help="Only this agent's.")
@as_of_option
@limit_option()
@json_option
def list_sessions(agent: str | None, limit: int | None, as_json: bool) -> None:
    """List sessions, newest first."""
    store = open_store()
    empty = (
        f"No session is {agent}'s. `gitmem init --agent {agent}` captures them."
        if agent
        else _NOTHING
    )
    show_records(store, lambda n: store.sessions.list(agent=agent, limit=n), limit, as_json, empty)


@click.group(commands=[show_of(Episode, "Show an episode with its files and commands.")])
def episode() -> None:
    """List the pieces of work in sessions."""


@episode.command("list")
@session_option
@click.option("--task", metavar="ID", help="Only this task's.")
@click.option("--outcome", type=click.Choice(OUTCOMES), help="Only those that ended so.")
@as_of_option
@limit_option()
@json_option
def list_episodes(
    session: str | None, task: str | None, outcome: str | None, limit: int | None, as_json: bool
) -> None:
    """List episodes, newest first."""
    store = open_store()
    show_records(
        store,
        lambda n: store.episodes.list(session=session, task=task, outcome=outcome, limit=n),
        limit,
        as_json,
        "No episode matches. `gitmem episode list` shows all."
        if session or task or outcome
        else _NOTHING,
    )


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="[EPISODE] OUTCOME")
@reason_option
@version_option
@json_option
def outcome(words: tuple[str, ...], reason: str, if_version: str | None, as_json: bool) -> None:
    """Override an episode's outcome, keeping the derived one.

    OUTCOME is succeeded, failed, partial, abandoned or unknown. EPISODE is the latest by default.
    """
    *named, result = words
    if len(named) > 1 or result not in OUTCOMES:
        hint = "" if result in OUTCOMES else choice_hint(result, OUTCOMES)
        raise click.UsageError(
            f"Give an optional episode, then one of {', '.join(OUTCOMES)}.{hint}"
        )
    episodes = open_store().episodes
    changed = episodes.override(
        named[0] if named else None, result, reason=reason, if_version=if_version
    )
    show_record(
        changed, as_json, f"The evidence said {changed.derived_outcome}: {changed.outcome_reason}."
    )


@click.group()
def trace() -> None:
    """List what agents did, step by step."""


@trace.command("list")
@click.option("--view", type=click.Choice(VIEWS), help="Only these.")
@session_option
@click.option("--episode", metavar="ID", help="Only this episode's.")
@click.option("--failed", is_flag=True, help="Only calls that failed.")
@limit_option()
@json_option
def list_traces(
    view: str | None,
    session: str | None,
    episode: str | None,
    failed: bool,
    limit: int | None,
    as_json: bool,
) -> None:
    """List traces in order. A limit keeps the latest."""
    screenful = limit is None and not as_json
    most = SCREENFUL + 1 if screenful else limit or 0
    found = open_store().traces.list(
        view, session=session, episode=episode, failed=failed, limit=most
    )
    if screenful and len(found) > SCREENFUL:
        found = found[1:]
        warn(f"Showing the last {SCREENFUL}; `--limit 0` shows all.")
    rows = [row.to_json() for row in found]
    show(rows, as_json, () if as_json else table([trace_row(row) for row in rows]))
    if not rows and not as_json:
        is_filtered = view or session or episode or failed
        warn("No trace matches. `gitmem trace list` shows all." if is_filtered else _NOTHING)


@trace.command("show")
@click.argument("trace_id", metavar="ID")
@json_option
def show_trace(trace_id: str, as_json: bool) -> None:
    """Show a trace in full."""
    store = open_store()
    show_page(store, store.traces.get(trace_id).id, as_json=as_json)


def trace_row(data: Data) -> list[str]:
    """Return the cells of a trace, or of a file change, from its JSON."""
    code = data["exit_code"]
    state = data["status"].removeprefix("ok") if code is None else f"exit {code}"
    about = data["command"] or ", ".join(data["paths"]) or data["text"] or data["input"]
    if "path" in data:
        state = data["action"]
        about = data["path"]
    elif data["status"] == "error" or code:
        state = styled(state, "error")
    label = ("↳ " if data["subagent"] else "") + (data["tool"] or data["kind"])
    return [
        as_id(data["id"]),
        short_time(data["at"]),
        label,
        state,
        record_text.brief(about, 100) if about else "",
    ]
