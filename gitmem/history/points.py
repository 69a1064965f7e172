"""A point in the store's history, from a date, one of its commits or a commit of the code."""

import re
from contextlib import suppress
from typing import NamedTuple

from gitmem.errors import GitError, NotFoundError
from gitmem.git import history
from gitmem.records import times, values
from gitmem.records.checkpoint import Checkpoint
from gitmem.store.store import Store

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_AGO = r"([0-9]{1,4}) ?(s|m|h|d|w)(?:ec|econd|in|inute|our|ay|eek)?s?(?: ago)?"


class Point(NamedTuple):
    commit: str
    moment: str


def resolve(store: Store, name: str) -> Point:
    git, tip, name = store.repo.git, store.tip(), name.strip()
    moment = _moment(name)
    commit = None if moment and not name.isalnum() else name and history.full_id(git, name)
    if commit and history.merge_bases(git, commit, [tip]):
        return Point(commit, moment_of(history.log(git, "-1", commit, "--")[0]))
    if commit:
        return _at_code_commit(store, commit)
    if moment:
        return Point(_as_it_stood(store, moment), moment)
    raise NotFoundError(
        f"{name!r} is not a date or a commit here.",
        "Give a time such as 2026-03-01, 2026-03-01T09:30Z or 3d, or a commit of either branch.",
    )


def moment_of(commit: history.Commit) -> str:
    with suppress(ValueError):
        return values.timestamp(commit.trailer("Gitmem-Time"))
    return times.from_epoch(commit.time)


def _moment(name: str) -> str:
    """A day counts to its end, and a second to its own. Times without a zone are UTC."""
    name = {"now": "0s", "today": "0s", "yesterday": times.later(times.now(), -86400)[:10]}.get(
        name.lower(), name
    )
    if ago := re.fullmatch(_AGO, name.lower()):
        return times.later(times.now(), -int(ago[1]) * _UNITS[ago[2]])
    with suppress(ValueError, OverflowError):
        if re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", name):
            length = (
                86400
                if len(name) == 10
                else 0.001
                if "." in name
                else 1
                if re.search(r"[T ]..:..:", name)
                else 60
            )
            return times.later(values.timestamp(name), length - 0.001)
    return ""


def _at_code_commit(store: Store, commit: str) -> Point:
    """When its checkpoint was recorded, which needs no clock; else at its commit time."""
    git = store.repo.git
    for checkpoint in store.index.select(Checkpoint, commit=commit, trigger="commit"):
        if not checkpoint.rewritten_from:
            added = history.log(
                git, "--diff-filter=A", "--no-patch", store.tip(), "--", checkpoint.path
            )
            if added:
                return Point(added[-1].id, checkpoint.created or moment_of(added[-1]))
    moment = times.from_epoch(history.log(git, "-1", commit, "--")[0].time + 0.999)
    return Point(_as_it_stood(store, moment), moment)


def _as_it_stood(store: Store, moment: str) -> str:
    """All that any clone had written by then, whether or not they had synced."""
    git, tip = store.repo.git, store.tip()
    rows = [
        row.split() for row in git.text("rev-list", "--timestamp", "--parents", tip).splitlines()
    ]
    seconds = {row[1]: times.from_epoch(int(row[0]))[:19] for row in rows}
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
            pending += [parent for parent in parents[commit] if parent not in seen]
            seen.update(parents[commit])
    heads = sorted(git.text("merge-base", "--independent", *heads).split())
    return _joined(store, heads)


def _joined(store: Store, heads: list[str]) -> str:
    """A merge that no ref names, and that git collects in time."""
    joined = heads[0]
    for head in heads[1:]:
        from gitmem.sync.trees import TreeMerge

        objects = store.repo.objects
        try:
            tree = objects.write_tree(
                objects.tree_of(joined), TreeMerge(store.repo).changes(joined, head)
            )
            message = "A view of the past\n\nGitmem-Clone: none\n"
            joined = objects.write_commit(
                tree, [joined, head], message, ("gitmem", "gitmem@localhost")
            )
        except GitError:
            store.notify(
                "The git folder is read-only, so work that was not synced by then is left out."
            )
    return joined
