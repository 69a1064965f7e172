"""Memories whose cited file is gone, and where its code is now."""

import os
from collections.abc import Iterator, Sequence

from gitmem.memory.citations import Citations
from gitmem.memory.code.places import Place
from gitmem.records.event import in_effect
from gitmem.records.memory import Memory
from gitmem.store.store import Store

_MOST = 40  # each costs a search of the checkout


def new_places(project: Store, cited: Sequence[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Takes and gives (path, memory id). The latest memories are followed first."""
    if not (root := project.repo.location.worktree):
        return
    gone = {path for path in {path for path, _ in cited} if not os.path.exists(root / path)}  # noqa: PTH110
    ids = {name for path, name in cited if path in gone}
    memories = project.index.select(Memory, id=ids) if ids else []
    citations = Citations(project)
    for memory in sorted(memories, key=lambda each: each.created)[-_MOST:]:
        for found in citations.check(memory, in_effect(project.index.events(memory.id))):
            if found.place and Place.parse(found.cite).path in gone:
                yield Place.parse(found.place).path, memory.id
