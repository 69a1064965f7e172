"""The store at a glance. It never touches the network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gitmem.checkpoints.handoffs import Handoffs
from gitmem.checkpoints.own_work.waiting import waiting_work
from gitmem.checkpoints.own_work.work import Work
from gitmem.doctor.capture_checks import check_agents
from gitmem.editing.conflicts import Conflicts
from gitmem.errors import GitmemError
from gitmem.git import history
from gitmem.git.entry import ObjectError
from gitmem.git.remotes import find_remote
from gitmem.installers.git_hooks import LFS_IS_BLOCKED, GitHooks
from gitmem.learn.stats import advice
from gitmem.local.queue import Queue
from gitmem.local.remote_notes import FETCHED, noted_at
from gitmem.records.checkpoint import Checkpoint, Handoff
from gitmem.records.schema import Data
from gitmem.records.task import Task
from gitmem.review.catalog import Catalog
from gitmem.setup.faults import FIX
from gitmem.setup.hook_gaps import check_gaps
from gitmem.store.store import Store
from gitmem.tasks.tasks import Tasks, readiness


@dataclass
class Status:
    """What `gitmem status` shows."""

    branch: str
    commit: str
    store_id: str
    format: int
    actor: str
    counts: dict[str, dict[str, int]]  # by kind, then by status
    ready: int
    active_task: Task | None
    last_checkpoint: Checkpoint | None
    handoffs: list[Handoff]
    claimed: list[Task]
    conflicts: int
    remote: str | None
    ahead: int | None  # commits, as of the last sync; None before the first
    behind: int | None  # fetched and not merged; None if there are none, since more may be waiting
    fetched: str | None  # when the remote was last asked for its records
    warnings: list[str]
    review: str = "off"
    proposals: int = 0  # that are open, as of the last sync
    private: int = 0  # records of which the team has only a part, or nothing
    local: bool = False
    own_work: Sequence[Work] = ()  # waiting from the user's other machines, as last fetched

    def to_json(self) -> Data:
        return vars(self) | {
            "active_task": self.active_task and self.active_task.to_json(),
            "last_checkpoint": self.last_checkpoint and self.last_checkpoint.to_json(),
            "handoffs": [handoff.to_json() for handoff in self.handoffs],
            "own_work": [work.to_json() for work in self.own_work],
            "claimed": [task.to_json() for task in self.claimed],
        }


class Tallies(NamedTuple):
    """The counts that take some work."""

    ready: int
    conflicts: int
    proposals: int


def status(store: Store, tallies: Tallies | None = None) -> Status:
    """Gather the store's counts, the work in hand, the state of the sync and any warnings.

    A caller that has listed what `tallies` counts can pass them in.
    """
    index, repo = store.index, store.repo
    manifest = index.manifest()
    tip = store.tip()
    remote = find_remote(repo)
    theirs = repo.location.read_ref(remote.tracking_ref) if remote else None
    warnings = [f"Unreadable: {problem.message}" for problem in index.problems()]
    try:
        store.refuse_if_checked_out()
    except GitmemError as error:
        warnings.append(f"{error.cause} {error.hint}")
    if not manifest.personal:
        hooks = GitHooks(repo)
        warnings += _git_hook_warnings(hooks)
        warnings += (f"{fault.message} {fault.hint}" for fault in check_gaps(repo, hooks))
    warnings += (f"{fault.message} {fault.hint}" for fault in check_agents(store))
    unfinished = Queue(store.folder).list("dead", "queued")
    if dead := [job for job in unfinished if job.status == "dead"]:
        warnings.append(f"Dead jobs: {len(dead)}; see `gitmem jobs list --status dead`.")
    if failing := [job for job in unfinished if job.status == "queued" and job.attempts]:
        warnings.append(f"The {failing[0].kind} job is failing; see `gitmem jobs list`.")
    if not manifest.personal:
        warnings += advice.warnings(store)
    tallies = tallies or Tallies(
        ready=index.count(Task, **readiness(store)),
        conflicts=len(Conflicts(store).list()),
        proposals=_count_proposals(Catalog(store)),
    )
    return Status(
        branch=repo.location.store_ref.removeprefix("refs/heads/"),
        commit=tip,
        store_id=manifest.store_id,
        format=manifest.format,
        actor=store.actor.name,
        counts=index.counts(),
        ready=tallies.ready,
        active_task=Tasks(store).active(),
        last_checkpoint=next(iter(index.select(Checkpoint, order=["-created"], limit=1)), None),
        handoffs=Handoffs(store).waiting(),
        own_work=waiting_work(store),
        claimed=Tasks(store).claimed(),
        conflicts=tallies.conflicts,
        remote=remote.label if remote else None,
        ahead=history.count(repo.git, f"{theirs}..{tip}") if theirs else None,
        behind=(history.count(repo.git, f"{tip}..{theirs}") or None) if theirs else None,
        fetched=noted_at(store.folder, FETCHED, remote.tracking_ref) if remote else None,
        warnings=warnings,
        review=manifest.review or "off",
        private=index.count_private(),
        local=repo.location.is_local,
        proposals=tallies.proposals,
    )


def _git_hook_warnings(hooks: GitHooks) -> Iterator[str]:
    if missing := hooks.missing():
        yield f"Git hooks are missing ({', '.join(missing)}); `gitmem init` adds them."
    if hooks.blocks_lfs():
        yield f"{LFS_IS_BLOCKED} {FIX}"


def _count_proposals(catalog: Catalog) -> int:
    try:
        return len(catalog.list())
    except ObjectError:  # leaving out the empty ones takes a merge, which a full disk cannot hold
        return len(catalog.tips())
