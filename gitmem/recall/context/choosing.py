"""Choosing the memories for a prompt, a file or an error, with a reason for each that is not."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from gitmem.recall.context.layout import Item, item_for
from gitmem.recall.context.log import Considered
from gitmem.recall.pool import Candidate
from gitmem.recall.recalling import Ranker, rounded
from gitmem.recall.relevance import Judge
from gitmem.records.memory import Memory

_JUDGED = 60  # of the best, unless the last of them is still relevant
_CHECKED = 30  # against their code; any beyond are only counted
_LOGGED = 20
_FAR_BELOW = 0.4  # of the best one's score
_URGENT = ("warning", "bugfix")


@dataclass
class Choice:
    items: list[Item] = field(default_factory=list)  # the best first
    beyond: int = 0  # relevant too, but not looked at
    considered: dict[str, Considered] = field(default_factory=dict)


def choose(ranker: Ranker, text: str, files: Sequence[str], shown: Collection[str]) -> Choice:
    """With `files` and no text, the memories that cite them: warnings and fixes first."""
    ranked = ranker.rank(text, files, [Memory.kind], 0 if files else _JUDGED, with_history=False)
    judge, choice, wanted = Judge(ranked.query, ranked.words), Choice(), list[Candidate]()
    best = 0.0
    for place, each in enumerate(ranked.candidates):
        if place >= _JUDGED and len(wanted) < place / 2 and not files:
            break
        name, relevance = each.passage.id, judge.relevance(each)
        best = best or each.score * (relevance >= 1)
        if relevance < 1:
            reason = "not relevant enough"
        elif each.score < _FAR_BELOW * best and text:
            reason = "far below the best"
        else:
            reason = "already shown in this run" * (name in shown)
        wanted += [] if reason else [each]
        if place < _LOGGED or (not reason and len(wanted) <= _CHECKED):
            score, parts = round(each.score, 4), rounded(each.parts)
            choice.considered[name] = Considered(
                name, reason or "expired", score, parts, round(relevance, 2)
            )
    if not text:
        urgent = ranker.of_types([each.passage.id for each in wanted], _URGENT)
        wanted.sort(key=lambda each: each.passage.id not in urgent)
    hits = sorted(
        ranker.hits(wanted[:_CHECKED]), key=lambda pair: (-pair[1].score, wanted.index(pair[0]))
    )
    for candidate, hit in hits:
        name = candidate.passage.id
        earlier = choice.considered.get(name) or Considered(name)
        choice.considered[name] = replace(earlier, rejected="", score=hit.score, explain=hit.parts)
        choice.items += [item_for(hit.standing)] if hit.standing else []
    if not text:
        choice.items.sort(key=lambda item: item.id not in urgent)
    choice.beyond = len(wanted[_CHECKED:])
    return choice
