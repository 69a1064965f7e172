"""The ids and names that start with a prefix, for a shell's completion.

It reads the indexes as they are, and never builds, updates or waits long for one.
"""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from gitmem.git.dirs import LOCAL_REFS, POINT_PREFIX
from gitmem.index import tables
from gitmem.local.preferences import SHARE_LEVELS
from gitmem.lone_strings import takes_lone_strings
from gitmem.records.base import Record
from gitmem.records.kinds import KINDS
from gitmem.records.manifest import REVIEW_LEVELS
from gitmem.records.trait import Trait
from gitmem.review.forges import KINDS as FORGES
from gitmem.store.personal import has_personal_store, personal_path
from gitmem.store.store import Store

Name = tuple[str, str]  # with a title, which may be empty

_BUSY_TIMEOUT = 0.2  # seconds, for an index that is being written
_SPARSE = 2000  # up to so many records in the wanted statuses are found by status, not by id
_LAST = "\U0010ffff"
_AMONG = "IN (SELECT value FROM json_each(?))"


@takes_lone_strings
class Names:
    """Looks up completions. Each method returns names that start with `prefix`, with titles."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = store.index.database.folder

    def ids(
        self, kind: str, prefix: str = "", *, statuses: Sequence[str] = (), limit: int = 100
    ) -> list[Name]:
        """Return the ids of one kind of record. Memories include the personal store's.

        Past the limit the last match is added, so that a prefix that all of these share is one that
        all matches share.
        """
        start = f"{KINDS[kind].prefix}-"
        if not (start.startswith(prefix) or prefix.startswith(start)):
            return []
        files = {self._folder / "records.db", *(_personal_index() if kind == "memory" else ())}
        found = [
            record
            for file in files
            for record in _records(file, kind, max(start, prefix, key=len), statuses, limit)
        ]
        return sorted({(record.id, record.headline) for record in found})

    def skills(self, prefix: str = "", *, limit: int = 100) -> list[Name]:
        return _by_name(self._folder / "records.db", "skill", "name", "description", prefix, limit)

    @staticmethod
    def profile_fields(prefix: str = "", *, limit: int = 100) -> list[Name]:
        files = _personal_index()
        return [n for f in files for n in _by_name(f, Trait.kind, "field", "value", prefix, limit)]

    def words(self, field: str, prefix: str = "", *, limit: int = 100) -> list[Name]:
        """Return the values that any record has in a list field: labels, tags or conflicts."""
        sql = "SELECT DISTINCT value, '' FROM members WHERE field = ? AND value >= ? AND value < ?"
        return _first_and_last(
            self._folder / "records.db", sql, (field, prefix, prefix + _LAST), limit
        )

    def traces(self, prefix: str = "", *, limit: int = 100) -> list[Name]:
        sql = "SELECT id, kind || ' ' || coalesce(tool, '') FROM traces WHERE id >= ? AND id < ?"
        return _first_and_last(self._folder / "traces.db", sql, (prefix, prefix + _LAST), limit)

    def failed_jobs(self, prefix: str = "", *, limit: int = 100) -> list[Name]:
        sql = "SELECT id, error FROM jobs WHERE id >= ? AND id < ? AND error != ''"
        sql += " AND status != 'done'"
        return _first_and_last(
            self._store.folder / "state.db", sql, (prefix, prefix + _LAST), limit
        )

    def rewind_points(self) -> list[Name]:
        """Return the ids of the rewind points."""
        names = (ref.removeprefix(LOCAL_REFS) for ref in self._store.repo.private.refs())
        return [(name, "") for name in names if name.startswith(f"{POINT_PREFIX}-")]

    def proposals(self, prefix: str = "") -> list[Name]:
        """Return the ids of the proposals that have not been decided."""
        # Imported only now: it loads the merge code, which no other completion needs.
        from gitmem.review.catalog import Catalog

        catalog = Catalog(self._store)
        names = [name for name in catalog.local() | catalog.fetched() if name.startswith(prefix)]
        sql = f"SELECT record FROM events WHERE record {_AMONG}"  # so it has been decided
        decided = _query(self._folder / "records.db", sql, (json.dumps(names),))
        return [(name, "") for name in sorted(names) if (name,) not in decided]


def setting_keys() -> list[Name]:
    """Return each setting's key with its description."""
    return [(key, declared.description) for key, declared in _settings().items()]


def setting_values(key: str) -> Sequence[str]:
    """Return the values that a setting can have, or nothing if it takes free text."""
    setting = _settings().get(key)
    if setting and setting.default in ("true", "false"):
        return ("true", "false")
    choices: dict[str, Sequence[str]] = {
        "share": SHARE_LEVELS,
        "review": REVIEW_LEVELS,
        "review.forge": FORGES,
    }
    return choices.get(key, ())


def _settings() -> dict[str, Any]:
    # Imported only now: it loads most features, and completion runs at each press of Tab.
    from gitmem.setup.known_settings import SETTINGS

    return SETTINGS


def _personal_index() -> list[Path]:
    return [personal_path() / "gitmem/index/records.db"] if has_personal_store() else []


def _records(file: Path, kind: str, prefix: str, among: Sequence[str], limit: int) -> list[Record]:
    sql = f"SELECT id, {tables.RECORD} FROM records WHERE "
    parameters: tuple[object, ...] = (prefix, prefix + _LAST)
    if among:
        chosen, values = f"kind = ? AND status {_AMONG}", (kind, json.dumps(among))
        probe = f"SELECT 1 FROM records WHERE {chosen} LIMIT 1 OFFSET {_SPARSE}"
        # A `+` keeps SQLite from using that column's index.
        if _query(file, probe, values):
            sql += f"id >= ? AND id < ? AND +{chosen}"
        else:
            sql += f"+id >= ? AND +id < ? AND {chosen}"
        parameters += values
    else:
        sql += "id >= ? AND id < ?"
    return [tables.record_from(row[1:]) for row in _first_and_last(file, sql, parameters, limit)]


def _by_name(file: Path, kind: str, name: str, title: str, prefix: str, limit: int) -> list[Name]:
    sql = (
        f"SELECT json_extract(data, '$.{name}') AS said, coalesce(json_extract(data, '$.{title}'),"
        " '') FROM records WHERE kind = ? AND said >= ? AND said < ?"
    )
    return _first_and_last(file, sql, (kind, prefix, prefix + _LAST), limit)


def _first_and_last(file: Path, sql: str, parameters: Sequence[object], limit: int) -> list[Any]:
    """Return the first rows by their first column and, if there are more, the last."""
    rows = _query(file, f"{sql} ORDER BY 1 LIMIT {limit + 1}", parameters)
    if len(rows) > limit:
        rows[limit:] = _query(file, f"{sql} ORDER BY 1 DESC LIMIT 1", parameters)
    return rows


def _query(file: Path, sql: str, parameters: Sequence[object]) -> list[Any]:
    with (
        suppress(sqlite3.Error, UnicodeEncodeError),
        closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", _BUSY_TIMEOUT, uri=True)) as db,
    ):
        return db.execute(sql, parameters).fetchall()
    return []
