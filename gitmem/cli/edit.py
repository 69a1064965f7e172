"""The edit command."""

import os
import subprocess
from pathlib import Path
from typing import BinaryIO

import click

from gitmem import system
from gitmem.cli.common import json_option, open_store, show_record, version_option
from gitmem.cli.output import warn
from gitmem.errors import GitmemError, StaleError


@click.command()
@click.argument("record_id", metavar="ID")
@click.option("--file", type=click.File("rb"), help="Take the new text from a file; - is stdin.")
@version_option
@json_option
def edit(record_id: str, file: BinaryIO | None, if_version: str | None, as_json: bool) -> None:
    """Edit a record's file in $EDITOR. A refused draft is kept."""
    store = open_store()
    if file:
        show_record(store.edit(record_id, file.read(), if_version=if_version), as_json)
        return
    editor = _editor()
    source = store.source(record_id, if_version=if_version)
    draft = store.draft_path(source)
    if draft.exists():
        warn(f"Continuing your draft {draft}.")
    else:
        system.write_durably(draft, source.data)
    try:
        _run(editor, draft)
        saved = store.edit(source.id, draft.read_bytes(), if_version=source.etag)
    except GitmemError as error:
        if draft.exists() and draft.read_bytes() == source.data:
            draft.unlink()
            raise
        again = "shows the new version" if isinstance(error, StaleError) else "opens it again"
        kept = f"Your draft is kept at {draft}; `gitmem edit {source.id}` {again}."
        raise type(error)(error.cause, kept) from None
    draft.unlink()
    show_record(saved, as_json)


def _editor() -> str:
    """$VISUAL needs a terminal, so without one $EDITOR comes first."""
    at_terminal = system.has_terminal()
    names = ("VISUAL", "EDITOR") if at_terminal else ("EDITOR", "VISUAL")
    editor = next(filter(None, map(os.environ.get, names)), "vi" if at_terminal else "")
    if not editor:
        raise GitmemError(
            "There is no terminal, and $EDITOR is not set.",
            "Change the output of `gitmem show ID --raw`, and pass it to `gitmem edit ID --file`.",
        )
    return editor


def _run(editor: str, draft: Path) -> None:
    if status := subprocess.call(system.shell_command(editor, str(draft))):
        raise GitmemError(
            f"The editor ({editor}) exited with status {status}, so nothing was saved.",
            "Check $VISUAL and $EDITOR.",
        )
