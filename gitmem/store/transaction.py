"""One commit: changed records, their version bumps and their provenance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from gitmem.errors import InvalidError
from gitmem.git.dirs import BRANCH_REF, PRIVATE_REF
from gitmem.git.entry import Changes
from gitmem.git.ids import blob_id
from gitmem.local.preferences import read_preferences
from gitmem.local.unfinished_write import Move
from gitmem.records import codec, manifest, sides, values
from gitmem.records.base import Record, differences
from gitmem.records.event import Event, Evidence
from gitmem.records.ids import new_id
from gitmem.records.kinds import id_at
from gitmem.records.learned import Observation
from gitmem.records.manifest import Manifest
from gitmem.records.memory import WITHDRAWN, Memory
from gitmem.records.session import Episode
from gitmem.records.tombstone import Tombstone
from gitmem.redaction.purged_strings import Purged
from gitmem.store import curated, effects
from gitmem.store.scrub import Scrubber
from gitmem.text import times
from gitmem.text.phrases import shorten

if TYPE_CHECKING:
    from gitmem.git.config import Config
    from gitmem.store.store import Store

R = TypeVar("R", bound=Record)

_MAX_RECORD_TRAILERS = 50


class Transaction:
    """Stages the changes of one write. `write.transact` makes one, and publishes it."""

    def __init__(self, store: Store, op: str, base: str | None) -> None:
        self.store = store
        self.op = op
        self.base = base
        self.actor = store.actor
        self.now = times.now()
        self.summary = ""  # for the commit's subject; by default the first record's title
        self.merged: str | None = None  # a second parent
        self.changes: Changes = {}
        self.propose = False  # whether it goes to a review whatever the policy
        self.batch = ""  # with `propose`: writes that share this share a proposal
        self.notices: list[str] = []  # to give once it is published
        # Each makes a part of the same write on another branch, given gitmem/main's new commit.
        self.following: list[Callable[[str], Transaction]] = []
        self.made = ""  # the last commit that it led to
        self.private = False  # whether the records that it makes are private
        self.private_base = ""  # the private side's commit, if it reads that side too
        self.private_changes: Changes = {}  # for that side alone
        self.shared: set[str] = set()  # the ids of private records that it makes the team's
        self.vetted: dict[str, Evidence] = {}  # what the team may have of its events' evidence
        self._private_paths: set[str] = (
            set()
        )  # paths of the records and events that were put as private
        self._private_tree: str | None = None
        self._ref = BRANCH_REF  # the ref that it is published as
        self._replaces = base  # the commit that this ref must still be at
        self._proposal = ""
        self._sealed: str | None = None
        self.code = store.repo.location.head()[1]
        self._objects = store.repo.objects
        self._tree = self._objects.tree_of(base) if base else None
        self._staged: dict[str, Record] = {}
        self._event_subjects: dict[str, None] = {}  # a set that keeps its order

    @cached_property
    def scrubber(self) -> Scrubber:
        marks = [mark for stone in self.tombstones for mark in stone.strings]
        return Scrubber(read_preferences(self.store.folder).redact, marks)

    @cached_property
    def tombstones(self) -> list[Tombstone]:
        with suppress(InvalidError):  # gitmem.yaml is being mended
            return self.store.index.tombstones() if self.base else []
        return []

    def is_purged(self, record: Record) -> bool:
        """Return whether a purge erased this record, by its id or, for a memory, by its words."""
        for stone in self.tombstones:
            if record.id in stone.records:
                return True
            if (
                stone.wordings
                and isinstance(record, Memory)
                and stone.hash_of(record.text) in stone.wordings
            ):
                return True
        return False

    @cached_property
    def _config(self) -> Config:
        return self.store.repo.config()

    @cached_property
    def identity(self) -> str:
        """Return the committer's git name and address, without any purged string."""
        return "{} <{}>".format(*self._author)

    @cached_property
    def _author(self) -> tuple[str, str]:
        name, address = map(Purged(self.scrubber.purged).text, self._config.identity())
        return name, address

    @property
    def signed(self) -> bool:
        """Return whether the commit is to be signed."""
        return self._ref != PRIVATE_REF and self._config.flag("commit.gpgsign")

    def see_private_side(self) -> None:
        """Read the private side's files with the team's, as the index does."""
        self.private_base = self.store.private_tip()
        if self.private_base:
            self._private_tree = self.store.repo.private.objects.tree_of(self.private_base)

    @property
    def may_have_private_part(self) -> bool:
        return bool(self.private_base or self.private or self._private_paths)

    def is_marked_private(self, path: str) -> bool:
        """Return whether this write, or what it staged at that path, was marked as private."""
        return self.private or path in self._private_paths

    def share(self, record: R) -> R:
        """Stage a private record for the team, with its provenance. The private copy stays."""
        if not record.private or record.id in self.shared:
            return record
        self.shared.add(record.id)
        events = [each for each in self.store.index.events(record.id) if each.private]
        data = self.read(record.path) or codec.encode(record)
        return self.put_exactly(replace(record, private=False), data, events)

    def private_part(self, changes: Changes, as_shared: Sequence[Record]) -> Transaction | None:
        """Return a transaction that makes these changes on the private side, if there are any.

        This one then reads only the team's side, where its records are `as_shared`.
        """
        staged = dict(self._staged)
        self._staged |= {record.id: record for record in as_shared}
        self._private_tree = None
        if not changes:
            return None
        part = copy(self)
        base = self.store.private_tip() or None
        part.base = part._replaces = base
        part._objects = self.store.repo.private.objects
        part._tree = part._objects.tree_of(base) if base else None
        part._ref = PRIVATE_REF
        part.merged = None
        part.changes = changes
        part._staged = staged
        part.scrubber = self.scrubber
        part.notices = [] if self.changes else self.notices  # one part gives them
        if not base:
            store_id = self.store.index.manifest().store_id
            changes[manifest.PATH] = codec.encode(Manifest(store_id=store_id, private="true"))
        return part

    def on(self, ref: str, base: str, replaces: str | None, proposal: str = "") -> Transaction:
        """Return the same operation with nothing staged, to go on `base` and become `ref`."""
        part = copy(self)
        part.base = base
        part._tree = self._objects.tree_of(base)
        part.changes = {}
        part._ref = ref
        part._replaces = replaces
        part._proposal = proposal
        part._event_subjects = dict(self._event_subjects)
        part._sealed = None
        part.scrubber = self.scrubber
        return part

    def read_team(self, path: str) -> bytes | None:
        """Return a file as the team's side had it before this transaction."""
        entry = self._objects.entry(self._tree, path) if self._tree else None
        return self._objects.read(entry.id) if entry else None

    def read_private(self, path: str) -> bytes | None:
        """Return a file as the private side had it, if this transaction reads that side."""
        if not self._private_tree or path == manifest.PATH:
            return None
        objects = self.store.repo.private.objects
        entry = objects.entry(self._private_tree, path)
        return objects.read(entry.id) if entry else None

    def read_base(self, path: str) -> bytes | None:
        """Return a file as it was before this transaction, with both sides joined."""
        seen = sides.joined(path, self.read_team(path), self.read_private(path))
        return seen.data if seen else None

    def path_of(self, kind: type[Record], record_id: str) -> str:
        staged = self._staged.get(record_id)
        return staged.path if staged else self.store.index.path_of(kind, record_id)

    def read(self, path: str) -> bytes | None:
        """Return a file as this transaction would leave it."""
        if path not in self.changes:
            return self.read_base(path)
        found = self.changes[path]
        return found if found is None or isinstance(found, bytes) else self._objects.read(found.id)

    def get(self, kind: type[R], record_id: str) -> R | None:
        """Return a record by its exact id, with what is staged. Raise if its file is unreadable."""
        path = self.path_of(kind, record_id)
        data = self.read(path)
        if data is None:
            return None
        return self._with_side(codec.decode_record(kind, path, data, self.store.repo.id_format))

    def put(
        self,
        record: R,
        op: str | None = "",
        *,
        draft: bytes | None = None,
        always: bool = False,
        **event: Any,
    ) -> R:
        """Stage a record and return it as it will be stored.

        `op` names its provenance event, by default after the transaction; None records no
        event. Other keywords are the event's fields. `draft` is a hand-edited file that holds
        the record, to be kept byte for byte where possible. An unchanged record is left alone,
        unless `always` is set.
        """
        current = self.read(record.path)
        try:
            old = (
                None if current is None else codec.decode_record(type(record), record.path, current)
            )
        except InvalidError:
            if draft is None:  # only a person's own repair may replace an unreadable file
                raise
            old = None
        new = self.scrubber.shape(record, old)
        changed = differences(old, new)
        if old and not changed and not always and draft in (None, current):
            return self._with_side(old)
        if current is None:
            created = new.created or self.now
            author = new.created_by or self.actor.name
            new = replace(new, created=created, updated=new.updated or created, created_by=author)
        else:
            new = replace(new, version=(old or new).version + 1, updated=self.now)
        if draft is not None:
            data = self.scrubber.comments(codec.amend(draft, record, new))
        else:
            data = codec.amend(current, old, new) if current and old else codec.encode(new)
        if isinstance(new, Memory):
            curated.follow(self, old if isinstance(old, Memory) else None, new)
        if isinstance(new, Memory) and isinstance(old, Memory):
            self._update_observations(old, new)
        elif isinstance(new, Episode) and isinstance(old, Episode):
            effects.follow_outcome(self, old, new)
        if op is None:
            return self.put_exactly(new, data, [])
        if not old or old.status != new.status:
            event |= {"from_status": old.status if old else "", "to_status": new.status}
        fields = tuple(name for name in changed if name != "status") if old else ()
        return self.put_exactly(
            new, data, [self.describe(new, op or self.op, fields=fields, **event)]
        )

    def put_exactly(self, record: R, data: bytes, events: list[Event]) -> R:
        """Stage a scrubbed record with the bytes, version and provenance given.

        A purged one is passed over: hooks and jobs derive records again from what remains.
        """
        if any(record.id in stone.records for stone in self.tombstones):
            return record
        if record.private:
            self._private_paths.add(record.path)
        self._stage({record.path: data}, events)
        stored = self._with_side(replace(record, etag=blob_id(data, self.store.repo.id_format)))
        self._staged[record.id] = stored
        return stored

    def put_file(self, path: str, data: bytes, events: list[Event]) -> None:
        """Stage a scrubbed file that is not a record, such as MEMORY.md."""
        self._stage({path: data}, events)

    def put_events(self, events: list[Event]) -> None:
        self._stage({}, events)

    def describe(self, record: Record, op: str, **fields: Any) -> Event:
        """Return an event about this version of a record, by this transaction's actor."""
        return self.event(record.id, op, **{"version": record.version} | fields)

    def event(self, subject: str, op: str, **fields: Any) -> Event:
        """Return an event by this transaction's actor, without staging it."""
        event = Event(
            id=new_id("e"),
            record=subject,
            op=op,
            at=self.now,
            actor=self.actor.name,
            identity=self.identity,
            clone=self.store.clone_id,
            session=self.actor.session,
            code=self.code,
        )
        event = replace(event, **fields)
        return replace(event, private=bool(event.evidence or event.related or event.invalidated_by))

    def put_manifest(self, new: Manifest) -> None:
        """Stage gitmem.yaml, if that changes it."""
        current = self.read(manifest.PATH)
        old = codec.decode_manifest(current) if current else None
        new = self.scrubber.shape(new, old)
        if new != old:
            data = codec.amend(current, old, new) if current and old else codec.encode(new)
            self.changes[manifest.PATH] = data

    def commit(self) -> bool:
        """Flush and publish. Return False, with nothing published, if the branch has moved."""
        return self.publish(self.seal())

    def seal(self) -> str | None:
        """Write the commit, which no ref names yet, and return it, or None if nothing is staged."""
        if not self.changes and not self.merged:
            return None
        self.store.refuse_if_checked_out()
        self._sealed = self._sealed or self._objects.write_commit(
            self._objects.write_tree(self._tree, self.changes),
            [parent for parent in (self.base, self.merged) if parent],
            self._message(),
            self._author,
            sign=self.signed,
        )
        return self._sealed

    def move(self, commit: str) -> Move:
        """Return the move of a ref that publishing this commit makes."""
        return Move(self._ref, self._replaces, commit)

    def publish(self, commit: str | None) -> bool:
        """Move the branch to a sealed commit and give the notices. Return False if it has moved."""
        if not commit:
            return True
        if not self.store.publish(self._replaces, commit, self.op, self._ref):
            return False
        for notice in self.all_notices():
            self.store.notify(notice)
        self.scrubber.found.clear()  # another part of the same write need not say it again
        return True

    def all_notices(self) -> list[str]:
        """Return what to tell the user once this is published."""
        return [*self.scrubber.notices(), *self.notices]

    def _update_observations(self, old: Memory, new: Memory) -> None:
        """Withdraw or restore a memory's observations with it, since they have its words."""
        if (old.status in WITHDRAWN) != (new.status in WITHDRAWN):
            status = "retracted" if new.status in WITHDRAWN else "noted"
            for observation in self.store.index.select(Observation, memory=new.id):
                self.put(replace(observation, status=status), None)

    def _with_side(self, record: R) -> R:
        """Return the record, marked as private if this write leaves some of it on that side."""
        path = record.path
        is_private = self.read_private(path) is not None
        is_private = is_private or (path in self.changes and self.is_marked_private(path))
        if is_private and not record.private_fields():
            is_private = record.id not in self.shared and self.read_team(path) is None
        return record if record.private == is_private else replace(record, private=is_private)

    def _stage(self, files: dict[str, bytes], events: list[Event]) -> None:
        self._private_paths.update(event.path for event in events if event.private)
        for event in map(self.scrubber.shape, events):
            files[event.path] = codec.encode(event)
        for path, content in files.items():
            codec.check_size(path, len(content))
        self.changes.update(files)
        self._event_subjects.update(dict.fromkeys(event.record for event in events))

    def _message(self) -> str:
        written = {id_at(path) for path in self.changes}  # a part has only some of the records
        records = [record for record in self._staged.values() if record.id in written]
        named = [name for name in self._staged | self._event_subjects if name in written]
        summary = self.scrubber.text(self.summary) or (records[0].headline if records else "")
        # One printable line, so that no title can add a trailer or drive a terminal.
        summary = "".join(c if c.isprintable() else " " for c in values.line(summary))
        trailers = [
            ("Op", self.op),
            *(("Record", name) for name in named[:_MAX_RECORD_TRAILERS]),
            ("Actor", self.actor.name),
            ("Session", self.scrubber.text(self.actor.session)),
            ("Code", self.code),
            ("Clone", self.store.clone_id),
            ("Proposal", self._proposal),
            ("Time", self.now),  # git's own has only seconds
        ]
        subject = shorten(f"{self.op.replace('.', ' ')}: {summary}".rstrip(": "), 72)
        return f"{subject}\n\n" + "".join(
            f"Gitmem-{k}: {value}\n" for k, value in trailers if value
        )
