"""The work that a new index of a large store puts off, so that its first answers come sooner.

That is the team's history and provenance, and the wordings by which a new memory's duplicates are
found. A query first gets what it needs of those, so its answer is that of a finished index.
"""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

from gitmem import system
from gitmem.git.entry import TREE
from gitmem.git.grep import files_with
from gitmem.git.objects import Objects
from gitmem.git.program import Git
from gitmem.git.repo import Repo
from gitmem.index import reading, rows, tables
from gitmem.index.needs import HISTORY, PROVENANCE, WORDINGS, Needs
from gitmem.index.passages import Rows
from gitmem.index.reading import Listed, Progress, name_in_index
from gitmem.records.ids import PROPOSAL_PREFIX, shard
from gitmem.records.kinds import id_at, is_in_place, kind_at

_RECENT_COMMITS = 100
_MOST_RECENT = 400  # files
_STEP = 1000  # memories in one transaction
_PLAIN = re.compile(r"[\w-]+", re.ASCII)  # what YAML has no reason to quote or fold


def do(
    db: sqlite3.Connection,
    repo: Repo,
    tree: str,
    part: str,
    needs: Needs | None,
    progress: Progress,
) -> None:
    """Do what is needed of a part, or with None all of it, in short transactions.

    It stops early if another process moves the index on from `tree`.
    """
    if part == WORDINGS:
        _add_wordings(db)
    else:
        listed = _needed(repo, tree, part, needs) if needs else files_in(repo.objects, tree, part)
        missing, done = _not_indexed(db, listed), 0
        for made in reading.rows_for(repo, missing):
            batch = missing[done : done + reading.BATCH]
            # A hook may need the database meanwhile.
            if not system.at_normal_priority(partial(_insert, db, repo, tree, batch, made)):
                return
            done += len(batch)
            progress(f"Reading {part}", done, len(missing))
    if not needs:
        with db:
            if _begin_if_at(db, tree):
                db.execute("DELETE FROM meta WHERE key = ?", (part,))


def count_records(db: sqlite3.Connection, repo: Repo, meta: Mapping[str, str]) -> int:
    """Return the number of records' files that are still to be read."""
    listed = files_in(repo.objects, meta["tree"], *HISTORY.keys() & meta)
    return len(_not_indexed(db, listed))


def files_in(objects: Objects, tree: str, *folders: str) -> Iterator[Listed]:
    return (Listed(*each) for folder in folders for each in objects.files_under(tree, folder))


def never_put_off(repo: Repo, commit: str) -> Iterator[Listed]:
    """Yield the proposals' events, and the latest records, which a session's opening tells of."""
    objects, tree = repo.objects, repo.objects.tree_of(commit)
    yield from _named_after(objects, tree, PROVENANCE, [f"{PROPOSAL_PREFIX}-"])
    for path in lately_changed(repo.git, commit):
        if entry := objects.entry(tree, path):
            yield Listed(path, entry)


def lately_changed(git: Git, commit: str) -> Iterator[str]:
    """Yield the paths of the records that the latest commits changed, the newest first."""
    options = ("-z", "--format=", "--name-only", "--no-renames", "--root", "--no-relative")
    changed = git.fields("log", f"-{_RECENT_COMMITS}", *options, commit, "--")
    return islice(filter(kind_at, changed), _MOST_RECENT)


def _needed(repo: Repo, tree: str, folder: str, needs: Needs) -> Iterator[Listed]:
    yield from _named_after(repo.objects, tree, folder, needs.records)
    if needs.words:
        plain = (max(_PLAIN.findall(each), key=len, default="") for each in needs.words)
        within = [f"{folder}/*/{kind.prefix}-*" for kind in needs.kinds] or [folder]
        for path in files_with(repo.git, tree, within, plain):
            yield Listed(path, repo.objects.entry(tree, path))


def _named_after(objects: Objects, tree: str, top: str, starts: Iterable[str]) -> Iterator[Listed]:
    """Yield the files of a folder that are named after the ids that have these starts."""
    by_shard = defaultdict(list)
    for start in starts:
        by_shard[shard(start)].append(start)
    found = objects.listing(tree, top).get(top) if by_shard else None
    for name, folder in objects.listing(found.id if found and found.mode == TREE else None).items():
        wanted = [start for end in {0, 1, len(name)} for start in by_shard.get(name[:end], ())]
        if wanted and folder.mode == TREE:
            for file, entry in objects.listing(folder.id, *wanted).items():
                if entry.mode != TREE:
                    yield Listed(f"{top}/{name}/{file}", entry)


def _not_indexed(db: sqlite3.Connection, listed: Iterable[Listed]) -> list[Listed]:
    """Return those of these files that belong in the index and are not there, by path."""
    by_name = {name_in_index(each.path): each for each in listed if rows.is_indexed(each.path)}
    names = [(name, id_at(name) if is_in_place(name) else "") for name in sorted(by_name)]
    sql = (
        "SELECT name FROM (SELECT json_extract(value, '$[0]') AS name, value FROM json_each(?))"
        " WHERE NOT EXISTS (SELECT 1 FROM events WHERE path = name)"
        " AND NOT EXISTS (SELECT 1 FROM problems WHERE path = name)"
        " AND NOT EXISTS (SELECT 1 FROM records WHERE id = json_extract(value, '$[1]'))"
    )
    return [by_name[name] for (name,) in db.execute(sql, (json.dumps(names),))]


def _insert(
    db: sqlite3.Connection, repo: Repo, tree: str, batch: Sequence[Listed], made: Rows
) -> bool:
    """Insert the files that no other process has, or return False if the index has moved on."""
    with db:
        if not _begin_if_at(db, tree):
            return False
        missing = _not_indexed(db, batch)
        for each in [made] if len(missing) == len(batch) else reading.rows_for(repo, missing):
            rows.insert(db, each)
    return True


def _add_wordings(db: sqlite3.Connection) -> None:
    """Index the wording of each memory that lacks one."""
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


def _insert_wordings(db: sqlite3.Connection, worded: dict[tuple[int, str], str]) -> None:
    """Insert the terms of each memory, by its row and etag, that has not changed meanwhile."""
    unchanged = "SELECT 1 FROM records WHERE rowid = ? AND etag = ?"
    with db:
        db.execute("BEGIN IMMEDIATE")
        kept = [(key[0], worded[key]) for key in worded if db.execute(unchanged, key).fetchall()]
        db.executemany("REPLACE INTO wordings (rowid, terms) VALUES (?, ?)", kept)


def _begin_if_at(db: sqlite3.Connection, tree: str) -> bool:
    db.execute("BEGIN IMMEDIATE")
    return bool(
        db.execute("SELECT 1 FROM meta WHERE key = 'tree' AND value = ?", (tree,)).fetchall()
    )
