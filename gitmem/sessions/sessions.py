"""Sessions and episodes as this clone sees them.

The branch has what every clone has shared. For work captured here, the ledger has more: the turn
that is under way, and all that the `share` setting holds back.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from gitmem.capture.secrets import TraceRedactor
from gitmem.errors import GitmemError, InvalidError, NotFoundError
from gitmem.git.ids import SHA1, blob_id
from gitmem.index.needs import Needs
from gitmem.index.tables import data_without
from gitmem.local.preferences import read_preferences
from gitmem.local.unlearned import Unlearned
from gitmem.records import values
from gitmem.records.ids import ID_PATTERN, new_id
from gitmem.records.session import BULKY, OUTCOMES, Episode, Session, main_episode
from gitmem.records.task import Task
from gitmem.records.trace import PREFIX, Trace
from gitmem.sessions.behind import Sought, episodes_behind
from gitmem.sessions.episode_records import LinkClues
from gitmem.sessions.links import Linker, merged_session
from gitmem.sessions.trace_index import TraceIndex
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.version import check_version
from gitmem.store.write import transact
from gitmem.text import times

R = TypeVar("R", Session, Episode)
_Derived = tuple[R, LinkClues]  # from the ledger
_NO_CLUES = LinkClues("", "", "", "", [])  # as a session has
_NEWEST = ["-created"]


class Brief(NamedTuple):
    """What a list of sessions is ordered and filtered by."""

    id: str
    created: str
    last_active: str
    agent: str
    branch: str


class Outcome(NamedTuple):
    """How an episode went, with what statistics count it by."""

    session: str
    created: str
    actor: str
    outcome: str


class Sessions:
    """The sessions on the branch, joined with those in this clone's ledger."""

    def __init__(self, store: Store, index: TraceIndex) -> None:
        self._store, self._index = store, index

    def get(self, name: str) -> Session:
        """Return a session by its id, a unique prefix of that, or the agent's own id for it."""
        return self._view(*_find_by_name(self._store, self._index, Session, name))[0]

    def agent_of(self, name: str) -> str:
        """Return the agent of the session that `get` would, without reading its episodes."""
        return _unjoined(self._store, self._index, Session, name).agent

    def list(self, *, agent: str | None = None, limit: int = 0) -> Sequence[Session]:
        """Return the sessions, newest first."""
        stored = self._store.index.select(Session, agent=agent, order=_NEWEST, limit=limit)
        rows = _rows(
            self._index,
            Session,
            "ifnull(?, json_extract(data, '$.agent')) = json_extract(data, '$.agent')",
            (agent,),
            limit,
        )
        return _newest(self._view(stored, rows), limit)

    def briefs(self) -> Sequence[Brief]:
        """Return a few facts of every session, newest first, without loading the records."""
        fields = ", ".join(
            f"ifnull(json_extract(data, '$.{name}'), '')" for name in Brief._fields[1:]
        )
        sql = f"SELECT id, {fields} FROM {{}} WHERE kind = 'session'"
        rows = self._store.index.database.query(sql.format("records"))
        rows += self._index.query(sql.format("digests"))
        found = {row[0]: Brief(*row) for row in rows}
        return sorted(found.values(), key=lambda each: (each.created, each.id), reverse=True)

    def ids(self) -> Sequence[str]:
        """Return the id of every session, in the order of `briefs`. No record is read."""
        sql = "SELECT id, ifnull(created, '') FROM {} WHERE kind = 'session'"
        created = dict(self._store.index.database.query(sql.format("records")))
        created.update(self._index.query(sql.format("digests")))
        return [
            name for _, name in sorted(zip(created.values(), created, strict=True), reverse=True)
        ]

    def agents(self) -> Sequence[str]:
        """Return the name of each agent that has had a session."""
        sql = "SELECT DISTINCT {} FROM {} WHERE kind = 'session'"
        stored = self._store.index.scan(sql.format("agent", "records"), list)
        # Only a teammate's session has another actor, and so has to be read.
        agent = "iif(actor GLOB 'agent:*', substr(actor, 7), json_extract(data, '$.agent'))"
        rows = (*stored, *self._index.query(sql.format(agent, "digests")))
        return sorted({name for (name,) in rows if name})

    def with_outcomes(self, ids: Sequence[str]) -> Sequence[tuple[Session, Sequence[str]]]:
        """Return these sessions in this order, each with its episodes' outcomes, oldest first."""
        rows = _rows_named(self._index, Session, ids)
        episodes = self._episodes_of(ids)
        found = self._view(self._store.index.select(Session, id=ids), rows, episodes)
        in_order = sorted(found, key=lambda each: ids.index(each.id))
        return [(each, [episode.outcome for episode in episodes[each.id]]) for each in in_order]

    def _episodes_of(self, ids: Sequence[str]) -> Mapping[str, Sequence[Episode]]:
        """Return each session's episodes, oldest first, without their commands or their links."""
        among = "session IN (SELECT value FROM json_each(?))"
        sql = f"SELECT {data_without(BULKY)} FROM digests WHERE +kind = 'episode' AND {among}"
        found = {e.id: e for e in self._store.index.select(Episode, session=ids, without=BULKY)}
        for local, _ in self._index.build(
            partial(_derived, Episode), sql, json.dumps(ids), fresh=False
        ):
            stored = found.get(local.id, local)
            found[local.id] = replace(local, override=stored.override or local.override)
        episodes = defaultdict(list)
        for episode in sorted(found.values(), key=lambda each: each.created):
            episodes[episode.session].append(episode)
        return episodes

    def _view(
        self,
        stored: Sequence[Session],
        rows: Sequence[_Derived[Session]],
        episodes: Mapping[str, Sequence[Episode]] | None = None,
    ) -> Sequence[Session]:
        derived = [session for session, _ in rows]
        ids = [session.id for session in derived]
        found = {s.id: s for s in (*stored, *self._store.index.select(Session, id=ids))}
        episodes = episodes or self._episodes_of(ids)
        for session in derived:
            own = episodes[session.id]
            view = merged_session(session, found.get(session.id), own)
            if own:
                view = replace(view, title=main_episode(own).title)
            if not session.created_by.startswith("agent:"):  # imported as a teammate's
                view = replace(view, title=f"{session.created_by}: {view.title}")
            found[session.id] = _with_etag(view)
        return [*found.values()]


class Episodes:
    """The episodes on the branch, joined with those in this clone's ledger."""

    def __init__(self, store: Store, index: TraceIndex) -> None:
        self._store, self._index = store, index

    def get(self, name: str) -> Episode:
        """Return an episode by its id, or a unique prefix of that."""
        return self._view(*_find_by_name(self._store, self._index, Episode, name))[0]

    def session_and_id(self, name: str) -> tuple[str, str]:
        """Return the ids of the episode's session and of itself, without linking it to anything."""
        found = _unjoined(self._store, self._index, Episode, name)
        return found.session, found.id

    def override(
        self,
        episode_id: str | None,
        outcome: str,
        *,
        reason: str = "",
        if_version: int | str | None = None,
    ) -> Episode:
        """Set the outcome, and keep the derived one beside it. None means the latest episode."""
        if outcome not in OUTCOMES:
            raise InvalidError(
                f"{outcome!r} is not an outcome.", f"Use one of {', '.join(OUTCOMES)}."
            )
        episode = self.get(episode_id) if episode_id else next(iter(self.list(limit=1)), None)
        if not episode:
            raise NotFoundError(
                "There is no episode yet.", "`gitmem init --agent NAME` starts capturing them."
            )
        seen = episode

        def change(tx: Transaction) -> bool:
            stored = self._store.index.find(Episode, seen.id)
            current = stored or seen
            check_version(current, if_version)
            if not tx.actor.is_user and stored and stored.override and self._is_users(stored):
                raise GitmemError(
                    f"A user set the outcome of {stored.id}, so {tx.actor.name} cannot change it.",
                    "Tell the user what you found.",
                )
            if stored:
                tx.summary = f"{outcome}: {stored.headline}"
                tx.put(replace(stored, override=outcome, override_reason=reason), reason=reason)
            return bool(stored)

        if not transact(self._store, "episode.outcome", change):
            self._note_in_ledger(seen, outcome, reason)
        elif seen.session and ID_PATTERN.fullmatch(seen.session):  # its summary and skills follow
            with self._index.ledger.locked(seen.session):
                Unlearned(self._store.folder).mark(seen.session)
        return self.get(seen.id)

    def list(
        self,
        *,
        session: str | None = None,
        task: str | None = None,
        outcome: str | None = None,
        since: str = "",
        until: str = "",
        limit: int = 0,
        find_tasks: bool = True,
    ) -> Sequence[Episode]:
        """Return the episodes, newest first.

        The timestamps `since` and `until` bound when they began. Without `find_tasks`, which can
        be slow, an episode has a task only if its record has one.
        """
        if session:
            session = Sessions(self._store, self._index).get(session).id
        if task:
            task = self._store.index.resolve(Task, task).id
        most = 0 if task or outcome else limit  # those two are known only once both are joined
        stored = self._store.index.select(
            Episode,
            session=session,
            created=slice(since, until or "~") if since or until else None,
            order=_NEWEST,
            limit=most,
        )
        test, given = "created BETWEEN ? AND ?", [since, until or "~"]
        if session:
            test = f"rowid IN (SELECT rowid FROM digests WHERE session = ?) AND +{test}"
            given.insert(0, session)
        rows = _rows(self._index, Episode, test, given, most)
        found = self._view(stored, rows, find_tasks=find_tasks)
        return _newest(
            [e for e in found if task in (None, e.task) and outcome in (None, e.outcome)], limit
        )

    def outcomes(self, *, since: str = "", until: str = "") -> Sequence[Outcome]:
        """Return how each episode that began in a period went, without loading the records."""
        period = "kind = 'episode' AND created BETWEEN ? AND ?"
        given = since, until or "~"
        sql = f"SELECT id, session, created, actor, outcome FROM digests WHERE {period}"
        found = {row[0]: Outcome(*row[1:]) for row in self._index.query(sql, given)}
        sql = (
            "SELECT id, json_extract(data, '$.override'), ifnull(session, ''), created,"
            " ifnull(json_extract(data, '$.created_by'), ''),"
            " ifnull(json_extract(data, '$.derived_outcome'), 'unknown')"
            f" FROM records WHERE {period} AND (id NOT IN (SELECT value FROM json_each(?))"
            " OR data GLOB '*\"override\":*')"
        )
        database, local = self._store.index.database, json.dumps([*found])
        for name, override, *fields in database.query(sql, (*given, local), Needs([Episode])):
            known = found.get(name) or Outcome(*fields)
            found[name] = known._replace(outcome=override or known.outcome)
        return [*found.values()]

    def behind(self, sought: Sequence[Sought], *, link: bool = True) -> Sequence[Sequence[Episode]]:
        """Return, for each commit, the episodes whose work is in it, newest first.

        Without `link`, their own tasks and commits are not looked for.
        """
        found = episodes_behind(self._store, self._index, sought)
        if not (ids := [*{name for names in found for name in names}]):
            return [[] for _ in found]
        stored = self._store.index.select(Episode, id=ids, order=_NEWEST)
        rows = _rows_named(self._index, Episode, ids)
        if link:
            view = self._view(stored, rows)
        else:
            derived = (episode for episode, _ in reversed(rows))
            view = [*{episode.id: episode for episode in (*stored, *derived)}.values()]
        view = _newest(view, 0)
        return [[episode for episode in view if episode.id in names] for names in found]

    def _view(
        self,
        stored: Sequence[Episode],
        derived: Sequence[_Derived[Episode]],
        *,
        find_tasks: bool = True,
    ) -> Sequence[Episode]:
        local = {episode.id: episode for episode, _ in derived}
        found = {e.id: e for e in (*stored, *self._store.index.select(Episode, id=local))}
        with_files = [(e, e.files) for e in found.values()] + [(e, c.files) for e, c in derived]
        linker = Linker(self._store, with_files)
        view = [linker.commits.added_to(e, e.files) for e in found.values() if e.id not in local]
        for episode, clues in reversed(derived):
            linked = linker.episode(episode, clues, found.get(episode.id), find_task=find_tasks)
            view.append(_with_etag(linked))
        return view

    def _is_users(self, episode: Episode) -> bool:
        actors = [
            e.actor for e in self._store.index.events(episode.id) if e.op == "episode.outcome"
        ]
        return actors[-1:] == ["user"]

    def _note_in_ledger(self, episode: Episode, outcome: str, reason: str) -> None:
        """Keep the outcome in the ledger, for an episode that is not on the branch, or not yet."""
        ledger = self._index.ledger
        preferences = read_preferences(self._store.folder)
        redactor = TraceRedactor(preferences.redact, (), preferences.purged)
        verdict = Trace(
            id=new_id(PREFIX),
            kind="verdict",
            at=times.now(),
            event_id=episode.id,
            status=outcome,
            text=values.line(redactor.bounded(reason, 2000)),
        )
        with ledger.locked(episode.session), ledger.appending(episode.session) as appender:
            appender.add(verdict)


def _derived(kind: type[R], data: str, clues: str | None = None) -> _Derived[R]:
    return kind.load(json.loads(data)), LinkClues(**json.loads(clues)) if clues else _NO_CLUES


def _rows(
    index: TraceIndex, kind: type[R], test: str, given: Sequence[object], limit: int
) -> list[_Derived[R]]:
    order = "ORDER BY created DESC, rowid DESC"
    of_kind = "+kind" if test.startswith("rowid") else "kind"  # `+` passes over its index
    sql = f"SELECT data, clues FROM digests WHERE {of_kind} = ? AND {test} {order} LIMIT ?"
    return index.build(partial(_derived, kind), sql, kind.kind, *given, min(limit, 2**62) or -1)


def _rows_named(index: TraceIndex, kind: type[R], ids: Sequence[str]) -> list[_Derived[R]]:
    among = "rowid IN (SELECT rowid FROM digests WHERE id IN (SELECT value FROM json_each(?)))"
    return _rows(index, kind, among, (json.dumps(ids),), 0)


def _find_by_name(
    store: Store, index: TraceIndex, kind: type[R], name: str
) -> tuple[list[R], list[_Derived[R]]]:
    """Return the branch's record or the trace index's row that a name picks out."""
    start = name.strip().lower()
    start = start if "-" in start else f"{kind.prefix}-{start}"
    sql = (
        "SELECT data, clues FROM digests WHERE +kind = ? AND"
        " (id >= ? AND id < ? OR external_id = ?) LIMIT 2"
    )
    store.require_readable()
    rows = index.build(partial(_derived, kind), sql, kind.kind, start, f"{start}~", name.strip())
    if not rows:
        return [store.index.resolve(kind, name)], []
    others = store.index.ids(kind, id=slice(start, f"{start}~")) - {rows[0][0].id}
    if len(rows) > 1 or others:
        raise NotFoundError(f"{name!r} fits several {kind.kind}s.", "Give more of the id.")
    return [], rows


def _unjoined(store: Store, index: TraceIndex, kind: type[R], name: str) -> R:
    """Return the record that a name picks out, as the ledger has it or else the branch."""
    stored, rows = _find_by_name(store, index, kind, name)
    return stored[0] if stored else rows[0][0]


def _newest(records: Sequence[R], limit: int) -> list[R]:
    """Sort newest first. Of two that began in one millisecond, the later derived comes first."""
    return sorted(records, key=lambda record: record.created)[::-1][: limit or None]


def _with_etag(record: R) -> R:
    """Give a record that is not on the branch an etag and a time of update."""
    return replace(
        record,
        etag=record.etag or blob_id(json.dumps(record.dump()).encode(), SHA1),
        updated=record.updated or record.last_active,
    )
