"""Keeping what a file's content says of a fingerprint, since lexing it costs more than a recall.

A verdict is stored under a hash of the two, so it is never stale and holds none of their text.
"""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from gitmem.records.ids import digest
from gitmem.version import __version__

_FILE = "verdicts.db"
_MOST = 200_000  # rows; an older one is dropped
_BUSY_TIMEOUT = 0.05  # seconds


class Verdicts:
    """The verdicts of one clone. Where they cannot be read or kept, each is worked out again."""

    def __init__(self, state_dir: Path) -> None:
        self._file = state_dir / "index" / _FILE

    def get(self, question: object, work_out: Callable[[], Any]) -> Any:
        """Return the answer to a question, as JSON gives it back. Both are plain values."""
        key = digest([__version__, question])[:32]
        with suppress(sqlite3.Error, ValueError), closing(self._connect()) as db:
            for (stored,) in db.execute("SELECT answer FROM verdicts WHERE key = ?", (key,)):
                return json.loads(stored)
        answer = json.dumps(work_out())
        try:
            with closing(self._connect()) as db, db:
                db.execute("PRAGMA synchronous = OFF")
                db.execute("CREATE TABLE IF NOT EXISTS verdicts (key TEXT UNIQUE, answer TEXT)")
                row = db.execute("REPLACE INTO verdicts VALUES (?, ?)", (key, answer)).lastrowid
                db.execute("DELETE FROM verdicts WHERE rowid <= ? - ?", (row, _MOST))
        except sqlite3.OperationalError:  # it is busy, or the disk is full or read-only
            pass
        except sqlite3.DatabaseError:
            self.discard()
        return json.loads(answer)

    def discard(self) -> None:
        with suppress(OSError):
            self._file.unlink()

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._file, timeout=_BUSY_TIMEOUT)
