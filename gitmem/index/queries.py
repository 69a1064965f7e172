"""Typed reads. Each one sees the branch as it is at that moment."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar, cast

from gitmem.errors import AmbiguousError, InvalidError, NotFoundError
from gitmem.frozen import frozen
from gitmem.index import tables
from gitmem.index.database import Database
from gitmem.index.needs import Needs
from gitmem.index.tables import conditions, needs_of, needs_of_field
from gitmem.records.base import Record
from gitmem.records.checkpoint import Handoff
from gitmem.records.event import Event, in_effect
from gitmem.records.ids import PROPOSAL_PREFIX
from gitmem.records.kinds import KINDS
from gitmem.records.manifest import Manifest
from gitmem.records.memory import Memory
from gitmem.records.session import CommandRun, Episode
from gitmem.records.skill import Skill
from gitmem.records.task import UNFINISHED, Task
from gitmem.records.tombstone import Tombstone

R = TypeVar("R", bound=Record)
T = TypeVar("T")
_IS_PROPOSAL = f"BETWEEN '{PROPOSAL_PREFIX}-' AND '{PROPOSAL_PREFIX}-~'"
_SCANNED: dict[str, tuple[object, object]] = {}  # by query, with the commits that it saw


@frozen
class Problem:
    """A file on the branch that could not be read."""

    path: str
    id: str
    etag: str
    message: str


class Index:
    """The queries on a store's records, events and unreadable files."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def database(self) -> Database:
        return self._database

    def manifest(self) -> Manifest:
        sql = "SELECT value FROM meta WHERE key = 'manifest'"
        return self._rows(sql, (), lambda row: Manifest.load(json.loads(row[0])))[0]

    def find(self, kind: type[R], record_id: str) -> R | None:
        """Return the record with exactly this id, or None."""
        return next(iter(self.select(kind, id=record_id)), None) if record_id else None

    def resolve(self, kind: type[R], name: str) -> R:
        """Return the record that an id, a unique prefix or an external id names, or raise."""
        what = "record" if kind is Record else kind.kind
        found = self._matches(kind, name)
        if len(found) == 1:
            return found[0]
        if found:
            listed = "".join(f"\n  {record.id}  {record.headline}" for record in found[:8])
            raise AmbiguousError(f"{name!r} fits several records:{listed}", "Give more of the id.")
        if problem := self.problem_named(name):
            raise InvalidError(problem.message, f"Mend it with `gitmem edit {problem.id}`.")
        if kind is not Record and len(others := self._matches(Record, name)) == 1:
            raise NotFoundError(
                f"{others[0].id} is a {others[0].kind}, not a {what}.",
                f"See it with `gitmem show {others[0].id}`.",
            )
        if not name.startswith("n-") and self.events(name) and not self._matches(Record, name):
            raise NotFoundError(
                f"{name} was deleted.",
                f"`gitmem why {name}` has its history, and `gitmem revert` can bring it back.",
            )
        if any(name.strip().lower() in tombstone.records for tombstone in self.tombstones()):
            raise NotFoundError(f"{name} was purged.", "`gitmem log` shows when, and by whom.")
        raise NotFoundError(
            f"No {what} has the id {name!r}.",
            "Find it with `gitmem search`, or run `gitmem sync` if it was made elsewhere.",
        )

    def scan(self, sql: str, build: Callable[[list[Any]], T]) -> T:
        """Build a value from a query that reads a whole kind, and reuse it until the store changes.

        The query must not depend on the time, and the caller must not change the value.
        """
        database = self.database
        state = database.private_tip(), database.tip(), database.in_memory  # as a sketch is
        known = _SCANNED.get(sql)
        if not known or known[0] != state:
            known = _SCANNED[sql] = state, build(database.query(sql))
        return cast("T", known[1])

    def path_of(self, kind: type[Record], record_id: str) -> str:
        """Return where a record's file is or was. Only a skill's does not follow from its id."""
        if kind is not Skill:
            return kind.path_of(record_id)
        known = self.find(Skill, record_id) or self.problem_named(record_id)
        names = (event.item for event in self.events(record_id) if event.item)
        return known.path if known else Skill.path_for(next(names, record_id))

    def count(
        self, kind: type[Record], statuses: Sequence[str] | None = None, **where: object
    ) -> int:
        if statuses and not where and kind is not Record:
            sql = "SELECT status, number FROM tallies WHERE kind = ?"
            tallies = self.database.query(sql, (kind.kind,), Needs([kind]))
            return sum(number for status, number in tallies if status in statuses)
        clause, parameters = conditions(kind, {"status": statuses} | where)
        sql = f"SELECT count(*) FROM records {clause}"
        return int(self.database.query(sql, parameters, needs_of(kind, where))[0][0])

    def count_all(self) -> int:
        """Return the number of records, without reading those that a new index has put off."""
        ((read,),) = self.database.query("SELECT total(number) FROM tallies", needs=Needs())
        return int(read) + self.database.count_put_off()

    def select(
        self,
        kind: type[R],
        *,
        order: Sequence[str] = (),
        limit: int = 0,
        offset: int = 0,
        without: Sequence[str] = (),
        **where: object,
    ) -> list[R]:
        """Return the records whose indexed fields have these values.

        A list means any of its values, None no condition, False no value, and a slice a range that
        includes its ends. A `-` before a name in `order` reverses it. The fields in `without` are
        left empty, for a reader that needs neither them nor the time to load them.
        """
        clause, parameters = conditions(kind, where)
        keys = [f'"{key[1:]}" DESC' if key[0] == "-" else f'"{key}"' for key in (*order, "id")]
        ordered = f"ORDER BY {', '.join(keys)}"
        if limit or offset:  # so that only the rows that are wanted are read whole
            clause = (
                f"WHERE rowid IN (SELECT rowid FROM records {clause} {ordered} LIMIT ? OFFSET ?)"
            )
            parameters += [min(limit, 2**62) or -1, min(offset, 2**62)]
        columns = tables.RECORD.replace("data", tables.data_without(without))
        sql = f"SELECT {columns} FROM records {clause} {ordered}"
        found = self._rows(sql, parameters, tables.record_from, needs_of(kind, where))
        return cast("list[R]", found)

    def ids(self, kind: type[Record], **where: object) -> set[str]:
        clause, parameters = conditions(kind, where)
        sql = f"SELECT id FROM records {clause}"
        return {row[0] for row in self.database.query(sql, parameters, needs_of(kind, where))}

    def private_records(self, kind: type[R]) -> list[R]:
        """Return the records that have a part on the private side, oldest first."""
        sql = f"SELECT {tables.RECORD} FROM records INDEXED BY by_side WHERE private AND kind = ?"
        found = self._rows(f"{sql} ORDER BY created, id", (kind.kind,), tables.record_from, Needs())
        return cast("list[R]", found)

    def count_private(self) -> int:
        sql = "SELECT count(*) FROM records INDEXED BY by_side WHERE private"
        return int(self._rows(sql, (), lambda row: row[0], Needs())[0])

    def live_handoffs(self, *statuses: str) -> list[Handoff]:
        """Return the handoffs in these statuses whose task is unfinished, newest first."""
        found = self.select(Handoff, status=statuses, order=["-created"])
        live = self.ids(Task, id=[handoff.task for handoff in found], status=UNFINISHED)
        return [handoff for handoff in found if handoff.task in live]

    def edges(self, field: str) -> list[tuple[str, str]]:
        """Return each (id, value) of an indexed field, without loading the records."""
        sql = f'SELECT id, "{field}" FROM records WHERE "{field}" IS NOT NULL'
        if field in tables.MEMBERS:
            sql = f"SELECT id, value FROM members WHERE field = '{field}'"
        return self.database.query(sql, needs=needs_of_field(field))

    def commonest(self, field: str, limit: int) -> list[str]:
        """Return the values of a field such as `tags`, the most used first."""
        sql = (
            "SELECT value FROM members WHERE field = ? GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT ?"
        )
        return [row[0] for row in self.database.query(sql, (field, limit), needs_of_field(field))]

    def counts(self) -> dict[str, dict[str, int]]:
        """Return the number of records for each kind and status."""
        totals: dict[str, dict[str, int]] = {kind: {} for kind in KINDS}
        sql = "SELECT kind, nullif(status, ''), number FROM tallies WHERE number ORDER BY 1, 2"
        for kind, status, number in self.database.query(sql):
            totals[kind][status] = number
        return totals

    def events(self, record_id: str) -> list[Event]:
        """Return a record's provenance events, oldest first."""
        return self.events_of([record_id]).get(record_id, [])

    def events_of(self, record_ids: Iterable[str]) -> dict[str, list[Event]]:
        test = "record IN (SELECT value FROM json_each(?))"
        by_record: dict[str, list[Event]] = {}
        names = list(record_ids)
        for event in self._events(test, [json.dumps(names)], Needs(records=names)):
            by_record.setdefault(event.record, []).append(event)
        return by_record

    def events_by_prefix(self, start: str) -> list[Event]:
        """Return the events of every record whose id has this start, even a deleted one."""
        needs = Needs() if start.startswith(f"{PROPOSAL_PREFIX}-") else None
        return self._events("record >= ? AND record < ?", [start, f"{start}~"], needs)

    def event(self, event_id: str) -> Event | None:
        """Return the event with this id. Events are indexed by record, so this reads every path."""
        found = self._events("instr(path, ?)", [f".{event_id}.yaml"], Needs(words=[event_id]))
        return next(iter(found), None)

    def imported_files(self) -> set[str]:
        """Return each file that an import has read."""
        sql = "SELECT DISTINCT json_extract(data, '$.source_file') FROM events"
        return {row[0] for row in self.database.query(sql, needs=Needs(words=["source_file"]))} - {
            None
        }

    def has_imported(self, format: str) -> bool:
        sql = "SELECT 1 FROM events WHERE json_extract(data, '$.source') = ? LIMIT 1"
        return bool(self.database.query(sql, [format], Needs(words=[format])))

    def review_events(self, *, undone: bool = False) -> list[Event]:
        """Return the events of every proposal. With `undone`, also decisions taken back."""
        events = self.events_by_prefix(f"{PROPOSAL_PREFIX}-")
        return events if undone else in_effect(events)

    def memories_naming(self, names: Iterable[str]) -> set[str]:
        """Return the ids of the memories whose provenance mentions one of these names.

        A name is an episode, task, trace, commit or proposal. A proposal or a rejected wording also
        gives the entries and proposals that have it.
        """
        sql = "SELECT record FROM mentions WHERE name IN (SELECT value FROM json_each(?))"
        words = [name for name in names if name]
        return {row[0] for row in self.database.query(sql, [json.dumps(words)], Needs(words=words))}

    def memories_about_error(self, signature: str) -> set[str]:
        """Return the ids of the fixes and warnings that have this error in their evidence."""
        sql, needs = (
            "SELECT record FROM mentions WHERE name = ?",
            Needs([Memory], words=[signature]),
        )
        found = [row[0] for row in self.database.query(sql, [tables.error_name(signature)], needs)]
        return self.ids(Memory, id=found, type=("bugfix", "warning"))

    def from_one_episode(self, ids: Iterable[str]) -> list[tuple[str, str]]:
        """Return pairs of one of these memories and another that shares an episode with it."""
        names = list(ids)
        own = (
            "SELECT mentions.record, name FROM events JOIN mentions USING (path)"
            " WHERE events.record IN (SELECT value FROM json_each(?)) AND name LIKE 'ep-%'"
        )
        found = self.database.query(own, [json.dumps(names)], Needs(records=names))
        sql = (
            f"SELECT DISTINCT own.record, other.record FROM ({own}) own"
            " JOIN mentions other ON other.name = own.name AND other.record != own.record"
        )
        needs = Needs(words={episode for _, episode in found})
        return self.database.query(sql, [json.dumps(names)], needs) if found else []

    def referring_to(self, ids: Sequence[str], fields: Iterable[str], limit: int) -> list[Any]:
        """Return pairs of one of these ids and a record for recall that has it in such a field."""
        among = "IN (SELECT value FROM json_each(?1))"
        selects = (
            f"SELECT value, id FROM members WHERE field = '{name}' AND value {among}"
            if name in tables.MEMBERS
            else f'SELECT "{name}", id FROM records WHERE "{name}" {among}'
            for name in fields
        )
        sql = (
            f"SELECT * FROM ({' UNION '.join(selects)}) found"
            " WHERE EXISTS (SELECT 1 FROM passages WHERE passages.id = found.id) LIMIT ?2"
        )
        return self.database.query(sql, (json.dumps(ids), limit), Needs())

    def recent_commands(self, episodes: int) -> list[tuple[str, str, CommandRun]]:
        """Return the latest episodes' commands, each with its session and its episode's start."""
        sql = (
            "SELECT session, created, json_extract(data, '$.evidence', '$.commands') FROM records"
            " WHERE kind = 'episode' ORDER BY created DESC LIMIT ?"
        )
        return [
            (
                session,
                created or "",
                CommandRun(**{k: v for k, v in run.items() if k in CommandRun.specs()}),
            )
            for session, created, lists in self.database.query(sql, (episodes,), Needs([Episode]))
            for runs in json.loads(lists)
            for run in runs or ()
        ]

    def memories_like(self, text: str) -> list[Memory]:
        """Return the memories that may say the same as `text`, oldest first.

        They are those with all of its words, and the best of those with its rarest.
        """
        terms = tables.terms_of(text)
        among = "term IN (SELECT value FROM json_each(?))"
        sql = f"SELECT term FROM vocabulary WHERE {among} ORDER BY doc"
        known = [row[0] for row in self.database.query(sql, (json.dumps(terms),))]
        queries = [" OR ".join(known[:5])]
        if len(known) == len(terms):
            queries.append(" AND ".join(known))
        sql = (
            f"SELECT {tables.RECORD} FROM records WHERE rowid IN"
            " (SELECT rowid FROM wordings WHERE wordings MATCH ? ORDER BY rank LIMIT 25)"
        )
        asked = filter(None, queries)
        rows = (self._rows(sql, (query,), tables.record_from, Needs()) for query in asked)
        found = {memory.id: cast("Memory", memory) for each in rows for memory in each}
        return sorted(found.values(), key=lambda memory: (memory.created, memory.id))

    def unsettled_proposals(self) -> list[str]:
        """Return the proposals that have been merged, and whose review is not on record yet."""
        sql = (
            f"SELECT record FROM events WHERE record {_IS_PROPOSAL} GROUP BY 1 HAVING"
            " max(json_extract(data, '$.op') = 'review.propose')"
            " > max(json_extract(data, '$.to_status') IS 'accepted')"
        )
        return [row[0] for row in self.database.query(sql, needs=Needs())]

    def accepted_though_rejected(self) -> list[tuple[str, Event]]:
        """Return each memory that one proposal's reviewers disagreed on, with the rejection.

        A pull request that was closed and then merged is no disagreement, and names nobody.
        """
        sql = (
            "SELECT yes.record, no.data FROM events no, json_each(no.data, '$.related') named"
            " JOIN events yes ON yes.record = named.value"
            f" WHERE no.record {_IS_PROPOSAL} AND yes.record LIKE 'm-%'"
            " AND json_extract(no.data, '$.identity') IS NOT NULL"
            " AND json_extract(yes.data, '$.op') = 'review.accept'"
            " AND json_extract(yes.data, '$.proposal') = no.record"
        )
        rejections = (
            "SELECT named.value FROM events, json_each(data, '$.related') named"
            f" WHERE record {_IS_PROPOSAL} AND json_extract(data, '$.identity') IS NOT NULL"
        )
        needs = Needs(records=[row[0] for row in self.database.query(rejections, needs=Needs())])
        found = self._rows(sql, (), lambda row: (row[0], Event.load(json.loads(row[1]))), needs)
        return [(name, no) for name, no in found if self._both_stand(name, no)]

    def _both_stand(self, memory: str, rejection: Event) -> bool:
        """Return whether neither a rejection nor the memory's acceptance there was undone."""
        standing = in_effect([*self.events(rejection.record), *self.events(memory)])
        return any(each.id == rejection.id for each in standing) and any(
            (each.record, each.op, each.proposal) == (memory, "review.accept", rejection.record)
            for each in standing
        )

    def tombstones(self) -> list[Tombstone]:
        sql = "SELECT data FROM tombstones ORDER BY path"
        return self._rows(sql, (), lambda row: Tombstone.load(json.loads(row[0])))

    def problems(self) -> list[Problem]:
        return [Problem(*row) for row in self.database.query("SELECT * FROM problems ORDER BY 1")]

    def problem_named(self, name: str) -> Problem | None:
        """Return the unreadable file whose id starts with `name`, if there is exactly one."""
        prefix = name.strip().lower()
        found = [problem for problem in self.problems() if prefix and problem.id.startswith(prefix)]
        return found[0] if len(found) == 1 else None

    def set_aside(self) -> list[tuple[str, str]]:
        """Return the path and blob of each file that lost a merge."""
        return self.database.query("SELECT path, etag FROM set_aside ORDER BY 1")

    def contents(self) -> list[list[Any]]:
        """Return everything that is derived from the branch, to compare with a rebuild."""
        names = ("records", "members", "events", "problems", "set_aside", "tombstones", "mentions")
        stems = "(SELECT id, title, body FROM passages JOIN stemmed ON stemmed.rowid = row)"
        every = (*names, "cited", "totals", stems, "(SELECT * FROM tallies WHERE number)")
        return [self.database.query(f"SELECT * FROM {name} ORDER BY 1, 2") for name in every]

    def _events(self, test: str, parameters: Sequence[object], needs: Needs | None) -> list[Event]:
        sql = f"SELECT data, private FROM events WHERE {test}"
        found = self._rows(
            sql, parameters, lambda row: Event.load(json.loads(row[0]), private=bool(row[1])), needs
        )
        return sorted(found, key=lambda event: (event.version, event.at, event.id))

    def _matches(self, kind: type[R], name: str) -> list[R]:
        name = name.strip()
        start = name.lower()
        if not start:
            return []
        if exact := self.select(kind, id=start) or self.select(kind, external_id=name):
            return exact
        starts = [start] if "-" in start else [f"{k.prefix}-{start}" for k in KINDS.values()]
        sql = "SELECT id FROM records WHERE id >= ? AND id < ? LIMIT 9"
        found = (self.database.query(sql, (s, f"{s}~"), Needs(records=[s])) for s in starts)
        ids = [name for rows in found for (name,) in rows]
        return self.select(kind, id=ids) or self.select(kind, id=Skill.id_for(start))

    def _rows(
        self,
        sql: str,
        parameters: Sequence[object],
        build: Callable[[Any], T],
        needs: Needs | None = None,
    ) -> list[T]:
        """Build a value from each row, and rebuild the index once if a row is damaged."""
        try:
            return [build(row) for row in self.database.query(sql, parameters, needs)]
        except (ValueError, KeyError, TypeError):  # damage inside a value, which SQLite cannot see
            self.database.discard()
            return [build(row) for row in self.database.query(sql, parameters, needs)]
