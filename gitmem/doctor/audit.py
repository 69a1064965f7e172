"""`gitmem doctor`'s checks of provenance, signatures, curated files and purges."""

import re
from collections.abc import Iterator
from contextlib import suppress

from gitmem.errors import GitmemError
from gitmem.git import history
from gitmem.git.ids import FULL_ID
from gitmem.git.program import line_joined
from gitmem.git.remotes import find_remote
from gitmem.memory import curated, trust
from gitmem.purge.eraser import Eraser, tombstones_at
from gitmem.records import codec, event
from gitmem.records.base import Record
from gitmem.records.curated import FILES, PREFIX
from gitmem.records.event import Event, in_effect
from gitmem.records.ids import PROPOSAL_PREFIX
from gitmem.records.memory import WITHDRAWN, Memory
from gitmem.setup.faults import Fault
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction
from gitmem.store.write import transact
from gitmem.text import times

_MOST_VERIFIED = 500  # each costs a process, and a signature covers the history below it
_SIGNATURE_FAULTS = {
    "B": ("error", "have a bad signature"),
    "R": ("error", "are signed with a revoked key"),
    "U": ("warning", "are signed with a key that is not trusted here"),
    "X": ("warning", "have a signature that has expired"),
    "Y": ("warning", "are signed with a key that has expired"),
    "E": ("warning", "have a signature that cannot be checked here"),
}


def check_provenance(store: Store) -> Iterator[Fault]:
    """Report events that were rewritten or point nowhere, and memories that theirs do not back."""
    yield from _rewritten_events(store)
    index = store.index
    purged = {name for stone in index.tombstones() for name in stone.records}
    known = index.ids(Record) | {problem.id for problem in index.problems()} | purged
    rejections = (each for each in index.review_events() if each.op == "review.reject")
    known |= {name for each in rejections for name in each.related}
    by_record: dict[str, list[Event]] = {}
    for each in index.events_by_prefix(""):
        by_record.setdefault(each.record, []).append(each)
    for name, events in by_record.items():
        needs_file = not name.startswith((f"{PREFIX}-", f"{PROPOSAL_PREFIX}-"))
        if name not in known and needs_file and events[-1].op != "revert":
            message = f"{name} has provenance, but its file was deleted with plain git."
            hint = "`gitmem revert` brings it back; `gitmem purge` removes the rest."
            yield Fault("warning", message, hint)
        yield from _broken_links(store, events, known)
    for memory in index.select(Memory):
        yield from _unbacked_status(memory, by_record.get(memory.id, []))


def _rewritten_events(store: Store) -> Iterator[Fault]:
    log = ("log", "--no-show-signature", "--no-merges", "--full-history", "--diff-filter=MDT")
    only_names = ("--no-renames", "--name-only", "--format=")
    touched = store.repo.git.text(*log, *only_names, store.tip(), "--", f"{event.FOLDER}/")
    for path in _changed_since_written(store, set(filter(event.is_event, touched.split("\n")))):
        message = f"{path} was edited or deleted, and provenance is never rewritten."
        hint = f"`git log gitmem/main -- {path}` shows the commit; `gitmem revert` undoes it."
        yield Fault("error", message, hint)


def _broken_links(store: Store, events: list[Event], known: set[str]) -> Iterator[Fault]:
    """Report each record that one record's events name, and that is not among `known`."""
    day_ago = times.later(times.now(), -86400)
    own = {each.id for each in events}
    for each in events:
        named = [each.task, each.invalidated_by, *each.related, *each.undoes]
        # An episode is on the branch once its turn is over, unless `share` holds it back.
        if each.at < day_ago and any(item.kind for item in each.evidence):
            named.insert(0, each.episode)
        for other in named:
            if not re.match("(?:[tme]|ep)-", other) or other in known or other in own:
                continue
            if not store.is_personal or not other.startswith(("t-", "ep-")):
                message = f"{each.path} names {other}, which is not in the store."
                yield Fault("warning", message, "Run `gitmem sync`, in case it has yet to arrive.")


def _unbacked_status(memory: Memory, all_events: list[Event]) -> Iterator[Fault]:
    """Report a memory with no events, or with a status that no user gave it."""
    events = in_effect(all_events)
    if not all_events:
        message = f"{memory.id} has no provenance: it was added with plain git."
        yield Fault("warning", message, f"If it is right, run `gitmem memory confirm {memory.id}`.")
    elif memory.status == "confirmed" and not trust.last_confirmation(events):
        message = f"{memory.id} is confirmed, but no user's confirmation is on record."
        yield Fault("warning", message, f"Confirm or retract it, after `gitmem why {memory.id}`.")
    elif memory.status in WITHDRAWN and trust.has_standing_confirmation(events):
        last = next((e for e in reversed(events) if e.to_status == memory.status), None)
        if last and last.from_status == "confirmed" and trust.is_agent(last.actor):
            message = f"A user confirmed {memory.id}, and {last.actor} withdrew it."
            yield Fault("warning", message, f"`gitmem revert {memory.id}` brings it back.")


def _was_only_proposed(store: Store, path: str, blob: str) -> bool:
    """Return whether the event belongs to a proposal and was never accepted.

    A reviewer may take an event out of a proposal, whose commits then stay in the history.
    """
    with suppress(GitmemError):
        made = codec.decode_event(path, store.repo.objects.read(blob))
        events = store.index.events(made.record)
        return bool(made.proposal) and all(
            (e.op, e.proposal) != ("review.accept", made.proposal) for e in events
        )
    return False


def _changed_since_written(store: Store, paths: set[str]) -> list[str]:
    """Return those of these events that differ from their first version, or are gone."""
    if not paths:
        return []
    objects = store.repo.objects
    first = history.first_versions(store.repo.git, [store.tip()])
    tree = objects.tree_of(store.tip())
    return [
        p
        for p in sorted(paths)
        if p in first
        and getattr(objects.entry(tree, p), "id", "") != first[p]
        and not _was_only_proposed(store, p, first[p])
    ]


def check_signatures(store: Store) -> Iterator[Fault]:
    """Report faulty signatures, and unsigned commits since signing began."""
    git = store.repo.git
    signed, unsigned = [], []
    is_covered = False  # by a signed purge, which took the signatures from below it
    for commit in git.text("rev-list", "--topo-order", store.tip(), "--").split():
        head, _, text = store.repo.objects.raw(commit).partition(b"\n\n")
        if b"\ngpgsig" in head:
            signed.append(commit)
            is_covered = is_covered or b"\nGitmem-Op: purge\n" in text
        elif not is_covered:
            unsigned.append(commit)
    verdicts: dict[str, list[str]] = {}
    if signed:
        options = ("--no-walk=unsorted", "--no-show-signature", "--format=%H %G?", "--stdin")
        result = git.attempt("log", *options, stdin=line_joined(signed[:_MOST_VERIFIED]))
        found = dict(re.findall(rf"(?m)^({FULL_ID}) (\w)$", result.stdout.decode()))
        for commit in signed[:_MOST_VERIFIED]:  # git says N where it has no list of SSH signers
            verdicts.setdefault(found.get(commit, "E").replace("N", "E"), []).append(commit)
    for verdict, (level, words) in _SIGNATURE_FAULTS.items():
        if commits := verdicts.get(verdict):
            hint = f"`git verify-commit {commits[0][:10]}` says more."
            yield Fault(
                level, f"{len(commits)} commit(s) {words}. The latest is {commits[0][:10]}.", hint
            )
    # Those from before anyone signed are no news.
    if signed or store.repo.config().flag("commit.gpgsign"):
        earlier = set(git.text("rev-list", signed[-1], "--").split()) if signed else set()
        if since := [commit for commit in unsigned if commit not in earlier]:
            message = f"{len(since)} commit(s) are not signed. The latest is {since[0][:10]}."
            yield Fault("warning", message, "`gitmem log` shows who made them.")


def check_curated(store: Store) -> Iterator[Fault]:
    """Report curated files that hold withdrawn memories, are too long or are misplaced."""
    for file in FILES.values():
        page, _ = curated.stored_page(store, file)
        kept, limit = curated.without_withdrawn(store, page), curated.limit_of(store, file)

        def mend(path: str = file.path) -> None:
            def change(tx: Transaction) -> None:
                page, _ = curated.stored_page(store, FILES[path])
                tx.summary = f"take withdrawn memories out of {path}"
                tx.put_file(path, curated.without_withdrawn(store, page).to_bytes(), [])

            transact(store, "doctor", change)

        if kept != page:
            yield Fault("warning", f"{file.path} has a memory that was withdrawn.", mend=mend)
        if len(kept.text) > limit:
            message = f"{file.path} has {len(kept.text):,} characters; its limit is {limit:,}."
            yield Fault(
                "warning", message, f"Drop entries with `gitmem curated remove {file.path} ID`."
            )
        if page.entries and file.path == "USER.md" and not store.is_personal:
            message = "USER.md is on the project's branch, where it is shared and not read."
            yield Fault("warning", message, "Move its entries with `gitmem curated add user TEXT`.")


def check_purges(store: Store) -> Iterator[Fault]:
    """Report purges that have not reached all of this clone, or the remote."""
    finish, sync = "Run `gitmem purge --finish`.", "Run `gitmem sync`."
    eraser = Eraser(store)
    cleaner, copies = eraser.cleaner(), eraser.copies()
    fetched = (stone for tip in copies.values() for stone in tombstones_at(store.repo.objects, tip))
    if not {stone.id for stone in fetched} <= {stone.id for stone in cleaner.stones}:
        yield Fault("warning", "Another clone's purge was fetched, and is not applied here.", sync)
    if not eraser.is_finished():
        yield Fault("error", "A purge has not been applied to all of this clone.", finish)
    elif cleaner.stones:
        dirty = set(eraser.scan(cleaner, copies.values()).commits)
        if store.tip() in dirty:
            yield Fault("error", "Purged content was committed again with plain git.", finish)
        elif dirty or (eraser.awaits_sync() and _pushes(store)):
            yield Fault("warning", "The remote may still hold purged content.", sync)
        elif eraser.left_behind():
            hint = "Remove the ref or reflog that holds them; then `gitmem purge --finish`."
            yield Fault("warning", "Purged objects are still in the git folder.", hint)


def _pushes(store: Store) -> bool:
    return bool(find_remote(store.repo)) and not store.repo.location.is_local
