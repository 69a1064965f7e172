"""Exchanging worktrees' work with its user's own remote. No other remote ever gets it."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from gitmem import system
from gitmem.checkpoints.own_work import refs
from gitmem.checkpoints.own_work.notes import read_notes
from gitmem.checkpoints.own_work.waiting import has_expired, is_settled
from gitmem.checkpoints.own_work.work import (
    TAKEN_REFS,
    Work,
    is_from_here,
    read_all,
    read_work,
    refs_under,
)
from gitmem.errors import GitError
from gitmem.git.remote import LOOKUP_TIMEOUT, WORK_REFS, Remote, Update
from gitmem.local.following import FOLDER, RECEIVED, note_passed_on
from gitmem.outgoing.gate import Gate
from gitmem.purge.eraser import Eraser
from gitmem.records.ids import digest
from gitmem.store.store import Store
from gitmem.sync.private_side import for_private_git

_ATTEMPTS = 5


class _OvertakenError(GitError):
    """Another machine moved a ref between the listing and the push."""


class WorkExchange:
    """One clone's dealings with the work on its user's own remote."""

    def __init__(self, store: Store, personal: Store, remote: Remote, eraser: Eraser) -> None:
        self._store, self._private, self._eraser = store, store.repo.private, eraser
        self._remote = for_private_git(store, personal, remote)
        self._gate = Gate(store, self._remote)
        self._sent_file = store.folder / FOLDER / f"sent-{digest(self._remote.address)[:12]}.json"
        self.sent: list[str] = []  # ids
        self.received: list[str] = []

    def unsent(self) -> list[Work]:
        """Return this clone's work that has changed since it was sent.

        What another machine has taken up and removed from the remote is not sent again.
        """
        sent = self._read_sent()
        own = (work for work in self._all() if is_from_here(self._store, work.ref))
        changed = (work for work in own if sent.get(work.ref) != work.snapshot)
        return [work for work in changed if not has_expired(self._store, work)]

    def has_news(self) -> bool:
        """Return whether the remote should gain or lose anything, as far as is known here."""
        is_any_gone = self._read_sent().keys() - refs_under(self._private, WORK_REFS).keys()
        return bool(is_any_gone or self.unsent() or self._unwanted())

    def receive(self, *, is_awaited: bool = False) -> dict[str, str]:
        """Copy the other clones' work here, drop what is gone there, and return the remote's refs.

        If someone `is_awaited`, a remote that does not answer is soon given up.
        """
        patience = min(LOOKUP_TIMEOUT, self._remote.timeout) if is_awaited else self._remote.timeout
        with system.exclusive_lock(self._store.folder / FOLDER / "receive.lock", patience):
            sent = self._read_sent()  # first, or work that is sent meanwhile would seem to be gone
            listing = replace(self._remote, timeout=patience).refs(*refs.patterns(self._store))
            listed = {ref: commit for ref, commit in listing.items() if ref.startswith(WORK_REFS)}
            theirs, here = self._of_others(listed), self._of_others(self._refs())
            for ref, commit in theirs.items():
                if here.get(ref) != commit and self._fetch(ref, commit):
                    self.received.append(ref.rpartition("/")[2])
            self._drop_here(here.keys() - theirs.keys())
            self._note_passed_on({ref: sent[ref] for ref in sent.keys() - listed.keys()})
            self._eraser.purge_own_work()
            if self.received:
                system.write_durably(self._store.folder / RECEIVED, digest(theirs)[:16].encode())
        return listed

    def run(self) -> None:
        """Receive, send what is new or was purged, and then delete what nobody needs any more."""
        with system.exclusive_lock(self._store.folder / FOLDER / "exchange.lock"):
            for attempts_left in reversed(range(_ATTEMPTS)):
                try:
                    self._send(self.receive())
                    break
                except _OvertakenError:
                    if not attempts_left:
                        raise
        copies = read_all(self._private, TAKEN_REFS)
        self._drop_here([work.ref for work in copies if has_expired(self._store, work)])

    def _send(self, listed: dict[str, str]) -> None:
        unsent = self.unsent()
        here = self._refs()
        changed = {work.ref: work.snapshot for work in unsent}
        if self._store.index.tombstones():  # another clone's may have been purged here
            changed |= {ref: here[ref] for ref in self._of_others(listed) if ref in here}
        self._push({r: c for r, c in changed.items() if listed.get(r) != c}, listed)
        self.sent += [work.id for work in unsent]
        self._write_sent(self._read_sent() | {work.ref: work.snapshot for work in unsent})

        own = listed.keys() - self._of_others(listed).keys()
        unwanted = self._unwanted() | (own - here.keys())
        self._push(dict.fromkeys(unwanted & listed.keys(), ""), listed)
        self._drop_here(unwanted & here.keys())
        kept = here.keys() - unwanted
        self._write_sent({r: c for r, c in self._read_sent().items() if r in kept})

    def _fetch(self, ref: str, commit: str) -> bool:
        """Fetch the ref's commit, and return False if the ref has moved on meanwhile."""
        with self._private.unpruned():
            self._remote.fetch_objects(ref)
            if self._private.git.maybe("cat-file", "-e", commit) is None:
                return False
            self._private.set_ref(ref, commit)
        return True

    def _note_passed_on(self, gone: dict[str, str]) -> None:
        """Note whose work another machine has removed from the remote, for the recaps here."""
        for ref, commit in gone.items():
            if not self._private.read_ref(ref) or not self._private.objects.has(commit):
                continue
            work = read_work(self._private, ref, commit)
            if work and not has_expired(self._store, work):
                note_passed_on(self._store.folder, work.sessions, work.at)

    def _unwanted(self) -> set[str]:
        """Return the refs of work that was taken up or declined here, or has expired."""
        notes = read_notes(self._store)
        return {work.ref for work in self._all() if is_settled(self._store, work, notes)}

    def _push(self, commits: dict[str, str], listed: dict[str, str]) -> None:
        """Set or delete these refs, each only if it is still as it was listed."""
        updates = [Update(r, c, listed.get(r), is_private=True) for r, c in commits.items()]
        if updates and (refusal := self._gate.push(*updates)):
            now = self._remote.refs(*commits)
            has_moved = any(now.get(ref) != listed.get(ref) for ref in commits)
            raise (_OvertakenError if has_moved else GitError)(
                f"{self._remote.label} refused your work: {refusal}",
                f"Try again. If it goes on, let refs under {WORK_REFS} be pushed there by force.",
            )

    def _drop_here(self, unwanted: Collection[str]) -> None:
        if unwanted:
            self._private.update_refs([f"delete {ref}" for ref in unwanted])

    def _all(self) -> list[Work]:
        return [*read_all(self._private, WORK_REFS)]

    def _refs(self) -> dict[str, str]:
        return refs_under(self._private, WORK_REFS)

    def _of_others(self, commits: dict[str, str]) -> dict[str, str]:
        return {ref: c for ref, c in commits.items() if not is_from_here(self._store, ref)}

    def _read_sent(self) -> dict[str, str]:
        with suppress(FileNotFoundError, ValueError, TypeError):
            return dict(json.loads(self._sent_file.read_bytes()))
        return {}

    def _write_sent(self, sent: dict[str, str]) -> None:
        if sent != self._read_sent():
            system.write_durably(self._sent_file, json.dumps(sent).encode())
