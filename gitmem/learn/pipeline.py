"""From a session's traces to its observations, memories, skills and summary."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitmem.index.queries import Index
from gitmem.learn.keeping import Keeper
from gitmem.learn.lesson import Lesson, subject_of
from gitmem.learn.lessons import fixes, repeats, replacements, rules
from gitmem.learn.skills import drafting
from gitmem.learn.story import Story
from gitmem.memory import rules as memory_rules
from gitmem.records.base import Record
from gitmem.records.learned import Observation
from gitmem.records.memory import BELIEVED, Memory
from gitmem.store import rejections

if TYPE_CHECKING:
    from gitmem.store.transaction import Transaction

_MOST_LESSONS = 12  # of one kind in a session


def learn_from(keeper: Keeper, story: Story, *, with_rules: bool) -> None:
    """Doing it again, in any clone, adds nothing."""
    for lesson in _lessons(story, keeper.store.index, with_rules=with_rules):
        keeper.keep(lesson)
    _end_dead_ends(keeper, story)
    drafting.draft_from(keeper, story)


def _lessons(story: Story, index: Index, *, with_rules: bool) -> Iterator[Lesson]:
    history = repeats.history_for(story, index)
    solved = [*fixes.find(story)][:_MOST_LESSONS] + [*replacements.find(story)][:_MOST_LESSONS]
    yield from solved
    yield from repeats.toolchain(story, history)
    explained = {step for lesson in solved for step in lesson.steps}
    yield from [*repeats.dead_ends(story, history, explained)][:_MOST_LESSONS]
    yield from [*rules.find(story)][:_MOST_LESSONS] if with_rules else ()


def _end_dead_ends(keeper: Keeper, story: Story) -> None:
    """A warning that a command keeps failing is wrong once the command has passed."""
    index = keeper.store.index
    passes = {subject_of(step.command.text): step for step in story.steps if step.passed}
    warned = index.select(Observation, type="dead-end", subject=passes)
    ended = {o.memory: passes[o.subject] for o in warned if o.created < passes[o.subject].trace.at}

    def change(tx: Transaction) -> list[Record]:
        return [
            memory_rules.withdraw(
                tx,
                memory,
                "retracted",
                "memory.expire",
                reason="the command has passed since",
                invalidated_by=ended[memory.id].trace.id,
                evidence=(ended[memory.id].evidence,),
            )
            for memory in index.select(Memory, id=ended, status=BELIEVED)
            if not memory_rules.is_protected(tx, memory)
            and not rejections.rejection_of(tx, rejections.mark_of_retraction(memory.id))
        ]

    if ended and index.ids(Memory, id=ended, status=BELIEVED):
        keeper.kept += keeper.write("memory.expire", change)
