"""Where the code stood at some moment, and the handoffs that freeze such a moment."""

from collections.abc import Iterable

from gitmem.records import values
from gitmem.records.base import Record, status_field
from gitmem.records.schema import Merge, declared, spec

_LINES = values.set_of(values.line)


@declared
class Checkpoint(Record):
    """The state of the code at one moment: its commit, and any snapshot of uncommitted work."""

    kind = "checkpoint"
    prefix = "c"
    folder = "checkpoints"

    title: str = spec(values.line, search="title", private=True)
    status: str = status_field("recorded")
    # commit, manual, handoff, restore, turn (the end of an agent's) or compaction
    trigger: str = spec(values.line, "manual", indexed=True)
    task: str = spec(values.record_id, indexed=True, refers=True)
    episode: str = spec(values.record_id, indexed=True)
    # Counts up within a task, so that a skewed clock cannot reorder its checkpoints.
    sequence: int = spec(values.number(), 0, merge=Merge.HIGHEST, indexed=True)
    commit: str = spec(values.object_id, indexed=True)
    rewritten_from: tuple[str, ...] = spec(
        values.set_of(values.object_id), (), merge=Merge.SET, indexed=True
    )
    branch: str = spec(values.line, private=True)
    parent_commit: str = spec(values.object_id)
    patch_ids: tuple[str, ...] = spec(_LINES, (), merge=Merge.SET, indexed=True)
    # `<abbreviated blob id> <path>` for each file that the commit changed.
    changes: tuple[str, ...] = spec(_LINES, (), merge=Merge.SET, indexed=True, private=True)
    snapshot: str = spec(values.object_id)
    files: tuple[str, ...] = spec(_LINES, (), merge=Merge.SET, search="text", private=True)
    left_out: tuple[str, ...] = spec(_LINES, (), merge=Merge.SET, private=True)
    note: str = spec(values.prose, merge=Merge.TEXT, search="text", body=True)

    @property
    def changed_paths(self) -> set[str]:
        return paths_in(self.changes)


def paths_in(changes: Iterable[str]) -> set[str]:
    """Return the paths in a checkpoint's `changes`, each of which starts with a blob's id."""
    return {change.partition(" ")[2] for change in changes}


@declared
class Handoff(Record):
    """A task passed to another agent or person, with the checkpoint to continue from."""

    kind = "handoff"
    prefix = "h"
    folder = "handoffs"

    title: str = spec(values.line, search="title")
    status: str = status_field(
        "open", "declined", "accepted", "returned", "superseded", merge=Merge.HIGHEST
    )
    to: str = spec(values.line, required=True, search="assignee")
    task: str = spec(values.record_id, required=True, indexed=True, refers=True)
    previous: str = spec(values.record_id, tolerant=True)  # the task's handoff before this one
    returns: str = spec(values.record_id, tolerant=True)  # the one that it hands back
    answered_by: str = spec(values.line, merge=Merge.HIGHEST, tolerant=True)
    answer: str = spec(values.prose, merge=Merge.HIGHEST, search="text", tolerant=True)
    task_version: int = spec(values.number(1), 1, indexed=True)
    task_etag: str = spec(values.object_id)
    checkpoint: str = spec(values.record_id, indexed=True, refers=True)
    snapshot: str = spec(values.object_id)
    # When a sync took the snapshot off the remote. No clone sends it after that.
    expired: str = spec(values.timestamp, merge=Merge.HIGHEST, tolerant=True)
    commits: tuple[str, ...] = spec(_LINES, (), merge=Merge.SET)
    files: tuple[str, ...] = spec(_LINES, (), merge=Merge.SET)
    next_action: str = spec(values.prose, search="text")
    note: str = spec(values.prose, merge=Merge.TEXT, search="text", body=True)
