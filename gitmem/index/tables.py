"""The SQLite tables, generated from the record kinds' declarations."""

import json
import sqlite3
from typing import Any

from gitmem import __version__
from gitmem.records.base import Record
from gitmem.records.ids import digest
from gitmem.records.kinds import KINDS
from gitmem.records.schema import Merge

_INDEXED = {n: f for kind in KINDS.values() for n, f in kind.specs().items() if f.indexed}
# A field with one value is a column of `records`; one with several has rows in `members`.
MEMBERS = frozenset(n for n, field in _INDEXED.items() if field.merge in (Merge.SET, Merge.ITEMS))
COLUMNS = tuple(name for name in _INDEXED if name not in MEMBERS)
KEYED = tuple(n for n in COLUMNS if _INDEXED[n].refers or n in ("external_id", "commit", "session"))

SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID",
    "CREATE TABLE records (id TEXT PRIMARY KEY, kind TEXT, etag TEXT, "
    + "".join(f'"{name}", ' for name in COLUMNS)
    + "data TEXT)",
    "CREATE INDEX by_status ON records (kind, status)",
    *(f'CREATE INDEX by_{n} ON records ("{n}") WHERE "{n}" IS NOT NULL' for n in KEYED),
    "CREATE TABLE members (field, value, id, PRIMARY KEY (field, value, id)) WITHOUT ROWID",
    "CREATE INDEX members_by_id ON members (id)",
    "CREATE TABLE events (path TEXT PRIMARY KEY, record TEXT, data TEXT)",
    "CREATE INDEX events_by_record ON events (record)",
    # Files that could not be read, and files that a merge set aside.
    "CREATE TABLE problems (path TEXT PRIMARY KEY, id TEXT, etag TEXT, message TEXT)",
    "CREATE TABLE set_aside (path TEXT PRIMARY KEY, etag TEXT)",
    # Records that the search index has yet to take in.
    "CREATE TABLE unsearched (turn INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE)",
)
_REVISION = 1  # raise it when the same files would be read or tokenized differently
_DECLARED = {name: [(n, f.search) for n, f in kind.specs().items()] for name, kind in KINDS.items()}
# An index with another signature is outdated, and is rebuilt.
SIGNATURE = digest([__version__, _REVISION, SCHEMA, _DECLARED])

_INSERT = f"INSERT INTO records VALUES ({', '.join('?' * (len(COLUMNS) + 4))})"


def insert_record(db: sqlite3.Connection, record: Record) -> None:
    data = record.dump()
    declared = {name: data.get(name) for name, field in record.specs().items() if field.indexed}
    columns = (declared.get(name) for name in COLUMNS)
    db.execute(_INSERT, (record.id, record.kind, record.etag, *columns, json.dumps(data)))
    db.executemany(
        "INSERT OR IGNORE INTO members VALUES (?, ?, ?)",
        (
            (name, member["id"] if isinstance(member, dict) else member, record.id)
            for name in MEMBERS
            for member in declared.get(name) or ()
        ),
    )


def record_from(row: Any) -> Record:
    """From the columns `kind, etag, data`."""
    return KINDS[row[0]].load(json.loads(row[2]), etag=row[1])
