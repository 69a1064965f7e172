"""`gitmem rewind`: listing the points, choosing one, and returning to it."""

from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from functools import cache
from itertools import islice

from gitmem.checkpoints.checkpoints import warn_of_killed_restore
from gitmem.checkpoints.commit_links import readable
from gitmem.checkpoints.rewind.files import Difference, PresentFiles
from gitmem.checkpoints.rewind.points import SavedPoint, as_last_used, describe_now, saved_points
from gitmem.checkpoints.rewind.refs import PresentRefs
from gitmem.errors import AmbiguousError, NotFoundError
from gitmem.frozen import frozen
from gitmem.git import held_commits, history
from gitmem.git.dirs import POINT_PREFIX
from gitmem.git.program import revision_range
from gitmem.git.restore.destination import Destination
from gitmem.git.restore.restorer import restoring
from gitmem.git.snapshot import Snapshot, SnapshotStore
from gitmem.git.worktree import uncommitted
from gitmem.local.ledger import Ledger, read_lines
from gitmem.local.preferences import read_preferences
from gitmem.records.ids import new_id
from gitmem.store.store import Store
from gitmem.text import times

_LIST_HINT = "`gitmem rewind` lists the points."
NO_POINTS = (
    "One is taken at each prompt to an agent that has gitmem's hooks, "
    "and before its commands that may destroy files."
)


@frozen
class Point:
    """A moment to which the worktree can return, and what returning would change."""

    id: str
    at: str  # when things last stood so, as far as a hook saw
    before: str  # the prompt, a program such as `git reset`, or a rewind
    prompt: str  # that of its turn
    session: str
    worktree: str
    branch: str
    commit: str
    files: dict[str, str]  # bring back, revert, remove or stage, by path
    commits_back: list[str]  # that HEAD gains, each as its short id and subject
    commits_undone: list[str]  # that the branch loses
    branches_back: list[str]  # other than HEAD's
    stashes_back: list[str]
    left_out: dict[str, str]  # what it does not hold, and why

    @property
    def differs(self) -> bool:
        """Return whether it has other files than the present ones, or work that is lost."""
        return bool(self.files or self.commits_back or self.branches_back or self.stashes_back)


@frozen
class Rewound:
    """What a rewind did, or would do."""

    point: Point
    branch: str  # where HEAD is afterwards
    commit: str
    moves_head: bool
    spared: dict[str, str]  # the changed files that stay as they are, and why
    note: str
    applied: bool = False
    undo: str = ""  # the point that undoes it; empty if nothing changed
    conflicts: list[str] = field(default_factory=list)  # only where the point's commit is gone


@frozen
class _Way:
    """The way from the present to one point."""

    saved: SavedPoint
    snapshot: Snapshot
    goal: Destination
    difference: Difference


class Rewind:
    """Lists a worktree's rewind points, and returns to one."""

    def __init__(self, store: Store) -> None:
        self._store, self._repo = store, store.repo
        self._snapshots = SnapshotStore(store.repo)
        self._prompts_of = cache(self._read_prompts)

    def points(self, *, limit: int = 0, every_worktree: bool = False) -> Sequence[Point]:
        """Return this worktree's points, newest first, each with what a rewind to it changes."""
        warn_of_killed_restore(self._store)
        ways = self._ways_to(self._saved(every_worktree=every_worktree))
        return [self._describe(way) for way in islice(ways, limit or None)]

    def preview(self, name: str | None = None) -> Rewound:
        """Return what `to` would do, and change nothing."""
        return self._report(self._choose(name))

    def to(self, name: str | None = None) -> Rewound:
        """Return the files, the index and HEAD to a point, all or none, after a point to undo that.

        `name` is a point's id or a time. Without one, it is the newest point that differs.
        """
        repo = self._repo
        self._store.refuse_if_checked_out()
        warn_of_killed_restore(self._store)
        with restoring(repo, self._snapshots) as restorer:
            way = self._choose(name)
            report = self._report(way)
            undo = describe_now(repo, new_id(POINT_PREFIX), "a rewind", "")
            undo = replace(undo, left_out=uncommitted(repo.git, submodules=False).left_out)

            def hold_commits(_: Snapshot) -> None:
                with self._snapshots.writing():
                    held_commits.hold(repo, undo.commit, undo.commits())

            snapshot = replace(way.snapshot, files=way.difference.work)
            done = restorer.restore(snapshot, way.goal, undo.id, hold_commits, about=undo.encode())
        return replace(report, applied=True, undo=done.undo, conflicts=done.conflicts)

    def _saved(self, *, every_worktree: bool = False) -> list[tuple[SavedPoint, str]]:
        self._repo.require_worktree()
        here = self._repo.location.worktree_name
        points = saved_points(self._repo)
        return [pair for pair in points if every_worktree or pair[0].worktree == here]

    def _choose(self, name: str | None) -> _Way:
        if name is not None:
            return next(self._ways_to([self._named(name.strip())]))
        if not (points := self._saved()):
            raise NotFoundError("This worktree has no rewind points.", NO_POINTS)
        for way in self._ways_to(points):
            if self._describe(way).differs:
                return way
        raise NotFoundError("No point differs from the present files.", _LIST_HINT)

    def _named(self, name: str) -> tuple[SavedPoint, str]:
        """Return the point with this id or, for a time, the last one that was taken by then."""
        try:
            _, moment = times.span_of(name)
        except ValueError as error:
            return self._with_id(name, not_a_time=str(error))
        for point, snapshot_id in self._saved():
            if point.taken <= moment:
                return point, snapshot_id
        raise NotFoundError(f"This worktree has no point as old as {name!r}.", _LIST_HINT)

    def _with_id(self, name: str, *, not_a_time: str) -> tuple[SavedPoint, str]:
        if name.isdecimal():  # as the start of an id, it would name any point but the one meant
            raise NotFoundError(
                f"{not_a_time}.",
                f"Give its unit, or a point's id such as {POINT_PREFIX}-cap8. "
                "On a terminal, `gitmem rewind` alone lets you pick a point by its number.",
            )
        start = f"{POINT_PREFIX}-{name.lower().removeprefix(f'{POINT_PREFIX}-')}"
        every = self._saved(every_worktree=True) if start != f"{POINT_PREFIX}-" else []
        found = [pair for pair in every if pair[0].id.startswith(start)]
        if len(found) > 1:
            raise AmbiguousError(f"{name!r} fits several points.", "Give more of the id.")
        if not found:
            raise NotFoundError(f"{not_a_time}, and no rewind point has that id.", _LIST_HINT)
        return found[0]

    def _ways_to(self, points: list[tuple[SavedPoint, str]]) -> Iterator[_Way]:
        if not points:
            return
        excluded = read_preferences(self._store.folder).exclude
        files, refs = PresentFiles(self._repo, self._snapshots, excluded), PresentRefs(self._repo)
        for saved, snapshot_id in points:
            snapshot = self._snapshots.load(snapshot_id, local=True)
            goal = refs.way_to(saved, snapshot)
            yield _Way(saved, snapshot, goal, files.difference_from(saved, snapshot, goal.commit))

    def _report(self, way: _Way) -> Rewound:
        goal = way.goal
        moves_head = self._repo.location.head() != (goal.branch, goal.commit)
        spared = _readable(way.difference.spared)
        return Rewound(self._describe(way), goal.branch, goal.commit, moves_head, spared, goal.note)

    def _describe(self, way: _Way) -> Point:
        saved, goal = as_last_used(self._repo, way.saved), way.goal
        branch, head = self._repo.location.head()
        own = f"refs/heads/{goal.branch}"
        tip = goal.refs.get(own, (goal.commit,))[0]
        left_behind = [tip] if branch else [tip, head]
        moved = (ref for ref, (_, new) in goal.refs.items() if new and ref != own)
        prompts = self._prompts_of(saved.session) if saved.session else []
        return Point(
            id=saved.id,
            at=saved.taken,
            before=saved.before,
            prompt=next((text for at, text in reversed(prompts) if at <= saved.taken), ""),
            session=saved.session,
            worktree=saved.worktree,
            branch=readable(saved.branch),
            commit=saved.commit,
            files=_readable(way.difference.actions),
            commits_back=self._commits([goal.commit], [tip if goal.branch and tip else head]),
            commits_undone=self._commits(left_behind, [goal.commit]),
            branches_back=[readable(ref.removeprefix("refs/heads/")) for ref in moved],
            stashes_back=[*map(readable, goal.stashes.values())],
            left_out=_readable(saved.left_out),
        )

    def _commits(self, tips: list[str], known: list[str]) -> list[str]:
        """Return the commits that `tips` have and `known` lack."""
        wanted = set(tips) - {"", *known}
        if not wanted:
            return []
        revisions = revision_range(wanted, filter(None, known))
        commits = history.log(self._repo.git, "--stdin", stdin=revisions)
        return [f"{commit.id[:10]} {commit.subject}" for commit in commits]

    def _read_prompts(self, session: str) -> list[tuple[str, str]]:
        """Return the time and text of each of a session's prompts, as the ledger has them now."""
        traces = (line.trace for line in read_lines(Ledger(self._store.folder).path(session)))
        return sorted(
            (trace.at, trace.text) for trace in traces if trace and trace.kind == "prompt"
        )


def _readable(by_path: dict[str, str]) -> dict[str, str]:
    return {readable(path): by_path[path] for path in sorted(by_path)}
