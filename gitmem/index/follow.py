"""Bringing the SQLite tables up to the store's commits, by applying what changed since the last."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import islice

from gitmem.errors import GitError, InvalidError
from gitmem.git.entry import Entry
from gitmem.git.objects import Objects
from gitmem.git.repo import Repo
from gitmem.index import passages, put_off, reading, rows, tables
from gitmem.index.needs import FOLDERS, PARTS, PROVENANCE, WORDINGS
from gitmem.index.reading import Listed, Progress, name_in_index
from gitmem.records import codec, manifest
from gitmem.records.kinds import SET_ASIDE, id_at, is_in_place, kind_at
from gitmem.records.manifest import Manifest

MANY_FILES = 3000  # changes, from which a hook does not wait and a new index puts work off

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
    building: Callable[[], AbstractContextManager[object]],
) -> None:
    """Apply what changed since `meta` to the tables, inside the caller's transaction.

    Without `meta`, start from nothing. `tips` are the commits of the team's side and of the private
    side, which may be empty. `building` is entered if there are many files to read.
    """
    commit, private_commit = tips
    settings = read_manifest(repo.objects, commit)
    team = _Side(lambda: repo.objects, commit)
    private = _Side(lambda: repo.private.objects, private_commit)
    if private_commit and private_commit != meta.get("private"):
        read_manifest(repo.private.objects, private_commit)  # which refuses a newer format
    fresh = not (meta and team.compare(meta["tree"]) and private.compare(meta["private_tree"]))
    state = {"commit": commit, "tree": team.tree, "manifest": json.dumps(settings.dump())}
    state |= {"private": private_commit, "private_tree": private.tree}
    if fresh:
        start_over(db)
        private.compare("")
        team.compare("", without=FOLDERS)
        if _is_large(repo.objects, team.tree):
            state |= dict.fromkeys(PARTS, "put off")
            more = [*put_off.never_put_off(repo, commit)]
        else:
            more = [*put_off.files_in(repo.objects, team.tree, *FOLDERS)]
        team.changes |= {each.path: (None, each.team) for each in more}
    listed = []
    for path in sorted(team.changes | private.changes):  # which is the order of a pack
        name = name_in_index(path)
        (was, now), (private_was, private_now) = team.versions(path), private.versions(path)
        if not fresh and (was or private_was):
            _remove(db, name)
        if now and name.startswith(f"{SET_ASIDE}/") and name.count("/") > 1:
            db.execute("INSERT INTO set_aside VALUES (?, ?)", (name, now.id))
        if (now or private_now) and rows.is_indexed(name):
            listed.append(Listed(path, now, private_now))
        if not fresh and kind_at(name):
            db.execute("REPLACE INTO unsearched (id) VALUES (?)", (id_at(name),))
    with ExitStack() as stack:
        if len(listed) >= MANY_FILES or WORDINGS in state:
            stack.enter_context(building())
            stack.enter_context(_counting_afterwards(db))
        reading.add(db, repo, listed, progress, with_wordings=WORDINGS not in state)
    db.executemany("REPLACE INTO meta VALUES (?, ?)", state.items())


def is_long(repo: Repo, meta: dict[str, str], tips: tuple[str, str]) -> bool:
    """Return whether `follow` has many files to read."""
    sides = [(repo.objects, tips[0], meta.get("tree"))]
    if tips[1]:
        sides.append((repo.private.objects, tips[1], meta.get("private_tree")))
    count = 0
    for objects, commit, old in sides:
        changes = objects.diff(old if old and objects.has(old) else None, objects.tree_of(commit))
        count += sum(1 for _ in islice(changes, MANY_FILES))
    return count >= MANY_FILES


def _is_large(objects: Objects, tree: str) -> bool:
    files = objects.diff(None, tree, without=[PROVENANCE])
    return any(islice(files, MANY_FILES - 1, None))


@contextmanager
def _counting_afterwards(db: sqlite3.Connection) -> Iterator[None]:
    """Do without the triggers for a while. They take a quarter of the time of many inserts."""
    triggers = db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
    for name, _ in triggers:
        db.execute(f"DROP TRIGGER {name}")
    yield
    for statement in (*tables.RECOUNT, *(sql for _, sql in triggers)):
        db.execute(statement)


class _Side:
    """The team's files or the private ones, and how they differ from what the index has."""

    def __init__(self, objects: Callable[[], Objects], commit: str) -> None:
        self._objects, self._is_whole = objects, False
        self.tree = objects().tree_of(commit) if commit else ""
        self.changes: dict[str, _Versions] = {}

    def compare(self, indexed_tree: str, without: Sequence[str] = ()) -> bool:
        """Find the changes since that tree, and return False if git no longer has it."""
        self.changes, self._is_whole = {}, not (indexed_tree or without)
        if indexed_tree == self.tree:
            return True
        try:
            found = self._objects().diff(indexed_tree or None, self.tree or None, without=without)
            self.changes = {path: (old, new) for path, old, new in found}
        except GitError:
            if not indexed_tree:
                raise
            return False
        return True

    def versions(self, path: str) -> _Versions:
        if path in self.changes or self._is_whole or not self.tree:
            return self.changes.get(path, (None, None))
        unchanged = self._objects().entry(self.tree, path)
        return unchanged, unchanged


def start_over(db: sqlite3.Connection) -> None:
    passages.start_over(db, tables.SCHEMA)
    db.execute("PRAGMA cache_size = -32000")  # KB; with less, it writes each page many times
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
