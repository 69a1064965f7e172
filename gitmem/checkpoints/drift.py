"""How this checkout differs from where a checkpoint left the code."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from gitmem.checkpoints import commit_links
from gitmem.errors import GitmemError
from gitmem.git import history
from gitmem.git.snapshot import SnapshotStore
from gitmem.git.worktree import blobs_on_disk, uncommitted
from gitmem.local import receipts
from gitmem.records import codec
from gitmem.records.base import differences
from gitmem.records.checkpoint import Checkpoint, Handoff
from gitmem.records.task import Task
from gitmem.store.store import Store
from gitmem.tasks.edits import transitions

_MAX_COMMITS = 20


@dataclass
class Drift:
    """The differences between this checkout and a checkpoint."""

    branch: str
    commit: str
    # HEAD against the checkpoint's commit: same, ahead, behind, diverged, or missing where that
    # commit is not in this clone. Empty where there is nothing to compare with.
    relation: str = ""
    ahead: int = 0
    behind: int = 0
    landed_as: str = ""  # inferred: the commit here that a squash or rebase made of it
    commits: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    uncommitted: list[str] = field(default_factory=list)
    unrestored: list[str] = field(default_factory=list)  # snapshot files that differ here
    task_fields: list[str] = field(default_factory=list)  # changed since the handoff
    task_changes: list[str] = field(default_factory=list)  # the same, in words
    restorable: bool = False  # the checkpoint has work that is not here, in this or a later form
    elsewhere: str = ""  # where the latest work is and how to send it, if it has not arrived

    @property
    def committed_since(self) -> set[str]:
        """Return the files that commits on top of the checkpoint's have changed."""
        return set(self.files) if self.relation == "ahead" else set()


def measure_drift(
    store: Store,
    task: Task | None,
    checkpoint: Checkpoint | None,
    handoff: Handoff | None,
    changed_later: set[str],
) -> Drift:
    """Compare this checkout with the checkpoint, and the task with what was handed off.

    `changed_later` holds the paths that the task's later commits changed.
    """
    repo = store.repo
    drift = Drift(*repo.location.head())
    if repo.location.worktree:
        receipts.require_own_process_for_submodules(repo)
        drift.uncommitted = [commit_links.readable(path) for path in uncommitted(repo.git).paths()]
    if checkpoint and checkpoint.commit:
        _compare_commits(store, drift, checkpoint.commit)
    if checkpoint and checkpoint.snapshot:
        drift.unrestored = _unrestored(store, checkpoint)
    absent = set(drift.unrestored) - changed_later - set(drift.uncommitted)
    if not task:  # so any later commit may be the one that finished it
        absent -= drift.committed_since
    drift.restorable = bool(absent) or drift.relation in ("behind", "diverged", "missing")
    if task and handoff and handoff.task_etag not in ("", task.etag):
        try:
            frozen = codec.decode_record(Task, task.path, repo.objects.raw(handoff.task_etag))
            drift.task_fields = differences(frozen, task)
            drift.task_changes = list(_in_words(frozen, task, drift.task_fields))
        except GitmemError:  # the frozen version is beyond a shallow clone's history
            drift.task_fields = ["version"]
    return drift


def _in_words(old: Task, new: Task, names: list[str]) -> Iterator[str]:
    for name in ("title", "objective", "priority", "next_action"):
        if name in names:
            before, after = (" ".join(str(getattr(task, name)).split()) for task in (old, new))
            yield f"{name}: {before or '(empty)'} -> {after or '(empty)'}"
    yield from (words for _, words in transitions(old, new))
    yield from (
        f"{c.by}: {' '.join(c.text.split())}" for c in new.comments if c not in old.comments
    )


def _compare_commits(store: Store, drift: Drift, then: str) -> None:
    git = store.repo.git
    head = drift.commit
    if then == head:
        drift.relation = "same"
        return
    is_ancestor = history.is_ancestor(git, then, head)
    if not is_ancestor:
        drift.landed_as = commit_links.landed_as(store, then, head) or ""
        then = drift.landed_as or then
    if not head or not store.repo.objects.has(then):
        drift.relation = "missing"
        return
    drift.ahead = history.count(git, f"{then}..{head}")
    drift.behind = 0 if is_ancestor else history.count(git, f"{head}..{then}")
    if drift.behind:
        drift.relation = "diverged" if drift.ahead else "behind"
    else:
        drift.relation = "ahead" if drift.ahead else "same"
    newer = history.log(git, f"--max-count={_MAX_COMMITS}", f"{then}..{head}", "--")
    drift.commits = [f"{commit.id[:10]} {commit.subject}" for commit in newer]
    changed = git.fields("diff-tree", "-r", "-z", "--name-only", "--no-renames", then, head)
    drift.files = [commit_links.readable(path) for path in changed]


def _unrestored(store: Store, checkpoint: Checkpoint) -> list[str]:
    """Return the snapshot's files that differ from those here."""
    snapshots = SnapshotStore(store.repo)
    if not store.repo.location.worktree or not snapshots.has(checkpoint.snapshot):
        return list(checkpoint.files)
    files = snapshots.load(checkpoint.snapshot).files
    here = blobs_on_disk(store.repo.git, list(files))
    return [
        commit_links.readable(path)
        for path, state in sorted(files.items())
        if here.get(path) != (state.work and state.work.id)
    ]
