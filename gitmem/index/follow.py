"""Bringing the SQLite tables up to a commit by applying what changed since the last one."""

import json
import os
import sqlite3
from collections.abc import Callable

from gitmem.errors import GitError, InvalidError
from gitmem.git.entry import Entry
from gitmem.git.objects import Objects
from gitmem.index import passages, tables
from gitmem.records import codec, event, manifest
from gitmem.records.kinds import MAX_RECORD_BYTES, SET_ASIDE, id_at, is_in_place, kind_at
from gitmem.records.manifest import Manifest
from gitmem.records.tombstone import is_tombstone

Progress = Callable[[str, int, int], None]


def read_manifest(objects: Objects, commit: str) -> Manifest:
    entry = objects.entry(objects.tree_of(commit), manifest.PATH)
    try:
        if not entry:
            raise InvalidError(f"{manifest.PATH} is missing")
        return codec.decode_manifest(objects.read(entry.id))
    except InvalidError as error:
        raise InvalidError(
            f"The store's settings cannot be read: {error.cause}",
            "Mend the file with plain git, or run `gitmem doctor --fix` for its last good version.",
        ) from None


def follow(
    db: sqlite3.Connection, objects: Objects, meta: dict[str, str], commit: str, progress: Progress
) -> None:
    """Apply the change inside the caller's transaction. Without `meta`, start from nothing."""
    settings = read_manifest(objects, commit)
    tree = objects.tree_of(commit)
    try:
        changes = list(objects.diff(meta["tree"], tree)) if meta else None
    except GitError:  # the old tree was rewritten away and collected
        changes = None
    fresh = changes is None
    if changes is None:
        _start_over(db)
        changes = list(objects.diff(None, tree))
    for done, (path, old, new) in enumerate(changes, 1):
        name = os.fsencode(path).decode(errors="backslashreplace")
        if old:
            _remove(db, name)
        if new:
            _add(db, objects, name, new)
        if not fresh and kind_at(name):
            db.execute("REPLACE INTO unsearched (id) VALUES (?)", (id_at(name),))
        progress("Indexing", done, len(changes))
    state = {"commit": commit, "tree": tree, "manifest": json.dumps(settings.dump())}
    db.executemany("REPLACE INTO meta VALUES (?, ?)", state.items())


def _start_over(db: sqlite3.Connection) -> None:
    passages.start_over(db, tables.SCHEMA)
    db.execute("PRAGMA cache_size = -64000")  # KB; with less, it writes each page many times
    identity = {"signature": tables.SIGNATURE, "generation": os.urandom(8).hex()}
    db.executemany("INSERT INTO meta VALUES (?, ?)", identity.items())


def _remove(db: sqlite3.Connection, path: str) -> None:
    for table in ("problems", "events", "set_aside", "tombstones", "mentions"):
        db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
    if is_in_place(path):
        row = "SELECT rowid FROM records WHERE id = ?"
        db.execute(f"DELETE FROM wordings WHERE rowid = ({row})", (id_at(path),))
        passages.remove(db, id_at(path))
        for table in ("records", "members"):
            db.execute(f"DELETE FROM {table} WHERE id = ?", (id_at(path),))


def _add(db: sqlite3.Connection, objects: Objects, path: str, entry: Entry) -> None:
    kind = kind_at(path)
    if path.startswith(f"{SET_ASIDE}/") and path.count("/") > 1:
        db.execute("INSERT INTO set_aside VALUES (?, ?)", (path, entry.id))
    if not (kind or event.is_event(path) or is_tombstone(path)):
        return
    try:
        if not entry.is_file:
            raise InvalidError(f"{path}: a link or a submodule, not a file")
        if isinstance(data := objects.read_small(entry.id, MAX_RECORD_BYTES), int):
            raise codec.too_large(path, data)
        if kind:
            tables.insert_record(db, codec.decode_record(kind, path, data))
        elif is_tombstone(path):
            stone = json.dumps(codec.decode_tombstone(path, data).dump())
            db.execute("INSERT INTO tombstones VALUES (?, ?)", (path, stone))
        else:
            tables.insert_event(db, path, codec.decode_event(path, data))
    except InvalidError as error:
        problem = (path, id_at(path) if kind else "", entry.id, error.cause)
        db.execute("REPLACE INTO problems VALUES (?, ?, ?, ?)", problem)
