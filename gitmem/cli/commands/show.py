"""show and log."""

import sys
from contextlib import suppress
from importlib import import_module
from typing import cast

import click

from gitmem.api import Gitmem
from gitmem.cli.common import (
    as_of_option,
    global_option,
    hint_prefix,
    json_option,
    limit_option,
    open_store,
    stacked,
)
from gitmem.cli.output import printing
from gitmem.display import record_text
from gitmem.display.layout import escape_controls, short_time, table
from gitmem.display.styled import as_id
from gitmem.errors import NotFoundError
from gitmem.records.base import Record
from gitmem.records.collaboration import Collaboration
from gitmem.records.event import Event
from gitmem.records.ids import PASSAGE_PREFIX
from gitmem.records.learned import Summary
from gitmem.records.schema import Data
from gitmem.records.session import Session
from gitmem.records.task import Task
from gitmem.records.trace import Trace
from gitmem.records.trait import Trait
from gitmem.text.stored_text import decode_stored

# The modules whose `details` lay out these kinds. As in the command table, each is imported only
# when it is used, so that showing a task does not load the code for memories and goals.
_DETAIL_MODULES = {"memory": "memory_text", "observation": "memory_text", "goal": "goal_text"}


_id = click.argument("record_id", metavar="ID")
_raw = click.option("--raw", is_flag=True, help="Print the file as it is on the branch.")
_delegations = click.option(
    "--delegations", is_flag=True, help="With a task's delegations and subagents."
)


@click.command()
@stacked(_id, _raw, _delegations, as_of_option, json_option)
def show(record_id: str, raw: bool, delegations: bool, as_json: bool) -> None:
    """Show any record with its history, a trace, or the whole turn of a passage."""
    show_page(open_store(), record_id, raw=raw, delegations=delegations, as_json=as_json)


def show_of(kind: type[Record], help: str) -> click.Command:
    """Return the `show` command of a noun, which looks only among records of its kind."""
    options = (_raw, _delegations) if kind is Task else (_raw,)

    @click.command("show", help=help)
    @stacked(_id, *options, as_of_option, json_option)
    def show_one(record_id: str, **how: bool) -> None:
        store = open_store()
        show_page(store, store.get(record_id, kind=kind.kind).id, **how)

    return show_one


def show_page(
    store: Gitmem, record_id: str, *, as_json: bool, raw: bool = False, delegations: bool = False
) -> None:
    """Print all that is known of the record, the trace or the passage with this id."""
    if record_id.startswith(f"{PASSAGE_PREFIX}-"):
        from gitmem.display import passage_text  # which showing a record does not need

        turn = store.passage(record_id)
        printing.show(turn, as_json, passage_text.page(turn))
        return
    if record_id.startswith("r-") and (trace := _trace_named(store, record_id)):
        printing.show(trace, as_json, record_text.trace_page(trace.to_json()))
        return
    if raw and not as_json:
        data = store.source(record_id).data
        click.echo(escape_controls(decode_stored(data)) if sys.stdout.isatty() else data, nl=False)
        return
    record = store.get(record_id)
    events = store.events(record.id)
    if isinstance(record, Task):
        (record,) = store.tasks.assess(record)
    related = {} if as_json else _related(store, record, delegations=delegations)
    value, sections = _details(store, record, events)
    is_personal = isinstance(record, Trait) or value.get("scope") == "global"
    start = "gitmem --global" if is_personal else hint_prefix()
    lines = () if as_json else record_text.page(record, events, related, sections, start)
    printing.show(value | {"events": events}, as_json, lines)


@click.command()
@click.argument("record_id", metavar="[ID]", required=False)
@global_option
@limit_option(20)
@json_option
def log(record_id: str | None, limit: int, as_json: bool) -> None:
    """List the changes to the store, or to one record, newest first."""
    entries = open_store().log(record_id, limit=limit)
    rows = []
    for entry in entries:
        subject = f"{entry.subject} (private)" if entry.private else entry.subject
        rows.append([as_id(entry.commit[:10]), short_time(entry.at), entry.actor, subject])
    printing.show(entries, as_json, table(rows))


def _details(store: Gitmem, record: Record, events: list[Event]) -> tuple[Data, list[str]]:
    """Return a record's JSON, and the sections of its page that only its kind has."""
    if record.kind in _DETAIL_MODULES:
        module = import_module(f"gitmem.display.{_DETAIL_MODULES[record.kind]}")
        return cast("tuple[Data, list[str]]", module.details(store, record, events))
    sections = []
    if isinstance(record, Task):
        sections = record_text.thread(record)
    elif isinstance(record, Collaboration):
        sections = record_text.positions(record)
    return record.to_json(), sections


def _related(store: Gitmem, record: Record, *, delegations: bool) -> dict[str, list[Record]]:
    """Return the other records that a record's page lists, by heading."""
    if isinstance(record, Task):
        return _related_to_task(store, record, delegations=delegations)
    related: dict[str, list[Record]] = {}
    if isinstance(record, Session):
        related["Episodes"] = [*reversed(store.episodes.list(session=record.id))]
    if isinstance(record, Session | Summary):
        with suppress(NotFoundError):  # a summary may have outlived its session
            session = record.session if isinstance(record, Summary) else record.id
            related["Learned"] = [*reversed(store.learning.observations(session=session or None))]
    return related


def _related_to_task(store: Gitmem, task: Task, *, delegations: bool) -> dict[str, list[Record]]:
    tasks = store.tasks
    unreadable = {problem.id for problem in store.problems()}
    parts = tasks.list(all=True, parent=task.id)
    is_shared = task.assignee or task.participants  # which spares most tasks the imports
    episodes = store.episodes.list(task=task.id) if delegations else []
    return {
        "Waits for": [tasks.get(t) for t in tasks.blockers(task) if t not in unreadable],
        "Subtasks": [part for part in parts if not part.delegated_by],
        "Delegations": [part for part in parts if part.delegated_by and delegations],
        "Episodes with subagents": [episode for episode in episodes if episode.subagents],
        "Handoffs": [*store.handoffs.chain(task.id)[-10:]] if is_shared else [],
        "Questions": [*store.collabs.list(all=True, task=task.id)],
    }


def _trace_named(store: Gitmem, name: str) -> Trace | None:
    """Return the trace with this id, or None if it is an imported record's own id."""
    try:
        store.get(name)
    except NotFoundError:
        return store.traces.get(name)
    return None
