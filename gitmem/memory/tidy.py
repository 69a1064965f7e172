"""Proposing which memories to merge and which to retire, and carrying that out."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gitmem.memory import rules, trust
from gitmem.memory.citations import Citations
from gitmem.memory.code.places import Place
from gitmem.memory.curated import hand_on
from gitmem.memory.standing import Standing
from gitmem.records import wording
from gitmem.records.ids import derived_id
from gitmem.records.memory import BELIEVED, Memory

if TYPE_CHECKING:
    from gitmem.store.transaction import Transaction

_FADED = 0.1
_MOST_COMPARED = 40  # with each memory


@dataclass(frozen=True)
class Proposal:
    id: str
    action: str  # merge or retire
    memory: str  # the one that would go
    title: str
    reason: str
    into: str = ""  # the one that would stay
    into_title: str = ""
    applied: bool = False


def propose(standings: Sequence[Standing], promoted: set[str]) -> list[Proposal]:
    found, staying = [], []
    for standing in standings:
        memory = standing.memory
        if reason := _why_retire(standing, memory.id in promoted):
            name = derived_id("x", "retire", memory.id)
            found.append(Proposal(name, "retire", memory.id, memory.headline, reason))
        else:
            staying.append(memory)
    return [*_merges(staying), *found]


def apply(tx: Transaction, proposal: Proposal, citations: Citations) -> Proposal:
    """It comes back unapplied if an agent may not do it, or a memory has gone since."""
    memory, keeper = (
        tx.get(Memory, name) if name else None for name in (proposal.memory, proposal.into)
    )
    if not memory or memory.status not in BELIEVED or rules.is_protected(tx, memory):
        return proposal
    if proposal.action == "retire":
        rules.withdraw(tx, memory, "retracted", "memory.expire", reason=proposal.reason)
        return replace(proposal, applied=True)
    if not keeper or keeper.status not in BELIEVED:
        return proposal
    events = rules.events_of(tx, memory)
    gained = () if keeper.cite else memory.cite
    anchors = tuple(filter(None, (citations.anchor_of(cite, events) for cite in gained)))
    merged = replace(
        keeper,
        key=keeper.key or memory.key,
        tags=(*keeper.tags, *memory.tags),
        cite=(*keeper.cite, *gained),
        supersedes=(*keeper.supersedes, memory.id),
    )
    keeper = tx.put(merged, "memory.merge", anchors=anchors, related=(memory.id,))
    hand_on(tx, memory, keeper)
    gone = replace(memory, status="superseded", duplicates=(*memory.duplicates, keeper.id))
    reason = f"merged into {keeper.id}"
    tx.put(
        rules.checked(tx, memory, gone), "memory.supersede", reason=reason, invalidated_by=keeper.id
    )
    return replace(proposal, applied=True)


def _why_retire(standing: Standing, is_promoted: bool) -> str:
    doubts = {doubt.kind: doubt.message for doubt in standing.doubts}
    if standing.citations and all(each.freshness == "missing" for each in standing.citations):
        return "all of the code that it cites is missing"
    if reason := doubts.get("expired") or doubts.get("repeats") or doubts.get("source"):
        return reason
    is_backed = is_promoted or standing.freshness in ("fresh", "moved")
    if standing.confidence < _FADED and not is_backed:
        days = trust.HALF_LIVES[standing.memory.type]
        return f"its confidence, which halves in {days} days, is down to {standing.confidence}"
    return ""


def _merges(memories: Sequence[Memory]) -> Iterator[Proposal]:
    """Each is compared with the better ones that share one of its rarest words."""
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
                    name, "merge", memory.id, memory.headline, reason, other.id, other.headline
                )
                break
        else:
            for word in words[memory.id]:
                kept[word].append(memory)


def _why_merge(keeper: Memory, other: Memory) -> str:
    if other.id in keeper.duplicates or keeper.id in other.duplicates:
        return "they are marked as duplicates"
    files = [{Place.parse(cite).path for cite in memory.cite} for memory in (keeper, other)]
    if (all(files) and files[0] != files[1]) or (keeper.key and other.key not in ("", keeper.key)):
        return ""
    if "conflicted" in (keeper.status, other.status):
        return ""
    if wording.is_restatement(keeper.text, other.text):
        return "" if all(files) and keeper.cite != other.cite else "they say the same"
    return (
        "it says all that this does, and more"
        if wording.adds_nothing(keeper.text, other.text)
        else ""
    )
