"""What happened, in order: in a session, and to a task or a goal."""

from collections.abc import Sequence
from contextlib import suppress

from gitmem.errors import NotFoundError
from gitmem.frozen import frozen
from gitmem.records.base import Record
from gitmem.records.checkpoint import Checkpoint, Handoff
from gitmem.records.event import Event
from gitmem.records.goal import Goal
from gitmem.records.memory import Memory
from gitmem.records.session import Episode, Session
from gitmem.records.task import Comment, Task
from gitmem.sessions.sessions import Episodes
from gitmem.views.conversation import Conversation, conversation
from gitmem.views.page import Page, page_of
from gitmem.views.session_list import FoundSession, find_sessions
from gitmem.workspace.workspace import Workspace


@frozen
class Moment:
    """One entry of a timeline."""

    at: str
    type: str  # event, comment, or a record's kind
    subject: Event | Comment | Record


class Timelines:
    """Puts sessions, their steps and the events of records in order of time, for a viewer."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._store = workspace, workspace.catch_up_for_author()
        self._captured = workspace.store, workspace.trace_index

    def sessions(
        self, page: int = 1, *, words: str = "", agent: str = "", outcome: str = "", since: str = ""
    ) -> Page[FoundSession]:
        """Return a page of the sessions that fit all that is given, newest first."""
        return find_sessions(
            *self._captured, page, words=words, agent=agent, outcome=outcome, since=since
        )

    def of_session(self, session: Session, page: int = 1, at: str = "") -> Conversation:
        """Return a page of the session's conversation: that with the step `at`, if it has one."""
        episodes = self._episodes_of(session.id)
        return conversation(self._store, session.id, episodes, page=page, at=at)

    def of_episode(self, episode: Episode, page: int = 1, at: str = "") -> Conversation:
        """Return a page of the episode's part of its session's conversation."""
        episodes: Sequence[Episode] = [episode]
        with suppress(NotFoundError):  # another clone's may have come without its session
            if episode.session:
                episodes = self._episodes_of(episode.session)
        return conversation(
            self._store, episode.session, episodes, only=episode.id, page=page, at=at
        )

    def of_record(self, record: Record, page: int = 1) -> Page[Moment]:
        """Return a page of what happened to a record, newest first.

        A goal's timeline includes its task's, and a task's includes the work that was done on it.
        """
        index = self._workspace.holder(record.id).index
        task = record if isinstance(record, Task) else None
        if isinstance(record, Goal):
            task = index.find(Task, record.task)
        names = {record.id, task.id} if task else {record.id}
        events = [event for each in index.events_of(names).values() for event in each]
        # A task that was made for a goal began with it, so the goal's own event says it all.
        own = (
            e for e in events if e.record == record.id or (e.op, e.version) != ("goal.create", 1)
        )
        shown_events = (each for each in own if each.fields != ("comments",))
        moments = [Moment(event.at, "event", event) for event in shown_events]
        if task:
            moments += [Moment(comment.at, "comment", comment) for comment in task.comments]
            for kind in (Checkpoint, Handoff, Episode, Memory):
                moments += map(_moment_of, index.select(kind, task=task.id))
        return page_of(_in_order(moments)[::-1], page)

    def _episodes_of(self, session: str) -> Sequence[Episode]:
        return Episodes(*self._captured).list(session=session, find_tasks=False)[::-1]


def _moment_of(record: Record) -> Moment:
    return Moment(record.created, record.kind, record)


def _in_order(moments: Sequence[Moment]) -> list[Moment]:
    return sorted(moments, key=lambda moment: moment.at)
