"""What must hold whenever a task changes, by a command or in the editor."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from gitmem.errors import InvalidError, NotFoundError
from gitmem.records import graph
from gitmem.records.task import Task
from gitmem.work import claims

if TYPE_CHECKING:
    from gitmem.store.transaction import Transaction


def checked(tx: Transaction, old: Task | None, new: Task, token: str | None = None) -> Task:
    """Refuse a change that breaks a rule; otherwise return it with its consequences."""
    _check_edges(tx, new, "after", set(new.after) - set(old.after if old else ()))
    _check_edges(tx, new, "parent", {new.parent} - {"", old.parent if old else ""})
    if old is None:
        return new
    claims.is_mine(tx, old, token)
    if new.status != old.status or new.claim != old.claim:
        claims.check_may_move(tx, old, token)
    if new.status != old.status:
        reopened = old.finished and not new.finished
        claim = new.claim if new.status == "active" and not reopened else None
        new = replace(new, claim=claim, resolution="" if reopened else new.resolution)
    return new


def _check_edges(tx: Transaction, task: Task, field: str, targets: set[str]) -> None:
    index = tx.store.index
    for target in sorted(targets):
        if target != task.id and not index.find(Task, target):
            raise NotFoundError(f"{field}: no task has the id {target}.", "Use a task's full id.")
        edges = (edge for edge in index.edges(field) if edge[0] != task.id)
        if path := graph.route(edges, target, task.id):
            raise InvalidError(
                f"That would make a cycle in `{field}`: {' -> '.join([task.id, *path])}.",
                "Remove one of those links first. Nothing was written.",
            )
