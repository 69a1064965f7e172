"""Finding out what became of a proposal that has a branch here, and clearing it away."""

import re
from dataclasses import replace

from gitmem.errors import GitmemError
from gitmem.git import history
from gitmem.history.changes import changes_between
from gitmem.history.points import scratch_graft
from gitmem.records import event
from gitmem.records.event import Event
from gitmem.records.ids import PROPOSAL_PREFIX, derived_id
from gitmem.records.kinds import id_at
from gitmem.review import branch_refs, branches, verdicts
from gitmem.review.catalog import Catalog
from gitmem.review.notes import BRANCHES, REFS, Note, Notes
from gitmem.review.selection import select
from gitmem.store import rejections
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.write import transact
from gitmem.sync.exchange import Exchange


class Settlement:
    """Deals with each local proposal that was accepted or rejected, here or on the forge."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._store, self._remote = exchange.store, exchange.remote
        self._catalog = Catalog(self._store)
        self._notes = Notes(self._store.folder)
        self.rejected: list[str] = []  # on the forge
        self.done: set[str] = set()  # this clone's own, with nothing of them left to keep

    def settle(self, name: str, tip: str, theirs: str) -> None:
        """Drop the branch if it was decided, and keep what the decision did not see.

        `theirs` is its commit on the remote, if it is still there.
        """
        store = self._store
        note = self._note(name, tip)
        if not branches.is_decided(store, name):
            if not (why := self._why_declined(note, is_offered=bool(theirs))):
                return
            if note.actor:
                self._reject(name, self._exchange.sendable_copy(note.pushed or theirs), why)
        # Its author could add to it up to the decision.
        tip = store.repo.location.read_ref(REFS + name) or tip
        if note.actor and note.settled != tip and (closing := branches.closing_of(store, name)):
            if not note.settled:
                reason = f": {closing.reason}" if closing.reason else ""
                store.notify(f"{name} was {closing.to_status}{reason}.")
            seen = note.settled or self._last_commit_reviewed(note, closing, tip, theirs)
            kept = self._propose_the_rest(
                note, self._exchange.sendable_copy(tip), self._exchange.sendable_copy(seen)
            )
            if not note.settled and not closing.clone:
                self._reject_what_was_dropped(note, kept)
            self._notes.update(name, settled=tip)
            self.done.add(name)
        with store.locked():
            branch_refs.drop(store, name, tip)

    def _last_commit_reviewed(self, note: Note, closing: Event, tip: str, theirs: str) -> str:
        """Return the last commit of the branch that the decision took into account."""
        store, git = self._store, self._store.repo.git
        if closing.clone and store.repo.objects.has(closing.commit):  # gitmem's own names it
            return closing.commit
        pushed = note.pushed or closing.commit or tip
        if not theirs:
            merge_base = next(iter(history.merge_bases(git, tip, [store.tip()])), store.tip())
            is_merged = branches.file_at(store, merge_base, branches.marker_path(note.id))
            if is_merged and history.is_ancestor(git, merge_base, tip):
                return merge_base
            return self._last_push_seen(note, pushed)
        # What is still on the remote's branch, and did not arrive, was pushed too late.
        own = (e for c in changes_between(store, store.tip(), theirs) for e in c.events)
        late = [each.path for each in own if each.proposal == note.id]
        adding = history.log(git, "--diff-filter=A", "--no-patch", tip, "--", *late) if late else []
        return adding[-1].parents[0] if adding else pushed

    def _last_push_seen(self, note: Note, pushed: str) -> str:
        """Return the last push that a branch had when it was squashed and deleted.

        Pushes of which nothing reached gitmem/main may have come too late.
        """
        store, git = self._store, self._store.repo.git
        seen = pushed
        for earlier in reversed(note.pushes.split()):
            if not history.is_ancestor(git, earlier, pushed):
                continue
            added = (
                each for change in changes_between(store, earlier, seen) for each in change.events
            )
            paths = [each.path for each in added if each.proposal == note.id]
            if any(branches.entry_at(store, store.tip(), path) for path in paths):
                break
            if paths:
                seen = earlier
        return seen

    def _is_declined_on_forge(self, number: int, branch: str) -> bool:
        from gitmem.review.forges import connect  # it loads HTTP, which most syncs do without

        return connect.is_declined(self._store, self._remote, number, branch)

    def _note(self, name: str, tip: str) -> Note:
        """Return the proposal's note, with its author filled in again if it was made here."""
        marker = self._catalog.marker(name, tip)
        if marker and marker.clone == self._store.clone_id:
            self._notes.update(name, actor=marker.actor)
        return self._notes.get(name)

    def _why_declined(self, note: Note, *, is_offered: bool) -> str:
        """Return how a reviewer turned the proposal down on the forge, or an empty string."""
        if note.pushed and not is_offered:
            return "its branch was deleted"
        branch = BRANCHES + note.id
        try:
            if note.number and self._is_declined_on_forge(note.number, branch):
                return "its pull request was closed"
        except GitmemError as error:
            self._store.notify(f"Could not ask whether {note.url} is still open. {error}")
        return ""

    def _reject(self, name: str, tip: str, why: str) -> None:
        chosen = select(self._store, self._catalog.describe(name, tip), ())
        self._record_rejection(name, chosen.marks(), why, closing=tip)
        self.rejected.append(name)

    def _reject_what_was_dropped(self, note: Note, kept: set[str]) -> None:
        """Record as rejected each pushed fact that did not arrive with the merge.

        A reviewer who deletes a fact's files leaves nothing of it for other clones to see.
        """
        index = self._store.index
        said = kept | {other for each in index.events(note.id) for other in each.related}
        facts = _facts_in(note).items()
        if lost := {n: mark for n, mark in facts if n not in said and not index.events(n)}:
            self._record_rejection(note.id, lost, "the reviewer took it out")
            self._store.notify(f"{', '.join(lost)} did not arrive with it, and counts as rejected.")

    def _record_rejection(
        self, name: str, marks: dict[str, str], why: str, closing: str = ""
    ) -> None:
        """Record a rejection in the name of "user", since git does not say who it was.

        With `closing`, which is its last commit, the whole proposal is closed.
        """

        def change(tx: Transaction) -> None:
            tx.summary = name
            tx.actor = replace(tx.actor, name="user", session="")
            events = [verdicts.rejection(tx, name, marks, why)]
            if closing:
                fields = {"to_status": "rejected", "commit": closing, "reason": why}
                events.append(tx.event(name, "review.close", **fields))
            tx.put_events([replace(each, identity="") for each in events])

        transact(self._store, "review.reject", change, repeatable=True)

    def _propose_the_rest(self, note: Note, tip: str, seen: str) -> set[str]:
        """Propose anew what was added here during the review, and return the ids in it."""
        store = self._store
        if history.is_ancestor(store.repo.git, tip, seen):
            return set()
        standing = event.in_effect(store.index.events(note.id))
        rejected = {name for each in standing for name in each.related}
        start = store.tip()  # read once, or the rest would undo a write that came in between
        rest = branches.changes_of(store, scratch_graft(store, start, seen), tip)
        rest = {path: new for path, new in rest.items() if id_at(path) not in {note.id, *rejected}}
        if not rest:
            return set()
        name = derived_id(PROPOSAL_PREFIX, note.id, store.clone_id, tip)
        with store.locked():
            if store.repo.location.read_ref(REFS + name) or branches.is_decided(store, name):
                return {*map(id_at, rest)}  # made by a sync that was stopped
            tx = branches.begin(store, "review.propose", name, start)
            tx.actor = replace(tx.actor, name=note.actor, session="")
            tx.summary = f"the rest of {note.id}"
            tx.changes = rest
            for path in filter(event.is_event, rest):
                if data := tx.read(path):
                    rest[path] = re.sub(rb"(?m)^proposal: .*", f"proposal: {name}".encode(), data)
            tx.changes |= branches.new_marker(tx, name)
            self._notes.update(name, actor=note.actor)
            tx.commit()
        store.notify(f"What was added to {note.id} after its review is now in {name}.")
        return {*map(id_at, rest)}


def _facts_in(note: Note) -> dict[str, str]:
    """Return the hash of each fact that the proposal's author has pushed, by its id."""
    return dict(word.partition(":")[::2] for word in note.facts.split())


def facts_at(store: Store, note: Note, tip: str) -> str:
    """Return the note's `facts` at `tip`, with those added or taken back since the last push."""
    facts = _facts_in(note)
    start = tip if tip == note.pushed else branches.fork_of(store, note.pushed or store.tip(), tip)
    for change in changes_between(store, start, tip):
        own = [each for each in change.events if each.proposal == note.id and each.text]
        if change.change == "added" and own:
            facts.setdefault(change.id, rejections.mark_of(own[0].text))
        elif change.change == "removed" and change.kind != "file":
            facts.pop(change.id, None)
    return " ".join(f"{name}:{mark}" for name, mark in facts.items())
