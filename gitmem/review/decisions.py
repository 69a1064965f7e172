"""Accepting and rejecting here, with no forge: a whole proposal, or some of its records."""

from dataclasses import replace

from gitmem.errors import GitmemError, StaleError
from gitmem.git import history
from gitmem.git.entry import Changes
from gitmem.history.changes import Change
from gitmem.history.points import scratch_merge
from gitmem.purge.eraser import Eraser
from gitmem.review import branch_refs, branches, verdicts
from gitmem.review.catalog import Catalog, Proposal
from gitmem.review.notes import REFS
from gitmem.review.selection import Selection
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.write import transact


def accept(store: Store, chosen: Selection, reason: str) -> Proposal:
    """Put the chosen changes on gitmem/main, and return the proposal as it is afterwards."""
    proposal = chosen.proposal

    def change(tx: Transaction) -> None:
        _refuse_unless_open(tx, proposal, may_withdraw=False)
        _refuse_if_unpurged(tx, proposal)
        tx.summary = proposal.title
        if chosen.is_whole:  # as a merge, so that a forge sees its pull request as merged
            tx.merged = proposal.commit
            tx.changes = branches.changes_of(store, store.tip(), proposal.commit)
        else:
            tx.changes = chosen.files(
                store.tip(), scratch_merge(store, store.tip(), proposal.commit)
            )
        fields = {"proposal": proposal.id, "commit": proposal.commit, "reason": reason}
        for each in _changes_to_record(chosen):
            version = max((made.version for made in each.events), default=1)
            said = {"file": each.path, "text": each.title} if each.id.startswith("n-") else {}
            tx.put_events([tx.event(each.id, "review.accept", version=version, **fields, **said)])
        if chosen.is_whole and proposal.has_events:
            tx.put_events([tx.event(proposal.id, "review.close", to_status="accepted", **fields)])
        elif proposal.has_events:
            tx.put_events([tx.event(proposal.id, "review.accept", **fields)])

    transact(store, "review.accept", change)
    with store.locked():
        if chosen.is_whole:
            branch_refs.drop(store, proposal.id, proposal.commit)
            return replace(proposal, status="accepted")
        tip = Catalog(store).tip_of(proposal)
        tip = branches.merge_into(store, proposal.id, tip, store.tip(), "gitmem/main")
        branch_refs.move(store, proposal.id, tip)
    return Catalog(store).describe(proposal.id, tip)


def reject(store: Store, chosen: Selection, reason: str) -> Proposal:
    """Reject the chosen changes, and return the proposal as it is afterwards.

    The next sync tells the remote.
    """
    proposal = chosen.proposal

    def change(tx: Transaction) -> None:
        _refuse_unless_open(tx, proposal, may_withdraw=True)
        if not chosen.is_whole and (folder := store.repo.location.checkout_of(REFS + proposal.id)):
            raise GitmemError(
                f"{proposal.id} is checked out in {folder}, so nothing can be taken out of it.",
                "Remove that worktree, and try again. Nothing was written.",
            )
        tx.summary = proposal.id  # its title would put the rejected words on the branch
        if proposal.has_events and tx.actor.is_user:  # what an author takes back may come again
            rejection = verdicts.rejection(tx, proposal.id, chosen.marks(), reason)
            files = tuple(each.path for each in chosen.changes if not each.id)
            tx.put_events([replace(rejection, commit=proposal.commit, fields=files)])
        if proposal.has_events and chosen.is_whole:
            fields = {"to_status": "rejected", "commit": proposal.commit, "reason": reason}
            tx.put_events([tx.event(proposal.id, "review.close", **fields)])
        if not chosen.is_whole:
            tx.following.append(lambda _: _taking_out(store, chosen, tx.changes))

    transact(store, "review.reject", change)
    with store.locked():
        if chosen.is_whole:
            branch_refs.drop(store, proposal.id, proposal.commit)
            return replace(proposal, status="rejected")
        tip = Catalog(store).tip_of(proposal)
    return Catalog(store).describe(proposal.id, tip)


def _taking_out(store: Store, chosen: Selection, verdict: Changes) -> Transaction:
    """Return the transaction that takes the rejected changes off the proposal's branch."""
    name = chosen.proposal.id
    here = store.repo.location.read_ref(REFS + name)  # first, so that the swap sees a later move
    tip = Catalog(store).tip_of(chosen.proposal)
    tx = Transaction(store, "review.reject", store.tip()).on(REFS + name, tip, here, name)
    tx.summary = ", ".join(sorted(chosen.names))
    # The verdict goes here too, for where a protected gitmem/main would hold it back.
    tx.changes = chosen.files(tip, branches.fork_of(store, store.tip(), tip)) | verdict
    return tx


def changed_since(proposal: Proposal) -> StaleError:
    """Return the error for a proposal that has moved on since its reviewer read it."""
    return StaleError(
        f"{proposal.id} has changed since you read it.",
        f"Read it again with `gitmem review show {proposal.id}`. Nothing was written.",
    )


def _refuse_unless_open(tx: Transaction, proposal: Proposal, *, may_withdraw: bool) -> None:
    """Raise unless this actor may decide on the proposal now."""
    is_author = proposal.own and proposal.author == tx.actor.name
    if not tx.actor.is_user and not (may_withdraw and is_author):
        raise GitmemError(
            f"Only a user can decide on a proposal, and this is {tx.actor.name}.",
            f"Ask the user to read `gitmem review show {proposal.id}` in their own terminal.",
        )
    if branches.is_decided(tx.store, proposal.id):
        raise GitmemError(f"{proposal.id} has just been decided.", "See `gitmem log`.")
    here = tx.store.repo.location.read_ref(REFS + proposal.id)
    if here and not history.is_ancestor(tx.store.repo.git, here, proposal.commit):
        raise changed_since(proposal)
    if proposal.carries and proposal.own:
        raise GitmemError(
            f"{proposal.id} carries work that is in this clone already.",
            f"Have it merged on the forge: `gitmem review open {proposal.id}`.",
        )


def holds_purged(store: Store, commit: str) -> bool:
    """Return whether the history of a proposal's commit holds something that was purged."""
    if not store.index.tombstones():
        return False
    eraser = Eraser(store)
    return bool(eraser.scan(eraser.cleaner(), [commit], [store.tip()]).commits)


def _refuse_if_unpurged(tx: Transaction, proposal: Proposal) -> None:
    """Raise if the proposal's history holds something that was purged.

    A purge rewrites the proposals after the branch, and skips one that is checked out.
    """
    if holds_purged(tx.store, proposal.commit):
        raise GitmemError(
            f"The history of {proposal.id} holds something that was purged.",
            "Remove any worktree that has it, run `gitmem purge --finish`, and try again. "
            "Nothing was written.",
        )


def _changes_to_record(chosen: Selection) -> list[Change]:
    """Return one change for each accepted memory, entry or skill.

    A record's own change outranks that of the entry which stands for it.
    """
    found = {
        change.id: change for change in sorted(chosen.changes, key=lambda c: c.kind != "entry")
    }
    return [change for change in found.values() if change.kind in ("memory", "entry", "skill")]
