"""A small index of what is going on in a large store, for a hook that cannot wait for all of it."""

import json
import re
import sqlite3
from collections.abc import Iterator

from gitmem.git.entry import Entry
from gitmem.git.grep import files_with
from gitmem.git.objects import Objects
from gitmem.git.program import Git
from gitmem.git.repo import Repo
from gitmem.index import reading, rows
from gitmem.index.follow import read_manifest, start_over
from gitmem.index.needs import PROVENANCE
from gitmem.index.put_off import lately_changed
from gitmem.index.reading import Listed
from gitmem.records.curated import FILES
from gitmem.records.ids import ID_PATTERN
from gitmem.records.kinds import KINDS, MAX_RECORD_BYTES
from gitmem.records.tombstone import FOLDER as TOMBSTONES

_MOST = 400  # files from each source
_ID = re.compile(ID_PATTERN.pattern.encode())
_BY_PREFIX = {kind.prefix: kind for kind in KINDS.values()}
# By folder, patterns for the headers of the records that a session's opening tells of.
_LIVE = {
    "tasks": ["^claim:", "^status: active"],
    "handoffs": ["^status: open"],
    "observations": ["^type: rule"],
}


def sketch(db: sqlite3.Connection, repo: Repo, tips: tuple[str, str]) -> None:
    """Fill the tables with the live and the lately changed records, and those that they name."""
    sides = [_Side(repo.git, repo.objects, tips[0])]
    if tips[1]:
        sides.append(_Side(repo.private.git, repo.private.objects, tips[1]))
    paths = dict.fromkeys([*FILES, *(path for side in sides for path in side.going_on())])
    unread = [*paths]
    for _ in range(2):  # a handoff names its task, which names those that it waits for
        named = dict.fromkeys(path for side in sides for path in side.named_in(unread))
        unread = [path for path in named if path not in paths][:_MOST]
        paths |= dict.fromkeys(unread)
    found = (Listed(path, *(side.entry(path) for side in sides)) for path in paths)
    listed = [each for each in found if rows.is_indexed(each.path) and (each.team or each.private)]
    start_over(db)
    reading.add(db, repo, listed, lambda label, done, total: None, with_wordings=False)
    state = {"commit": tips[0], "private": tips[1], "tree": sides[0].tree, PROVENANCE: "put off"}
    state["manifest"] = json.dumps(read_manifest(repo.objects, tips[0]).dump())
    db.executemany("REPLACE INTO meta VALUES (?, ?)", state.items())


class _Side:
    """The team's files, or the private ones."""

    def __init__(self, git: Git, objects: Objects, tip: str) -> None:
        self._git, self._objects, self._tip = git, objects, tip
        self.tree = objects.tree_of(tip)

    def entry(self, path: str) -> Entry | None:
        return self._objects.entry(self.tree, path)

    def going_on(self) -> Iterator[str]:
        yield from (path for path, _ in self._objects.files_under(self.tree, TOMBSTONES))
        for folder, patterns in _LIVE.items():
            yield from files_with(self._git, self.tree, [folder], patterns)[:_MOST]
        yield from lately_changed(self._git, self._tip)

    def named_in(self, paths: list[str]) -> Iterator[str]:
        """Yield the paths of the records whose ids are in these files."""
        blobs = [entry.id for entry in map(self.entry, paths) if entry and entry.is_file]
        for data in self._objects.read_many(blobs, MAX_RECORD_BYTES):
            for name in map(bytes.decode, _ID.findall(data) if isinstance(data, bytes) else ()):
                if kind := _BY_PREFIX.get(name.partition("-")[0]):
                    yield kind.path_of(name)
