"""Which commits hold an episode's work, by what their checkpoints say."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from gitmem.index.needs import Needs
from gitmem.records.checkpoint import Checkpoint, paths_in
from gitmem.records.session import Episode
from gitmem.store.store import Store
from gitmem.text import times

COMMITTED_WITHIN = 7 * 86400  # seconds after an episode in which a commit can hold its work
_LONG = 60 * 86400  # seconds; for more, one pass over all changed paths is quicker

# Only these fields, since to load a year's checkpoints whole takes seconds.
_COMMITS = (
    "SELECT \"commit\", created, json_extract(data, '$.branch', '$.changes', '$.rewritten_from')"
    " FROM records WHERE \"trigger\" = 'commit' AND +\"commit\" != '' AND {} ORDER BY created, id"
)
# Two ways to the checkpoints of a period that have a row in `members` which passes a test.
_BY_TIME = (
    "rowid IN (SELECT rowid FROM records own WHERE kind = 'checkpoint' AND created BETWEEN ? AND ?"
    " AND EXISTS (SELECT 1 FROM members WHERE id = own.id AND +{}))"
)
_BY_MEMBERS = (
    "+kind = 'checkpoint' AND +created BETWEEN ? AND ? AND id IN (SELECT id FROM members WHERE {})"
)
_CHANGES_ONE_OF = (
    "field = 'changes' AND substr(value, instr(value, ' ') + 1) IN (SELECT value FROM json_each(?))"
)


class _Commit(NamedTuple):
    """What a commit's checkpoint says of it."""

    commit: str
    created: str
    branch: str
    paths: set[str]
    rewritten_from: list[str]


class EpisodeCommits:
    """The commits that may hold the work of some episodes, each given with its files."""

    def __init__(self, store: Store, episodes: Sequence[tuple[Episode, Sequence[str]]]) -> None:
        self._store = store
        self._since = min((episode.created for episode, _ in episodes), default="")
        self._until = max((_deadline(episode) for episode, _ in episodes), default="")
        self._files = {path for _, files in episodes for path in files}

    def added_to(self, episode: Episode, files: Sequence[str]) -> Episode:
        """Add the commits that hold its files, and follow its own through amends and rebases."""
        commits = [self._rewritten.get(commit, commit) for commit in episode.commits]
        waiting, deadline = set(files), _deadline(episode)
        start = bisect_left(self._commits, episode.created, key=lambda found: found.created)
        for found in islice(self._commits, start, None):
            during = found.created <= episode.last_active
            if found.created > deadline or not (waiting or during):
                break
            on_branch = during or not episode.branch or found.branch in ("", episode.branch)
            if on_branch and not found.paths.isdisjoint(files if during else waiting):
                commits.append(found.commit)
                waiting -= found.paths
        return replace(episode, commits=tuple(dict.fromkeys(commits)))

    @cached_property
    def _commits(self) -> list[_Commit]:
        """Return those that changed any of the files, oldest first."""
        return self._read(_CHANGES_ONE_OF, json.dumps([*self._files])) if self._files else []

    @cached_property
    def _rewritten(self) -> dict[str, str]:
        rewritten = self._read("field = 'rewritten_from'")
        return {old: found.commit for found in rewritten for old in found.rewritten_from}

    def _read(self, test: str, *given: str) -> list[_Commit]:
        is_long = self._until and self._since < times.later(self._until, -_LONG)
        sql = _COMMITS.format((_BY_MEMBERS if is_long else _BY_TIME).format(test))
        database = self._store.index.database
        rows = database.query(sql, (self._since, self._until, *given), Needs([Checkpoint]))
        found = []
        for commit, created, fields in rows:
            branch, changes, earlier = json.loads(fields)
            paths = paths_in(changes or ())
            found.append(_Commit(commit, created, branch or "", paths, earlier or []))
        return found


def _deadline(episode: Episode) -> str:
    return times.later(episode.last_active, COMMITTED_WITHIN) if episode.last_active else ""
