"""Taking a decision back, so that its changes wait for a review again.

They return to their proposal while that is open. A closed one stays closed, since other clones may
have dropped it, so they go to a new one.
"""

from dataclasses import replace
from functools import partial

from gitmem.errors import GitmemError, NotFoundError
from gitmem.git import history
from gitmem.git.entry import Changes
from gitmem.history.changes import read_shape
from gitmem.history.points import scratch_merge
from gitmem.records import codec, curated, event
from gitmem.records.event import Event
from gitmem.records.ids import PROPOSAL_PREFIX, derived_id, new_id
from gitmem.records.kinds import id_at
from gitmem.review import branches
from gitmem.review.catalog import Catalog, Proposal, reviewable_changes
from gitmem.review.notes import REFS, Notes
from gitmem.review.past_decisions import Decision, decisions_of, has_changes
from gitmem.review.selection import Selection
from gitmem.store.file_merge import merge_file
from gitmem.store.references import check_unreferenced
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.write import transact


def undo(store: Store, decision_id: str) -> Proposal:
    """Undo a decision, and return the proposal that now has its changes."""
    catalog = Catalog(store)

    def change(tx: Transaction) -> str:
        decision = _decision_to_undo(store, decision_id)
        name = decision.proposal if decision.proposal in catalog.tips() else new_id(PROPOSAL_PREFIX)
        if folder := store.repo.location.checkout_of(REFS + name):
            raise GitmemError(
                f"{name} is checked out in {folder}, so nothing can be put back in it.",
                "Remove that worktree, and try again. Nothing was written.",
            )
        tx.summary = decision.proposal
        undoing = tx.event(decision.proposal, "review.undo", undoes=(decision.id,), item=name)
        tx.put_events([undoing])
        if decision.verdict == "accepted":
            files = _take_off_the_branch(tx, decision)
        else:
            files = _rejected_files(store, decision)
        tx.following.append(partial(_proposing, store, decision, name, files))
        return name

    return catalog.find(transact(store, "review.undo", change))


def _proposing(
    store: Store, decision: Decision, name: str, files: Changes, main: str
) -> Transaction:
    """Return the transaction that puts the files on a proposal, with the commit `main` below."""
    catalog = Catalog(store)
    here = store.repo.location.read_ref(REFS + name)  # first, so that the swap sees a later move
    tip = catalog.tips().get(name)
    start = branches.merge_into(store, name, tip, main, "gitmem/main") if tip else main
    tx = Transaction(store, "review.propose", main).on(REFS + name, start, here, name)
    tx.summary = f"what was {decision.verdict} in {decision.proposal}"
    tx.changes = _proposed_again(tx, files, name, main)
    if not tip:
        is_here = store.repo.objects.has(decision.commit)
        old = catalog.marker(decision.proposal, decision.commit if is_here else main)
        tx.changes |= _marker_like(tx, old, name)
    return tx


def _decision_to_undo(store: Store, decision_id: str) -> Decision:
    if not store.actor.is_user:
        raise GitmemError(
            f"Only a user can undo a decision, and this is {store.actor.name}.", "Ask the user."
        )
    decision = next((each for each in decisions_of(store) if each.id == decision_id), None)
    if not decision:
        raise NotFoundError(f"{decision_id!r} is not a decision.", "Nothing was written.")
    if decision.back_in:
        raise GitmemError("That was undone already.", f"Its changes went to {decision.back_in}.")
    if decision.is_from_forge:
        raise GitmemError("That was merged outside gitmem.", "Undo it with `gitmem revert`.")
    return decision


def _rejected_files(store: Store, decision: Decision) -> Changes:
    """Return the files that bring the rejected changes back, on top of gitmem/main."""
    if not has_changes(store, decision):
        raise GitmemError(
            "The rejected changes are not in this clone, or hold something that was purged.",
            "If one is right after all, write it yourself. Nothing was written.",
        )
    # As the store was then: it may since have merged the commit that took these changes out.
    base = _commit_of(store, decision).parents[0]
    result = scratch_merge(store, base, decision.commit)
    names = (*decision.rejected, *decision.rejected_files)
    changes = [
        each
        for each in reviewable_changes(store, base, result)
        if decision.is_whole or branches.name_of(each) in names
    ]
    proposal = Catalog(store).describe(decision.proposal, decision.commit)
    files = Selection(store, proposal, result, changes, decision.is_whole).files(base, result)
    found: Changes = {}
    for path, change in files.items():
        old, now = (branches.file_at(store, commit, path) for commit in (base, store.tip()))
        new = branches.content(store, change)
        if new and now and now != old:
            new = merge_file(store.repo.git, path, (old, old), (now, new))[0]
        if new != now and id_at(path) != decision.proposal:
            found[path] = new
    if all(map(event.is_event, found)):
        raise GitmemError("The store has all of that by now.", "Nothing was written.")
    return found


def _take_off_the_branch(tx: Transaction, decision: Decision) -> Changes:
    """Stage the opposite of an acceptance, and return the files that would make it again."""
    objects = tx.store.repo.objects
    commit = _commit_of(tx.store, decision)
    again: Changes = {}
    events: dict[str, list[Event]] = {}
    for path, old, new in objects.diff(*map(objects.tree_of, (commit.parents[0], commit.id))):
        if not event.is_event(path):
            before, after = branches.content(tx.store, old), branches.content(tx.store, new)
            again[path] = tx.read(path)
            tx.changes[path] = _without_the_change(tx, path, before, after)
            continue
        made = read_shape(objects, path, new)
        if isinstance(made, Event) and not made.record.startswith(f"{PROPOSAL_PREFIX}-"):
            events.setdefault(made.record, []).append(made)
            if made.op != "review.accept":
                again[path] = new
    check_unreferenced(tx.store.index, [id_at(p) for p, data in tx.changes.items() if not data])
    for name, own in events.items():
        if _was_built_on(tx.store, name, own, decision):
            raise _changed_again(name)
        fields = {"version": max(e.version for e in own), "undoes": tuple(e.id for e in own)}
        reason = f"its acceptance in {decision.proposal} was undone"
        tx.put_events([tx.event(name, "revert", reason=reason, **fields)])
    return again


def _was_built_on(store: Store, name: str, accepted: list[Event], decision: Decision) -> bool:
    """Return whether something has happened to a record since, even if its file is the same."""
    known = {each.id for each in accepted}
    standing = event.in_effect(store.index.events(name))
    return any(e.at > decision.at and e.id not in known and not e.undoes for e in standing)


def _commit_of(store: Store, decision: Decision) -> history.Commit:
    """Return the commit that made a decision, which has the time of its event."""
    op = "review.accept" if decision.verdict == "accepted" else "review.reject"
    trailers = (f"Gitmem-Op: {op}", f"Gitmem-Time: {decision.at}")
    greps = (f"--grep={trailer}" for trailer in trailers)
    logged = history.log(store.repo.git, "-F", "--all-match", *greps, store.tip(), "--")
    found = [c for c in logged if c.trailer("Gitmem-Op") == op and not c.trailer("Gitmem-Proposal")]
    if not found:
        raise GitmemError(
            "That decision is no longer a commit of its own.",
            "Change each record yourself. Nothing was written.",
        )
    return found[0]


def _without_the_change(
    tx: Transaction, path: str, before: bytes | None, after: bytes | None
) -> bytes | None:
    """Return a file as it would be without that change. A page keeps its later entries."""
    now = tx.read(path)
    if now == after:
        return before
    if path not in curated.FILES or not (now and after):
        raise _changed_again(id_at(path) or path)
    before = before or f"{curated.FILES[path].heading}\n".encode()
    return merge_file(tx.store.repo.git, path, (after, after), (now, before))[0]


def _changed_again(what: str) -> GitmemError:
    return GitmemError(
        f"{what} has changed since it was accepted.",
        "Correct or retract it instead. Nothing was written.",
    )


def _proposed_again(tx: Transaction, files: Changes, proposal: str, main: str) -> Changes:
    """Return the files as a part of this proposal.

    An event is never rewritten, so one that the branch has is repeated under a new id. A curated
    file keeps the entries that the proposal still has.
    """
    found: Changes = {}
    for path, change in files.items():
        data = branches.content(tx.store, change)
        if data and event.is_event(path):
            made = replace(codec.decode_event(path, data), proposal=proposal)
            if tx.read(path):
                made = replace(made, id=derived_id("e", made.id, tx.now))
            found[made.path] = codec.encode(made)
        elif data and path in curated.FILES and (own := tx.read(path)):
            base = branches.file_at(tx.store, main, path)
            found[path] = merge_file(tx.store.repo.git, path, (base, base), (own, data))[0]
        else:
            found[path] = change
    return found


def _marker_like(tx: Transaction, old: Event | None, proposal: str) -> Changes:
    """Return the marker for a new proposal, which keeps the author of the old one."""
    ((path, data),) = branches.new_marker(tx, proposal).items()
    if not old or not isinstance(data, bytes):
        return {path: data}
    if old.clone == tx.store.clone_id:
        Notes(tx.store.folder).update(proposal, actor=old.actor)
    marker = replace(old, id=codec.decode_event(path, data).id, record=proposal)
    return {path: codec.encode(marker)}
