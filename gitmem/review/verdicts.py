"""Writing down what became of a proposal, also where a forge decided it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from gitmem.errors import InvalidError
from gitmem.git import history
from gitmem.history.changes import Change
from gitmem.records import codec, times
from gitmem.records.curated import Page
from gitmem.records.event import Event
from gitmem.records.ids import derived_id
from gitmem.records.memory import Memory
from gitmem.review import branches
from gitmem.store import rejections
from gitmem.store.store import Store
from gitmem.store.transaction import Transaction

QUOTED = 10_000  # characters of a proposed text that its event keeps


def rejection(
    tx: Transaction, proposal: str, changes: Sequence[Change], texts: dict[str, str], reason: str
) -> Event:
    """Ids and hashes only. `texts` has what each added memory said."""
    marks = [rejections.mark_of(text) for text in texts.values()]
    for change in changes:
        if change.kind == "entry" and change.change == "added" and not change.id.startswith("m-"):
            marks.append(rejections.mark_of(change.title))
        elif change.fields.get("status", {}).get("new") == "retracted":
            marks.append(rejections.mark_of_retraction(change.id))
    ids = tuple(dict.fromkeys(change.id for change in changes if change.id))
    return tx.event(proposal, "review.reject", related=ids, wordings=tuple(marks), reason=reason)


def record_merges(store: Store) -> list[str]:
    """For each proposal that a forge or plain git has merged. Returns their ids.

    It is all read from git, so that two clones which do this at once write the same files.
    """

    def change(tx: Transaction) -> list[str]:
        merged = store.index.unsettled_proposals()
        for proposal in merged:
            tx.put_events(list(_events_for(store, proposal)))
        tx.summary = ", ".join(merged)
        return merged

    if not store.index.unsettled_proposals():
        return []
    return store.write("review.merged", change, repeatable=True)


def _events_for(store: Store, proposal: str) -> Iterable[Event]:
    closing = _closing(proposal, _landing(store, proposal))
    common = replace(closing, to_status="")
    found, dropped = [closing], {}
    subjects = store.index.events_of(store.index.memories_naming([proposal]))
    for name, events in sorted(subjects.items()):
        own = [event for event in events if event.proposal == proposal]
        if name == proposal or not own or any(event.op == "review.accept" for event in own):
            continue
        said = next((e for e in reversed(own) if e.text and e.op != "memory.reinforce"), own[-1])
        is_memory, now = name.startswith("m-"), _text_at(store, closing.commit, name, said.file)
        if now is None and is_memory and said.op != "curated.remove":
            dropped[name] = said.text
            continue
        is_edited = now and said.text and not said.file and said.text != now[:QUOTED].rstrip()
        accepted = replace(
            common,
            record=name,
            op="review.accept",
            version=own[-1].version,
            at=max(common.at, own[-1].at and times.later(own[-1].at, 0.001)),
            fields=("text",) if is_edited else (),
        )
        found.append(accepted if is_memory else replace(accepted, file=said.file, text=said.text))
    if dropped:
        marks = tuple(rejections.mark_of(text) for text in dropped.values() if text)
        found.append(replace(common, op="review.reject", related=tuple(dropped), wordings=marks))
    return (replace(event, id=derived_id("e", event.dump())) for event in found)


def _closing(proposal: str, landed: history.Commit) -> Event:
    """The reviewers and the pull request, as the forges name them in a commit."""
    merger = landed.author if len(landed.parents) > 1 else landed.committer
    number = re.search(r"(#[0-9]+)(?:\)$|\)? from )", landed.subject)
    number = number or re.search(r"merge request \S*(![0-9]+)", landed.message)
    return Event(
        id="",
        record=proposal,
        op="review.close",
        to_status="accepted",
        at=times.from_epoch(landed.time),
        actor="user",
        identity=", ".join(landed.trailers("Reviewed-by") or [merger]),
        proposal=proposal,
        commit=landed.id,
        pull_request=landed.trailer("Reviewed-on") or (number[1] if number else ""),
    )


def _text_at(store: Store, commit: str, name: str, file: str) -> str | None:
    if name.startswith("m-"):
        data = branches.file_at(store, commit, path := Memory.path_of(name))
        try:
            return None if data is None else codec.decode_record(Memory, path, data).text
        except InvalidError:
            return ""
    entries = Page.parse(branches.file_at(store, commit, file) or b"").entries if file else []
    return next((block.text for block in entries if block.id_in(file) == name), None)


def _landing(store: Store, proposal: str) -> history.Commit:
    """The commit with which all of it was on the branch: a merge, a squash, or a rebase's last."""
    git, tip, path = store.repo.git, store.tip(), branches.marker_path(proposal)
    options = ("--full-history", "--no-merges", "--diff-filter=A", "--no-patch")
    first = (history.log(git, *options, tip, "--", path) or history.log(git, "-1", tip, "--"))[-1]
    later = history.log(
        git, "--ancestry-path", "--topo-order", "--reverse", f"{first.id}..{tip}", "--"
    )
    is_original = (
        first.trailer("Gitmem-Proposal") == proposal
        and first.author == first.committer
        and first.trailer("Gitmem-Time") >= times.from_epoch(first.time - 60)
    )
    for commit in later if is_original else ():
        is_by_hand = len(commit.parents) > 1 and not commit.trailer("Gitmem-Op")
        if is_by_hand and not branches.file_at(store, commit.parents[0], path):
            return commit
    last = first
    is_rebased = first.trailer("Gitmem-Proposal") == proposal and not first.trailer("Reviewed-on")
    for commit in later if is_rebased else ():
        is_others = commit.trailer("Gitmem-Op") and commit.trailer("Gitmem-Proposal") != proposal
        if commit.parents == (last.id,) and not is_others and commit.committer == first.committer:
            last = commit
    return last
