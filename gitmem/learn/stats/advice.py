"""Signs that continuity is being lost, for `gitmem status`."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from gitmem.learn.skills.copies import copies_of
from gitmem.recall.context.log import PacketLog
from gitmem.records.goal import Goal
from gitmem.records.memory import BELIEVED, Memory
from gitmem.records.session import BULKY, Episode, Session
from gitmem.records.skill import Skill
from gitmem.records.task import UNFINISHED, Task
from gitmem.store.store import Store
from gitmem.text import times
from gitmem.text.phrases import count

_RECENT = 14 * 86400
_MOST_EPISODES = 300
_FRESH_STARTS = 3
_LONG_SECONDS = 2 * 3600
_LONG_TRACES = 200
_BUSY_TRACES = 30  # fewer, over hours, is a session that was left open
_MANY_MEMORIES = 20
_FAIR_SECONDS = 30 * 86400  # a memory has had its chance after so long, or so many sessions
_FAIR_SESSIONS = 10


def warnings(store: Store) -> Iterator[str]:
    """Yield a sentence for each sign, with the command that deals with it."""
    since = times.later(store.moment or times.now(), -_RECENT)
    recent = store.index.select(
        Episode, created=slice(since, "~"), order=["-created"], limit=_MOST_EPISODES, without=BULKY
    )
    without_task = [episode for episode in recent if not episode.task]
    if len({episode.session for episode in without_task}) >= _FRESH_STARTS:
        # Imported only now: it loads the trace index, which `status` otherwise does without.
        from gitmem.learn.stats.repeated_prompts import warn_of_repeats

        yield from warn_of_repeats(store, without_task, times=_FRESH_STARTS)
    yield from _long_work(store, recent)
    believed = store.index.count(Memory, BELIEVED)
    unused = unused_memories(store) if believed >= _MANY_MEMORIES else set()
    if len(unused) >= max(_MANY_MEMORIES, believed / 2):
        yield (
            f"{len(unused):,} of {believed:,} memories have never been shown to an agent; "
            "`gitmem memory tidy` proposes some to merge or retire."
        )
    for skill in store.index.select(Skill, status="retired"):
        if copies_of(store, skill):
            yield f"The retired skill {skill.name} is installed; `gitmem skill install` removes it."


def unused_memories(store: Store) -> set[str]:
    """Return the memories that have had their chance, and that no packet or feedback has named."""
    index = store.index
    sessions = index.select(Session, order=["-created"], limit=_FAIR_SESSIONS)[_FAIR_SESSIONS - 1 :]
    cutoff = max([times.later(times.now(), -_FAIR_SECONDS), *(each.created for each in sessions)])
    old = index.ids(Memory, status=BELIEVED, created=slice("", cutoff))
    if not old:
        return old
    injected = {name for _, name in index.edges("memories")}
    rated = {name for record, name in index.edges("memory") if record.startswith("f-")}
    return old - injected - rated - PacketLog(store.folder).shown()


def _long_work(store: Store, recent: list[Episode]) -> Iterator[str]:
    """Warn of the latest unfinished work that has gone on for long without a goal."""
    index = store.index
    works: dict[str, list[Episode]] = defaultdict(list)
    work_of: dict[str, str] = {}
    for episode in reversed(recent):
        work_of[episode.id] = episode.task or work_of.get(episode.follows, episode.id)
        works[work_of[episode.id]].append(episode)
    wanted = index.ids(Task, id=works, status=UNFINISHED)
    wanted -= {goal.task for goal in index.select(Goal, task=wanted)}
    for name, episodes in reversed(works.items()):
        seconds, steps = sum(map(_seconds, episodes)), sum(each.traces for each in episodes)
        is_long = steps >= _LONG_TRACES or (seconds >= _LONG_SECONDS and steps >= _BUSY_TRACES)
        is_open = name in wanted if episodes[0].task else episodes[-1].outcome != "succeeded"
        if is_long and is_open:
            yield (
                f"{name} has taken {count(steps, 'step')} and {seconds / 3600:.1f} hours "
                "with no goal; `gitmem goal create` gives such work a plan that survives a restart."
            )
            return


def _seconds(episode: Episode) -> float:
    end = datetime.fromisoformat(episode.last_active or episode.created)
    return (end - datetime.fromisoformat(episode.created)).total_seconds()
