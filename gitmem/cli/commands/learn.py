"""learn, observation and summary."""

import click

from gitmem.capture.agents import AGENTS
from gitmem.cli.commands.sessions import session_option
from gitmem.cli.commands.show import show_of
from gitmem.cli.common import as_of_option, json_option, limit_option, open_store, show_records
from gitmem.cli.output.printing import show, warn
from gitmem.cli.output.progress import working
from gitmem.display import record_text
from gitmem.display.layout import first_few, table
from gitmem.display.styled import as_id, as_status
from gitmem.errors import GitmemError
from gitmem.records.base import Record
from gitmem.records.learned import TYPES, Observation, Summary
from gitmem.records.memory import Memory
from gitmem.text.phrases import count

_NOTHING = "Nothing matches. `gitmem learn` learns from the sessions that have been captured."


@click.command()
@click.argument("session", required=False)
@click.option("--all", "everything", is_flag=True, help="Read every session of this clone again.")
@json_option
def learn(session: str | None, everything: bool, as_json: bool) -> None:
    """Learn from captured sessions now, rather than in the background."""
    store = open_store()
    with working("Learning"):
        report = store.learning.run(session, all=everything)
    learned = [each for each in report.records if not getattr(each, "memory", "")]
    rows = [
        [as_id(each.id), as_status(each.status), record_text.brief(_text(each))] for each in learned
    ]
    lines = first_few(table(rows), 50)
    lines.append(
        f"Read {count(report.sessions, 'session')}{'' if learned else ', and found nothing new'}."
    )
    if not learned:  # the daemon may have been quicker
        lines.append("`gitmem memory list --tag learned` shows all that has been learned.")
    if learned and store.settings.get("review").value != "off":
        lines.append("This waits for a review; see `gitmem review list`.")
    show(report, as_json, lines)
    if failed := [job for job in report.unfinished if job.attempts]:
        raise GitmemError(
            f"{count(len(failed), 'job')} failed. {failed[0].error}",
            "Nothing is lost, and it is tried again later. `gitmem jobs list` shows when.",
        )
    if report.unfinished:
        warn(report.unfinished[0].error)


def _text(record: Record) -> str:
    return record.body if isinstance(record, Memory) else record.headline


@click.group(commands=[show_of(Observation, "Show an observation with its evidence.")])
def observation() -> None:
    """List what single episodes showed."""


@observation.command("list")
@click.option("--type", type=click.Choice(TYPES), help="Only these.")
@session_option
@as_of_option
@limit_option()
@json_option
def list_observations(
    type: str | None, session: str | None, limit: int | None, as_json: bool
) -> None:
    """List observations, newest first."""
    store = open_store()
    found = store.learning.observations
    show_records(
        store, lambda n: found(type=type, session=session, limit=n), limit, as_json, _NOTHING
    )


@click.group(commands=[show_of(Summary, "Show a summary, and what its session taught.")])
def summary() -> None:
    """List the summaries of sessions."""


@summary.command("list")
@click.option("--agent", type=click.Choice(AGENTS), help="Only this agent's.")
@session_option
@as_of_option
@limit_option()
@json_option
def list_summaries(
    agent: str | None, session: str | None, limit: int | None, as_json: bool
) -> None:
    """List summaries, newest first."""
    store = open_store()
    found = store.learning.summaries
    show_records(
        store, lambda n: found(agent=agent, session=session, limit=n), limit, as_json, _NOTHING
    )
