"""The work that a new index of a large store puts off, so that its first answers come sooner.

That is the team's provenance, and the wordings by which a new memory's duplicates are found. A
query first gets what it needs of those, so its answer is the same as from a finished index.
"""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

from gitmem import system
from gitmem.errors import GitError
from gitmem.git.entry import TREE
from gitmem.git.objects import Objects
from gitmem.git.program import Git, error_output, line_joined
from gitmem.git.repo import Repo
from gitmem.index import reading, rows, tables
from gitmem.index.passages import Rows
from gitmem.index.reading import Listed, Progress, name_in_index
from gitmem.index.tables import PROVENANCE, WORDINGS, Needs
from gitmem.records.event import FOLDER, is_event
from gitmem.records.ids import PROPOSAL_PREFIX, shard

ALL = {PROVENANCE: "true", WORDINGS: "true"}

_STEP = 1000  # memories in one transaction
_PLAIN = re.compile(r"[\w-]+", re.ASCII)  # what YAML has no reason to quote or fold


def all_events(objects: Objects, tree: str) -> Iterator[Listed]:
    return (Listed(path, entry) for path, entry in objects.files_under(tree, FOLDER))


def events_of_proposals(objects: Objects, tree: str) -> Iterator[Listed]:
    return events_of(objects, tree, [f"{PROPOSAL_PREFIX}-"])


def events_of(objects: Objects, tree: str, starts: Iterable[str]) -> Iterator[Listed]:
    """Yield the events of the records whose ids have these starts."""
    by_shard = defaultdict(list)
    for start in starts:
        by_shard[shard(start)].append(start)
    top = objects.listing(tree, FOLDER).get(FOLDER)
    for name, folder in objects.listing(top.id if top and top.mode == TREE else None).items():
        wanted = [start for end in {0, 1, len(name)} for start in by_shard.get(name[:end], ())]
        if wanted and folder.mode == TREE:
            for file, entry in objects.listing(folder.id, *wanted).items():
                if entry.mode != TREE:
                    yield Listed(f"{FOLDER}/{name}/{file}", entry)


def files_with(git: Git, tree: str, folder: str, patterns: Iterable[str]) -> list[str]:
    """Return the paths in a folder of a tree whose text matches a basic regular expression."""
    options = ("-l", "-z", "-i", "-a", "-G", "--no-color", "--no-textconv", "--full-name", "-f-")
    found = git.attempt(
        "grep", *options, tree, "--", f":(top){folder}", stdin=line_joined([*patterns])
    )
    if found.returncode > 1:
        raise GitError(f"git grep failed: {error_output(found)}", "Run `gitmem doctor`.")
    names = found.stdout.decode(errors="surrogateescape").split("\0")[:-1]
    return [name.partition(":")[2] for name in names]


def read_provenance(
    db: sqlite3.Connection, repo: Repo, tree: str, needs: Needs | None, progress: Progress
) -> None:
    """Index the events that are needed, or with None all of them, in short transactions.

    It stops early if another process moves the index on from `tree`.
    """
    objects = repo.objects
    if needs is None:
        listed = [*all_events(objects, tree)]
    else:
        listed = [*events_of(objects, tree, needs.records)]
        if needs.words:
            plain = (max(_PLAIN.findall(each), key=len, default="") for each in needs.words)
            paths = files_with(repo.git, tree, FOLDER, plain)
            listed += (Listed(path, objects.entry(tree, path)) for path in paths)
    by_name = {name_in_index(each.path): each for each in listed if is_event(each.path)}
    missing = [by_name[name] for name in _not_indexed(db, by_name)]
    done = 0
    for made in reading.rows_for(repo, missing):
        # A hook may need the database meanwhile.
        if not system.at_normal_priority(partial(_insert_events, db, tree, made)):
            return
        done = min(done + reading.BATCH, len(missing))
        progress("Reading provenance", done, len(missing))
    if needs is None:
        with db:
            if _begin_if_at(db, tree):
                db.execute("DELETE FROM meta WHERE key = ?", (PROVENANCE,))


def add_wordings(db: sqlite3.Connection) -> None:
    """Index the wording of each memory that lacks one, in short transactions."""
    lacking = (
        "SELECT rowid, etag, ifnull(json_extract(data, '$.text'), '') FROM records"
        " WHERE +kind = 'memory' AND rowid > ? AND NOT EXISTS"
        " (SELECT 1 FROM wordings WHERE wordings.rowid = records.rowid) ORDER BY rowid LIMIT ?"
    )
    last = 0
    while found := db.execute(lacking, (last, _STEP)).fetchall():
        worded = {(row, etag): " ".join(tables.terms_of(text)) for row, etag, text in found}
        system.at_normal_priority(partial(_insert_wordings, db, worded))
        last = found[-1][0]
    db.execute("DELETE FROM meta WHERE key = ?", (WORDINGS,))


def _insert_events(db: sqlite3.Connection, tree: str, made: Rows) -> bool:
    """Insert the rows that no other process has, or return False if the index has moved on."""
    with db:
        if not _begin_if_at(db, tree):
            return False
        paths = [str(row[0]) for table in ("events", "problems") for row in made[table]]
        new = set(_not_indexed(db, paths))
        for table, each in made.items():
            made[table] = [row for row in each if row[0] in new]
        rows.insert(db, made)
    return True


def _insert_wordings(db: sqlite3.Connection, worded: dict[tuple[int, str], str]) -> None:
    """Insert the terms of each memory, by its row and etag, that has not changed meanwhile."""
    unchanged = "SELECT 1 FROM records WHERE rowid = ? AND etag = ?"
    with db:
        db.execute("BEGIN IMMEDIATE")
        kept = [(key[0], worded[key]) for key in worded if db.execute(unchanged, key).fetchall()]
        db.executemany("REPLACE INTO wordings (rowid, terms) VALUES (?, ?)", kept)


def _not_indexed(db: sqlite3.Connection, paths: Iterable[str]) -> list[str]:
    sql = (
        "SELECT value FROM json_each(?)"
        " WHERE NOT EXISTS (SELECT 1 FROM events WHERE events.path = value)"
        " AND NOT EXISTS (SELECT 1 FROM problems WHERE problems.path = value)"
    )
    return [row[0] for row in db.execute(sql, (json.dumps([*paths]),))]


def _begin_if_at(db: sqlite3.Connection, tree: str) -> bool:
    db.execute("BEGIN IMMEDIATE")
    return bool(
        db.execute("SELECT 1 FROM meta WHERE key = 'tree' AND value = ?", (tree,)).fetchall()
    )
