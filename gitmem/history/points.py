"""A point in the store's history, from a date, one of its commits or a commit of the code."""

from contextlib import suppress
from functools import partial, reduce
from typing import NamedTuple

from gitmem.errors import GitError, InvalidError, NotFoundError
from gitmem.git import history
from gitmem.history.changes import Change, changes_between
from gitmem.records import values
from gitmem.records.checkpoint import Checkpoint
from gitmem.store.store import Store
from gitmem.store.tree_merge import TreeMerge
from gitmem.text import times


class Point(NamedTuple):
    """A commit of the store, and the time that it stands for."""

    commit: str
    moment: str


def resolve(store: Store, name: str) -> Point:
    """Return the point that a time, a commit of the store or a commit of the code names."""
    git, tip, name = store.repo.git, store.tip(), name.strip()
    moment, fault = "", ""
    try:
        _, moment = times.span_of(name)
    except ValueError as error:
        fault = str(error)
    may_be_commit = name.isalnum() if moment else bool(name)  # `1234d` may be either
    commit = history.full_id(git, name) if may_be_commit else None
    if commit and history.merge_bases(git, commit, [tip]):
        return Point(commit, moment_of(history.log(git, "-1", commit, "--")[0]))
    if commit:
        return _at_code_commit(store, commit)
    if moment:
        return Point(_commit_as_of(store, moment), moment)
    raise NotFoundError(f"{fault}.", "Give one of those, or a commit of either branch.")


def private_at(store: Store, moment: str) -> str:
    """Return the private side's commit at that time, or an empty string if it had none."""
    if not (tip := store.private_tip()):
        return ""
    until = f"--until={times.later(moment, 1)[:19]}Z"  # git's times have only seconds
    latest = history.log(store.repo.private.git, until, "--max-count=50", tip, "--")
    return next((commit.id for commit in latest if moment_of(commit) <= moment), "")


def difference(store: Store, start: str | None, end: str | None) -> list[Change]:
    """Return the changes between two points that a user has named.

    With no end, they go up to now. With no start, they are those of the last commit alone.
    """
    store.require_readable()
    last = store.tip() if end is None else resolve(store, end).commit
    if start is None:
        return changes_between(store, next(iter(store.repo.objects.parents(last)), None), last)
    return changes_between(store, resolve(store, start).commit, last)


def period_of(since: str, until: str) -> tuple[str, str]:
    """Return both ends of a period as timestamps, with an empty string for an open end.

    A named day or minute counts whole.
    """
    try:
        start = times.span_of(since)[0] if since else ""
        end = times.span_of(until)[1] if until else ""
    except ValueError as error:
        raise InvalidError(f"{error}.") from None
    if end and start > end:
        raise InvalidError("The period ends before it begins.", "Swap --since and --until.")
    return start, end


def moment_of(commit: history.Commit) -> str:
    """Return when a commit of the store was made.

    Its trailer is finer than git's time, and is used unless a forge has copied it into a later
    commit.
    """
    with suppress(ValueError):
        moment = values.timestamp(commit.trailer("Gitmem-Time"))
        if moment > times.from_epoch(commit.time - 60):
            return moment
    return times.from_epoch(commit.time)


def _at_code_commit(store: Store, commit: str) -> Point:
    """Return the point at which the commit's checkpoint was recorded, which needs no clock.

    Without a checkpoint, go by the commit's time.
    """
    git = store.repo.git
    for checkpoint in store.index.select(Checkpoint, commit=commit, trigger="commit"):
        if not checkpoint.rewritten_from:
            added = history.log(
                git, "--diff-filter=A", "--no-patch", store.tip(), "--", checkpoint.path
            )
            if added and added[-1].trailer("Gitmem-Op") != "release":  # which comes later
                return Point(added[-1].id, checkpoint.created or moment_of(added[-1]))
            if checkpoint.created:
                return Point(_commit_as_of(store, checkpoint.created), checkpoint.created)
    moment = times.from_epoch(history.log(git, "-1", commit, "--")[0].time + 0.999)
    return Point(_commit_as_of(store, moment), moment)


def _commit_as_of(store: Store, moment: str) -> str:
    """Return a commit with all that any clone had written by then, synced or not."""
    git, tip = store.repo.git, store.tip()
    rows = [
        row.split() for row in git.text("rev-list", "--timestamp", "--parents", tip).splitlines()
    ]
    seconds = {row[1]: times.from_epoch(min(int(row[0]), history.LAST_SECOND))[:19] for row in rows}
    parents = {row[1]: row[2:] for row in rows}
    heads, pending, seen = [], [tip], {tip}
    while pending:
        commit = pending.pop()
        is_before = seconds[commit] < moment[:19] or not parents[commit]
        if seconds[commit] == moment[:19] and not is_before:
            is_before = moment_of(history.log(git, "-1", commit, "--")[0]) <= moment
        if is_before:
            heads.append(commit)
        else:
            # What a review merged was not believed before that, whenever it was written.
            earlier = parents[commit]
            if earlier[1:] and b"\nGitmem-Op: sync.merge\n" not in store.repo.objects.raw(commit):
                earlier = earlier[:1]
            pending += [parent for parent in earlier if parent not in seen]
            seen.update(earlier)
    heads = sorted(git.text("merge-base", "--independent", *heads).split())
    return _merge_all(store, heads)


def scratch_merge(store: Store, ours: str, theirs: str) -> str:
    """Merge two commits of the store into a scratch commit that no ref names."""
    objects = store.repo.objects
    tree = objects.write_tree(objects.tree_of(ours), TreeMerge(store.repo).changes(ours, theirs))
    return objects.scratch_commit(tree, [ours, theirs])


def scratch_graft(store: Store, commit: str, seen: str) -> str:
    """Return a scratch commit with the files of `commit`, and `seen` as a second parent."""
    return store.repo.objects.scratch_commit(store.repo.objects.tree_of(commit), [commit, seen])


def _merge_all(store: Store, heads: list[str]) -> str:
    try:
        return reduce(partial(scratch_merge, store), heads)
    except GitError:
        store.notify(
            "The git folder is read-only, so work that was not synced by then is left out."
        )
        return heads[0]
