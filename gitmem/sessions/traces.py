"""Reading traces, whole or through one of the four views."""

import json
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from gitmem.errors import InvalidError, NotFoundError
from gitmem.local.ledger import read_lines
from gitmem.records.schema import Data
from gitmem.records.trace import PREFIX, VIEWS, Trace
from gitmem.sessions.sessions import Episodes, Sessions
from gitmem.sessions.trace_index import TraceIndex
from gitmem.store.store import Store

_SELECT = "SELECT file, offset, session, episode, exit_code, status, subagent, number, turn, id"


class FileChange(NamedTuple):
    """A row of `file_changes`. One call can change several files."""

    path: str
    action: str
    trace: Trace

    def to_json(self) -> Data:
        return self.trace.to_json() | {"path": self.path, "action": self.action}


class Traces:
    """The traces in this clone's ledger."""

    def __init__(self, store: Store, index: TraceIndex) -> None:
        self._store, self._index = store, index

    def get(self, trace_id: str) -> Trace:
        """Return a trace by its id, or a unique prefix of that."""
        name = trace_id.strip().lower()
        start = name if "-" in name else f"{PREFIX}-{name}"
        sql = f"{_SELECT} FROM everything WHERE id >= ? AND id < ? LIMIT 2"
        found = [t for _, t, _ in self._load(self._index.query(sql, (start, f"{start}~")))]
        if len(found) > 1:
            raise NotFoundError(f"{trace_id!r} fits several traces.", "Give more of the id.")
        if not found:
            raise NotFoundError(
                f"No trace here has the id {trace_id!r}.",
                "Traces stay in the clone that captured them, until `traces.retention` is up.",
            )
        return found[0]

    def since(self, turn: int | None) -> tuple[str, int, Sequence[tuple[int, Trace]]]:
        """Return the index's generation, its last turn, and the traces that came after `turn`."""
        sql = "SELECT generation, (SELECT ifnull(max(turn), 0) FROM traces) FROM meta"
        generation, last = self._index.query(sql)[0]
        sql = f"{_SELECT} FROM everything WHERE turn > ? AND turn <= ? ORDER BY turn LIMIT 1000"
        rows = self._index.query(sql, (last if turn is None else turn, last), fresh=False)
        return generation, last, [(place, trace) for place, trace, _ in self._load(rows)]

    def turn_before(self, moment: str) -> int:
        """Return the last turn of the index that comes before every trace since that moment."""
        first = "SELECT min(turn) FROM traces WHERE at >= ?"
        sql = f"SELECT coalesce(({first}) - 1, (SELECT max(turn) FROM traces), 0)"
        return int(self._index.query(sql, (moment,))[0][0])

    def named(self, ids: Collection[str]) -> dict[str, Trace]:
        """Return, by id, those of these traces that are here."""
        sql = f"{_SELECT} FROM everything WHERE id IN (SELECT value FROM json_each(?))"
        rows = self._index.query(sql, (json.dumps([*ids]),))
        return {trace.id: trace for _, trace, _ in self._load(rows)}

    def list(
        self,
        view: str | None = None,
        *,
        session: str | None = None,
        episode: str | None = None,
        failed: bool = False,
        limit: int = 0,
    ) -> Sequence[Trace | FileChange]:
        """Return traces in the order in which they happened. `limit` keeps the latest."""
        if view is not None and view not in VIEWS:
            raise InvalidError(f"{view!r} is not a view.", f"Use one of {', '.join(VIEWS)}.")
        self._store.require_readable()
        where: dict[str, str] = {}
        if episode:
            episodes = Episodes(self._store, self._index)
            where["session"], where["episode"] = episodes.session_and_id(episode)
        if session:
            where["session"] = Sessions(self._store, self._index).get(session).id
        if failed:
            where["status"] = "error"
        tests = " AND ".join([f"{name} = ?" for name, value in where.items() if value] or ["1"])
        sql = (
            f"{_SELECT} FROM {view or 'everything'} WHERE {tests}"
            " ORDER BY at DESC, place DESC, number DESC LIMIT ?"
        )
        rows = self._index.query(sql, (*filter(None, where.values()), min(limit, 2**62) or -1))
        return [
            trace if number is None else FileChange(*trace.changes[number], trace)
            for _, trace, number in self._load(rows[::-1])
        ]

    def _load(self, rows: Sequence[Any]) -> Sequence[tuple[int, Trace, int | None]]:
        found = []
        for file, offset, session, episode, code, status, subagent, number, turn, wanted in rows:
            line = next(read_lines(f"{self._index.ledger.folder}/{file}", offset), None)
            if line and line.trace and line.trace.id == wanted:  # else it has just expired
                trace = line.trace._replace(
                    session=session,
                    episode=episode,
                    exit_code=code,
                    status=status,
                    subagent=subagent,
                )
                found.append((turn, trace, number))
        return found
