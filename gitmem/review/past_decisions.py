"""The decisions that reviewers have made, as the proposals' own events record them."""

from collections.abc import Sequence
from contextlib import suppress

from gitmem.errors import InvalidError
from gitmem.frozen import frozen
from gitmem.records import codec
from gitmem.records.event import Event
from gitmem.records.memory import Memory
from gitmem.review import branches
from gitmem.review.decisions import holds_purged
from gitmem.store.store import Store


@frozen
class Decision:
    """One acceptance or rejection, of a whole proposal or of a part."""

    id: str  # of its event
    proposal: str
    verdict: str  # accepted or rejected
    is_whole: bool
    commit: str  # of the proposal, as it was decided on
    reason: str
    at: str
    identity: str  # empty where a forge did not say who it was
    rejected: tuple[str, ...]  # the ids of what it turned down
    rejected_files: tuple[str, ...]  # and the paths of what has no id
    is_from_forge: bool  # it is a merge that gitmem did not make
    back_in: str  # once it is undone: the proposal that its changes went to

    @property
    def can_be_undone(self) -> bool:
        return bool(self.commit) and not (self.back_in or self.is_from_forge)


def decisions_of(store: Store, proposal: str = "") -> list[Decision]:
    """Return the decisions on one proposal or on all, newest first."""
    events = store.index.events(proposal) if proposal else store.index.review_events(undone=True)
    closings = {(e.record, e.at): e for e in events if e.op == "review.close"}
    undoings = {name: e.item for e in events if e.op == "review.undo" for name in e.undoes}
    found = []
    for each in events:
        is_accepted = each.op == "review.accept" or each.to_status == "accepted"
        if not is_accepted and each.op != "review.reject":
            continue
        closing = closings.get((each.record, each.at))
        found.append(
            Decision(
                id=each.id,
                proposal=each.record,
                verdict="accepted" if is_accepted else "rejected",
                is_whole=closing is not None and is_accepted == (closing.to_status == "accepted"),
                commit=each.commit or (closing.commit if closing else ""),
                reason=each.reason,
                at=each.at,
                identity=each.identity,
                rejected=each.related,
                rejected_files=each.fields,
                is_from_forge=not each.clone,
                back_in=undoings.get(each.id, ""),
            )
        )
    return sorted(found, key=lambda each: (each.at, each.id), reverse=True)


def subjects_of(store: Store, decision: Decision) -> dict[str, str]:
    """Return the words of each thing that was decided on, by its id, where this clone has them.

    The branch never holds rejected words, so those are read from the proposal's last commit.
    """
    is_readable = has_changes(store, decision)
    if decision.verdict == "rejected":
        said = dict.fromkeys((*decision.rejected, *decision.rejected_files), "")
    else:
        said = {each.record: each.text for each in _acceptances(store, decision)}
    for name in said:
        if is_readable and name.startswith(f"{Memory.prefix}-"):
            said[name] = _text_at(store, decision.commit, name)
        elif memory := store.index.find(Memory, name):
            said[name] = memory.text
    return said


def has_changes(store: Store, decision: Decision) -> bool:
    """Return whether the commit that was decided on is still here, with nothing purged in it."""
    is_here = bool(decision.commit) and store.repo.objects.has(decision.commit)
    return is_here and not holds_purged(store, decision.commit)


def _acceptances(store: Store, decision: Decision) -> Sequence[Event]:
    index = store.index
    subjects = index.memories_naming([decision.proposal]) - {decision.proposal}
    return [
        each
        for events in index.events_of(subjects).values()
        for each in events
        if (each.op, each.commit) == ("review.accept", decision.commit)
    ]


def _text_at(store: Store, commit: str, memory_id: str) -> str:
    path = Memory.path_of(memory_id)
    with suppress(InvalidError):
        if data := branches.file_at(store, commit, path):
            return codec.decode_record(Memory, path, data).text
    return ""
