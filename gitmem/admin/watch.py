"""A stream of changes that a client can leave and take up again.

A cursor names a commit of the branch and a place in the trace index, so it needs no server
state: it holds across a restart of the daemon, and with no daemon at all.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from gitmem.capture.traces import Traces
from gitmem.errors import InvalidError
from gitmem.git import history
from gitmem.records import times
from gitmem.records.kinds import id_at, kind_at
from gitmem.records.schema import Data
from gitmem.store.store import Store


@dataclass(frozen=True)
class _Cursor:
    commit: str
    generation: str
    turn: int

    def __str__(self) -> str:
        return f"{self.commit[:16]}.{self.generation}.{self.turn}"


class Feed:
    def __init__(self, current: Callable[[], Store], traces: Traces, since: str | None) -> None:
        self._current, self._traces = current, traces
        self._store = store = current()
        store.index.manifest()
        if since is None:
            generation, last, _ = traces.since(None)
            self._cursor = _Cursor(store.tip(), generation, last)
        elif match := re.fullmatch(r"([0-9a-f]{16})\.([0-9a-f]{6})\.([0-9]{1,15})", since.strip()):
            commit = history.full_id(store.repo.git, match[1]) or match[1]
            self._cursor = _Cursor(commit, match[2], int(match[3]))
        else:
            raise InvalidError(
                f"{since!r} is not a cursor.", "Pass one that `gitmem watch` printed."
            )

    @property
    def cursor(self) -> str:
        return str(self._cursor)

    def changes(self) -> Iterator[Data]:
        """All that has happened since the cursor, which moves on with each."""
        yield from self._new_traces()
        self._current()
        yield from self._new_commits()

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
                yield self._event("trace", at=trace.at, trace=trace.to_json())
            if not found:
                return

    def _new_commits(self) -> Iterator[Data]:
        git, objects, tip = self._store.repo.git, self._store.repo.objects, self._store.tip()
        if tip == (start := self._cursor.commit):
            return
        if len(start) < 40 or not objects.has(start):
            self._cursor = replace(self._cursor, commit=tip)
            yield self._event("reset", reason="The branch was rewritten; list the records again.")
            return
        commits = history.log(git, "--first-parent", "--reverse", f"{start}..{tip}", "--")
        # After a sync, the way from the cursor may be through a second parent: then one step.
        first = next((n for n, commit in enumerate(commits) if start in commit.parents), None)
        for commit in history.log(git, "-1", tip, "--") if first is None else commits[first:]:
            trees = objects.tree_of(self._cursor.commit), objects.tree_of(commit.id)
            records = [
                {
                    "id": id_at(path),
                    "kind": kind.kind,
                    "change": "updated" if old and new else "created" if new else "deleted",
                }
                for path, old, new in objects.diff(*trees)
                if (kind := kind_at(path))
            ]
            self._cursor = replace(self._cursor, commit=commit.id)
            yield self._event(
                "commit",
                at=times.from_epoch(commit.time),
                commit=commit.id,
                subject=commit.subject,
                actor=commit.trailer("Gitmem-Actor") or "user",
                records=records,
            )

    def _event(self, type: str, **fields: object) -> Data:
        return {"type": type, "cursor": self.cursor} | fields
