"""Finding the episodes whose work is in some commits, for all of those commits at once."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from gitmem.index.needs import Needs
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.session import Episode
from gitmem.sessions.episode_commits import EpisodeCommits
from gitmem.sessions.trace_index import TraceIndex
from gitmem.store.store import Store

# Of the episodes in a period that have one of some commits or one of some files.
_OUTLINES = """
SELECT id, created, json_extract(data, '$.last_active', '$.branch', '$.commits'),
    json_extract({files}, '$.files')
FROM {table} WHERE kind = 'episode' AND created BETWEEN ?1 AND ?2 AND (
    EXISTS (SELECT 1 FROM json_each({files}, '$.files') WHERE value IN words)
    OR EXISTS (SELECT 1 FROM json_each(data, '$.commits') WHERE value IN words)
)
"""
_WORDS = "WITH words AS (SELECT value FROM json_each(?3))"


class Sought(NamedTuple):
    """One commit, and the period in which an episode behind it would have begun."""

    names: Collection[str]  # its id, and those that it had before an amend or a rebase
    made: Sequence[Checkpoint]
    since: str
    until: str


def episodes_behind(store: Store, index: TraceIndex, sought: Sequence[Sought]) -> list[set[str]]:
    """Return, for each commit, the ids of the episodes whose work is in it."""
    if not sought:
        return []
    by_word = defaultdict(list)  # each commit, under its names and its changed files
    for each in sought:
        for word in (*each.names, *(path for made in each.made for path in made.changed_paths)):
            by_word[word].append(each)
    span = min(each.since for each in sought), max(each.until for each in sought)
    candidates = []
    for name, created, (last_active, branch, commits), files in _outlines(
        store, index, span, [*by_word]
    ):
        commits = tuple(commits or ())
        near = (each for word in (*commits, *files) for each in by_word.get(word, ()))
        if any(each.since <= created <= each.until for each in near):
            outline = Episode(
                id=name,
                created=created,
                last_active=last_active or "",
                branch=branch or "",
                commits=commits,
            )
            candidates.append((outline, [path for path in files if path in by_word]))
    commits = EpisodeCommits(store, candidates)
    linked = [commits.added_to(episode, files) for episode, files in candidates]
    return [
        {
            episode.id
            for episode in linked
            if each.since <= episode.created <= each.until
            and any(commit in each.names for commit in episode.commits)
        }
        for each in sought
    ]


def _outlines(
    store: Store, index: TraceIndex, span: tuple[str, str], words: list[str]
) -> Iterator[tuple[str, str, list[Any], list[str]]]:
    """Yield what linking needs of each episode, from the branch and then from the ledger."""
    sql, given = _WORDS + _OUTLINES, (*span, json.dumps(words))
    rows = store.index.database.query(
        sql.format(table="records", files="data"), given, Needs([Episode])
    )
    rows += index.query(sql.format(table="digests", files="clues"), given)
    for name, created, fields, files in rows:
        yield name, created, json.loads(fields), json.loads(files or "[]")
