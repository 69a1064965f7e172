"""Turning files of the branch into the index's rows. It needs neither git nor the database."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from gitmem.errors import InvalidError
from gitmem.git.ids import format_of
from gitmem.index import passages, tables
from gitmem.index.passages import Rows
from gitmem.records import codec, sides
from gitmem.records.base import Record
from gitmem.records.event import Event, is_event
from gitmem.records.kinds import KINDS, id_at, kind_at
from gitmem.records.memory import Memory
from gitmem.records.tombstone import is_tombstone

_INDEXED_OF = {k: {n for n, f in KINDS[k].specs().items() if f.indexed} for k in KINDS}
_NO_COLUMNS = dict.fromkeys(tables.COLUMNS)
# One table after another: FTS5 writes out what it holds at each statement that has a trigger.
_INSERTS = {
    "records": f"INSERT INTO records VALUES ({', '.join('?' * (len(tables.COLUMNS) + 5))})",
    "members": "INSERT OR IGNORE INTO members VALUES (?, ?, ?)",
    **passages.INSERTS,
    "wordings": "INSERT INTO wordings (rowid, terms)"
    " VALUES ((SELECT rowid FROM records WHERE id = ?), ?)",
    "events": "INSERT INTO events VALUES (?, ?, ?, ?)",
    "mentions": "INSERT INTO mentions VALUES (?, ?, ?)",
    "tombstones": "INSERT INTO tombstones VALUES (?, ?)",
    "problems": "REPLACE INTO problems VALUES (?, ?, ?, ?)",
}


class File(NamedTuple):
    """A file as each side has it. `fault` says why it could not be read at all."""

    path: str
    blob: str
    team: bytes | None = None
    private: bytes | None = None
    fault: str = ""


def is_indexed(path: str) -> bool:
    return bool(kind_at(path)) or is_event(path) or is_tombstone(path)


def rows_of(files: Iterable[File], with_wordings: bool = True) -> Rows:
    """Return the rows of these files. One that cannot be read is listed as a problem."""
    rows = Rows(list)
    for file in files:
        try:
            _add_file(rows, file, with_wordings)
        except InvalidError as error:
            name = id_at(file.path) if kind_at(file.path) else ""
            rows["problems"].append((file.path, name, file.blob, error.cause))
    return rows


def insert(db: sqlite3.Connection, rows: Rows) -> None:
    for table, statement in _INSERTS.items():
        if table in rows:
            db.executemany(statement, rows[table])


def _add_file(rows: Rows, file: File, with_wordings: bool) -> None:
    path = file.path
    if file.fault:
        raise InvalidError(file.fault)
    if not (seen := sides.joined(path, file.team, file.private)):
        return
    if kind := kind_at(path):
        record = codec.decode_record(kind, path, seen.data, format_of(file.blob))
        _add_record(rows, replace(record, private=True) if seen.private else record)
        if with_wordings and isinstance(record, Memory):
            rows["wordings"].append((record.id, " ".join(tables.terms_of(record.text))))
    elif is_tombstone(path):
        tombstone = codec.decode_tombstone(path, seen.data)
        rows["tombstones"].append((path, json.dumps(tombstone.dump())))
    else:
        _add_event(rows, path, codec.decode_event(path, seen.data), seen.private)


def _add_record(rows: Rows, record: Record) -> None:
    data = record.dump()
    indexed = _INDEXED_OF[record.kind].intersection(data).difference(record.extra)
    columns = _NO_COLUMNS.copy()
    for name in indexed:
        if name in columns:
            columns[name] = data[name]
        else:
            members = (each["id"] if isinstance(each, dict) else each for each in data[name])
            rows["members"] += [(name, member, record.id) for member in members]
    own = (record.id, record.kind, record.etag, record.private)
    rows["records"].append((*own, *columns.values(), json.dumps(data)))
    if text := passages.text_of(record):
        passages.add_rows(rows, text)


def _add_event(rows: Rows, path: str, event: Event, is_private: bool) -> None:
    rows["events"].append((path, event.record, json.dumps(event.dump()), is_private))
    names = {event.proposal, *event.wordings}
    if event.record.startswith(f"{Memory.prefix}-"):
        names |= {event.episode, event.task, event.invalidated_by, *(e.id for e in event.evidence)}
        names.add("" if event.op.startswith("import") else event.code)
        names |= {tables.error_name(item.error) for item in event.evidence if item.error}
    rows["mentions"] += [(path, name, event.record) for name in names if name]
