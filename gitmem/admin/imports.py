"""An import from start to finish: reading the source, and all that other features add to it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from gitmem.errors import NotFoundError
from gitmem.importers.batch import ImportReport, store_batch
from gitmem.importers.beads import read_beads
from gitmem.importers.jsonl import read_jsonl
from gitmem.importers.rows import read_rows
from gitmem.memory.citations import Citations
from gitmem.records.task import Task
from gitmem.store.store import Store
from gitmem.work.rules import checked

if TYPE_CHECKING:
    from gitmem.capture.importing import TranscriptReport


def import_records(
    store: Store, format: str, source: Path | bytes, namespace: str, *, dry_run: bool
) -> ImportReport:
    existing = store.index.ids(Task)
    rows = read_rows(source if isinstance(source, bytes) else _read(source, format))
    batch = (
        read_beads(rows, namespace, existing) if format == "beads" else read_jsonl(rows, namespace)
    )
    return store_batch(store, batch, Citations(store).anchor_stored, checked, dry_run=dry_run)


def import_transcripts(
    store: Store, agent: str, path: Path | None, *, dry_run: bool
) -> TranscriptReport:
    from gitmem.admin.turns import settle_imported
    from gitmem.capture.importing import Importer
    from gitmem.capture.usage import Usage
    from gitmem.erasure.eraser import Eraser

    if (eraser := Eraser(store)).unapplied():  # as when plain git brought a purge
        eraser.note(applied=False)
    importer = Importer(store, agent, dry_run=dry_run)
    report = importer.run(path)
    if report.sessions and not dry_run:
        Usage(store.folder).note(importer.transcripts)
        settle_imported(store, report.sessions)
    return report


def _read(path: Path, format: str) -> bytes:
    if path.is_dir() and format == "beads":
        inside = (path / "issues.jsonl", path / ".beads" / "issues.jsonl")
        path = next(filter(Path.exists, inside), inside[0])
    try:
        return path.read_bytes()
    except OSError as error:
        raise NotFoundError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None
