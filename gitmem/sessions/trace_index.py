"""The SQLite index of the ledger: the four views, and this clone's sessions and episodes.

It is disposable. A session whose files have changed is read again whole, so the index always
equals a rebuild.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from typing import Any, TypeVar

from gitmem.errors import GitmemError
from gitmem.git.history import full_id
from gitmem.index.database import is_unwritable
from gitmem.local.ledger import Ledger
from gitmem.records.ids import digest
from gitmem.sessions import timeline
from gitmem.sessions.episode_records import LOCAL, derive_records
from gitmem.sessions.ledger_scan import LedgerScan, stamp_of
from gitmem.store.store import Store
from gitmem.version import __version__

T = TypeVar("T")
_SCHEMA = (
    "CREATE TABLE meta (signature, generation)",
    # `stale_at` is when the session will have gone quiet, which changes its last episode.
    "CREATE TABLE sources (session PRIMARY KEY, stamp, stale_at) WITHOUT ROWID",
    # `turn` counts up as traces arrive, and is what `gitmem watch` resumes from.
    "CREATE TABLE traces (turn INTEGER PRIMARY KEY AUTOINCREMENT, id UNIQUE, session, episode, at,"
    " place, kind, tool, is_command, exit_code, status, subagent, file, offset)",
    "CREATE INDEX traces_by_session ON traces (session)",
    "CREATE INDEX traces_by_time ON traces (at, place)",
    "CREATE TABLE changes (session, trace, number, PRIMARY KEY (session, trace, number))"
    " WITHOUT ROWID",
    # The number of tool calls, so that statistics need not read every trace.
    "CREATE TABLE calls (day, agent, tool, is_command, failed, session, number,"
    " PRIMARY KEY (day, agent, tool, is_command, failed, session)) WITHOUT ROWID",
    "CREATE INDEX calls_by_session ON calls (session)",
    "CREATE TABLE digests"
    " (id PRIMARY KEY, kind, session, created, actor, outcome, external_id, data, clues)",
    "CREATE INDEX digests_by_time ON digests (kind, created, id, session, actor, outcome)",
    "CREATE INDEX digests_by_external_id ON digests (external_id)",
    "CREATE INDEX digests_by_session ON digests (session)",
    "CREATE VIEW everything AS SELECT *, NULL AS number FROM traces",
    "CREATE VIEW prompts AS SELECT * FROM everything WHERE kind = 'prompt'",
    "CREATE VIEW tool_calls AS SELECT * FROM everything WHERE kind = 'tool'",
    "CREATE VIEW commands AS SELECT * FROM everything WHERE is_command",
    "CREATE VIEW file_changes AS SELECT traces.*, number FROM traces JOIN changes"
    " ON (changes.session, trace) = (traces.session, id)",
)
_REVISION = 5  # raise it when the same ledger would give other episodes
_SIGNATURE = digest([__version__, _REVISION, _SCHEMA])
_BUSY_TIMEOUT = 600  # seconds; another process may be reading a large ledger
_COLUMNS = (
    *("id", "session", "episode", "at", "place", "kind", "tool", "is_command", "exit_code"),
    *("status", "subagent", "file", "offset"),
)
_REPLACED_WHOLE = ("sources", "changes", "calls", "digests")
_OF_A_SESSION = (
    *(f"SELECT * FROM {table} WHERE session = ?" for table in _REPLACED_WHOLE),
    f"SELECT {', '.join(_COLUMNS)} FROM traces WHERE session = ?",
)
_UPSERT = (
    f"INSERT INTO traces ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})"
    f" ON CONFLICT (id) DO UPDATE SET {', '.join(f'{c} = excluded.{c}' for c in _COLUMNS[1:])}"
)
_COUNT_CALLS = (
    "INSERT INTO calls SELECT substr(at, 1, 10), ?, tool, is_command, status = 'error', session,"
    " count(*) FROM tool_calls WHERE session = ? GROUP BY 1, 3, 4, 5"
)


class TraceIndex:
    """A connection to the index, which catches up with the ledger before each query."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.ledger = Ledger(store.folder)
        self._path = store.index.database.folder / "traces.db"
        self._db: sqlite3.Connection | None = None
        self._in_memory = bool(store.moment)
        self._is_steady = False

    @contextmanager
    def steady(self) -> Iterator[None]:
        """Look at the ledger only for the first query within."""
        was_steady, self._is_steady = self._is_steady, True
        if not was_steady:
            self.close()
        try:
            yield
        finally:
            self._is_steady = was_steady

    def query(
        self,
        sql: str,
        parameters: Sequence[object] = (),
        *,
        fresh: bool = True,
        in_full: bool = False,
    ) -> list[Any]:
        """Run a query, and rebuild the index if it is damaged.

        Without `fresh`, the ledger is not looked at again since the last query. Only `in_full`
        looks into the ledger's unchanged folders, where a file may have been edited by hand.
        """
        fresh = fresh and not self._is_steady
        for last_try in (False, False, True):
            try:
                db = self._up_to_date(in_full=in_full) if fresh or not self._db else self._db
                return db.execute(sql, parameters).fetchall()
            except (sqlite3.DatabaseError, OSError, UnicodeDecodeError) as error:
                name = getattr(error, "sqlite_errorname", "")
                if last_try or name.startswith("SQLITE_BUSY"):
                    raise GitmemError(
                        f"The trace index cannot be used: {error}",
                        f"Check that {self.ledger.folder} is readable, then run `gitmem reindex`.",
                    ) from None
                self._in_memory = is_unwritable(error)
                self.close()
                if not self._in_memory:
                    self.discard()
            except UnicodeEncodeError:  # no stored value holds undecodable bytes
                return []
        raise AssertionError("unreachable")

    def build(
        self, build: Callable[..., T], sql: str, *given: object, fresh: bool = True
    ) -> list[T]:
        """Build a value from each row's columns, and rebuild the index once if a row is damaged."""
        try:
            return [build(*row) for row in self.query(sql, given, fresh=fresh)]
        except (ValueError, KeyError, TypeError):  # damage inside a value, which SQLite cannot see
            self.discard()
            return [build(*row) for row in self.query(sql, given)]

    def refresh_if_built(self) -> None:
        if self._path.exists():
            self.query("SELECT 1", in_full=True)
            self.close()

    def is_sound(self) -> bool:
        """Return whether it equals a rebuild, which is made a session at a time."""
        if not self._path.exists():
            return True
        if self.query("PRAGMA integrity_check", in_full=True) != [("ok",)]:
            return False
        scratch = TraceIndex(self._store)
        scratch._in_memory = True
        for session, files in self.ledger.files().items():
            with closing(scratch._open()) as db:
                scratch._read(db, session, files, stamp_of(files))
                wanted = [set(db.execute(sql, (session,))) for sql in _OF_A_SESSION]
            found = [set(self.query(sql, (session,), fresh=False)) for sql in _OF_A_SESSION]
            # A line added after the stamp was taken is in one of them and not the other.
            has_moved_on = stamp_of(self.ledger.files(session).get(session, [])) != stamp_of(files)
            if found[0] == wanted[0] and found != wanted and not has_moved_on:
                return False
        return True

    def discard(self) -> None:
        self.close()
        with suppress(OSError):
            for file in self._path.parent.glob(f"{self._path.name}*"):
                file.unlink(missing_ok=True)

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _up_to_date(self, *, in_full: bool) -> sqlite3.Connection:
        if not self._in_memory:
            self.close()  # another process may have replaced the file
        db = self._db = self._db or self._open()
        if self._store.moment:  # the past is the branch's alone
            return db
        scan = LedgerScan(self.ledger, db, in_full=in_full)
        if scan.outdated():
            self._catch_up(db, scan)
        elif scan.has_news:  # which only spares the next reader some work, so it may fail
            db.execute("PRAGMA busy_timeout = 0")
            with suppress(sqlite3.OperationalError):
                self._catch_up(db, scan)
            db.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT * 1000}")
        return db

    def _catch_up(self, db: sqlite3.Connection, scan: LedgerScan) -> None:
        with db:
            db.execute("BEGIN IMMEDIATE")
            outdated = scan.outdated()
            for done, session in enumerate(outdated, 1):
                self._read(db, session, scan.files.get(session, []), scan.stamps.get(session))
                self._store.progress("Indexing traces", done, len(outdated))
            scan.note()

    def _open(self) -> sqlite3.Connection:
        if not self._in_memory and not self._path.exists():
            self._path.parent.mkdir(exist_ok=True)
            self._path.touch(0o600)
        name = ":memory:" if self._in_memory else self._path
        db = self._db = sqlite3.connect(name, timeout=_BUSY_TIMEOUT, isolation_level=None)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA secure_delete = ON")  # an expired trace leaves nothing behind
        if not _has_tables(db):
            with db:
                db.execute("BEGIN IMMEDIATE")
                if not _has_tables(db):
                    for statement in _SCHEMA:
                        db.execute(statement)
                    db.execute("INSERT INTO meta VALUES (?, ?)", (_SIGNATURE, os.urandom(3).hex()))
        if db.execute("SELECT signature FROM meta").fetchall() != [(_SIGNATURE,)]:
            raise sqlite3.DatabaseError("it is another release's")
        return db

    def _read(
        self, db: sqlite3.Connection, session: str, files: list[os.DirEntry[str]], stamp: str | None
    ) -> None:
        """Replace a session's rows with what its files hold now."""
        for table in _REPLACED_WHOLE:
            db.execute(f"DELETE FROM {table} WHERE session = ?", (session,))
        line = timeline.load(self.ledger, session, files)
        entries = timeline.listed(line.entries)
        db.execute(
            "DELETE FROM traces WHERE session = ? AND id NOT IN (SELECT value FROM json_each(?))",
            (session, json.dumps([entry.trace.id for entry in entries])),
        )
        if stamp is not None:
            stale_at = None if not line.entries or line.over else line.quiet_at
            db.execute("INSERT INTO sources VALUES (?, ?, ?)", (session, stamp, stale_at))
        if not line.entries:
            return
        found = derive_records(line, LOCAL, lambda short: full_id(self._store.repo.git, short))
        for place, entry in enumerate(entries):
            t, file = entry.trace, os.path.relpath(entry.file, self.ledger.folder)
            where = (t.id, session, found.episode_of.get(t.id, ""), t.at, place)
            what = (t.kind, t.tool, bool(t.command), t.exit_code, t.status, t.subagent)
            db.execute(_UPSERT, (*where, *what, file, entry.offset))
            numbered = ((session, t.id, number) for number in range(len(t.changes)))
            db.executemany("INSERT INTO changes VALUES (?, ?, ?)", numbered)
        db.execute(_COUNT_CALLS, (found.session.agent, session))
        for record, clues in ((found.session, None), *found.episodes):
            data = json.dumps(record.dump()), json.dumps(asdict(clues)) if clues else None
            brief = record.created_by, getattr(record, "outcome", ""), record.external_id or None
            row = (record.id, record.kind, session, record.created, *brief, *data)
            db.execute("REPLACE INTO digests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def _has_tables(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall())
