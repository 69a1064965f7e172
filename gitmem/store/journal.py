"""The store's commits, read as a journal."""

import heapq
from math import inf

from gitmem.frozen import frozen
from gitmem.git import history
from gitmem.git.program import Git
from gitmem.store.histories import sides_of
from gitmem.store.store import Store
from gitmem.text import times

_FEW = 50  # commits


@frozen
class JournalEntry:
    """One commit of the store, with what its trailers say."""

    commit: str
    at: str
    subject: str
    op: str  # `git` for a commit that gitmem did not make
    records: list[str]
    actor: str
    identity: str
    session: str
    code: str
    private: bool = False  # whether it is a commit of the private side


def read_journal(store: Store, path: str | None, limit: int) -> list[JournalEntry]:
    """Return both sides' commits, newest first. With `path`, only those that changed that file."""
    logs = [
        [
            (commit.trailer("Gitmem-Time") or times.from_epoch(commit.time), commit, side.private)
            for commit in _latest(side.git, side.tip, path, limit)
        ]
        for side in sides_of(store)
    ]
    merged = heapq.merge(*logs, key=lambda each: each[0], reverse=True)
    return [_entry(commit, private=private) for _, commit, private in merged][: limit or None]


def _latest(git: Git, tip: str, path: str | None, limit: int) -> list[history.Commit]:
    """Return the latest commits, none of them before its child."""
    if not path and 0 < limit <= _FEW:
        # Git walks the whole history to keep that order, which mostly follows from the times.
        found = history.log(git, f"--max-count={limit + _FEW}", tip, "--")
        places = {commit.id: place for place, commit in enumerate(found)}
        is_in_order = all(places.get(p, inf) > places[c.id] for c in found for p in c.parents)
        if is_in_order and (len(found) < limit + _FEW or found[-1].time < found[limit - 1].time):
            return found[:limit]
    scope = ("--full-history", "--simplify-merges", "--", path) if path else ("--",)
    count = f"--max-count={min(limit, 2**31 - 1) or -1}"
    return history.log(git, "--date-order", count, tip, *scope)


def _entry(commit: history.Commit, *, private: bool) -> JournalEntry:
    return JournalEntry(
        commit=commit.id,
        at=times.from_epoch(commit.time),
        subject=commit.subject,
        op=commit.trailer("Gitmem-Op") or "git",
        records=commit.trailers("Gitmem-Record"),
        actor=commit.trailer("Gitmem-Actor") or "user",
        identity=commit.author,
        session=commit.trailer("Gitmem-Session"),
        code=commit.trailer("Gitmem-Code"),
        private=private,
    )
