"""Finding the sessions that the trace index has to read again, without listing the whole ledger."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable
from contextlib import suppress

from gitmem.local.ledger import SUFFIX, Ledger
from gitmem.records.ids import shard
from gitmem.text import times

_FOLDERS = ""  # the key of the row in `sources` that has the stamps of the ledger's folders
_KNOWN = (
    "SELECT session, CASE WHEN stale_at < ? THEN '' ELSE stamp END FROM sources WHERE session != ?"
    " AND substr(session, instr(session, '-') + 1, 2) NOT IN (SELECT value FROM json_each(?))"
)


class LedgerScan:
    """The files in those of the ledger's folders that have changed, or with `in_full` in all."""

    def __init__(self, ledger: Ledger, db: sqlite3.Connection, *, in_full: bool) -> None:
        self._db = db
        began = time.time_ns()
        folders = ledger.folder_stamps()
        # A folder that has only just changed could change again and keep its stamp.
        self._settled = {name: stamp if stamp < began else None for name, stamp in folders.items()}
        noted = self._noted()
        self.has_news = noted != self._settled
        quiet = db.execute("SELECT session FROM sources WHERE stale_at < ?", (times.now(),))
        same = {name for name, _ in noted.items() & folders.items()} if not in_full else set()
        self._skipped = same - {shard(session) for (session,) in quiet}
        self.files: dict[str, list[os.DirEntry[str]]] = {}
        for name in folders.keys() - self._skipped:
            self.files |= ledger.files_in(name, (SUFFIX,))
        self.stamps = {session: stamp_of(files) for session, files in self.files.items()}
        self._is_all_skipped = bool(folders) and self._skipped == folders.keys() == noted.keys()

    def outdated(self) -> list[str]:
        """Return the sessions that have changed, gone or gone quiet since they were indexed."""
        if self._is_all_skipped:
            return []
        given = times.now(), _FOLDERS, json.dumps([*self._skipped])
        known, stamps = dict(self._db.execute(_KNOWN, given)), self.stamps
        return [name for name in sorted(known | stamps) if known.get(name) != stamps.get(name)]

    def note(self) -> None:
        """Mark the folders as read. Call it in the transaction that reads `outdated`."""
        noted = self._noted()  # another process may have read a skipped folder meanwhile
        stamps = self._settled | {name: noted.get(name) for name in self._skipped}
        self._db.execute("REPLACE INTO sources VALUES (?, ?, NULL)", (_FOLDERS, json.dumps(stamps)))

    def _noted(self) -> dict[str, int | None]:
        row = self._db.execute(
            "SELECT stamp FROM sources WHERE session = ?", (_FOLDERS,)
        ).fetchone()
        with suppress(ValueError, TypeError):  # there is none yet, or it is damaged
            return dict(json.loads(row[0]))
        return {}


def stamp_of(files: Iterable[os.DirEntry[str]]) -> str:
    """Return a text that changes with a session's files."""
    parts = []
    for file in files:
        with suppress(FileNotFoundError):
            status = file.stat()
            parts.append(f"{status.st_size}@{status.st_mtime_ns}")
    return ",".join(parts)
