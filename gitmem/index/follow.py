"""Bringing the SQLite tables up to the store's commits, by applying what changed since the last."""

import json
import os
import sqlite3
from collections.abc import Callable
from dataclasses import replace

from gitmem.errors import GitError, InvalidError
from gitmem.git.entry import Entry
from gitmem.git.ids import format_of
from gitmem.git.objects import Objects
from gitmem.git.repo import Repo
from gitmem.index import passages, tables
from gitmem.records import codec, event, manifest, sides
from gitmem.records.kinds import MAX_RECORD_BYTES, SET_ASIDE, id_at, is_in_place, kind_at
from gitmem.records.manifest import Manifest
from gitmem.records.tombstone import is_tombstone

Progress = Callable[[str, int, int], None]
_Versions = tuple[Entry | None, Entry | None]  # a file as the index has it, and as it is now


def read_manifest(objects: Objects, commit: str) -> Manifest:
    """Return the store's settings at a commit, or raise if they cannot be read."""
    entry = objects.entry(objects.tree_of(commit), manifest.PATH)
    try:
        if not entry:
            raise InvalidError(f"{manifest.PATH} is missing")
        return codec.decode_manifest(objects.read(entry.id))
    except InvalidError as error:
        raise InvalidError(
            f"The store's settings cannot be read: {error.cause}",
            "Mend the file with plain git, or run `gitmem doctor --fix` for its last good version.",
        ) from None


def follow(
    db: sqlite3.Connection,
    repo: Repo,
    meta: dict[str, str],
    tips: tuple[str, str],
    progress: Progress,
) -> None:
    """Apply what changed since `meta` to the tables, inside the caller's transaction.

    Without `meta`, start from nothing. `tips` are the commits of the team's side and of the private
    side, which may be empty.
    """
    commit, private_commit = tips
    settings = read_manifest(repo.objects, commit)
    team = _Side(lambda: repo.objects, commit)
    private = _Side(lambda: repo.private.objects, private_commit)
    if private_commit and private_commit != meta.get("private"):
        read_manifest(repo.private.objects, private_commit)  # which refuses a newer format
    fresh = not (meta and team.compare(meta["tree"]) and private.compare(meta["private_tree"]))
    if fresh:
        _start_over(db)
        team.compare("")
        private.compare("")
    paths = team.changes | private.changes
    for done, path in enumerate(paths, 1):
        name = os.fsencode(path).decode(errors="backslashreplace")
        (was, now), (private_was, private_now) = team.versions(path), private.versions(path)
        if was or private_was:
            _remove(db, name)
        if now or private_now:
            _add(db, name, (team, now), (private, private_now))
        if not fresh and kind_at(name):
            db.execute("REPLACE INTO unsearched (id) VALUES (?)", (id_at(name),))
        progress("Indexing", done, len(paths))
    state = {"commit": commit, "tree": team.tree, "manifest": json.dumps(settings.dump())}
    state |= {"private": private_commit, "private_tree": private.tree}
    db.executemany("REPLACE INTO meta VALUES (?, ?)", state.items())


class _Side:
    """The team's files or the private ones, and how they differ from what the index has."""

    def __init__(self, objects: Callable[[], Objects], commit: str) -> None:
        self._objects, self._is_whole = objects, False
        self.tree = objects().tree_of(commit) if commit else ""
        self.changes: dict[str, _Versions] = {}

    def compare(self, indexed_tree: str) -> bool:
        """Find the changes since that tree, and return False if git no longer has it."""
        self.changes, self._is_whole = {}, not indexed_tree
        if indexed_tree == self.tree:
            return True
        if not self.tree:
            return False
        try:
            found = self._objects().diff(indexed_tree or None, self.tree)
            self.changes = {path: (old, new) for path, old, new in found}
        except GitError:
            if not indexed_tree:
                raise
            return False
        return True

    def versions(self, path: str) -> _Versions:
        if path in self.changes or self._is_whole:
            return self.changes.get(path, (None, None))
        unchanged = self._objects().entry(self.tree, path)
        return unchanged, unchanged

    def read(self, path: str, entry: Entry | None) -> bytes | None:
        if not entry:
            return None
        if not entry.is_file:
            raise InvalidError(f"{path}: a link or a submodule, not a file")
        if isinstance(data := self._objects().read_small(entry.id, MAX_RECORD_BYTES), int):
            raise codec.too_large(path, data)
        return data


def _start_over(db: sqlite3.Connection) -> None:
    passages.start_over(db, tables.SCHEMA)
    db.execute("PRAGMA cache_size = -64000")  # KB; with less, it writes each page many times
    identity = {"signature": tables.SIGNATURE, "generation": os.urandom(8).hex()}
    db.executemany("INSERT INTO meta VALUES (?, ?)", identity.items())


def _remove(db: sqlite3.Connection, path: str) -> None:
    for table in ("problems", "events", "set_aside", "tombstones", "mentions"):
        db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
    if is_in_place(path):
        row = "SELECT rowid FROM records WHERE id = ?"
        db.execute(f"DELETE FROM wordings WHERE rowid = ({row})", (id_at(path),))
        passages.remove(db, id_at(path))
        for table in ("records", "members"):
            db.execute(f"DELETE FROM {table} WHERE id = ?", (id_at(path),))


def _add(
    db: sqlite3.Connection,
    path: str,
    team: tuple[_Side, Entry | None],
    private: tuple[_Side, Entry | None],
) -> None:
    """Index one file from both sides, or list it as a problem if it cannot be read."""
    kind, entry = kind_at(path), team[1] or private[1]
    assert entry
    if team[1] and path.startswith(f"{SET_ASIDE}/") and path.count("/") > 1:
        db.execute("INSERT INTO set_aside VALUES (?, ?)", (path, entry.id))
    if not (kind or event.is_event(path) or is_tombstone(path)):
        return
    try:
        seen = sides.joined(path, *(side.read(path, found) for side, found in (team, private)))
        if not seen:
            return
        if kind:
            record = codec.decode_record(kind, path, seen.data, format_of(entry.id))
            tables.insert_record(db, replace(record, private=True) if seen.private else record)
        elif is_tombstone(path):
            tombstone = json.dumps(codec.decode_tombstone(path, seen.data).dump())
            db.execute("INSERT INTO tombstones VALUES (?, ?)", (path, tombstone))
        else:
            made = codec.decode_event(path, seen.data)
            tables.insert_event(db, path, replace(made, private=True) if seen.private else made)
    except InvalidError as error:
        problem = (path, id_at(path) if kind else "", entry.id, error.cause)
        db.execute("REPLACE INTO problems VALUES (?, ?, ?, ?)", problem)
