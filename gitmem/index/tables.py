"""The SQLite tables, generated from the record kinds' declarations, and conditions on them."""

import json
from collections.abc import Collection, Iterable
from typing import Any
from zlib import crc32

from gitmem.index import passages
from gitmem.index.needs import Needs
from gitmem.records.base import Record
from gitmem.records.ids import digest
from gitmem.records.kinds import KINDS
from gitmem.records.schema import Merge
from gitmem.records.task import UNFINISHED
from gitmem.text.wording import wording
from gitmem.version import __version__

_INDEXED = {n: f for kind in KINDS.values() for n, f in kind.specs().items() if f.indexed}
# A field with one value is a column of `records`; one with several has rows in `members`.
MEMBERS = frozenset(n for n, field in _INDEXED.items() if field.merge in (Merge.SET, Merge.ITEMS))
COLUMNS = tuple(name for name in _INDEXED if name not in MEMBERS)
_SELECTIVE = (
    *("external_id", "commit", "session", "key", "memory", "injection", "episode"),
    "subject",
)
KEYED = tuple(name for name in COLUMNS if _INDEXED[name].refers or name in _SELECTIVE)

SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID",
    "CREATE TABLE records (id TEXT PRIMARY KEY, kind TEXT, etag TEXT, private INTEGER, "
    + "".join(f'"{name}", ' for name in COLUMNS)
    + "data TEXT)",
    "CREATE INDEX by_status ON records (kind, status, priority, created, id, delegated_by)",
    "CREATE INDEX by_side ON records (kind, updated) WHERE private",
    "CREATE INDEX by_time ON records (kind, created, id, status, type)",
    *(f'CREATE INDEX by_{n} ON records ("{n}") WHERE "{n}" IS NOT NULL' for n in KEYED),
    # So that counting does not grow with the store.
    "CREATE TABLE tallies (kind, status, number, PRIMARY KEY (kind, status)) WITHOUT ROWID",
    *(
        f"CREATE TRIGGER record_{event} AFTER {event} ON records BEGIN INSERT INTO tallies"
        f" VALUES ({row}.kind, ifnull({row}.status, ''), {step})"
        f" ON CONFLICT (kind, status) DO UPDATE SET number = number + {step}; END"
        for event, row, step in (("insert", "new", 1), ("delete", "old", -1))
    ),
    "CREATE TABLE members (field, value, id, PRIMARY KEY (field, value, id)) WITHOUT ROWID",
    "CREATE INDEX members_by_id ON members (id)",
    "CREATE TABLE events (path TEXT PRIMARY KEY, record TEXT, data TEXT, private INTEGER)",
    "CREATE INDEX events_by_record ON events (record)",
    # What the events of memories name: episodes, tasks, traces, commits, proposals and errors.
    "CREATE TABLE mentions (path, name, record, PRIMARY KEY (path, name)) WITHOUT ROWID",
    "CREATE INDEX mentions_by_name ON mentions (name)",
    "CREATE TABLE tombstones (path TEXT PRIMARY KEY, data TEXT)",
    # What each memory says, under its rowid in `records`, to find the ones like a new one.
    "CREATE VIRTUAL TABLE wordings USING fts5(terms, tokenize = ascii)",
    "CREATE VIRTUAL TABLE vocabulary USING fts5vocab(wordings, row)",
    # Files that could not be read, and files that a merge set aside.
    "CREATE TABLE problems (path TEXT PRIMARY KEY, id TEXT, etag TEXT, message TEXT)",
    "CREATE TABLE set_aside (path TEXT PRIMARY KEY, etag TEXT)",
    # Records that the search index has yet to take in.
    "CREATE TABLE unsearched (turn INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE)",
    *passages.SCHEMA,
)
_REVISION = 1  # raise it when the same files would be read or tokenized differently
_DECLARED = {name: [(n, f.search) for n, f in kind.specs().items()] for name, kind in KINDS.items()}
# An index with another signature is outdated, and is rebuilt.
SIGNATURE = digest([__version__, _REVISION, SCHEMA, _DECLARED])

# What the triggers keep up to date, worked out all at once.
RECOUNT = (
    "REPLACE INTO tallies SELECT kind, ifnull(status, ''), count(*) FROM records GROUP BY 1, 2",
    passages.RECOUNT,
)

RECORD = "kind, etag, data, private"

_COMPARED = 600  # characters of a memory by which its like are looked up
# Fields whose value can be searched for in a record's file.
_IN_THE_TEXT = ("task", "session", "episode", "commit", "external_id")
_NARROW = frozenset(("id", *KEYED, *MEMBERS))
_OF_A_PAUSED_GOAL = "id IN (SELECT task FROM records WHERE kind = 'goal' AND status = 'paused')"
# An unreadable task still holds up those after it, and a deleted one does not.
_BLOCKED = (
    "EXISTS (SELECT 1 FROM members link WHERE link.id = records.id AND +link.field = 'after' AND"
    " (link.value IN (SELECT id FROM problems) OR EXISTS (SELECT 1 FROM records other"
    f" WHERE other.id = link.value AND +other.kind = 'task' AND +other.status IN {UNFINISHED})))"
)
_HELD = "ifnull(held_until > strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), held_because IS NOT NULL)"
_EXPIRES = "json_extract(data, '$.claim.expires')"
# Conditions on tasks that are no field. Each takes one value, or a tuple of its values.
_DERIVED = {
    "blocked": f"({_HELD} OR {_BLOCKED} OR {_OF_A_PAUSED_GOAL}) = ?",
    "claimed_in": "json_extract(data, '$.claim.clone') = ?",
    # A time, and the JSON list of the tasks that are free although their claims last beyond it.
    "free_at": f"(ifnull({_EXPIRES}, CASE status WHEN 'open' THEN '' END) <= ?"
    " OR id IN (SELECT value FROM json_each(?)))",
}


def error_name(signature: str) -> str:
    """Return the name under which an error is listed in `mentions`."""
    return f"error {signature}"


def terms_of(text: str) -> list[str]:
    """Return a memory's terms as hashes, so that FTS5 does not split those with punctuation."""
    terms = dict.fromkeys(wording(text[:_COMPARED]).terms or [text.strip(" .!").lower()])
    return [f"{crc32(term.encode(errors='replace')):x}" for term in terms]


def data_without(fields: Iterable[str]) -> str:
    """Return the expression for the column `data` without these fields."""
    paths = "".join(f", '$.{name}'" for name in fields)
    return f"json_remove(data{paths})" if paths else "data"


def record_from(row: Any) -> Record:
    """Build a record from the columns that `RECORD` names."""
    return KINDS[row[0]].load(json.loads(row[2]), etag=row[1], private=bool(row[3]))


def conditions(kind: type[Record], where: dict[str, object]) -> tuple[str, list[object]]:
    """Return the WHERE clause and its parameters. `Index.select` explains the values."""
    tests: list[str] = []
    parameters: list[object] = []
    # With a narrower condition at hand, `+` keeps SQLite from scanning a whole kind or status.
    narrow = any(value not in (None, False) for name, value in where.items() if name in _NARROW)
    for name, value in ({"kind": getattr(kind, "kind", None)} | where).items():
        if value is None:
            continue
        test, given = _test_for(value)
        if name in _DERIVED:
            tests.append(_DERIVED[name])
            given = [*value] if isinstance(value, tuple) else [value]
        elif name in MEMBERS:
            tests.append(f"id IN (SELECT id FROM members WHERE field = '{name}' AND value {test})")
        elif name in ("id", "kind", *COLUMNS):
            tests.append(f'{"+" if narrow and name not in _NARROW else ""}"{name}" {test}')
        else:
            raise LookupError(f"{name} is not an indexed field")
        parameters += given
    return ("WHERE " + " AND ".join(tests) if tests else ""), parameters


def needs_of(kind: type[Record], where: dict[str, object]) -> Needs:
    """Return which records can meet these conditions."""
    kinds = KINDS.values() if kind is Record else [kind]
    for name in ("id", *_IN_THE_TEXT):
        value = where.get(name)
        wanted = [value] if isinstance(value, str) else value
        if isinstance(wanted, Collection):
            return Needs(records=wanted) if name == "id" else Needs(kinds, words=wanted)
    return Needs(kinds)


def needs_of_field(name: str) -> Needs:
    return Needs([kind for kind in KINDS.values() if name in kind.specs()])


def _test_for(value: object) -> tuple[str, list[object]]:
    if value is False:
        return "IS NULL", []
    if isinstance(value, slice):
        return "BETWEEN ? AND ?", [value.start, value.stop]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return "IN (SELECT value FROM json_each(?))", [json.dumps(list(value))]
    return "= ?", [value]
