"""Writing turns into the index of past work, each with its passages."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from math import log
from typing import NamedTuple

from gitmem.index.passages import content_key
from gitmem.past_work.index import AMONG
from gitmem.past_work.splitting import passages_of
from gitmem.past_work.turns import Turn
from gitmem.records.ids import PASSAGE_PREFIX, derived_id
from gitmem.text.prompts import own_words
from gitmem.text.stems import stems

_MOST_PASSAGES = 60  # of one text
_EXPLAINS = (
    r"(?i)\b(?:because|root cause|the (?:issue|problem|bug|reason|fix|cause)|instead|rather|so that"
    r"|turns out|requires?|can't|cannot|doesn't|isn't|wasn't|never|prefer|why|due to|caused|since"
    r"|but)\b"
)
_ANNOUNCES = r"(?i)(?:\w+[.!,] )?(?:first,? )?(?:let me|let's|i'll|i will|now)\b"


class _Row(NamedTuple):
    """A passage, as it is stored."""

    id: str
    content: int
    form: float
    source: str
    at: str
    text: str
    stems: str


class Prepared(NamedTuple):
    """A turn with its passages. They are worked out before the index is locked."""

    turn: Turn
    rows: list[_Row]


def prepare(turn: Turn) -> Prepared:
    rows = {row.content: row for row in _rows_of(turn)}
    lowered = 0.4 * log(len(rows) or 1)  # a long turn matches much, and each part of it less
    return Prepared(turn, [row._replace(form=row.form - lowered) for row in rows.values()])


def add_turns(db: sqlite3.Connection, prepared: Iterable[Prepared], session: int = 0) -> None:
    """Insert those of the turns that are not there. `session` is their session's row."""
    for turn, rows in prepared:
        about = (
            turn.id,
            turn.session,
            turn.agent,
            turn.at,
            turn.branch,
            turn.title,
            " ".join(turn.made),
        )
        landed = "" if turn.session else turn.id
        added = db.execute(
            "INSERT OR IGNORE INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?)",
            (
                *about,
                turn.pushback,
                turn.reverts,
                len(turn.changes),
                landed,
                turn.began_on,
                turn.author,
            ),
        )
        if not added.rowcount:
            continue
        number = added.lastrowid
        db.execute("INSERT INTO texts VALUES (?, ?)", (number, json.dumps(turn.said)))
        changes = ((number, path, json.dumps(lines)) for path, lines in turn.changes.items())
        db.executemany("INSERT INTO changes VALUES (?, ?, ?)", changes)
        add_stems(db, "turn_stems", number, " ".join(row.stems for row in rows))
        for name, *fields, terms in rows:
            sql = "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
            row = db.execute(sql, (name, number, session, *fields)).lastrowid
            add_stems(db, "passage_stems", row, terms)


def replace_session(
    db: sqlite3.Connection, session: str, stamp: str, prepared: Sequence[Prepared]
) -> None:
    """Put a session's turns in place of its earlier ones. With no `stamp`, it is gone."""
    old = db.execute("SELECT id FROM turns WHERE session = ?", (session,)).fetchall()
    remove_turns(db, [name for (name,) in old])
    for (row,) in db.execute("SELECT row FROM sessions WHERE id = ?", (session,)).fetchall():
        db.execute("DELETE FROM session_stems WHERE rowid = ?", (row,))
        db.execute("DELETE FROM sessions WHERE row = ?", (row,))
    if stamp:
        row = db.execute("INSERT INTO sessions VALUES (NULL, ?, ?)", (session, stamp)).lastrowid
        terms = " ".join(passage.stems for each in prepared for passage in each.rows)
        add_stems(db, "session_stems", row, terms)
        add_turns(db, prepared, row or 0)


def remove_turns(db: sqlite3.Connection, ids: Sequence[str]) -> None:
    given = (json.dumps(ids),)
    turns = f"IN (SELECT row FROM turns WHERE id {AMONG})"
    passages = f"IN (SELECT row FROM passages WHERE turn {turns})"
    db.execute(f"DELETE FROM passage_stems WHERE rowid {passages}", given)
    db.execute(f"DELETE FROM turn_stems WHERE rowid {turns}", given)
    for table in ("passages", "texts", "changes"):
        db.execute(f"DELETE FROM {table} WHERE turn {turns}", given)
    db.execute(f"DELETE FROM turns WHERE id {AMONG}", given)
    db.execute(f"UPDATE turns SET landed = '', checked = 0 WHERE landed {AMONG}", given)


def add_stems(db: sqlite3.Connection, table: str, row: int | None, terms: str) -> None:
    db.execute(f"INSERT INTO {table} (rowid, stems) VALUES (?, ?)", (row, terms))


def _rows_of(turn: Turn) -> Iterator[_Row]:
    for source, at, text in turn.said:
        own = own_words(text) if source in ("prompt", "reply") else text
        if source in ("commit", "pull-request") and "\n" in text:
            own = f"# {text}"  # so that each passage has its subject
        for place, passage in enumerate(passages_of(own)[:_MOST_PASSAGES]):
            name, terms = derived_id(PASSAGE_PREFIX, turn.id, passage), " ".join(stems(passage))
            form = _form_of(passage, is_first=not place)
            yield _Row(name, content_key(passage), form, source, at, passage, terms)


def _form_of(passage: str, *, is_first: bool) -> float:
    """Return how likely a passage is to hold a lesson, whatever the question, as log odds.

    One that gives reasons is, and so is the start of a text. One that announces a step is not.
    """
    odds = 0.7 * min(len(re.findall(_EXPLAINS, passage)), 2) + 0.75 * log(len(passage) / 300)
    if is_first:
        odds += 1.3
    if len(passage) < 100:
        odds -= 0.8
    if re.match(_ANNOUNCES, passage):
        odds -= 0.7
    return odds
