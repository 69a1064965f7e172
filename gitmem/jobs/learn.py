"""The two jobs that learn from a session: with no model and with one."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from gitmem.errors import InvalidError
from gitmem.jobs.turn_checkpoints import worktree_of
from gitmem.learn import pipeline, summaries
from gitmem.learn.lesson_writer import LessonWriter
from gitmem.learn.model import reflecting
from gitmem.learn.options import Options
from gitmem.learn.profile.inferring import infer
from gitmem.learn.skills import status_updates
from gitmem.learn.story import SessionSteps, story_of
from gitmem.local.error_log import log_error
from gitmem.local.ledger import Ledger
from gitmem.local.preferences import DEFAULT_SHARE, read_preferences
from gitmem.local.unlearned import Unlearned
from gitmem.records.base import Record
from gitmem.records.memory import Memory
from gitmem.records.session import Episode, Session
from gitmem.review.reviewed_store import open_for_learning
from gitmem.sessions import timeline
from gitmem.sessions.timeline import Timeline, full_trace
from gitmem.sessions.token_usage import Usage
from gitmem.store.actor import Actor
from gitmem.store.personal import Personal
from gitmem.store.store import Store


def learn(
    store: Store, name: str, still_leased: Callable[[], None], written: list[Record], *, eager: bool
) -> bool:
    """Learn from a session without a model, and return whether a model has episodes to read.

    With `eager`, a session that is between turns counts as over. The records that it writes are
    added to `written`.
    """
    ledger = Ledger(store.folder)
    marks = Unlearned(store.folder)
    token = marks.token(name)
    line = timeline.load(ledger, name)
    is_over = not line.entries or line.over or (eager and not timeline.is_unfinished(line.entries))
    options = Options.read(store.repo.config())
    needs_model = False
    if any(entry.file == line.own_file for entry in line.entries):  # and so not a teammate's
        _learn_profile(store, line, written)
    if session := store.index.find(Session, name):
        with _open_writer(store, session, line, still_leased, written) as writer:
            episodes = store.index.select(Episode, session=name, order=["created"])
            story = _story(store, line, episodes, is_over=is_over)
            if story:
                pipeline.learn_from(writer, story, with_rules=options.with_rules)
            if used := {skill for episode in episodes for skill in episode.skills}:
                written += writer.write(
                    status_updates.OP, partial(status_updates.settle, names=used)
                )
            if is_over and (story or writer.store.index.ids(Record, id=summaries.id_for(name))):
                summaries.summarise(writer, episodes)
                needs_model = bool(story and options.has_model and reflecting.unread(writer, story))
    if is_over and line.entries:  # while its transcript is still there
        Usage(store.folder).of(name, line.entries[0].trace.agent, line.entries[0].trace.run)
    with ledger.locked(name):
        marks.settle(name, token, is_over=is_over)
    return needs_model


def reflect(
    store: Store, name: str, still_leased: Callable[[], None], written: list[Record]
) -> None:
    """Have the model read a session's episodes, and add what that writes to `written`."""
    options = Options.read(store.repo.config())
    line = timeline.load(Ledger(store.folder), name)
    story = _story(store, line, store.index.select(Episode, session=name), is_over=True)
    if story and options.has_model and (session := store.index.find(Session, name)):
        with _open_writer(store, session, line, still_leased, written) as writer:
            with closing(Personal(writer.store)) as personal:
                stores = personal.in_scope(None)
                shown = [m for each in stores for m in each.index.select(Memory, id=writer.shown)]
            reflecting.reflect(writer, story, options, shown)


def _story(
    store: Store, line: Timeline, episodes: list[Episode], *, is_over: bool
) -> SessionSteps | None:
    level = read_preferences(store.folder).share or DEFAULT_SHARE
    story = story_of(line, episodes, level, is_over=is_over) if line.entries else None
    return story if story and story.steps else None


def _learn_profile(store: Store, line: Timeline, written: list[Record]) -> None:
    """Infer the user's traits from their prompts, if they have a personal store."""
    first = line.entries[0].trace
    with closing(Personal(store.acting_as(Actor.of_agent(first.agent, "").name))) as personal:
        if own := personal.to_read():
            typed = (e for e in line.entries if e.trace.kind == "prompt" and not e.trace.author)
            prompts = (full_trace(entry).text for entry in typed)
            try:
                written += infer(own, line.session, prompts)
            except InvalidError as error:  # the project's learning goes on
                log_error(store.folder, f"profile: {error.cause}")


@contextmanager
def _open_writer(
    store: Store,
    session: Session,
    line: Timeline,
    still_leased: Callable[[], None],
    written: list[Record],
) -> Iterator[LessonWriter]:
    """Yield a writer that acts as the session's agent, in the worktree with the code to cite."""
    actor = Actor.of_agent(session.agent or "unknown", "")
    last = next((entry.trace for entry in reversed(line.entries) if entry.trace.root), None)
    worktree = worktree_of(store, last) if last else None
    place = (worktree or store.repo).location
    with open_for_learning(place.worktree or place.git_dir, actor.name) as author:
        yield LessonWriter(author, session, still_leased, written)
