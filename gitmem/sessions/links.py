"""Joining an episode as its traces give it to what the branch knows."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from gitmem.records.checkpoint import paths_in
from gitmem.records.session import Episode, Session
from gitmem.records.skill import Skill
from gitmem.sessions.episode_records import LinkClues
from gitmem.sessions.task_links import Match, TaskMatcher
from gitmem.store.store import Store
from gitmem.text import times

R = TypeVar("R", Session, Episode)

_COMMITTED_WITHIN = 7 * 86400  # seconds after an episode in which a commit can hold its work
# Only these fields, since to load a year's checkpoints whole takes seconds.
_COMMITS = (
    "SELECT created, json_extract(data, '$.commit', '$.branch', '$.changes', '$.rewritten_from')"
    " FROM records WHERE kind = 'checkpoint' AND \"trigger\" = 'commit' AND created BETWEEN ? AND ?"
    " ORDER BY created, id"
)


@dataclass
class _Commit:
    """What a commit's checkpoint says of it."""

    commit: str
    created: str
    branch: str
    changes: list[str]
    rewritten_from: list[str]

    @cached_property
    def changed_paths(self) -> set[str]:
        return paths_in(self.changes)


class Linker:
    """Links episodes to their tasks and commits."""

    def __init__(self, store: Store, episodes: Sequence[Episode]) -> None:
        """Prepare for these episodes, which must then be linked oldest first."""
        self._store = store
        self._since = min((episode.created for episode in episodes), default="")
        self._until = max((_commit_deadline(episode) for episode in episodes), default="")
        self._matcher = TaskMatcher(store, self._since)
        self._tasks: dict[str, str] = {}

    def episode(self, derived: Episode, clues: LinkClues, stored: Episode | None) -> Episode:
        """Return the episode with its task, skills and commits.

        `stored` is its record on the branch, whose override and stronger link are kept.
        """
        match = Match(stored.task, stored.task_reason) if stored else Match()
        if not stored or stored.last_trace != derived.last_trace:
            inherited = Match(self._tasks.get(derived.follows, ""), f"follows {derived.follows}")
            found = (match, self._matcher.match(derived, clues), inherited)
            match = min(found, key=lambda each: each.weakness)
        self._tasks[derived.id] = match.task
        episode = replace(derived, task=match.task, task_reason=match.reason if match.task else "")
        if episode.skills:  # any other name is only a word of a prompt, and stays off the branch
            known = self._store.index.select(Skill, name=episode.skills, order=["name"])
            episode = replace(episode, skills=tuple(skill.name for skill in known))
        if stored:
            episode = with_stored_fields(
                replace(episode, commits=(*stored.commits, *episode.commits)), stored
            )
            if stored.override:
                episode = replace(
                    episode, override=stored.override, override_reason=stored.override_reason
                )
        return self.with_commits(episode, clues.files)

    def with_commits(self, episode: Episode, files: Sequence[str]) -> Episode:
        """Add the commits that hold its files, and follow its own through amends and rebases."""
        commits = [self._rewritten.get(commit, commit) for commit in episode.commits]
        waiting, deadline = set(files), _commit_deadline(episode)
        start = bisect_left(self._commits, episode.created, key=lambda found: found.created)
        for found in self._commits[start:]:
            if found.created > deadline or (not waiting and found.created > episode.last_active):
                break
            paths = found.changed_paths
            during = found.created <= episode.last_active
            on_branch = during or not episode.branch or found.branch in ("", episode.branch)
            if on_branch and not paths.isdisjoint(files if during else waiting):
                commits.append(found.commit)
                waiting -= paths
        return replace(episode, commits=tuple(dict.fromkeys(commits)))

    @cached_property
    def _commits(self) -> list[_Commit]:
        found = []
        for created, fields in self._store.index.database.query(
            _COMMITS, (self._since, self._until)
        ):
            commit, branch, changes, earlier = json.loads(fields)
            if commit:
                found.append(_Commit(commit, created, branch or "", changes or [], earlier or []))
        return found

    @cached_property
    def _rewritten(self) -> dict[str, str]:
        return {old: found.commit for found in self._commits for old in found.rewritten_from}


def with_stored_fields(derived: R, stored: R) -> R:
    """Return the derived record with the version and bookkeeping of the one on the branch."""
    return replace(
        derived,
        version=stored.version,
        etag=stored.etag,
        private=stored.private,
        updated=stored.updated,
        conflicts=stored.conflicts,
        extra=stored.extra,
    )


def merged_session(
    derived: Session, stored: Session | None, episodes: Sequence[Episode]
) -> Session:
    """Return the derived session, joined to its record on the branch.

    `episodes` includes those on the branch whose traces are elsewhere, or have expired.
    """
    session = replace(derived, episodes=len(episodes), traces=sum(e.traces for e in episodes))
    if not stored:
        return session
    return replace(
        with_stored_fields(session, stored),
        note=stored.note,
        created=min(stored.created or session.created, session.created),
        last_active=max(stored.last_active, session.last_active),
    )


def _commit_deadline(episode: Episode) -> str:
    return times.later(episode.last_active, _COMMITTED_WITHIN) if episode.last_active else ""
