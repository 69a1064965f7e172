"""remember, and the memory commands."""

from typing import Any

import click

from gitmem.cli.common import (
    FREE_TEXT,
    json_option,
    limit_option,
    open_store,
    reason_option,
    show_record,
    show_records,
    text_or_stdin,
    version_option,
    words_option,
)
from gitmem.records.memory import BELIEVED, TYPES, WITHDRAWN

_TYPE = click.Choice(TYPES, case_sensitive=False)
_id = click.argument("memory_id", metavar="ID")


@click.command(context_settings=FREE_TEXT)
@click.argument("text")
@click.option("--type", type=_TYPE, default="fact", help="What sort of memory. Default: fact.")
@click.option("--key", default="", metavar="KEY", help="The subject, such as db.engine.")
@click.option("--title", default="", metavar="TEXT", help="A title. Default: the first line.")
@words_option("--tag", "tags", "Add a tag.")
@click.option("--cite", multiple=True, metavar="PATH[:A-B]", help="The code that it is about.")
@click.option("--supersedes", multiple=True, metavar="ID", help="The memory that this replaces.")
@json_option
def remember(text: str, as_json: bool, **fields: Any) -> None:
    """Store a memory. A TEXT of - reads stdin."""
    show_record(open_store().memories.remember(text_or_stdin(text), **fields), as_json)


@click.group()
def memory() -> None:
    """List, confirm and retract memories."""


@memory.command("list")
@click.option("--all", is_flag=True, help="Include superseded and retracted memories.")
@click.option(
    "--status", type=click.Choice([*BELIEVED, *WITHDRAWN]), multiple=True, help="Only this status."
)
@click.option("--type", type=_TYPE, help="Only this type.")
@click.option("--tag", metavar="TAG", help="Only this tag.")
@click.option("--key", metavar="KEY", help="Only this key.")
@limit_option()
@json_option
def list_memories(limit: int | None, as_json: bool, **filters: Any) -> None:
    """List the memories in force, newest first."""
    store = open_store()
    empty = 'No memories match. Add one with `gitmem remember "TEXT"`.'
    show_records(
        store, lambda most: store.memories.list(limit=most, **filters), limit, as_json, empty
    )


@memory.command()
@_id
@reason_option
@version_option
@json_option
def confirm(memory_id: str, as_json: bool, **options: Any) -> None:
    """Vouch for a memory. An agent cannot."""
    show_record(open_store().memories.confirm(memory_id, **options), as_json)


@memory.command()
@_id
@reason_option
@version_option
@json_option
def retract(memory_id: str, as_json: bool, **options: Any) -> None:
    """Withdraw a memory. It stays in history."""
    show_record(open_store().memories.retract(memory_id, **options), as_json)
