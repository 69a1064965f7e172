"""Remembering, confirming and retracting."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from gitmem.errors import GitmemError
from gitmem.memory.citations import checked_citation
from gitmem.records.ids import new_id
from gitmem.records.memory import BELIEVED, WITHDRAWN, Memory
from gitmem.records.task import Task
from gitmem.store.store import Store
from gitmem.store.version import check_version

if TYPE_CHECKING:
    from gitmem.store.transaction import Transaction


class Memories:
    def __init__(self, store: Store, active_task: Callable[[], Task | None]) -> None:
        self._store = store
        self._index = store.index
        self._active_task = active_task

    def get(self, memory_id: str) -> Memory:
        return self._index.resolve(Memory, memory_id)

    def remember(
        self,
        text: str,
        *,
        type: str = "fact",
        key: str = "",
        title: str = "",
        tags: Sequence[str] = (),
        cite: Sequence[str] = (),
        supersedes: Sequence[str] = (),
    ) -> Memory:
        """Store a memory, linked to the active task. `cite` takes `PATH` or `PATH:A-B`."""
        citations = tuple(checked_citation(self._store.repo, place) for place in cite)

        def change(tx: Transaction) -> Memory:
            replaced = {old.id: old for old in map(self.get, supersedes)}
            task = self._active_task()
            memory = tx.put(
                Memory(
                    id=new_id(Memory.prefix),
                    text=text,
                    type=type,
                    key=key,
                    title=title,
                    tags=tuple(tags),
                    cite=citations,
                    task=task.id if task else "",
                    supersedes=tuple(replaced),
                )
            )
            for old in replaced.values():
                if old.status not in WITHDRAWN:
                    new = checked(tx, old, replace(old, status="superseded"))
                    tx.put(new, "memory.supersede", reason=f"superseded by {memory.id}")
            return memory

        return self._store.write("memory.remember", change)

    def confirm(
        self, memory_id: str, *, reason: str = "", if_version: int | str | None = None
    ) -> Memory:
        """Vouch for a memory. Confirming again records that it still holds."""

        def change(tx: Transaction) -> Memory:
            memory = self.get(memory_id)
            check_version(memory, if_version)
            _check_may_confirm(tx)
            if memory.status in WITHDRAWN:
                raise GitmemError(
                    f"{memory.id} is {memory.status}.",
                    "If it is true after all, state it again with `gitmem remember`.",
                )
            return tx.put(replace(memory, status="confirmed"), reason=reason, always=True)

        return self._store.write("memory.confirm", change)

    def retract(
        self, memory_id: str, *, reason: str = "", if_version: int | str | None = None
    ) -> Memory:
        def change(tx: Transaction) -> Memory:
            memory = self.get(memory_id)
            check_version(memory, if_version)
            return tx.put(checked(tx, memory, replace(memory, status="retracted")), reason=reason)

        return self._store.write("memory.retract", change)

    def list(
        self,
        *,
        all: bool = False,
        status: Sequence[str] = (),
        type: str | None = None,
        tag: str | None = None,
        key: str | None = None,
        limit: int = 0,
    ) -> Sequence[Memory]:
        """Newest first. Superseded and retracted ones appear only when asked for."""
        statuses = status or (None if all else BELIEVED)
        return self._index.select(
            Memory, status=statuses, type=type, tags=tag, key=key, order=["-created"], limit=limit
        )


def checked(tx: Transaction, old: Memory | None, new: Memory) -> Memory:
    """An agent neither confirms a memory nor overturns a confirmed one."""
    if old and old.status == "confirmed":
        overturned = (old.status, old.text, old.title) != (new.status, new.text, new.title)
        if overturned and tx.actor.name.startswith("agent:"):
            raise GitmemError(
                f"A user confirmed {old.id}, so an agent cannot change or withdraw it.",
                "Record what you found with `gitmem remember`, and tell the user.",
            )
    elif new.status == "confirmed":
        _check_may_confirm(tx)
    return new


def _check_may_confirm(tx: Transaction) -> None:
    if tx.actor.name.startswith("agent:"):
        raise GitmemError(
            f"Only a user can confirm a memory, and this is {tx.actor.name}.",
            "Ask the user to run the command in their own terminal.",
        )
