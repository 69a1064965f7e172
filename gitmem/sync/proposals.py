"""Proposals in a sync: fetching their branches, pushing them, and keeping them mergeable."""

from dataclasses import replace

from gitmem.git import history
from gitmem.git.remote import Update
from gitmem.history.points import scratch_graft
from gitmem.outgoing.gate import HeldBackError
from gitmem.review import branch_refs, branches, hand_commits, verdicts
from gitmem.review.catalog import Catalog
from gitmem.review.notes import REFS, Notes
from gitmem.sync.exchange import Exchange
from gitmem.sync.proposal_outcomes import Settlement, facts_at
from gitmem.sync.resending import Resending


class ProposalExchange:
    """One sync's fetches and pushes of proposals.

    Use it under the lock that a sync holds, once gitmem/main has been fetched and merged.
    """

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._store, self._git = exchange.store, exchange.store.repo.git
        self._remote = exchange.remote
        self._gate = exchange.gate
        self._oversize = exchange.oversize
        self._report = exchange.report
        self._catalog = Catalog(self._store)
        self._tracking = self._remote.proposal_refs
        self._target = self._remote.push_side()
        self._resending = Resending(exchange)
        self._settlement = Settlement(exchange)
        self._offered: dict[str, str] = {}  # the remote's commit of each proposal

    def receive(self, refs: dict[str, str], *, may_push: bool) -> None:
        """Fetch the remote's proposals, and settle those that were merged, rejected or lost.

        `refs` are the remote's, from before gitmem/main was fetched.
        """
        self._offered = {ref.removeprefix(REFS): refs[ref] for ref in refs if ref.startswith(REFS)}
        known = self._catalog.fetched()
        source = self._target if may_push else self._remote
        gone = known.keys() - self._offered.keys()
        if any(known.get(name) != tip for name, tip in self._offered.items()):
            source.fetch(f"+{REFS}*:{self._tracking}*")
            self._offered = {n: tip for n, tip in self._catalog.fetched().items() if n not in gone}
        # Where pushes land elsewhere, what is fetched may be a mirror that lags behind.
        is_complete = source == self._target
        if is_complete:
            self._resending.note_losses(refs, known, self._offered)
        for name, tip in known.items():
            if name in gone and is_complete:
                self._delete_tracking_ref(name, tip)
            elif name not in gone and tip != self._offered.get(name):
                self._keep_hand_commits(
                    name, tip, self._exchange.sendable_copy(self._offered.get(name, tip))
                )
        self._report.proposals_merged += verdicts.record_merges(self._store)
        for name, tip in self._catalog.local().items():
            if is_complete or name in self._offered or branches.is_decided(self._store, name):
                self._settlement.settle(name, tip, self._offered.get(name, ""))
        self._report.proposals_rejected += self._settlement.rejected

    def send(self) -> None:
        """Push the open proposals, and delete the remote's branches of decided ones.

        Call it once the remote has had gitmem/main, or has refused it.
        """
        if not (base := self._store.repo.location.read_ref(self._remote.tracking_ref)):
            return
        self._resending.remember(base)
        self._oversize.known.append(base)
        local = self._catalog.local()
        for name in sorted(local.keys() | self._offered.keys()):
            theirs = self._offered.get(name, "")
            try:
                if branches.is_decided(self._store, name):
                    self._delete_if_done(name, theirs, base)
                elif name in local or self._may_update(name, theirs):
                    self._push(name, theirs, base)
            except HeldBackError as error:
                self._exchange.hold_back(error)
        self._resending.update_markers(local)

    def _may_update(self, name: str, theirs: str) -> bool:
        """Return whether this clone may update a proposal that it has no branch of.

        One made by hand, or sent in place of a push to a protected branch, is touched only for a
        purge.
        """
        return (
            bool(self._catalog.marker(name, theirs))
            or self._exchange.sendable_copy(theirs) != theirs
        )

    def _keep_hand_commits(self, name: str, tip: str, *spared: str) -> None:
        with self._store.locked():
            hand_commits.keep(self._store, name, tip, *spared)

    def _delete_tracking_ref(self, name: str, tip: str) -> None:
        """Delete the ref that tracked its branch on the remote."""
        local = self._store.repo.location.read_ref(REFS + name) or ""
        self._keep_hand_commits(name, tip, local)
        self._git.output("update-ref", "-d", self._tracking + name)

    def _push(self, name: str, theirs: str, base: str) -> None:
        """Bring the proposal up to date with its branch on the remote, and push it."""
        store, remote = self._store, self._remote
        ref = REFS + name
        notes = Notes(store.folder)
        clean = self._exchange.sendable_copy(theirs) if theirs else ""
        with store.locked():
            local = store.repo.location.read_ref(ref)
            note = notes.get(name)
            if branches.is_decided(store, name):  # by a user, since `send` looked
                return
            if note.pushed and not theirs:  # deleted there, and still here since it is checked out
                return
            tip = self._exchange.sendable_copy(local) if local else clean
            if not tip:
                return
            if note.pushed:
                note = note._replace(pushed=self._exchange.sendable_copy(note.pushed))
            facts = facts_at(store, note, tip) if local and note.actor else ""
            if clean:
                tip = self._with_remote_commits(name, tip, note.pushed, clean)
            elif not store.repo.location.checkout_of(ref):
                tip = self._without_refused_commits(name, tip, base)
            if self._would_conflict(base, tip):
                tip = branches.merge_into(store, name, tip, base, "gitmem/main")
            if local:
                branch_refs.move(store, name, tip, replacing=local)
        if not theirs and [*branches.changes_of(store, base, tip)] == [branches.marker_path(name)]:
            return  # a checkout in which nothing is committed yet
        if tip != theirs:
            if clean:
                self._oversize.known.append(clean)
            replacing = theirs if clean != theirs else None
            tip, refusal = self._oversize.push(
                ref, tip, lambda commit: self._gate.push(Update(ref, commit, replacing))
            )
            if refusal:
                if local:
                    said = f"{remote.label} refused the branch of {name}"
                    store.notify(f"{said}; the next sync tries again. {refusal}")
                return
            self._git.output("update-ref", self._tracking + name, tip)
            self._report.proposals_sent.append(name)
            if clean != theirs:
                self._report.forced.append(ref)
        if local:
            pushes = " ".join(dict.fromkeys([*note.pushes.split(), tip]))
            notes.update(name, pushed=tip, pushes=pushes, facts=facts)

    def _with_remote_commits(self, name: str, tip: str, pushed: str, theirs: str) -> str:
        """Return the proposal's commit with what has been done to its branch since `pushed`."""
        if pushed not in ("", theirs) and not history.is_ancestor(self._git, pushed, theirs):
            return self._replay(name, tip, pushed, theirs)
        return branches.merge_into(self._store, name, tip, theirs, "the reviewer's commits")

    def _without_refused_commits(self, name: str, tip: str, base: str) -> str:
        """Return a new proposal's commit without those of gitmem/main that the remote refused."""
        store = self._store
        start = history.merge_bases(self._git, tip, [store.tip()])
        if not start or history.is_ancestor(self._git, start[0], base):
            return tip
        return self._replay(name, tip, start[0], base)

    def _replay(self, name: str, tip: str, since: str, onto: str) -> str:
        """Return a commit on top of `onto` with only what the proposal gained after `since`.

        A merge would bring back what a reviewer rebased away.
        """
        store = self._store
        proposal = self._catalog.describe(name, tip)
        tx = branches.begin(store, "review.propose", name, onto)
        tx.actor = replace(tx.actor, name=proposal.author, session=proposal.session)
        tx.summary = proposal.title
        tx.changes = branches.changes_of(store, scratch_graft(store, onto, since), tip)
        tx.changes |= branches.attributes(tx)
        return tx.seal() or onto

    def _would_conflict(self, base: str, tip: str) -> bool:
        """Return whether a forge, which merges by line, could not merge the proposal as we would.

        Only then is gitmem/main merged into it, since that dismisses approvals.
        """
        store = self._store
        if branches.plain_changes(store, base, tip) is not None:
            return False
        if not history.merge_bases(self._git, tip, [base]):
            return True
        both = branches.own_paths(store, base, tip) & branches.own_paths(store, tip, base)
        if any(branches.entry_at(store, base, p) != branches.entry_at(store, tip, p) for p in both):
            return True
        # Bytes that neither side has: the merge mended something, such as two values for a key.
        return any(isinstance(new, bytes) for new in branches.changes_of(store, base, tip).values())

    def _delete_if_done(self, name: str, theirs: str, base: str) -> None:
        """Delete a decided proposal's branch from the remote, or else purge it there.

        One with commits that the decision did not see is left for its author to delete. One that
        was closed on the forge stays, so that its pull request can be reopened.
        """
        if not theirs or not (closing := branches.closing_of(self._store, name)):
            return
        is_merged_there = branches.file_at(self._store, base, branches.marker_path(name))
        clean = self._exchange.sendable_copy(theirs)
        ref = REFS + name
        is_over = is_merged_there or (closing.to_status == "rejected" and closing.identity)
        is_seen = history.is_ancestor(self._git, clean, closing.commit)
        if is_over and (is_seen or name in self._settlement.done):
            self._keep_hand_commits(name, theirs)
            if self._gate.push(Update(ref, "", theirs)) is None:
                self._git.output("update-ref", "-d", self._tracking + name)
        elif clean != theirs and self._gate.push(Update(ref, clean, theirs)) is None:
            self._git.output("update-ref", self._tracking + name, clean)
            self._report.forced.append(ref)
