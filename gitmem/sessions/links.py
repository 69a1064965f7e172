"""Joining an episode as its traces give it to what the branch knows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from gitmem.records.session import Episode, Session
from gitmem.records.skill import Skill
from gitmem.sessions.episode_commits import EpisodeCommits
from gitmem.sessions.episode_records import LinkClues
from gitmem.sessions.task_links import Match, TaskMatcher
from gitmem.store.store import Store

R = TypeVar("R", Session, Episode)


class Linker:
    """Links episodes to their tasks and commits."""

    def __init__(self, store: Store, episodes: Sequence[tuple[Episode, Sequence[str]]]) -> None:
        """Prepare for these episodes and their files. They must then be linked oldest first."""
        self._store = store
        since = min((episode.created for episode, _ in episodes), default="")
        self._matcher = TaskMatcher(store, since)
        self._tasks: dict[str, str] = {}
        self.commits = EpisodeCommits(store, episodes)

    def episode(
        self, derived: Episode, clues: LinkClues, stored: Episode | None, *, find_task: bool = True
    ) -> Episode:
        """Return the episode with its task, skills and commits.

        `stored` is its record on the branch, whose override and stronger link are kept.
        """
        match = Match(stored.task, stored.task_reason) if stored else Match()
        if find_task and (not stored or stored.last_trace != derived.last_trace):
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
        return self.commits.added_to(episode, clues.files)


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
