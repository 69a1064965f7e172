"""Reading a proposal's branch and building commits for it. Nothing here moves a ref."""

from functools import partial, reduce

from gitmem.git import history
from gitmem.git.entry import Changes, Entry
from gitmem.git.remotes import find_remote
from gitmem.history.changes import Change, changes_between
from gitmem.history.points import scratch_merge
from gitmem.records import codec
from gitmem.records.event import Event, is_event
from gitmem.records.ids import derived_id
from gitmem.records.kinds import id_at, kind_at
from gitmem.records.memory import Memory
from gitmem.resources import read_resource
from gitmem.review.notes import REFS, Notes
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.tree_merge import TreeMerge

ATTRIBUTES = ".gitattributes"


def marker_path(proposal: str) -> str:
    """Return the path of the proposal's marker, which is its first event.

    However a forge merges the branch, this file arrives with it.
    """
    return Event(id=_marker_id(proposal), record=proposal, op="review.propose").path


def _marker_id(proposal: str) -> str:
    return derived_id("e", proposal, "propose")


def new_marker(tx: Transaction, proposal: str) -> Changes:
    """Return the marker's file, for the first commit of a new proposal."""
    event = tx.scrubber.shape(tx.event(proposal, "review.propose", id=_marker_id(proposal)))
    return {event.path: codec.encode(event)}


def is_decided(store: Store, proposal: str) -> bool:
    """Return whether gitmem/main has the proposal's marker, or an event that closes it."""
    return any(e.op in ("review.propose", "review.close") for e in store.index.events(proposal))


def closing_of(store: Store, proposal: str) -> Event | None:
    """Return the event that closed the proposal, if any.

    An acceptance outranks a rejection, since its changes are on the branch.
    """
    closings = [e for e in store.index.events(proposal) if e.op == "review.close"]
    return min(closings, key=lambda closing: closing.to_status != "accepted", default=None)


def changes_of(store: Store, base: str, tip: str) -> Changes:
    """Return what merging `tip` would do to `base`."""
    return TreeMerge(store.repo).changes(base, tip)


def plain_changes(store: Store, base: str, tip: str) -> Changes | None:
    """Return what `changes_of` would, or None if the two sides' work may have to be combined.

    It reads only what `tip` has changed, however far `base` has moved on.
    """
    objects = store.repo.objects
    forks = history.merge_bases(store.repo.git, tip, [base])
    if len(forks) != 1:
        return None
    changes: Changes = {}
    for path, old, new in objects.diff(objects.tree_of(forks[0]), objects.tree_of(tip)):
        if (theirs := entry_at(store, base, path)) == new:
            continue
        if theirs != old or not (kind_at(path) or is_event(path) or path == ATTRIBUTES):
            return None
        name = id_at(path)
        # A merge mends the curated files, and the status, of a memory that both sides know.
        if name.startswith(f"{Memory.prefix}-") and entry_at(store, base, Memory.path_of(name)):
            return None
        changes[path] = new
    return changes


def merged(store: Store, base: str, tip: str) -> str:
    """Return a scratch commit of `base` with the proposal at `tip` merged in."""
    if (changes := plain_changes(store, base, tip)) is None:
        return scratch_merge(store, base, tip)
    objects = store.repo.objects
    return objects.scratch_commit(objects.write_tree(objects.tree_of(base), changes), [base, tip])


def fork_of(store: Store, base: str, tip: str) -> str:
    """Return the last commit of `base` that `tip` has, which a forge compares it with.

    Several such commits are merged, or what only the others have would count as the proposal's own.
    """
    return reduce(
        partial(scratch_merge, store), history.merge_bases(store.repo.git, tip, [base]) or [base]
    )


def own_paths(store: Store, base: str, tip: str) -> set[str]:
    """Return the paths that `tip` has changed since it last merged `base`."""
    objects = store.repo.objects
    trees = objects.tree_of(fork_of(store, base, tip)), objects.tree_of(tip)
    return {path for path, _, _ in objects.diff(*trees)}


def overlay(store: Store, proposals: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Return gitmem/main with these merged in, and the proposal that changes each record."""
    commit = store.tip()
    pending: dict[str, str] = {}
    for name, tip in proposals.items():
        if not is_decided(store, name):
            before = commit
            commit = merged(store, before, tip)
            for change in changes_between(store, before, commit):
                pending[name_of(change)] = name
    return commit, pending


def name_of(change: Change) -> str:
    """Return the id of the changed record or entry, or else the path of its file."""
    return change.id or change.path


def content(store: Store, found: bytes | Entry | None) -> bytes | None:
    """Return the bytes of a change, reading them if it only names a blob."""
    return store.repo.objects.read(found.id) if isinstance(found, Entry) else found


def entry_at(store: Store, commit: str, path: str) -> Entry | None:
    return store.repo.objects.entry(store.repo.objects.tree_of(commit), path)


def file_at(store: Store, commit: str, path: str) -> bytes | None:
    entry = entry_at(store, commit, path)
    return content(store, entry) if entry and entry.is_file else None


def begin(store: Store, op: str, proposal: str, tip: str) -> Transaction:
    """Start a transaction whose commit goes on top of `tip`, as the proposal's branch."""
    tx = Transaction(store, op, store.tip())
    ref = REFS + proposal
    return tx.on(ref, tip, store.repo.location.read_ref(ref), proposal)


def merge_into(store: Store, proposal: str, tip: str, other: str, what: str) -> str:
    """Merge `other` into the proposal by field, and return the commit. No ref moves."""
    git = store.repo.git
    if other == tip or history.is_ancestor(git, other, tip):
        return tip
    if history.is_ancestor(git, tip, other):
        return other
    tx = begin(store, "review.update", proposal, tip)
    tx.summary = f"take in {what}"
    tx.merged = other
    tx.changes = changes_of(store, tip, other)
    return tx.seal() or tip


def shared_base(store: Store, proposal: str) -> str:
    """Return the commit of gitmem/main that the proposal may merge.

    A branch that a forge shows must not gain unpushed commits, so it gets the remote's.
    """
    if Notes(store.folder).get(proposal).pushed and (remote := find_remote(store.repo)):
        return store.repo.location.read_ref(remote.tracking_ref) or store.tip()
    return store.tip()


def attributes(tx: Transaction) -> Changes:
    """Return the .gitattributes file to add, unless the branch has one.

    It folds provenance away in a forge's diff, and names the merge driver.
    """
    if tx.read(ATTRIBUTES):
        return {}
    return {ATTRIBUTES: read_resource("templates/branch-attributes").encode()}
