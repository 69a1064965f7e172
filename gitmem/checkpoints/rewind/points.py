"""What a point holds beside its snapshot, and the points that this clone has."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, field, replace
from pathlib import Path
from typing import Self

from gitmem.checkpoints.rewind.last_point import reuse_folder
from gitmem.errors import GitError
from gitmem.frozen import frozen
from gitmem.git import dirs, held_commits, history
from gitmem.git.dirs import POINT_PREFIX
from gitmem.git.repo import Repo
from gitmem.git.snapshot import ABOUT
from gitmem.text import times

_BRANCHES = "refs/heads/"
_TYPES = {"branches": dict, "stashes": dict, "left_out": dict, "excluded": list}  # or else str
_ALWAYS_KEPT = 20  # the latest, however old


@frozen
class SavedPoint:
    """A point as it is stored, in its snapshot. It has no prompt: that stays in the ledger."""

    id: str
    taken: str
    before: str  # the prompt, the turn ended, a program such as `git reset`, or a rewind
    session: str
    worktree: str
    branch: str
    commit: str
    operation: str = ""  # git's unfinished one, such as a rebase
    branches: dict[str, str] = field(default_factory=dict)  # every local one's commit
    stashes: dict[str, str] = field(default_factory=dict)  # messages by commit, oldest first
    left_out: dict[str, str] = field(default_factory=dict)  # why, by path
    excluded: list[str] = field(default_factory=list)  # the patterns of `capture.exclude`

    def encode(self) -> bytes:
        return json.dumps(asdict(self), ensure_ascii=False).encode(errors="surrogateescape")

    @classmethod
    def decode(cls, data: bytes) -> Self:
        """Read a point. It raises ValueError or TypeError if that is not one."""
        point = cls(**json.loads(data.decode(errors="surrogateescape")))
        texts: list[str] = []
        for name, value in vars(point).items():
            if not isinstance(value, _TYPES.get(name, str)):
                raise TypeError(name)
            if isinstance(value, dict):
                texts += value.values()
            texts += [value] if isinstance(value, str) else value
        if b"\0" in os.fsencode("".join(texts)) or not all(map(dirs.is_object_id, point.commits())):
            raise ValueError("git would take no such name")
        return point

    def commits(self) -> set[str]:
        return {self.commit, *self.branches.values(), *self.stashes} - {""}


def describe_now(repo: Repo, point_id: str, before: str, session: str) -> SavedPoint:
    """Return a point with HEAD, the branches and the stash as they are now."""
    location = repo.location
    branch, commit = location.head()
    return SavedPoint(
        *(point_id, times.now(), before, session, location.worktree_name, branch, commit),
        operation=location.operation_in_progress(),
        branches=branches_of(repo),
        stashes=stashes_of(repo),
    )


def branches_of(repo: Repo) -> dict[str, str]:
    """Return the commit of each of the code's local branches, by its name."""
    refs = history.list_refs(repo.git, _BRANCHES)
    named = {ref.removeprefix(_BRANCHES): commit for ref, commit in refs.items()}
    return {name: commit for name, commit in named.items() if not name.startswith("gitmem/")}


def stashes_of(repo: Repo) -> dict[str, str]:
    """Return the message of each entry of the stash, by its commit, oldest first."""
    return dict(repo.location.reflog("refs/stash"))


def saved_points(repo: Repo) -> list[tuple[SavedPoint, str]]:
    """Return every worktree's points, newest first, each with its snapshot's commit."""
    return sorted(_readable_points(repo), key=lambda pair: pair[0].taken, reverse=True)


def as_last_used(repo: Repo, point: SavedPoint) -> SavedPoint:
    """Return the point with the time and cause of the last occasion that found it unchanged."""
    with suppress(ValueError):
        noted = dirs.read_text(reuse_folder(repo.location.state_dir), point.id)
        seconds, session, before = noted.split(" ", 2)
        moment = times.from_epoch(float(seconds))
        return replace(point, taken=moment, session=session, before=before)
    return point


def expire_points(repo: Repo, cutoff: float) -> list[str]:
    """Return the refs of the points that are too old, and let go of the commits only they need."""
    with repo.private.writing():
        points = [point for point, _ in saved_points(repo)]
        limit = times.from_epoch(cutoff)
        old = {p.id for p in points[_ALWAYS_KEPT:] if as_last_used(repo, p).taken < limit}
        kept = {point.id: point for point in points if point.id not in old}
        held_commits.keep_only(repo, {c for point in kept.values() for c in point.commits()})
        for file in Path(reuse_folder(repo.location.state_dir)).glob("*"):
            if file.stem not in kept:
                file.unlink(missing_ok=True)
    return [dirs.LOCAL_REFS + name for name in old]


def _readable_points(repo: Repo) -> Iterator[tuple[SavedPoint, str]]:
    private = repo.private
    for ref, snapshot_id in private.refs().items():
        if not ref.startswith(f"{dirs.LOCAL_REFS}{POINT_PREFIX}-"):
            continue
        objects = private.objects
        with suppress(GitError, ValueError, TypeError, RecursionError):  # it must hide no other
            entry = objects.entry(objects.tree_of(snapshot_id), ABOUT)
            yield SavedPoint.decode(objects.read(entry.id) if entry else b""), snapshot_id
