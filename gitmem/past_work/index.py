"""The SQLite file of past work. It is derived from the ledger and from git, and never leaves."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from gitmem.index.database import is_unwritable
from gitmem.index.passages import start_over
from gitmem.local.preferences import read_preferences
from gitmem.records.ids import digest
from gitmem.version import __version__

FILE = "past-work.db"
AMONG = "IN (SELECT value FROM json_each(?))"

_STEMS = "tokenize = \"ascii tokenchars '+#'\""
_SCHEMA = (
    "CREATE TABLE meta (key PRIMARY KEY, value) WITHOUT ROWID",
    "CREATE TABLE sessions (row INTEGER PRIMARY KEY, id UNIQUE, stamp)",
    # A commit is a turn too, with no session. `landed` is the commit that has a turn's work, and
    # `checked` the latest row that was looked at to find it.
    "CREATE TABLE turns (row INTEGER PRIMARY KEY AUTOINCREMENT, id UNIQUE, session, agent, at,"
    " branch, title, made, pushback, reverts, files, landed, checked, began_on, author)",
    "CREATE INDEX turns_by_session ON turns (session, at)",
    "CREATE INDEX turns_by_landed ON turns (landed)",
    "CREATE INDEX turns_by_reverts ON turns (reverts) WHERE reverts != ''",
    "CREATE TABLE texts (turn INTEGER PRIMARY KEY, said)",
    # A column that is joined to a row needs its type, or SQLite passes over its index.
    "CREATE TABLE changes (turn INTEGER, path, lines, PRIMARY KEY (turn, path)) WITHOUT ROWID",
    "CREATE INDEX changes_by_path ON changes (path, turn)",
    "CREATE TABLE passages (row INTEGER PRIMARY KEY AUTOINCREMENT, id, turn INTEGER,"
    " session INTEGER, content INTEGER, form, source, at, text)",
    "CREATE INDEX passages_by_id ON passages (id)",
    "CREATE INDEX passages_by_turn ON passages (turn)",
    "CREATE INDEX passages_by_content ON passages (content)",
    "CREATE TABLE files (row INTEGER PRIMARY KEY, path UNIQUE, blob, size)",
    "CREATE TABLE activity (path PRIMARY KEY, commits, lately, by_agents) WITHOUT ROWID",
    # The row of a text in each of these is its row in the table that it is named after.
    f"CREATE VIRTUAL TABLE passage_stems USING fts5(stems, {_STEMS})",
    f"CREATE VIRTUAL TABLE turn_stems USING fts5(stems, {_STEMS})",
    f"CREATE VIRTUAL TABLE session_stems USING fts5(stems, {_STEMS})",
    f"CREATE VIRTUAL TABLE file_stems USING fts5(stems, {_STEMS})",
    f"CREATE VIRTUAL TABLE path_stems USING fts5(stems, {_STEMS})",
    "CREATE VIRTUAL TABLE passage_terms USING fts5vocab(passage_stems, row)",
    "CREATE VIRTUAL TABLE file_terms USING fts5vocab(file_stems, row)",
)
_REVISION = 2  # raise it when the same work would give other rows
_BUSY_TIMEOUT = 3  # seconds; writers hold the file only for moments
_DAMAGED = (sqlite3.DatabaseError, UnicodeDecodeError)


class UnusableError(Exception):
    """The file cannot be written now: it is busy or read-only, or it was damaged."""


class PastIndex:
    """A connection to the file. One that is missing, damaged or outdated reads as empty."""

    def __init__(self, state_dir: Path) -> None:
        self.state_dir = state_dir
        self.path = state_dir / "index" / FILE
        self.preferences = read_preferences(state_dir)
        # What is hidden or purged must also go from what was indexed earlier.
        hidden = [getattr(self.preferences, name) for name in ("exclude", "redact", "purged")]
        self._signature = digest(
            [__version__, _REVISION, _SCHEMA, hidden, self.preferences.purged_traces]
        )
        self._db: sqlite3.Connection | None = None
        self.patience: float = _BUSY_TIMEOUT  # of a write

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        try:
            db = self._db or self._open_to_read()
            return db.execute(sql, parameters).fetchall() if db else []
        except (*_DAMAGED, OSError) as error:
            self._recover(error)
        except UnicodeEncodeError:  # no stored value holds undecodable bytes
            pass
        return []

    def value(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        """Return the first column of the first row, or None."""
        return next((row[0] for row in self.query(f"{sql} LIMIT 1", parameters)), None)

    def noted(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = ?", (key,))

    def note(self, values: Mapping[str, object]) -> None:
        with self.writing() as db:
            db.executemany("REPLACE INTO meta VALUES (?, ?)", values.items())

    def ranked(self, table: str, terms: Sequence[str], most: int) -> dict[int, float]:
        """Return the rows that best match the terms, each with its share of the best score."""
        if not terms:
            return {}
        sql = f"SELECT rowid, -rank FROM {table} WHERE {table} MATCH ? ORDER BY rank LIMIT ?"
        rows = self.query(sql, (" OR ".join(f'"{term}"' for term in terms), most))
        return {row: score / rows[0][1] for row, score in rows}

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Yield a transaction. Several processes may write, so each write must bear repeating."""
        try:
            self.path.parent.mkdir(exist_ok=True)
            self.path.touch(0o600)
            with closing(self._connect(self.patience)) as db, db:
                db.execute("PRAGMA synchronous = NORMAL")
                db.execute("PRAGMA cache_spill = OFF")  # so that readers wait only for the commit
                db.execute("BEGIN IMMEDIATE")
                if not self._is_current(db):
                    self._start_over(db)
                yield db
        except (*_DAMAGED, OSError) as error:
            self._recover(error)
            raise UnusableError(str(error)) from None

    def discard(self) -> None:
        """Delete the file. Call it after deleting prose, since FTS5 keeps deleted words a while."""
        self.close()
        with suppress(OSError):
            for file in self.path.parent.glob(f"{FILE}*"):
                file.unlink(missing_ok=True)

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _start_over(self, db: sqlite3.Connection) -> None:
        if read_preferences(self.state_dir) != self.preferences:
            raise UnusableError("The settings changed meanwhile.")  # as by a purge
        db.execute("PRAGMA secure_delete = ON")
        start_over(db, _SCHEMA)
        db.execute("INSERT INTO meta VALUES ('signature', ?)", (self._signature,))

    def _open_to_read(self) -> sqlite3.Connection | None:
        if self.path.exists():
            self._db = self._connect(_BUSY_TIMEOUT)
            if not self._is_current(self._db):
                self.close()
        return self._db

    def _connect(self, timeout: float) -> sqlite3.Connection:
        name = f"{self.path.as_uri()}?mode=rw"  # SQLite falls back to reading only
        return sqlite3.connect(name, uri=True, timeout=timeout, isolation_level=None)

    def _is_current(self, db: sqlite3.Connection) -> bool:
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'meta'").fetchall():
            return False
        rows = db.execute("SELECT value FROM meta WHERE key = 'signature'").fetchall()
        return rows == [(self._signature,)]

    def _recover(self, error: Exception) -> None:
        is_busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
        if not is_busy and not is_unwritable(error):
            self.discard()
