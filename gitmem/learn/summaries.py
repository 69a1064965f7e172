"""A session's summary. It says only what its episodes do."""

from collections.abc import Sequence
from dataclasses import replace

from gitmem.frozen import frozen
from gitmem.index.queries import Index
from gitmem.learn.lesson import as_code, join_words
from gitmem.learn.lesson_writer import LessonWriter
from gitmem.records.base import TITLE_WIDTH, Record
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.ids import derived_id
from gitmem.records.learned import Summary
from gitmem.records.session import CommandRun, Episode, Session, main_episode
from gitmem.records.task import Task
from gitmem.store.transaction import Transaction
from gitmem.text.phrases import count, shorten

_MOST_EPISODES = 20
_MOST_FILES = 6


def id_for(session: str) -> str:
    """Return the id of a session's summary."""
    return derived_id(Summary.prefix, session)


def summarise(writer: LessonWriter, episodes: Sequence[Episode]) -> None:
    """Write the session's summary, or rewrite it if the session has gone on.

    `episodes` are oldest first.
    """
    session = writer.session

    def change(tx: Transaction) -> list[Record]:
        index = tx.store.index
        old = tx.get(Summary, id_for(session.id))
        made = [commit for episode in episodes for commit in episode.commits]
        commits = index.select(Checkpoint, trigger="commit", commit=made, order=["created"])
        wording = SummaryText(index, episodes, commits)
        new = replace(
            old or Summary(id=id_for(session.id), session=session.id, created=session.created),
            title=wording.title(),
            agent=session.agent,
            outcome=_outcome(episodes),
            sources=tuple(episode.id for episode in episodes),
            first_trace=episodes[0].first_trace,
            last_trace=episodes[-1].last_trace,
            text=wording.text(session),
        )
        if tx.is_purged(new):
            return []
        stored = tx.put(new, None)
        return [stored] if tx.changes else []

    if episodes and id_for(session.id) not in writer.rejected:
        writer.written += writer.write("session.summarise", change)


@frozen
class SummaryText:
    """Words a summary of some episodes, oldest first. Of their commits, it names only `commits`."""

    index: Index
    episodes: Sequence[Episode]
    commits: Sequence[Checkpoint]

    def title(self) -> str:
        """Return the main episode's commit subject or title, or its task's if it has neither."""
        episodes = self.episodes
        main = main_episode(episodes)
        about: list[Record] = [*self._commits_of(main)]
        if not _has_words(main):
            about[:0] = self.index.select(Task, id=main.task)
        more = f" ({len(episodes)} episodes)" if episodes[1:] else ""
        return shorten([*about, main][0].headline, TITLE_WIDTH - len(more)) + more

    def text(self, session: Session) -> str:
        """Return a line about the session, and then one for each of its latest episodes."""
        place = f" on {session.branch}" if session.branch else ""
        rows = [f"{session.agent} worked{place}, in {count(len(self.episodes), 'episode')}.", ""]
        rows += map(self._row, self.episodes[-_MOST_EPISODES:])
        if earlier := len(self.episodes[:-_MOST_EPISODES]):
            rows.insert(2, f"- {count(earlier, 'earlier episode')}")
        return "\n".join(rows)

    def _row(self, episode: Episode) -> str:
        """Return why the episode began, what it did, and last of all how it ended."""
        parts = []
        if episode.request:
            parts.append(f"Asked: {episode.request}")
        elif episode.excerpt:
            parts.append(episode.headline)
        if task := self.index.find(Task, episode.task):
            parts.append(f"For {task.id}, {task.title}")
        if files := [*episode.files[:_MOST_FILES]]:
            if len(episode.files) > _MOST_FILES:
                files.append(f"{len(episode.files) - _MOST_FILES} more")
            parts.append(f"Changed {join_words(files)}")
        parts += _first_failure(episode.evidence[:-1])
        made = self._commits_of(episode)
        parts += (f"Committed {each.commit[:10]}, {each.title}" for each in made[:3])
        if episode.answer:
            parts.append(f"Answered: {episode.answer}")
        parts.append(_ending(episode))
        return "- " + " ".join(part if part[-1] in ".?!…" else f"{part}." for part in parts)

    def _commits_of(self, episode: Episode) -> list[Checkpoint]:
        return [each for each in self.commits if each.commit in episode.commits]


def _has_words(episode: Episode) -> bool:
    return bool(episode.request or episode.excerpt)


def _ending(episode: Episode) -> str:
    """Return the outcome, with the reason for it and the result of the last check."""
    ending = episode.outcome.replace("unknown", "no outcome").capitalize()
    if episode.override:
        reason = episode.override_reason
    else:
        reason = (
            "" if episode.outcome == "succeeded" and episode.evidence else episode.outcome_reason
        )
    ending += f": {reason.rstrip('.')}" if reason else ""
    for last in episode.evidence[-1:]:
        error = f" with {as_code(last.error)}" if last.error else ""
        ending += f". The last check, {as_code(last.command)}, {last.result}{error}"
    return ending


def _outcome(episodes: Sequence[Episode]) -> str:
    """Return the session's outcome. An episode that another took up has that one's outcome."""
    taken_up = {episode.follows for episode in episodes}
    found = {episode.outcome for episode in episodes if episode.id not in taken_up} - {"unknown"}
    if "succeeded" in found and len(found) > 1:
        return "partial"
    return next(
        (o for o in ("succeeded", "partial", "failed", "abandoned") if o in found), "unknown"
    )


def _first_failure(runs: Sequence[CommandRun]) -> list[str]:
    return [f"{as_code(r.command)} failed with {as_code(r.error)}" for r in runs if r.error][:1]
