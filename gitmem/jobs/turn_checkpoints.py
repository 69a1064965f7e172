"""Which ends of turns and compactions call for a checkpoint, and taking it."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from gitmem.capture.paths import is_inside
from gitmem.checkpoints import autosave
from gitmem.checkpoints.checkpoints import describe
from gitmem.errors import NotFoundError
from gitmem.frozen import frozen
from gitmem.git.repo import Repo
from gitmem.git.snapshot import Snapshot
from gitmem.git.worktree import Uncommitted, uncommitted
from gitmem.local.preferences import read_preferences
from gitmem.records.checkpoint import Checkpoint
from gitmem.records.ids import derived_id
from gitmem.records.session import Episode
from gitmem.records.task import Task
from gitmem.records.trace import Trace
from gitmem.sessions.timeline import Entry, Timeline
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.tasks import claims
from gitmem.text import times

_MAX_AGE = 86400  # seconds, after which the working tree says nothing of that turn
_SLACK = 2  # seconds by which a file's time may trail the hook's


@frozen
class TurnSnapshot:
    """A snapshot taken at a turn's end or a compaction, which waits for its checkpoint."""

    trace: Trace  # the boundary that called for it
    draft: Checkpoint
    snapshot: Snapshot
    hides_paths: bool  # under `share none`, it is stored without its paths

    def checkpoint(self, tx: Transaction, episode: Episode | None) -> Checkpoint:
        """Return the checkpoint to store, linked to the episode and to its task."""
        store = tx.store
        task = store.index.find(Task, episode.task) if episode else None
        task = task or claims.active_task(store, tx.actor, self.trace.worktree)
        made = describe(store, self.draft, self.snapshot, task)
        if self.hides_paths:
            return replace(made, files=(), left_out=())
        return replace(made, episode=episode.id if episode else "")


def take_snapshots(
    store: Store, line: Timeline, new: list[Entry], *, cut_short: bool
) -> list[TurnSnapshot]:
    """Take a snapshot for the latest turn and the latest compaction in `new` that need one.

    Where several waited, the working tree as it is now can stand only for the last of them.
    """
    if not autosave.is_on(store.repo):
        return []
    fresh = {entry.trace.id for entry in new}
    earliest = times.later(times.now(), -_MAX_AGE)
    traces = [entry.trace for entry in line.entries if entry.trace.source == "hook"]
    trees: dict[str, _Worktree | None] = {}
    saved = []
    settled = set()  # the triggers whose latest boundary has its checkpoint
    for place, trace in reversed(list(enumerate(traces))):
        broke_off = cut_short and place == len(traces) - 1
        if trace.kind == "compaction":
            trigger = "compaction"
        elif trace.ends_turn or broke_off:
            trigger = "turn"
        else:
            continue
        if trigger in settled or trace.id not in fresh or trace.at < earliest:
            continue
        draft = Checkpoint(id=derived_id(Checkpoint.prefix, trace.id), trigger=trigger)
        if store.index.find(Checkpoint, draft.id):
            settled.add(trigger)
            continue
        if trace.worktree not in trees:
            repo = worktree_of(store, trace)
            trees[trace.worktree] = _Worktree(store, repo) if repo else None
        tree = trees[trace.worktree]
        if tree and (trigger == "compaction" or tree.changed_in(_turn_ending_at(traces, place))):
            settled.add(trigger)
            hides_paths = "none" in (trace.share, tree.preferences.share)
            saved.append(TurnSnapshot(trace, draft, tree.snapshot, hides_paths))
    return saved[::-1]


def worktree_of(store: Store, trace: Trace) -> Repo | None:
    """Return the worktree in which a trace was captured, or None if it has been removed."""
    wanted = (store.repo.location.common_dir, trace.worktree)

    def folders() -> Iterator[Path]:
        yield Path(trace.root or "/").expanduser()
        yield from store.repo.worktrees()  # asking git, only if it has moved

    for folder in folders():
        try:
            repo = Repo(folder)
            found = repo.location
        except NotFoundError:
            continue
        if found.worktree and (found.common_dir, found.worktree_name) == wanted:
            return repo
    return None


def _turn_ending_at(traces: list[Trace], end: int) -> list[Trace]:
    """Return the traces of the turn that ends at that place, from its first prompt or tool call."""
    start = next((n + 1 for n in reversed(range(end)) if traces[n].ends_turn), 0)
    turn = traces[start : end + 1]
    first_action = next((n for n, trace in enumerate(turn) if trace.kind in ("prompt", "tool")), 0)
    return turn[first_action:]


class _Worktree:
    """One worktree's uncommitted work, which is read and saved at most once."""

    def __init__(self, store: Store, repo: Repo) -> None:
        self._repo = repo
        self._root = repo.require_worktree()
        self._edited: set[str] = set()
        self.preferences = read_preferences(store.folder)

    def changed_in(self, turn: list[Trace]) -> bool:
        """Return whether the turn changed files here, and note those that it edited by name."""
        self._edited = {c.path for trace in turn for c in trace.changes if is_inside(c.path)}
        if self._edited or not any(trace.kind == "tool" for trace in turn):
            return bool(self._edited)
        start, end = (datetime.fromisoformat(trace.at).timestamp() for trace in (turn[0], turn[-1]))
        return autosave.was_touched(self._root, self._changes, start, end + _SLACK)

    @cached_property
    def snapshot(self) -> Snapshot:
        holds_secret = autosave.secret_finder(self._root, self.preferences)
        return autosave.take_snapshot(self._repo, self._changes, self._edited, holds_secret)

    @cached_property
    def _changes(self) -> Uncommitted:
        # git would obey the config of whatever an agent has put in a submodule's place.
        found = uncommitted(self._repo.git, submodules=False)
        return autosave.without_excluded(found, self.preferences)
