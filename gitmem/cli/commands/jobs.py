"""jobs and daemon."""

from collections.abc import Sequence

import click

from gitmem.cli.common import json_option, limit_option, open_store
from gitmem.cli.output.printing import advise, show
from gitmem.cli.output.progress import working
from gitmem.daemon.control import DaemonControl, DaemonStatus
from gitmem.display import record_text
from gitmem.display.layout import labelled, short_time, table
from gitmem.display.styled import as_id, as_status
from gitmem.errors import GitmemError
from gitmem.local.queue import STATUSES, Job
from gitmem.text.phrases import count

_NO_JOBS = "No jobs. Agents' work makes them, after `gitmem init --agent NAME`."


@click.group()
def jobs() -> None:
    """See, run and retry background work."""


@jobs.command("list")
@click.option("--status", type=click.Choice(STATUSES), help="Only these.")
@limit_option(0)
@json_option
def list_jobs(status: str | None, limit: int, as_json: bool) -> None:
    """List jobs, newest first."""
    empty = "No job matches. `gitmem jobs list` shows all." if status else _NO_JOBS
    _show(open_store().jobs.list(status=status, limit=limit), as_json, empty)


@jobs.command("show")
@click.argument("job_id", metavar="ID")
@json_option
def show_job(job_id: str, as_json: bool) -> None:
    """Show a job, with its whole error."""
    job = open_store().jobs.get(job_id)
    rows = [
        ["Job", as_id(job.id) + f"  {job.kind} {job.subject}"],
        ["Status", as_status(job.status)],
        ["Created", short_time(job.created)],
        ["Attempts", str(job.attempts or "")],
        ["Next try", short_time(job.run_at) if job.status == "queued" else ""],
        ["Finished", short_time(job.finished)],
        ["Error", job.error],
    ]
    show(job, as_json, labelled([row for row in rows if row[1]]))


@jobs.command()
@json_option
def run(as_json: bool) -> None:
    """Run every job that is due, here and now. Exit 1 if one fails.

    Jobs that were lost are first derived again from the ledger.
    """
    with working("Running jobs"):
        ran = open_store().jobs.run()
    _show(ran, as_json, "No job was due. `gitmem jobs list` shows any that wait.")
    if failed := [job for job in ran if job.status != "done" and job.attempts]:
        raise GitmemError(
            f"{count(len(failed), 'job')} failed. {failed[0].error}",
            "Nothing is lost. `gitmem jobs retry` and `gitmem jobs run` try again at once.",
        )


@jobs.command()
@click.argument("job_id", metavar="[ID]", required=False)
@json_option
def retry(job_id: str | None, as_json: bool) -> None:
    """Queue a failed or dead job again. Without ID, all of them."""
    _show(
        open_store().jobs.retry(job_id), as_json, "No job has failed. `gitmem jobs list` shows all."
    )


@click.group()
def daemon() -> None:
    """Control the repository's background process."""


@daemon.command()
@json_option
def start(as_json: bool) -> None:
    """Start it, unless it is running. It also starts on demand."""
    store = open_store()
    store.problems()  # refuses a missing or newer store
    _show_status(DaemonControl(store.state_dir).start(), as_json)


@daemon.command()
@json_option
def stop(as_json: bool) -> None:
    """Stop it, once its jobs are finished."""
    stopped = DaemonControl(open_store().state_dir).stop()
    lines = ["Stopped the daemon." if stopped else "The daemon was not running."]
    show({"running": False, "stopped": stopped}, as_json, lines)


@daemon.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether it is running."""
    found = DaemonControl(open_store().state_dir).status()
    _show_status(found, as_json)
    if not found.running:
        advise("It starts on demand, or with `gitmem daemon start`.", as_json)


def _show(found: Sequence[Job], as_json: bool, empty: str) -> None:
    rows = [
        [
            as_id(job.id),
            as_status(job.status),
            job.kind,
            job.subject,
            short_time(job.created),
            _failure_note(job),
        ]
        for job in found
    ]
    show(list(found), as_json, table(rows, whole=True))
    if not found:
        advise(empty, as_json)


def _failure_note(job: Job) -> str:
    if not job.error:
        return ""
    again = f"; next at {short_time(job.run_at)}" if job.status == "queued" and job.run_at else ""
    tried = count(job.attempts, "attempt") if job.attempts else "waiting"
    return f"{tried}{again}: {record_text.brief(job.error)}"


def _show_status(found: DaemonStatus, as_json: bool) -> None:
    line = "The daemon is not running."
    if found.running:
        since = short_time(found.started or "")
        served = count(found.served, "request")
        line = f"The daemon is running: process {found.pid}, since {since}, {served} served."
    show(found, as_json, [line])
