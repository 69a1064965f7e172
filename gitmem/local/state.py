"""state.db: this clone's jobs, cursors and approvals. The first two follow from the ledger."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from gitmem import system
from gitmem.errors import GitmemError, UnsupportedError

T = TypeVar("T")

FORMAT = 1
_SCHEMA = (
    "CREATE TABLE jobs (id TEXT PRIMARY KEY, kind, subject, key, created, status DEFAULT 'queued',"
    " attempts DEFAULT 0, error DEFAULT '', run_at DEFAULT '', finished DEFAULT '',"
    " worker, token, lease_until)",
    # A finished job's key is free again.
    "CREATE UNIQUE INDEX jobs_by_key ON jobs (kind, subject, key) WHERE status != 'done'",
    "CREATE INDEX jobs_by_status ON jobs (status, run_at)",
    "CREATE TABLE cursors (name TEXT PRIMARY KEY, value) WITHOUT ROWID",
    f"PRAGMA user_version = {FORMAT}",
)
# A plain error is a table or a column that is not there.
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


class State:
    """The database. Each call has a connection of its own, so it may come from any thread."""

    def __init__(self, state_dir: Path) -> None:
        self.path = state_dir / "state.db"

    def transact(self, work: Callable[[sqlite3.Connection], T], *, write: bool = True) -> T:
        """Run `work` in one transaction. A damaged database is set aside and started afresh."""
        for last_try in (False, True):
            inode = self._inode()
            name = self.path if write or inode else ":memory:"
            try:
                with closing(sqlite3.connect(name, timeout=60, isolation_level=None)) as db, db:
                    db.execute("PRAGMA synchronous = NORMAL")
                    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    self._prepare(db)
                    return work(db)
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                if last_try or not _is_damage(error):
                    raise GitmemError(
                        f"The job queue in {self.path} cannot be used: {error}.",
                        "Check that the git folder is writable and the disk has room.",
                    ) from None
                self._set_aside(inode)
        raise AssertionError("unreachable")

    def cursors(self, prefix: str) -> dict[str, str]:
        """Return the values whose names start with `prefix`, by the rest of the name."""
        sql = "SELECT name, value FROM cursors WHERE name >= ? AND name < ?"
        rows = self.transact(
            lambda db: db.execute(sql, (prefix, f"{prefix}~")).fetchall(), write=False
        )
        texts = (row for row in rows if all(isinstance(each, str) for each in row))
        return {name.removeprefix(prefix): value for name, value in texts}

    def cursor(self, name: str) -> str:
        return self.cursors(name).get("", "")

    def set_cursors(self, values: dict[str, str | None]) -> None:
        """Store these cursors. A value of None removes one."""

        def work(db: sqlite3.Connection) -> None:
            db.executemany("REPLACE INTO cursors VALUES (?, ?)", values.items())
            db.executemany(
                "DELETE FROM cursors WHERE name = ? AND value IS ?", ((n, None) for n in values)
            )

        self.transact(work)

    def clean_errors(self, clean: Callable[[str], str]) -> None:
        """Rewrite the jobs' error messages, leaving no trace of the old ones in the file."""

        def work(db: sqlite3.Connection) -> None:
            db.create_function("clean", 1, clean)
            db.execute("UPDATE jobs SET error = clean(error) WHERE error != ''")

        self.transact(work)
        with closing(sqlite3.connect(self.path, timeout=60)) as db:
            db.execute("VACUUM")

    def _prepare(self, db: sqlite3.Connection) -> None:
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise UnsupportedError(
                f"{self.path} is in format {found}; this gitmem reads format {FORMAT}.",
                "Upgrade gitmem. If no newer one has been used here, the file is damaged: delete"
                " it, and run `gitmem jobs run`. Nothing was changed.",
            )
        if not found:
            for statement in _SCHEMA:
                db.execute(statement)

    def _set_aside(self, inode: int | None) -> None:
        with system.exclusive_lock(self.path.with_name("state.lock")):
            if inode and inode == self._inode():  # else another process has replaced it
                self.path.with_name("state.db-journal").unlink(missing_ok=True)
                self.path.replace(self.path.with_name("state.db.damaged"))

    def _inode(self) -> int | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return status.st_ino if status.st_size else None


def _is_damage(error: Exception) -> bool:
    """Return whether the error shows a damaged database.

    An error that has no name comes from decoding a value, or a message that quotes one.
    """
    name = getattr(error, "sqlite_errorname", None)
    return name.startswith(_DAMAGED) if name else not isinstance(error, sqlite3.ProgrammingError)
