"""A session's summary. It says only what its episodes' digests have put on the branch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from gitmem.index.queries import Index
from gitmem.learn.keeping import Keeper
from gitmem.learn.lesson import joined, quoted
from gitmem.records.base import TITLE_WIDTH, Record, count, shorten
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.ids import derived_id
from gitmem.records.learned import Summary
from gitmem.records.session import Episode, Run, Session
from gitmem.records.task import Task

if TYPE_CHECKING:
    from gitmem.store.transaction import Transaction

_MOST_EPISODES = 20
_MOST_FILES = 6


def id_for(session: str) -> str:
    return derived_id(Summary.prefix, session)


def summarise(keeper: Keeper, episodes: Sequence[Episode]) -> None:
    """`episodes` are oldest first. If the session has gone on, its summary is rewritten."""
    session = keeper.session

    def change(tx: Transaction) -> list[Record]:
        old = tx.get(Summary, id_for(session.id))
        new = replace(
            old or Summary(id=id_for(session.id), session=session.id, created=session.created),
            title=_title(episodes, tx.store.index),
            agent=session.agent,
            outcome=_outcome(episodes),
            sources=tuple(episode.id for episode in episodes),
            first_trace=episodes[0].first_trace,
            last_trace=episodes[-1].last_trace,
            text=_text(session, episodes, tx.store.index),
        )
        if tx.is_purged(new):
            return []
        stored = tx.put(new, None)
        return [stored] if tx.changes else []

    if episodes and id_for(session.id) not in keeper.rejected:
        keeper.kept += keeper.write("session.summarise", change)


def _title(episodes: Sequence[Episode], index: Index) -> str:
    """Prompts are seldom shared, so a task or a commit may say best what it was about."""
    main = max(episodes, key=lambda episode: (bool(episode.files), episode.traces))
    about = [*index.select(Task, id=main.task), *_commits(main, index)]
    said = about[0].headline if about and not main.excerpt else main.headline
    more = f" ({len(episodes)} episodes)" if episodes[1:] else ""
    return shorten(said, TITLE_WIDTH - len(more)) + more


def _commits(episode: Episode, index: Index) -> list[Checkpoint]:
    return index.select(Checkpoint, trigger="commit", commit=episode.commits, order=["created"])


def _outcome(episodes: Sequence[Episode]) -> str:
    """An episode that another took up has that one's outcome."""
    taken_up = {episode.follows for episode in episodes}
    found = {episode.outcome for episode in episodes if episode.id not in taken_up} - {"unknown"}
    if "succeeded" in found and len(found) > 1:
        return "partial"
    return next(
        (o for o in ("succeeded", "partial", "failed", "abandoned") if o in found), "unknown"
    )


def _text(session: Session, episodes: Sequence[Episode], index: Index) -> str:
    place = f" on {session.branch}" if session.branch else ""
    rows = [f"{session.agent} worked{place}, in {count(len(episodes), 'episode')}.", ""]
    rows += (_row(episode, index) for episode in episodes[-_MOST_EPISODES:])
    if earlier := len(episodes[:-_MOST_EPISODES]):
        rows.insert(2, f"- {count(earlier, 'earlier episode')}")
    return "\n".join(rows)


def _row(episode: Episode, index: Index) -> str:
    parts = [episode.outcome.replace("unknown", "no outcome").capitalize()]
    if episode.excerpt or not episode.files:  # otherwise the title only names the files
        parts[0] += f": {episode.headline.rstrip('.')}"
    if task := index.find(Task, episode.task):
        parts.append(f"For {task.id}, {task.title.rstrip('.')}")
    if files := [*episode.files[:_MOST_FILES]]:
        more = [f"{len(episode.files) - _MOST_FILES} more"] * (len(episode.files) > _MOST_FILES)
        parts.append(f"Changed {joined(files + more)}")
    checks = episode.evidence
    parts += _first_failure(checks)
    if checks and checks[-1] != next((run for run in checks if run.error), None):
        parts.append(f"The last check, {quoted(checks[-1].command)}, {checks[-1].result}")
    parts += _first_failure(episode.commands)
    made = _commits(episode, index)
    parts += (f"Committed {each.commit[:10]}, {each.title.rstrip('.')}" for each in made[:3])
    return f"- {'. '.join(parts)}."


def _first_failure(runs: Sequence[Run]) -> list[str]:
    return [f"{quoted(r.command)} failed with {quoted(r.error)}" for r in runs if r.error][:1]
