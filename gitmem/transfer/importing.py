"""An import from start to finish: read the source, check it, and store it."""

import os
from collections import Counter
from pathlib import Path
from typing import BinaryIO

from gitmem.errors import InvalidError
from gitmem.jobs.turns import record_imported
from gitmem.purge.eraser import Eraser
from gitmem.records.task import Task
from gitmem.sessions.token_usage import Usage
from gitmem.sessions.transcript_import import Importer, TranscriptReport
from gitmem.store.store import Store
from gitmem.transfer import entire
from gitmem.transfer.archive_import import import_purges
from gitmem.transfer.deleted_files import deleted_files
from gitmem.transfer.entire.importing import import_entire
from gitmem.transfer.import_by_agent import skip_rows_needing_a_user
from gitmem.transfer.importers import FORMATS
from gitmem.transfer.importers.backlog import read_backlog
from gitmem.transfer.importers.batch import Batch, ImportReport
from gitmem.transfer.importers.beads import read_beads
from gitmem.transfer.importers.beads_export import advice_on_age, issues_file
from gitmem.transfer.importers.file_names import FileNames
from gitmem.transfer.importers.jsonl import read_jsonl
from gitmem.transfer.importers.markdown import read_markdown
from gitmem.transfer.importers.rows import read_rows
from gitmem.transfer.importers.sources import real_path
from gitmem.transfer.storing import store_batch


def import_records(
    store: Store,
    format: str,
    source: Path | BinaryIO,
    namespace: str,
    *,
    dry_run: bool,
    apply_purges: bool = False,
    main: Store | None = None,
) -> ImportReport:
    """Import a file or a folder in one of `FORMATS`, and report what became of each row.

    `main` is the store without the actor's proposals in it.
    """
    batch = _read(store, format, source, namespace, dry_run=dry_run)
    return import_batch(store, batch, dry_run=dry_run, apply_purges=apply_purges, main=main)


def import_batch(
    store: Store,
    batch: Batch,
    *,
    dry_run: bool,
    apply_purges: bool = False,
    main: Store | None = None,
) -> ImportReport:
    """Store as much of what a reader found as the actor may."""
    if not store.actor.is_user:
        skip_rows_needing_a_user(store, batch)
    purges: Counter[str] = Counter()
    if batch.archive.tombstones:
        purges = import_purges(main or store, batch, apply_purges=apply_purges, dry_run=dry_run)
    report = store_batch(store, batch, dry_run=dry_run)
    report.unchanged += purges.pop("unchanged", 0)
    report.others += purges
    return report


def import_transcripts(
    store: Store, agent: str, path: Path | None, *, dry_run: bool
) -> TranscriptReport:
    """Import an agent's past sessions from its transcripts, at `path` or in their usual place.

    For `entire`, they are all agents' sessions on Entire's branch, and `path` is a repository.
    """
    eraser = Eraser(store)
    if eraser.unapplied():  # as when plain git brought a purge
        eraser.note(applied=False)
    if agent == entire.NAME:
        return import_entire(store, path, dry_run=dry_run)
    importer = Importer(store, agent, dry_run=dry_run)
    report, transcripts = importer.run(path), importer.transcripts
    del importer  # it has the id of every trace
    if report.sessions and not dry_run:
        Usage(store.folder).note(transcripts)
        record_imported(store, report.sessions)
    return report


def _read(
    store: Store, format: str, source: Path | BinaryIO, namespace: str, *, dry_run: bool
) -> Batch:
    if format not in FORMATS:
        raise InvalidError(f"{format!r} is not a format.", f"Use one of {', '.join(FORMATS)}.")
    if format == "jsonl":
        return read_jsonl(read_rows(source), namespace)
    if format == "beads":
        if isinstance(source, Path):
            source = issues_file(source)
            if advice := advice_on_age(source, os.path.relpath(source)):
                store.notify(advice)
        return read_beads(read_rows(source), namespace, store.index.ids(Task))
    if not isinstance(source, Path):
        raise InvalidError(f"A {format} import needs its files' names.", "Name a file or a folder.")
    path = real_path(source)
    names = FileNames(store, namespace)
    if format == "backlog":
        batch = read_backlog(path, names, store.index, store.progress)
    else:
        batch = read_markdown(path, names, store.index, store.progress)
        if path.is_dir():
            batch.files.update(deleted_files(store, names, names.start_of_keys(path)))
    if not dry_run:
        with store.locked():
            names.save()
    return batch
