"""The tables that recall reads: each text's stems, its place in a session, and what it cites."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from hashlib import blake2b
from typing import Any, NamedTuple

from gitmem.records.base import Record
from gitmem.records.memory import Memory
from gitmem.records.schema import searchable
from gitmem.text.stems import stems

SCHEMA = (
    "CREATE TABLE passages (row INTEGER PRIMARY KEY, id TEXT UNIQUE, kind, session, position,"
    " created, updated, content, is_question, subjects, title_length, body_length)",
    "CREATE INDEX passages_in_order ON passages (session, position) WHERE session != ''",
    "CREATE INDEX passages_by_time ON passages (created)",
    "CREATE INDEX passages_by_content ON passages (content)",
    "CREATE VIRTUAL TABLE stemmed USING fts5(title, body, tokenize = \"ascii tokenchars '+#'\")",
    "CREATE VIRTUAL TABLE stems USING fts5vocab(stemmed, row)",
    "CREATE TABLE cited (name, path, id, PRIMARY KEY (name, path, id)) WITHOUT ROWID",
    "CREATE INDEX cited_by_id ON cited (id)",
    "CREATE TABLE totals AS SELECT 0 AS passages, 0 AS titled, 0 AS titles, 0 AS bodies",
    *(
        f"CREATE TRIGGER passage_{event} AFTER {event} ON passages BEGIN UPDATE totals SET"
        f" passages = passages {sign} 1, titled = titled {sign} ({row}.title_length > 0),"
        f" titles = titles {sign} {row}.title_length, bodies = bodies {sign} {row}.body_length; END"
        for event, sign, row in (("insert", "+", "new"), ("delete", "-", "old"))
    ),
)
RECOUNT = (
    "UPDATE totals SET (passages, titled, titles, bodies) = (SELECT count(*), count(nullif("
    "title_length, 0)), ifnull(sum(title_length), 0), ifnull(sum(body_length), 0) FROM passages)"
)
MOST_CHARACTERS = 20_000  # of a text; recall does not see the rest

_SUBJECT = re.compile(r"([\w ./-]{1,30}):\s")  # as in "auth: tokens last an hour"
_PLACE = re.compile(r"::.+|(?::|#L)[0-9]+(?:-L?[0-9]+)?$")
_SELECT = (
    "SELECT id, kind, session, position, created, updated, content, is_question, subjects, title,"
    " body FROM passages CROSS JOIN stemmed ON stemmed.rowid = row"
)
_AMONG = "IN (SELECT value FROM json_each(?))"
# A memory's row is odd, so that a packet's query can pass over the rest without looking them up.
_NEXT_EVEN = "(SELECT ifnull(max(row), 0) / 2 * 2 + 2 FROM passages)"
INSERTS = {
    "passages": f"INSERT INTO passages VALUES ({_NEXT_EVEN} + ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    "stemmed": "INSERT INTO stemmed (rowid, title, body)"
    " VALUES ((SELECT row FROM passages WHERE id = ?), ?, ?)",
    "cited": "INSERT OR IGNORE INTO cited VALUES (?, ?, ?)",
}

Rows = defaultdict[
    str, list[tuple[object, ...]]
]  # by table, as its statement in INSERTS takes them


class Text(NamedTuple):
    """A record, trace or external result, in the form in which it is indexed for recall."""

    id: str
    kind: str
    title: str
    body: str
    session: str = ""
    position: int | None = None
    created: str = ""
    updated: str = ""
    subjects: Sequence[str] = ()
    paths: Sequence[str] = ()

    @property
    def whole(self) -> str:
        return f"{self.title}\n{self.body}".strip()

    @property
    def content(self) -> int:
        return content_key(self.whole)


class Passage(NamedTuple):
    """An indexed text, with stems in place of its words."""

    id: str
    kind: str
    session: str
    position: int | None
    created: str
    updated: str
    content: int
    is_question: bool
    subjects: str  # stems, with a comma between two subjects
    title: str  # stems
    body: str


class Totals(NamedTuple):
    """The counts from which BM25 gets the usual length of a title and of a body."""

    passages: int
    titled: int
    titles: int  # stems in all titles
    bodies: int


def text_of(record: Record) -> Text | None:
    """Return the record's text to index, or None for a record that is never recalled."""
    if not record.is_recalled:
        return None
    if isinstance(record, Memory) and record.imported_from:  # or its file would bring it up
        record = replace(record, cite=record.code_cites)
    found, cites = searchable(record), getattr(record, "cite", ())
    return Text(
        record.id,
        record.kind,
        " ".join(found["title"]),
        "\n".join(found["text"] + found["key"] + found["tag"])[:MOST_CHARACTERS],
        record.session,
        record.position,
        record.created,
        record.updated,
        subjects=found["key"] + found["tag"],
        paths=[_PLACE.sub("", cite).removeprefix("./") for cite in cites],
    )


def content_key(text: str) -> int:
    """Return a hash of a text, which is the key of its embedding."""
    digest = blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def start_over(db: sqlite3.Connection, schema: Iterable[str]) -> None:
    """Drop every table, and create those of `schema`."""
    listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    for (name,) in db.execute(f"{listing} ORDER BY rootpage").fetchall():  # virtual ones first
        db.execute(f'DROP TABLE IF EXISTS "{name}"')
    for statement in schema:
        db.execute(statement)


def insert(db: sqlite3.Connection, texts: Iterable[Text]) -> None:
    rows = Rows(list)
    for text in texts:
        add_rows(rows, text)
    for table, statement in INSERTS.items():
        db.executemany(statement, rows[table])


def add_rows(rows: Rows, text: Text) -> None:
    title, body = stems(text.title), stems(text.body)
    labels = list(text.subjects)
    if prefix := _SUBJECT.match(text.title or text.body):
        labels.append(prefix[1])
    subjects = (" ".join(stems(label)) for label in labels)
    rows["passages"].append(
        (
            text.kind == Memory.kind,
            *(text.id, text.kind, text.session, text.position, text.created, text.updated),
            *(text.content, text.body.endswith("?"), ",".join(filter(None, subjects))),
            *(len(title), len(body)),
        )
    )
    rows["stemmed"].append((text.id, " ".join(title), " ".join(body)))
    rows["cited"] += [(_file_name(path), path, text.id) for path in text.paths]


def remove(db: sqlite3.Connection, name: str) -> None:
    db.execute("DELETE FROM stemmed WHERE rowid = (SELECT row FROM passages WHERE id = ?)", (name,))
    for table in ("passages", "cited"):
        db.execute(f"DELETE FROM {table} WHERE id = ?", (name,))


class Passages:
    """The queries on the passages of one database."""

    def __init__(self, query: Callable[[str, Sequence[object]], list[Any]]) -> None:
        self._query = query

    @classmethod
    def in_database(cls, db: sqlite3.Connection) -> "Passages":
        return cls(lambda sql, parameters: db.execute(sql, parameters).fetchall())

    def totals(self) -> Totals:
        return Totals(*self._query("SELECT * FROM totals", ())[0])

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """Return how many passages have each of the terms."""
        return dict(self._query(f"SELECT term, doc FROM stems WHERE term {_AMONG}", _json(terms)))

    def matching(self, terms: Iterable[str], kinds: Collection[str], limit: int) -> list[Passage]:
        """Return the passages that have any of the terms. Empty `kinds` means every kind.

        FTS5's own ranking only picks which come within `limit`. Recall scores them afterwards.
        """
        words = " OR ".join(f'"{term}"' for term in terms)
        if not words:
            return []
        test, parameters = "stemmed MATCH ?", [words]
        if {*kinds} == {Memory.kind}:
            test += " AND rowid % 2"
        elif kinds:
            test += f" AND (SELECT kind FROM passages WHERE row = stemmed.rowid) {_AMONG}"
            parameters += _json(kinds)
        best = f"SELECT rowid FROM stemmed WHERE {test} ORDER BY bm25(stemmed, 4, 1) LIMIT ?"
        return self._where(f"row IN ({best})", *parameters, limit or -1)

    def named(self, ids: Collection[str]) -> list[Passage]:
        return self._where(f"id {_AMONG}", *_json(ids)) if ids else []

    def with_content(self, keys: Collection[int]) -> list[Passage]:
        return self._where(f"content {_AMONG}", *_json(keys)) if keys else []

    def around(self, places: Collection[tuple[str, int]], reach: int) -> list[Passage]:
        """Return the passages within `reach` of any of these (session, position) pairs."""
        near = (
            "SELECT row FROM json_each(?) CROSS JOIN passages ON session != ''"
            " AND session = json_extract(value, '$[0]')"
            f" AND position >= json_extract(value, '$[1]') - {reach}"
            f" AND position <= json_extract(value, '$[1]') + {reach}"
        )
        return self._where(f"row IN ({near})", *_json(places)) if places else []

    def made_between(self, start: str, end: str, limit: int) -> list[Passage]:
        return self._where(
            "created BETWEEN ? AND ? ORDER BY created DESC LIMIT ?", start, end, limit
        )

    def contents(self, latest: int = -1) -> dict[int, str]:
        """Return the embedding key of each of the latest passages, with one id that has it."""
        sql = "SELECT content, id FROM passages ORDER BY row DESC LIMIT ?"
        return dict(self._query(sql, (latest,)))

    def cited_by(self, kind: str) -> list[tuple[str, str]]:
        """Return (path, id) for every citation in the records of a kind."""
        return self._query(
            "SELECT path, id FROM cited JOIN passages USING (id) WHERE kind = ?", (kind,)
        )

    def citing(self, paths: Iterable[str]) -> list[tuple[str, str]]:
        """Return (path, id) for each cited file with the name of one of these, in any folder."""
        sql = f"SELECT path, id FROM cited WHERE name {_AMONG}"
        return self._query(sql, _json(map(_file_name, paths)))

    def _where(self, test: str, *given: object) -> list[Passage]:
        return [*map(Passage._make, self._query(f"{_SELECT} WHERE {test}", given))]


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _json(values: Iterable[object]) -> tuple[str]:
    return (json.dumps(list(values)),)
