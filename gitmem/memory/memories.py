"""The memories of a project, together with its user's own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from gitmem.errors import InvalidError, NotFoundError
from gitmem.lone_strings import takes_lone_strings
from gitmem.memory import lifecycle, rules, trust
from gitmem.memory.citations import FRESHNESS, Citations
from gitmem.memory.origin import Origin, find_origin
from gitmem.memory.remembering import Remembered, Statement
from gitmem.memory.standing import Standing, assess
from gitmem.memory.tidy import Proposal, tidy
from gitmem.records import values
from gitmem.records.event import Anchor
from gitmem.records.ids import new_id
from gitmem.records.memory import BELIEVED, Memory
from gitmem.redaction.redactor import Redactor
from gitmem.store import rejections
from gitmem.store.personal import Personal
from gitmem.store.sharing_rules import check_may_share
from gitmem.store.store import Store
from gitmem.store.version import check_version
from gitmem.store.write import transact
from gitmem.text import times

if TYPE_CHECKING:
    from gitmem.memory.code_history import CodeHistory
    from gitmem.store.transaction import Transaction

P = ParamSpec("P")
T = TypeVar("T")
Version = int | str | None

_SHARING = ("memory.share", "memory.confirm")


def _for_the_memory(submit: Callable[P, Remembered]) -> Callable[P, Memory]:
    """Wrap `submit` as a method with the same parameters that returns only the memory."""

    @wraps(submit, assigned=("__doc__",))
    def remember(*args: P.args, **options: P.kwargs) -> Memory:
        return submit(*args, **options).memory

    return remember


@takes_lone_strings
class Memories:
    """Stores, changes and lists memories.

    With `origin`, every new memory has that origin, whatever work is under way.
    """

    def __init__(self, store: Store, personal: Personal, origin: Origin | None = None) -> None:
        self._store, self._personal, self._given_origin = store, personal, origin

    def get(self, memory_id: str) -> Memory:
        return self._personal.find(Memory, memory_id)[1]

    def submit(
        self,
        text: str,
        *,
        type: str = "fact",
        key: str = "",
        title: str = "",
        tags: Sequence[str] = (),
        cite: Sequence[str] = (),
        supersedes: Sequence[str] = (),
        supports: Sequence[str] = (),
        contradicts: Sequence[str] = (),
        derived_from: Sequence[str] = (),
        traces: Sequence[str] = (),
        confidence: float | str | None = None,
        expires: str = "",
        personal: bool = False,
        new: bool = False,
        propose: bool = False,
    ) -> Remembered:
        """Store a memory, or reinforce the one that it restates unless `new` is set.

        `cite` takes `PATH`, `PATH:A-B` or `PATH::symbol`, and `expires` a date or a duration.
        """
        self._check_may_remember(propose=propose, personal=personal)
        draft = Memory(id=new_id(Memory.prefix), text=text, type=type, key=key, title=title)
        draft = replace(draft, tags=tuple(tags), **self._confidence_and_expiry(confidence, expires))
        origin = self._origin(traces)
        citations = Citations(self._store)
        anchors = citations.anchor(cite, for_personal_store=personal)
        store = self._personal.to_write() if personal else self._store

        def change(tx: Transaction) -> Remembered:
            tx.propose = propose
            if not (new and tx.actor.is_user):
                _refuse_if_rejected(tx, text)
            memory = replace(
                draft,
                cite=tuple(anchor.id for anchor in anchors),
                task=origin.task if store is self._store else "",
                supersedes=self._full_ids(store, supersedes),
                supports=self._full_ids(store, supports),
                contradicts=self._full_ids(store, contradicts),
                derived_from=self._full_ids(store, derived_from),
            )
            provenance = self._provenance(tx, origin)
            statement = Statement(tx, memory, anchors, provenance, citations, shown=origin.shown)
            return statement.store(merge=not new)

        remembered = transact(store, "memory.remember", change)
        return self._announce(remembered)

    remember = _for_the_memory(submit)

    def correct(
        self,
        memory_id: str,
        text: str,
        *,
        reason: str = "",
        cite: Sequence[str] | None = None,
        traces: Sequence[str] = (),
        if_version: Version = None,
    ) -> Memory:
        """Supersede a memory with a new wording, which keeps its type, key, tags and citations."""
        origin, citations = self._origin(traces), Citations(self._store)
        cited = self._anchors(citations, memory_id, cite)

        def change(tx: Transaction, old: Memory) -> Remembered:
            rules.check_in_force(old)
            _refuse_if_rejected(tx, text)
            if values.prose(text) == old.text and cited is None:
                raise InvalidError(f"{old.id} says that already.", "Nothing was written.")
            places, anchors, notices = lifecycle.updated_citations(old, citations, tx, cited)
            draft = Memory(
                id=new_id(Memory.prefix),
                text=text,
                type=old.type,
                key=old.key,
                tags=old.tags,
                cite=places,
                applies_to=old.applies_to,
                task=old.task or (origin.task if tx.store is self._store else ""),
                supersedes=(old.id,),
                **self._confidence_and_expiry(None, ""),
            )
            provenance = self._provenance(tx, origin) | {"reason": reason, "related": (old.id,)}
            remembered = Statement(tx, draft, anchors, provenance, citations).store(merge=False)
            return replace(remembered, notices=notices + remembered.notices)

        return self._announce(self._change("memory.correct", memory_id, if_version, change)).memory

    def confirm(
        self,
        memory_id: str,
        *,
        reason: str = "",
        cite: Sequence[str] | None = None,
        if_version: Version = None,
    ) -> Memory:
        """Vouch for a memory, and anchor it to the code as it is now, or else to `cite`.

        A private one becomes the team's.
        """
        citations = Citations(self._store)
        cited = self._anchors(citations, memory_id, cite)

        def change(tx: Transaction, memory: Memory) -> Remembered:
            stored, notices = lifecycle.confirm(tx, memory, citations, cited, reason)
            return Remembered(stored, notices=notices)

        return self._announce(self._change("memory.confirm", memory_id, if_version, change)).memory

    def recite(
        self, memory_id: str, old: str, new: Sequence[str] = (), *, if_version: Version = None
    ) -> Memory:
        """Replace one citation or, with no `new` ones, drop it."""
        citations = Citations(self._store)
        cited = self._anchors(citations, memory_id, new) or ()

        def change(tx: Transaction, memory: Memory) -> Memory:
            return lifecycle.recite(tx, memory, citations, old, cited)

        return self._change("memory.recite", memory_id, if_version, change)

    def share(self, memory_id: str, *, if_version: Version = None) -> Memory:
        """Make a private memory the team's, through a review where that is on."""

        def change(tx: Transaction, memory: Memory) -> Memory:
            check_may_share(tx, memory)
            return lifecycle.share(tx, memory)

        return self._change("memory.share", memory_id, if_version, change)

    def retract(
        self, memory_id: str, *, reason: str = "", by: str = "", if_version: Version = None
    ) -> Memory:
        """Withdraw a memory that was wrong.

        `by` names the commit, trace or memory that showed it.
        """
        return self._withdraw("memory.retract", memory_id, reason, by, if_version)

    def expire(
        self, memory_id: str, *, reason: str = "", by: str = "", if_version: Version = None
    ) -> Memory:
        """Withdraw a memory that was right and no longer applies. It becomes `retracted` too."""
        return self._withdraw("memory.expire", memory_id, reason, by, if_version)

    def dispute(
        self, memory_id: str, *, reason: str, by: str = "", if_version: Version = None
    ) -> Memory:
        """Put a memory in doubt until a user settles it. An agent may, whoever confirmed it."""
        objection = self._objection(memory_id, reason, by)
        return self._change(
            "memory.dispute",
            memory_id,
            if_version,
            lambda tx, m: lifecycle.dispute(tx, m, objection),
        )

    def relate(
        self,
        memory_id: str,
        relation: str,
        other_id: str,
        *,
        remove: bool = False,
        reason: str = "",
    ) -> Memory:
        """Add or remove a relation, such as `supersedes`, from one memory to another."""

        def change(tx: Transaction, memory: Memory) -> Memory:
            other, name = self._find_in(tx.store, other_id), relation.replace("-", "_")
            return lifecycle.relate(tx, memory, name, other, remove=remove, reason=reason)

        return self._change("memory.relate", memory_id, None, change)

    def standing(self, memory: Memory | str) -> Standing:
        """Return how a memory stands now, with the diff of any cited code that has changed."""
        if isinstance(memory, str):
            memory = self.get(memory)
        return self.standings([memory], diffs=True)[0]

    def standings(self, memories: Sequence[Memory], *, diffs: bool = False) -> Sequence[Standing]:
        """Return how each memory stands now, whichever store it is in."""
        citations = Citations(self._store)
        found: list[Standing] = []
        here = self._store.index.ids(Memory, id=[memory.id for memory in memories])
        if own := [memory for memory in memories if memory.id in here]:
            found += assess(self._store, own, citations, diffs=diffs)
        if others := [memory for memory in memories if memory.id not in here]:
            found += assess(self._personal.to_read() or self._store, others, citations, diffs=diffs)
        by_id = {standing.memory.id: standing for standing in found}
        return [by_id[memory.id] for memory in memories]

    def check(self, ids: Sequence[str] = (), *, diff: str | None = None) -> Sequence[Standing]:
        """Check the project's memories against the code, and return them with the stalest first.

        With `diff`, a range of commits as `git diff` takes it, return only those that it puts in
        doubt.
        """
        if ids:
            memories = [self.get(name) for name in ids]
        else:
            memories = self._store.index.select(Memory, status=BELIEVED, order=["-created"])
        if diff is None:
            found = self.standings(memories, diffs=True)
        else:
            found = self._code_history().made_stale_by(diff, memories)
        return sorted(found, key=lambda each: (-FRESHNESS.index(each.freshness), not each.doubts))

    def tidy(self, *, apply: bool = False, only: Sequence[str] = ()) -> Sequence[Proposal]:
        """Propose merges and retirements. `only` picks some, by their ids or their memories'.

        Without it, `apply` carries out only those that are `sure`.
        """
        return tidy(self._store, self._code_history(), only, carry_out=apply)

    def list(
        self,
        *,
        all: bool = False,
        status: Sequence[str] = (),
        type: str | None = None,
        tag: str | None = None,
        key: str | None = None,
        scope: str | None = None,
        limit: int = 0,
    ) -> Sequence[Memory]:
        """Return memories, newest first. Superseded and retracted ones appear only when asked for.

        `scope` is `project` or `global`; by default, both.
        """
        where: dict[str, Any] = {
            "status": status or (None if all else BELIEVED),
            "type": type,
            "tags": tag,
            "key": key,
        }
        found = [
            memory
            for store in self._personal.in_scope(scope)
            for memory in store.index.select(Memory, order=["-created"], limit=limit, **where)
        ]
        return sorted(found, key=lambda memory: memory.created, reverse=True)[: limit or None]

    def _check_may_remember(self, *, propose: bool, personal: bool) -> None:
        if propose and (personal or self._store.is_personal):
            raise InvalidError(
                "Nobody reviews the personal store.", "Leave out --propose or --global."
            )
        self._store.require_readable()

    def _change(
        self,
        op: str,
        memory_id: str,
        if_version: Version,
        change: Callable[[Transaction, Memory], T],
    ) -> T:
        """Apply a change to one memory, in a transaction of the store that holds it."""
        store, found = self._personal.find(Memory, memory_id)

        def checked_change(tx: Transaction) -> T:
            memory = store.index.resolve(Memory, found.id)
            check_version(memory, if_version)
            tx.private = memory.private and op not in _SHARING
            return change(tx, memory)

        return transact(store, op, checked_change)

    def _withdraw(
        self, op: str, memory_id: str, reason: str, by: str, if_version: Version
    ) -> Memory:
        objection = self._objection(memory_id, reason, by)

        def change(tx: Transaction, memory: Memory) -> Memory:
            if not tx.actor.is_user:
                rejections.refuse_if_rejected(tx, rejections.mark_of_retraction(memory.id))
            return rules.withdraw(tx, memory, "retracted", op, **objection)

        return self._change(op, memory_id, if_version, change)

    def _code_history(self) -> CodeHistory:
        # Imported here because it loads what runs git, which a search or a list never needs.
        from gitmem.memory.code_history import CodeHistory

        return CodeHistory(self._store)

    def _origin(self, trace_ids: Sequence[str]) -> Origin:
        return self._given_origin or find_origin(self._store, trace_ids)

    def _objection(self, memory_id: str, reason: str, by: str) -> dict[str, Any]:
        """Return the fields of an event that speaks against a memory."""
        store, _ = self._personal.find(Memory, memory_id)
        name = by.strip()
        origin = self._origin([name] if name.startswith("r-") else [])
        if name.startswith("r-"):
            name = origin.evidence[0].id
        elif name.startswith("m-"):
            name = self._find_in(store, name).id
        elif name:
            name = self._code_history().commit_named(name) or ""
            if not name:
                raise NotFoundError(
                    f"{by!r} is not a commit here, a trace or a memory.",
                    "Check it, or `git fetch`.",
                )
        return {
            "reason": reason,
            "invalidated_by": name,
            "episode": origin.episode,
            "evidence": origin.evidence,
        }

    def _confidence_and_expiry(
        self, confidence: float | str | None, expires: str
    ) -> dict[str, Any]:
        """Return those two fields of a new memory. An agent's confidence is capped."""
        actor = self._store.actor.name
        try:
            stated = (
                trust.usual_confidence(actor) if confidence is None else values.fraction(confidence)
            )
            until = values.time_ahead(expires, times.now()) if expires else ""
        except ValueError as error:
            raise InvalidError(
                str(error), "Correct it and try again. Nothing was written."
            ) from None
        most = 1 if self._store.actor.is_user else trust.UNCONFIRMED_AT_MOST
        return {"confidence": min(stated, most), "expires": until}

    def _provenance(self, tx: Transaction, origin: Origin) -> dict[str, Any]:
        """Return the origin as an event's fields, and tell `tx` the commit and shared evidence."""
        tx.code = self._store.repo.location.head()[1] if not self._store.is_personal else ""
        tx.vetted = {item.id: item for item in origin.shared_evidence}
        return {"task": origin.task, "episode": origin.episode, "evidence": origin.evidence}

    def _anchors(
        self, citations: Citations, memory_id: str, cite: Sequence[str] | None
    ) -> Sequence[Anchor] | None:
        store, _ = self._personal.find(Memory, memory_id)
        return (
            None
            if cite is None
            else citations.anchor(cite, for_personal_store=store is not self._store)
        )

    def _full_ids(self, store: Store, names: Sequence[str]) -> tuple[str, ...]:
        return tuple(self._find_in(store, name).id for name in names)

    def _find_in(self, store: Store, name: str) -> Memory:
        """Return a memory for one in `store` to refer to, or raise if it is in the other store."""
        holder, memory = self._personal.find(Memory, name)
        if holder is not store:
            raise InvalidError(
                f"{memory.id} is in the {'personal' if holder.is_personal else 'project'} store.",
                "A global memory and a project's cannot refer to each other.",
            )
        return memory

    def _announce(self, remembered: Remembered) -> Remembered:
        for notice in remembered.notices:
            self._store.notify(notice)
        return remembered


def _refuse_if_rejected(tx: Transaction, text: str) -> None:
    """Raise if a reviewer has rejected this wording."""
    rejections.refuse_if_rejected(tx, rejections.mark_of(Redactor().text(text)))
