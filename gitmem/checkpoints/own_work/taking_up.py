"""Restoring work from another machine, and noting that it carries on here."""

from dataclasses import dataclass, field

from gitmem.checkpoints.checkpoints import Checkpoints
from gitmem.checkpoints.own_work import conversation, transcripts
from gitmem.checkpoints.own_work.contents import COMMITS
from gitmem.checkpoints.own_work.local_changes import LocalChanges
from gitmem.checkpoints.own_work.notes import Taken, WorktreeNotes, changing_notes
from gitmem.checkpoints.own_work.work import (
    CONVERSATION,
    TAKEN_REFS,
    Common,
    Work,
    id_here,
    key_of,
    read_part,
)
from gitmem.errors import NotFoundError
from gitmem.git.restore import Restored, killed_restore
from gitmem.git.restore.destination import obtain
from gitmem.git.snapshot import Snapshot
from gitmem.local import following
from gitmem.records.checkpoint import Checkpoint
from gitmem.store.store import Store
from gitmem.text import times


@dataclass
class TakenUp:
    """What taking up some work did."""

    restored: Restored
    clashes: list[str] = field(default_factory=list)  # paths that were changed here too
    command: str = ""  # continues its conversation, where its agent can


def take_up(store: Store, work: Work) -> TakenUp:
    """Bring the work's commits and files here, merged with local changes, and its conversation."""
    repo, checkpoints = store.repo, Checkpoints(store)
    repo.require_worktree()
    snapshot = checkpoints.snapshots.load(work.snapshot)
    _require_commit(store, work, snapshot)
    _undo_killed_restore(store, checkpoints)
    with changing_notes(store) as notes:
        own = notes.of(store)
        merge = LocalChanges(repo, checkpoints.snapshots, snapshot, _last_common(store, work, own))
        left_out = tuple(work.left_out)
        point = Checkpoint(
            id=work.id, commit=work.commit, snapshot=work.snapshot, left_out=left_out
        )
        restored = checkpoints.restore_snapshot(
            point, merge.merged(), carried_on=merge.unchanged_since_common()
        )
        repo.private.set_ref(TAKEN_REFS + work.id, work.snapshot)
        run, command = _write_conversation(store, work)
        notes.answered[work.id] = work.version
        known = own.common.get(work.id)
        if own.taken and own.taken.id == work.id and known and known.version == work.version:
            own.taken.run = run  # it was here already
        else:
            own.taken = Taken(work.id, times.now(), restored.undo, run)
            own.common = _with_this_one(own.common, work, snapshot)
    following.mark_due(store.folder)
    return TakenUp(restored, sorted(merge.conflicts), command)


def _require_commit(store: Store, work: Work, snapshot: Snapshot) -> None:
    if not snapshot.commit or obtain(store.repo, snapshot):
        return
    why = next((f" It left out {each}." for each in work.left_out if each.startswith(COMMITS)), "")
    raise NotFoundError(
        f"The work of {work.place} builds on the commit {snapshot.commit[:10]}, which is "
        f"neither here nor on the code's remote.{why}",
        f"Push that commit on {work.machine}, and try again. Nothing was changed.",
    )


def _undo_killed_restore(store: Store, checkpoints: Checkpoints) -> None:
    """Put back the files that one had half replaced, or they would be merged as local changes."""
    killed = store.index.find(Checkpoint, killed_restore(store.repo.location))
    if killed and (saved := checkpoints.restore(killed.id).undo):
        store.notify(f"This one starts again. {saved} has the files as they were until now.")


def _last_common(store: Store, work: Work, own: WorktreeNotes) -> Common | None:
    """Return the latest state that this worktree and the sender's have both had."""
    known = filter(None, (work.common.get(id_here(store)), own.common.get(work.id)))
    return max(known, key=lambda each: each.passes, default=None)


def _with_this_one(known: dict[str, Common], work: Work, snapshot: Snapshot) -> dict[str, Common]:
    """Return the latest common state with each worktree that the work has been in."""
    earlier = sorted([*known.items(), *work.common.items()], key=lambda pair: pair[1].passes)
    passes = earlier[-1][1].passes + 1 if earlier else 1
    files = {key_of(path): s.work.id if s.work else "" for path, s in snapshot.files.items()}
    return dict(earlier) | {work.id: Common(work.version, passes, files)}


def _write_conversation(store: Store, work: Work) -> tuple[str, str]:
    """Give the conversation to its agent, and return its id there and the command to go on."""
    root = store.repo.require_worktree()
    turns = conversation.read(read_part(store.repo.private, work.snapshot, CONVERSATION), root)
    try:
        return transcripts.write(work.agent, turns, root)
    except OSError as error:  # as in an agent's sandbox; the files are what matters
        store.notify(f"The conversation could not be written for {work.agent}: {error.strerror}.")
        return "", ""
