"""Proposing which memories to merge and which to retire, and carrying that out."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from gitmem.errors import NotFoundError
from gitmem.frozen import frozen
from gitmem.memory import rules, trust
from gitmem.memory.citations import Citations
from gitmem.memory.code.places import Place
from gitmem.memory.curated import home_of, promote_successor, read
from gitmem.memory.standing import Standing, assess
from gitmem.records.ids import derived_id
from gitmem.records.memory import BELIEVED, Memory
from gitmem.store.store import Store
from gitmem.store.write import transact
from gitmem.text import wording

if TYPE_CHECKING:
    from gitmem.memory.code_history import CodeHistory
    from gitmem.store.transaction import Transaction

_FADED = 0.1
_MISSING = "all of the code that it cites is missing here"
_SIMILAR = "that one has its words and more, which may or may not change the meaning"
_MOST_COMPARED = 40  # with each memory


@frozen
class Proposal:
    """One merge or retirement that `tidy` suggests."""

    id: str
    action: str  # merge or retire
    memory: str  # the one that would go
    title: str
    reason: str
    into: str = ""  # the one that would stay
    into_title: str = ""
    sure: bool = True  # without that, it is carried out only when it is named
    applied: bool = False


def tidy(
    store: Store, history: CodeHistory, only: Sequence[str], *, carry_out: bool
) -> list[Proposal]:
    """Return the proposals, or those that `only` names. With `carry_out`, apply the sure ones."""
    citations = Citations(store)
    found = _propose(store, history, citations)
    picked = {}
    for name in (name.strip().lower() for name in only):
        fits = [each for each in found if each.id.startswith(name) or each.memory.startswith(name)]
        if len(fits) != 1:
            count = "Several proposals fit" if fits else "No proposal fits"
            raise NotFoundError(f"{count} {name!r}.", "`gitmem memory tidy` lists them.")
        picked[fits[0].id] = replace(fits[0], sure=True)
    found = [*picked.values()] or found

    def change(tx: Transaction) -> list[Proposal]:
        done = [_apply(tx, each, citations) if each.sure else each for each in found]
        tx.summary = f"merged or retired {sum(proposal.applied for proposal in done)}"
        return done

    return transact(store, "memory.tidy", change) if carry_out else found


def _propose(store: Store, history: CodeHistory, citations: Citations) -> list[Proposal]:
    standings = assess(
        store, store.index.select(Memory, status=BELIEVED, order=["created"]), citations
    )
    promoted = {entry.id for entry in read(store, home_of(store)).entries}

    found, staying = [], []
    for standing in standings:
        memory = standing.memory
        if reason := _why_retire(standing, memory.id in promoted):
            name = derived_id("x", "retire", memory.id)
            kinds = {doubt.kind for doubt in standing.doubts}
            if reason == _MISSING:
                sure = history.was_deleted(memory, citations)
            else:
                sure = not kinds & {"source", "repeats"}
            found.append(Proposal(name, "retire", memory.id, memory.headline, reason, sure=sure))
        else:
            staying.append(memory)
    return [*_merges(staying), *found]


def _apply(tx: Transaction, proposal: Proposal, citations: Citations) -> Proposal:
    """Carry out a proposal, unless an agent may not, or one of its memories has gone since."""
    memory = tx.get(Memory, proposal.memory)
    keeper = tx.get(Memory, proposal.into) if proposal.into else None
    if not memory or memory.status not in BELIEVED or rules.is_protected(tx, memory):
        return proposal
    if proposal.action == "retire":
        rules.withdraw(tx, memory, "retracted", "memory.expire", reason=proposal.reason)
        return replace(proposal, applied=True)
    if not keeper or keeper.status not in BELIEVED:
        return proposal
    events = rules.events_of(tx, memory)
    is_protected = rules.is_protected(tx, keeper)
    gained = () if keeper.code_cites or is_protected else memory.code_cites
    anchors = tuple(filter(None, (citations.anchor_of(cite, events) for cite in gained)))
    merged = replace(
        keeper,
        key=keeper.key if is_protected else keeper.key or memory.key,
        tags=(*keeper.tags, *memory.tags),
        cite=(*keeper.cite, *gained),
        supersedes=(*keeper.supersedes, memory.id),
    )
    keeper = tx.put(merged, "memory.merge", anchors=anchors, related=(memory.id,))
    tx.notices += promote_successor(tx, memory, keeper)
    gone = replace(memory, status="superseded", duplicates=(*memory.duplicates, keeper.id))
    reason = f"merged into {keeper.id}"
    tx.put(
        rules.checked(tx, memory, gone), "memory.supersede", reason=reason, invalidated_by=keeper.id
    )
    return replace(proposal, applied=True)


def _why_retire(standing: Standing, is_promoted: bool) -> str:
    doubts = {doubt.kind: doubt.message for doubt in standing.doubts}
    if standing.citations and all(each.freshness == "missing" for each in standing.citations):
        return _MISSING
    if reason := doubts.get("expired") or doubts.get("repeats") or doubts.get("source"):
        return reason
    is_backed = is_promoted or standing.freshness in ("fresh", "moved", "ahead")
    if standing.confidence < _FADED and not is_backed:
        days = trust.HALF_LIVES[standing.memory.type]
        return f"its confidence, which halves in {days} days, is down to {standing.confidence}"
    return ""


def _merges(memories: Sequence[Memory]) -> Iterator[Proposal]:
    """Propose merges. Each memory is compared with the better ones that share a rare word of it."""
    words = {m.id: wording.wording(m.text).subjects or {m.text.lower()} for m in memories}
    uses = Counter(word for each in words.values() for word in each)
    kept: dict[str, list[Memory]] = defaultdict(list)
    for memory in sorted(
        memories, key=lambda m: (m.status != "confirmed", -len(words[m.id]), m.created, m.id)
    ):
        rarest = sorted(words[memory.id], key=lambda word: (uses[word], word))[:3]
        candidates = {other.id: other for word in rarest for other in kept[word][:_MOST_COMPARED]}
        for other in candidates.values():
            if reason := _why_merge(other, memory):
                name = derived_id("x", "merge", memory.id, other.id)
                yield Proposal(
                    name,
                    "merge",
                    memory.id,
                    memory.headline,
                    reason,
                    other.id,
                    other.headline,
                    reason != _SIMILAR,
                )
                break
        else:
            for word in words[memory.id]:
                kept[word].append(memory)


def _why_merge(keeper: Memory, other: Memory) -> str:
    if other.id in keeper.duplicates or keeper.id in other.duplicates:
        return "they are marked as duplicates"
    files = [{Place.parse(cite).path for cite in memory.code_cites} for memory in (keeper, other)]
    if (all(files) and files[0] != files[1]) or (keeper.key and other.key not in ("", keeper.key)):
        return ""
    if "conflicted" in (keeper.status, other.status):
        return ""
    if wording.is_restatement(keeper.text, other.text):
        return "" if all(files) and keeper.code_cites != other.code_cites else "they say the same"
    return _SIMILAR if wording.is_within(keeper.text, other.text) else ""
