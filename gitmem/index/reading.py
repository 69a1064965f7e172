"""Reading files of the branch into the index, a batch at a time."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from gitmem.git.entry import Entry
from gitmem.git.objects import Objects
from gitmem.git.repo import Repo
from gitmem.index import rows
from gitmem.index.passages import Rows
from gitmem.index.rows import File
from gitmem.records import codec
from gitmem.records.kinds import MAX_RECORD_BYTES

Progress = Callable[[str, int, int], None]

BATCH = 500
_WORTH_WORKERS = 3000  # files, which take about as long as five workers' starts


class Listed(NamedTuple):
    """A path, with its entry on the team's side and on the private one. One may be None."""

    path: str
    team: Entry | None
    private: Entry | None = None


def name_in_index(path: str) -> str:
    """Return a path as SQLite can hold it, whatever its bytes."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def add(
    db: sqlite3.Connection,
    repo: Repo,
    listed: Sequence[Listed],
    progress: Progress,
    *,
    with_wordings: bool = True,
) -> None:
    """Index these files, which the tables must not have yet."""
    for number, made in enumerate(rows_for(repo, listed, with_wordings), 1):
        rows.insert(db, made)
        progress("Indexing", min(number * BATCH, len(listed)), len(listed))


def rows_for(repo: Repo, listed: Sequence[Listed], with_wordings: bool = True) -> Iterator[Rows]:
    """Yield the rows of these files, in batches."""
    files = _files(repo, listed)
    batches = iter(lambda: list(islice(files, BATCH)), [])
    if len(listed) < _WORTH_WORKERS:
        return (rows.rows_of(batch, with_wordings) for batch in batches)
    from gitmem.index.row_workers import rows_in_parallel  # a write is spared its imports

    return rows_in_parallel(batches, with_wordings)


def _files(repo: Repo, listed: Sequence[Listed]) -> Iterator[File]:
    teams = _contents(lambda: repo.objects, [each.team for each in listed])
    privates = _contents(lambda: repo.private.objects, [each.private for each in listed])
    for each, team, private in zip(listed, teams, privates, strict=True):
        path, entries = name_in_index(each.path), [e for e in (each.team, each.private) if e]
        if not all(entry.is_file for entry in entries):
            yield File(path, entries[0].id, fault=f"{path}: a link or a submodule, not a file")
        elif isinstance(team, int) or isinstance(private, int):
            size = next(found for found in (team, private) if isinstance(found, int))
            yield File(path, entries[0].id, fault=codec.too_large(path, size).cause)
        else:
            yield File(path, entries[0].id, team, private)


def _contents(
    objects: Callable[[], Objects], entries: list[Entry | None]
) -> Iterator[bytes | int | None]:
    """Yield each file's content, or its size if it is too large, or None where there is no file."""
    blobs = [entry.id for entry in entries if entry and entry.is_file]
    found = objects().read_many(blobs, MAX_RECORD_BYTES) if blobs else iter(())
    return (next(found) if entry and entry.is_file else None for entry in entries)
