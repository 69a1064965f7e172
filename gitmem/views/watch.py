"""A stream of changes that a client can leave and take up again.

A cursor names a commit of each side of the store and a place in the trace index, so it needs no
server state: it holds across a restart of the daemon, and with no daemon at all.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from gitmem.errors import InvalidError
from gitmem.frozen import frozen
from gitmem.git import history
from gitmem.git.dirs import is_object_id
from gitmem.records.kinds import id_at, kind_at
from gitmem.records.schema import Data
from gitmem.sessions.traces import Traces
from gitmem.store.histories import Side, sides_of
from gitmem.store.store import Store
from gitmem.text import times

_CURSOR = r"([0-9a-f]{16})\.([0-9a-f]{6})\.([0-9]{1,15})(?:\.([0-9a-f]{16}))?"


@frozen
class _Cursor:
    commit: str
    generation: str
    turn: int
    private: str  # the private side's commit, if it had one

    def __str__(self) -> str:
        parts = (self.commit[:16], self.generation, str(self.turn), self.private[:16])
        return ".".join(filter(None, parts))

    def commit_on(self, side: Side) -> str:
        return self.private if side.private else self.commit

    def advanced(self, side: Side, commit: str) -> "_Cursor":
        return replace(self, private=commit) if side.private else replace(self, commit=commit)


class Feed:
    """Yields the traces and commits that came after `since`, a cursor or a time, or after now."""

    def __init__(self, current: Callable[[], Store], traces: Traces, since: str | None) -> None:
        self._current, self._traces = current, traces
        self._store = store = current()
        store.require_readable()
        self._earliest = ""  # for traces, which the index does not hold in the order of their times
        if since is None:
            generation, last, _ = traces.since(None)
            self._cursor = _Cursor(store.tip(), generation, last, store.private_tip())
        elif match := re.fullmatch(_CURSOR, since.strip()):
            self._cursor = _Cursor(match[1], match[2], int(match[3]), match[4] or "")
            for side in sides_of(store):
                short = self._cursor.commit_on(side)
                if short and (commit := history.full_id(side.git, short)):
                    self._cursor = self._cursor.advanced(side, commit)
        else:
            self._cursor = self._start_at(since)

    def _start_at(self, time: str) -> _Cursor:
        """Return the cursor that is just before all that has happened since that time."""
        try:
            self._earliest, _ = times.span_of(time)
        except ValueError as error:
            hint = "Give one of those, or a cursor that `gitmem watch` printed."
            raise InvalidError(f"{error}.", hint) from None
        generation, _, _ = self._traces.since(None)
        cursor = _Cursor("", generation, self._traces.turn_before(self._earliest), "")
        for side in sides_of(self._store):
            cursor = cursor.advanced(side, _commit_before(side, self._earliest))
        return cursor

    @property
    def cursor(self) -> str:
        return str(self._cursor)

    def changes(self) -> Iterator[Data]:
        """Yield all that has happened since the cursor, which moves on with each change."""
        yield from self._new_traces()
        self._current()
        for side in reversed(sides_of(self._store)):
            yield from self._new_commits(side)

    def _new_traces(self) -> Iterator[Data]:
        while True:
            generation, last, found = self._traces.since(self._cursor.turn)
            if generation != self._cursor.generation:
                self._cursor = replace(self._cursor, generation=generation, turn=last)
                yield self._event(
                    "reset", reason="The trace index was rebuilt; list the traces again."
                )
                return
            for turn, trace in found:
                self._cursor = replace(self._cursor, turn=turn)
                if trace.at >= self._earliest:
                    yield self._event("trace", at=trace.at, trace=trace.to_json())
            if not found:
                return

    def _new_commits(self, side: Side) -> Iterator[Data]:
        git, objects, tip = side.git, side.objects, side.tip
        start = self._cursor.commit_on(side)
        if tip == start:
            return
        if start and not (is_object_id(start) and objects.has(start)):
            self._cursor = self._cursor.advanced(side, tip)
            yield self._event("reset", reason="The branch was rewritten; list the records again.")
            return
        span = f"{start}..{tip}" if start else tip
        commits = history.log(git, "--first-parent", "--reverse", span, "--")
        # After a sync, the way from the cursor may be through a second parent: then one step.
        first = next(
            (n for n, each in enumerate(commits) if not start or start in each.parents), None
        )
        for commit in history.log(git, "-1", tip, "--") if first is None else commits[first:]:
            before = self._cursor.commit_on(side)
            self._cursor = self._cursor.advanced(side, commit.id)
            if side.private and commit.trailer("Gitmem-Op") == "release":
                continue  # the records that leave here are in the team's commit
            trees = objects.tree_of(before) if before else None, objects.tree_of(commit.id)
            records = [
                {
                    "id": id_at(path),
                    "kind": kind.kind,
                    "change": "updated" if old and new else "created" if new else "deleted",
                }
                for path, old, new in objects.diff(*trees)
                if (kind := kind_at(path))
            ]
            yield self._event(
                "commit",
                at=times.from_epoch(commit.time),
                commit=commit.id,
                subject=commit.subject,
                actor=commit.trailer("Gitmem-Actor") or "user",
                records=records,
                private=side.private,
            )

    def _event(self, type: str, **fields: object) -> Data:
        return {"type": type, "cursor": self.cursor} | fields


def _commit_before(side: Side, moment: str) -> str:
    """Return a side's last commit before that moment, or else the team's first one."""
    listed = side.git.text("rev-list", "--first-parent", "--timestamp", side.tip)
    commit = ""
    for seconds, commit in map(str.split, listed.splitlines()):
        if times.from_epoch(min(int(seconds), history.LAST_SECOND))[:19] < moment[:19]:
            return commit
    return "" if side.private else commit
