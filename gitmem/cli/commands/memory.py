"""remember, and the memory commands."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import click

from gitmem.api import Gitmem
from gitmem.cli.commands.memory_upkeep import check, tidy
from gitmem.cli.commands.show import show_of
from gitmem.cli.common import (
    FREE_TEXT,
    as_of_option,
    json_option,
    limit_option,
    open_store,
    reason_option,
    scope_options,
    show_records,
    stacked,
    version_option,
    words_option,
)
from gitmem.cli.groups import SectionedGroup
from gitmem.cli.output.printing import show
from gitmem.cli.stdin import PROSE
from gitmem.display import memory_text
from gitmem.display.layout import table
from gitmem.records.memory import BELIEVED, RELATIONS, TYPES, WITHDRAWN, Memory
from gitmem.records.schema import Data

_TYPE = click.Choice(TYPES, case_sensitive=False)
_id = click.argument("memory_id", metavar="ID")
_by = click.option(
    "--by", default="", metavar="COMMIT|ID", help="The commit, trace or memory that shows it."
)
_trace = click.option(
    "--trace", "traces", multiple=True, metavar="ID", help="Evidence. Default: this turn's latest."
)


def _cite(help: str) -> Callable[[Any], Any]:
    return click.option("--cite", multiple=True, metavar="PATH[:A-B|::SYMBOL]", help=help)


def _relation(flag: str, help: str) -> Callable[[Any], Any]:
    return click.option(flag, multiple=True, metavar="ID", help=help)


def _new_citations(command: Any) -> Any:
    command = click.option("--no-cite", is_flag=True, help="Drop its citations.")(command)
    return _cite("Cite this instead of what it cites now.")(command)


@click.command(context_settings=FREE_TEXT)
@click.argument("text", type=PROSE)
@click.option("--type", type=_TYPE, default="fact", help="What sort of memory. Default: fact.")
@click.option(
    "--key", default="", metavar="KEY", help="A subject with one value, such as db.engine."
)
@click.option(
    "--title", type=PROSE, default="", metavar="TEXT", help="A title. Default: the first line."
)
@words_option("--tag", "tags", "Add a tag.")
@_cite("The code that it is about.")
@_trace
@click.option("--confidence", metavar="0-1", help="Default: 0.8 from a user, 0.6 from an agent.")
@click.option("--expires", default="", metavar="TIME", help="When it stops being true.")
@_relation("--supersedes", "A memory that this replaces.")
@_relation("--supports", "A memory that this backs.")
@_relation("--contradicts", "A memory that cannot be true if this is.")
@_relation("--derived-from", "A memory that this follows from.")
@click.option("--new", is_flag=True, help="Add it even if it restates another.")
@click.option("--propose", is_flag=True, help="Hold it for a review, whatever the policy.")
@click.option("--global", "personal", is_flag=True, help="Keep it in your personal store.")
@json_option
def remember(text: str, as_json: bool, **fields: Any) -> None:
    """Store a memory, or reinforce the one that it restates."""
    store = open_store(or_personal=fields["personal"])
    submitted = store.memories.submit(text, **fields)
    notes: Data = {}
    if submitted.outcome != "added":
        notes["outcome"] = submitted.outcome
    if submitted.likely_contradictions:
        notes["likely_contradictions"] = [asdict(each) for each in submitted.likely_contradictions]
    _show_memory(store, submitted.memory, as_json, notes)


_SECTIONS = {
    "Look": ("list", "show", "check"),
    "Settle": ("confirm", "correct", "dispute", "retract", "expire"),
    "Organise": ("share", "relate", "promote", "tidy"),
}


@click.group(
    cls=SectionedGroup,
    sections=_SECTIONS,
    commands=[show_of(Memory, "Show a memory with its citations and history."), check, tidy],
)
def memory() -> None:
    """List, check, confirm, correct and retract memories."""


@memory.command("list")
@click.option("--all", is_flag=True, help="Include superseded and retracted memories.")
@click.option(
    "--status", type=click.Choice([*BELIEVED, *WITHDRAWN]), multiple=True, help="Only this status."
)
@click.option("--type", type=_TYPE, help="Only this type.")
@click.option("--tag", metavar="TAG", help="Only this tag.")
@click.option("--key", metavar="KEY", help="Only this key.")
@scope_options
@as_of_option
@limit_option()
@json_option
def list_memories(limit: int | None, as_json: bool, **filters: Any) -> None:
    """List the memories in force, newest first."""
    store = open_store()
    empty = 'No memories match. Add one with `gitmem remember "TEXT"`.'
    show_records(
        store,
        lambda most: store.memories.list(limit=most, **filters),
        limit,
        as_json,
        empty,
        _show_memories,
    )


@memory.command()
@_id
@_new_citations
@reason_option
@version_option
@json_option
def confirm(
    memory_id: str, cite: Sequence[str], no_cite: bool, as_json: bool, **options: Any
) -> None:
    """Vouch for a memory, and anchor it to the code as it is now. An agent cannot.

    A private memory becomes the team's.
    """
    store = open_store()
    _show_memory(
        store,
        store.memories.confirm(memory_id, cite=_chosen_citations(cite, no_cite), **options),
        as_json,
    )


@memory.command(context_settings=FREE_TEXT)
@_id
@click.argument("text", type=PROSE)
@_new_citations
@_trace
@reason_option
@version_option
@json_option
def correct(
    memory_id: str, text: str, cite: Sequence[str], no_cite: bool, as_json: bool, **options: Any
) -> None:
    """Supersede a memory with a new wording. The old one stays in history."""
    store = open_store()
    cited = _chosen_citations(cite, no_cite)
    _show_memory(store, store.memories.correct(memory_id, text, cite=cited, **options), as_json)


_verdict_command = stacked(memory.command(), _id, reason_option, _by, version_option, json_option)


@_verdict_command
def retract(memory_id: str, as_json: bool, **options: Any) -> None:
    """Withdraw a memory that is wrong. It stays in history."""
    store = open_store()
    _show_memory(store, store.memories.retract(memory_id, **options), as_json)


@_verdict_command
def expire(memory_id: str, as_json: bool, **options: Any) -> None:
    """Withdraw a memory that was right, and no longer applies."""
    store = open_store()
    _show_memory(store, store.memories.expire(memory_id, **options), as_json)


@_verdict_command
def dispute(memory_id: str, as_json: bool, **options: Any) -> None:
    """Put a memory in doubt, with a reason, until a user settles it."""
    store = open_store()
    _show_memory(store, store.memories.dispute(memory_id, **options), as_json)


@memory.command()
@_id
@click.argument(
    "relation",
    type=click.Choice([name.replace("_", "-") for name in RELATIONS]),
    metavar="RELATION",
)
@click.argument("other_id", metavar="OTHER")
@click.option("--remove", is_flag=True, help="Take the relation away.")
@reason_option
@json_option
def relate(memory_id: str, relation: str, other_id: str, as_json: bool, **options: Any) -> None:
    """Say how a memory bears on another.

    RELATION is supports, contradicts, supersedes, duplicates or derived-from.
    """
    store = open_store()
    _show_memory(store, store.memories.relate(memory_id, relation, other_id, **options), as_json)


@memory.command()
@_id
@reason_option
@json_option
def promote(memory_id: str, reason: str, as_json: bool) -> None:
    """Put a memory into MEMORY.md, or a global one into USER.md."""
    entry = open_store().curated.promote(memory_id, reason=reason)
    show(entry, as_json, [f"{entry.path}: {entry.text}"])


@memory.command()
@_id
@version_option
@json_option
def share(memory_id: str, if_version: str | None, as_json: bool) -> None:
    """Make a private memory the team's, through review where that is on. An agent cannot."""
    store = open_store()
    _show_memory(store, store.memories.share(memory_id, if_version=if_version), as_json)


def _show_memory(store: Gitmem, record: Memory, as_json: bool, notes: Data | None = None) -> None:
    (standing,) = store.memories.standings([record])
    show(standing.to_json() | (notes or {}), as_json, table([memory_text.row(record, standing)]))


def _show_memories(store: Gitmem, records: Sequence[Memory], as_json: bool) -> None:
    standings = memory_text.standings_of(store, records)
    rows = (memory_text.row(record, standings[record.id]) for record in records)
    show(list(standings.values()), as_json, () if as_json else table(list(rows)))


def _chosen_citations(cite: Sequence[str], no_cite: bool) -> Sequence[str] | None:
    """Return the citations to put in place of a memory's own, or None to keep those."""
    if cite and no_cite:
        raise click.UsageError("Give one of --cite and --no-cite.")
    return cite if cite or no_cite else None
