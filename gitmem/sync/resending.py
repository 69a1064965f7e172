"""Sending proposals again to a remote that has lost them.

A remote that was moved, made anew or restored from a backup lacks branches, or has them at older
commits. No reviewer did that. To tell it from a branch that a reviewer deleted, each pushed
proposal has a marker on the remote, `refs/gitmem/sent/ID`. Deleting the branch leaves the marker,
and a remote that lost the proposal has neither.
"""

from collections.abc import Iterable
from contextlib import suppress

from gitmem import system
from gitmem.git import history
from gitmem.git.dirs import BRANCH_REF
from gitmem.git.remote import SENT_REFS, Update
from gitmem.records.ids import digest
from gitmem.review import branch_refs, branches, hand_commits
from gitmem.review.catalog import Catalog
from gitmem.review.notes import Note, Notes
from gitmem.sync.exchange import Exchange

_LAST_SEEN = "review/remote"  # a hash of the remote's URL, and its gitmem/main at the last sync


class Resending:
    """Tells a proposal that the remote has lost from one that a reviewer deleted."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._store, self._git = exchange.store, exchange.store.repo.git
        self._gate = exchange.gate
        self._catalog = Catalog(self._store)
        self._notes = Notes(self._store.folder)
        self._address = digest(exchange.remote.push_side().full_url)
        self._markers: dict[str, str] = {}  # the remote's, by proposal

    def note_losses(
        self, refs: dict[str, str], known: dict[str, str], offered: dict[str, str]
    ) -> None:
        """Change the notes, so that the next push sends what was lost.

        `refs` and `offered` are the remote's refs and proposals now, and `known` its proposals
        before. Afterwards, a proposal that is noted as pushed and is not offered was deleted.
        """
        self._markers = {
            ref.removeprefix(SENT_REFS): refs[ref] for ref in refs if ref.startswith(SENT_REFS)
        }
        main = refs.get(BRANCH_REF, "")
        is_replaced = self._is_replaced(main)
        if is_replaced:
            self._take_over(known, offered)
        for name, tip in self._catalog.local().items():
            note = self._notes.get(name)
            theirs = offered.get(name, "")
            if not note.pushed and history.is_ancestor(self._git, known.get(name, ""), tip):
                self._notes.update(name, pushed=known[name])  # by another clone, or plain git
                note = self._notes.get(name)
            if not note.pushed or branches.is_decided(self._store, name):
                continue
            if theirs:
                self._undo_rewind(
                    note, self._exchange.sendable_copy(theirs), is_replaced=is_replaced
                )
            elif is_replaced or (note.actor and name not in self._markers):
                self._notes.update(name, pushed="", number=0, url="")
                self._store.notify(
                    f"The remote has lost {name}, so it is sent again. If a reviewer turned it "
                    f"down, run `gitmem review reject {name}`."
                )
        self.remember(main)

    def update_markers(self, local: Iterable[str]) -> None:
        """Push a marker for each open proposal of this clone, and delete those of decided ones.

        Call it once the branches are pushed. If the remote refuses a marker, nothing is rejected.
        """
        for note in map(self._notes.get, local):
            is_open = note.pushed and not branches.is_decided(self._store, note.id)
            if is_open and note.actor and note.id not in self._markers:
                self._gate.push(
                    Update(
                        SENT_REFS + note.id,
                        self._store.repo.write_empty_commit("A proposal was sent\n"),
                    )
                )
        for name, commit in self._markers.items():
            if branches.is_decided(self._store, name):
                self._gate.push(Update(SENT_REFS + name, "", commit))

    def remember(self, main: str) -> None:
        """Note that the remote has this commit of gitmem/main."""
        if self._last_seen() != (self._address, main):
            seen = f"{self._address} {main}".encode()
            system.write_durably(self._store.folder / _LAST_SEEN, seen)

    def _last_seen(self) -> tuple[str, str]:
        """Return the hash of the remote's URL and its gitmem/main, as of the last sync."""
        with suppress(FileNotFoundError):
            text = (self._store.folder / _LAST_SEEN).read_text(errors="replace")
            address, _, main = text.partition(" ")
            return address, main
        return "", ""

    def _is_replaced(self, main: str) -> bool:
        """Return whether the remote has another URL, or has lost commits of gitmem/main."""
        address, had = self._last_seen()
        if not main or (address and address != self._address):
            return True
        if had == main or not history.full_id(self._git, had):  # a purge may have deleted it
            return False
        return not history.is_ancestor(
            self._git, self._exchange.sendable_copy(had), self._exchange.sendable_copy(main)
        )

    def _take_over(self, known: dict[str, str], offered: dict[str, str]) -> None:
        """Give other clones' proposals a branch here, since those clones may be gone."""
        store = self._store
        local = self._catalog.local()
        for name, tip in known.items():
            is_lost = not history.is_ancestor(self._git, tip, offered.get(name, ""))
            is_open = self._catalog.marker(name, tip) and not branches.is_decided(store, name)
            if is_lost and is_open and name not in local:
                with store.locked():
                    self._notes.update(name, pushed=tip)
                    branch_refs.move(store, name, self._exchange.sendable_copy(tip))

    def _undo_rewind(self, note: Note, theirs: str, *, is_replaced: bool) -> None:
        """Have the commits that a branch has lost sent again, unless a reviewer took them off."""
        if note.pushed == theirs or not history.full_id(self._git, note.pushed):
            return
        pushed = self._exchange.sendable_copy(note.pushed)
        bases = history.merge_bases(self._git, pushed, [theirs])
        if (
            not bases
            or pushed in bases
            or hand_commits.commits(self._store, note.id, theirs, pushed)
        ):
            return
        if is_replaced or (note.actor and self._could_be_a_backup(note, bases[0])):
            self._notes.update(note.id, pushed=bases[0])
            self._store.notify(
                f"The remote has an older state of {note.id}, so the rest is sent again. If a "
                f"reviewer took that out, run `gitmem review reject {note.id} RECORD`."
            )

    def _could_be_a_backup(self, note: Note, commit: str) -> bool:
        """Return whether a backup of the remote could have had the branch at this commit.

        None has a commit from the middle of one of this clone's pushes.
        """
        pushes = [history.full_id(self._git, each) for each in note.pushes.split()]
        maker = history.log(self._git, "-1", commit, "--")[0].trailer("Gitmem-Clone")
        return maker != self._store.clone_id or not pushes or None in pushes or commit in pushes
