"""What feedback and an episode's outcome say together. It is evidence, not proof of cause."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from gitmem.index.needs import Needs
from gitmem.index.queries import Index
from gitmem.records.feedback import Feedback
from gitmem.records.session import Episode
from gitmem.store.staging import Staging

CAVEAT = "Effects are evidence for review, not proof of cause."
_OUTCOMES = (
    "SELECT id, ifnull(json_extract(data, '$.override'), json_extract(data, '$.derived_outcome'))"
    " FROM records WHERE +kind = 'episode' AND id IN (SELECT value FROM json_each(?))"
)


class Tally(NamedTuple):
    """The effects of one memory, counted over its injections that have feedback."""

    helped: int
    hurt: int
    unknown: int
    praised: int  # those among the unknown that someone called helpful


def _effect_of(verdicts: Iterable[str], outcome: str) -> str:
    """Return one memory's effect in one injection. A failure alone never means that it hurt."""
    said = set(verdicts)
    if said & {"harmful", "corrected"}:
        return "hurt"
    return "helped" if said & {"used", "helpful"} and outcome == "succeeded" else "unknown"


def with_effects(index: Index, feedback: Sequence[Feedback], *newer: Episode) -> list[Feedback]:
    """Return the feedback, each with its effect as it stands.

    It is worked out again, because a merge can bring two halves that no write has joined. `newer`
    are episodes that the index has yet to see.
    """
    ids = [*{each.episode for each in feedback}]
    stored = index.database.query(_OUTCOMES, (json.dumps(ids),), Needs(records=ids)) if ids else []
    outcomes = dict(stored) | {episode.id: episode.outcome for episode in newer}
    found: dict[str, Feedback] = {}
    for group in _grouped(feedback):
        episode = max(each.episode for each in group)
        effect = _effect_of((each.verdict for each in group), outcomes.get(episode, ""))
        for each in group:
            is_settled = (each.episode, each.effect) == (episode, effect)
            found[each.id] = each if is_settled else replace(each, episode=episode, effect=effect)
    return [found[each.id] for each in feedback]


def tally(feedback: Iterable[Feedback]) -> Tally:
    """Count the effects in feedback that has been `with_effects`."""
    effects: Counter[str] = Counter()
    for group in _grouped(feedback):
        effects[group[0].effect] += 1
        if group[0].effect == "unknown" and any(f.verdict == "helpful" for f in group):
            effects["praised"] += 1
    return Tally(*(effects[name] for name in Tally._fields))


def settle(tx: Staging, feedback: Sequence[Feedback], *newer: Episode) -> list[Feedback]:
    """Stage the feedback, each with its effect."""
    return [tx.put(each, None) for each in with_effects(tx.store.index, feedback, *newer)]


def follow_outcome(tx: Staging, old: Episode, new: Episode) -> None:
    """Keep effects true to an episode's outcome, in the commit that changes it."""
    if old.outcome != new.outcome:
        settle(tx, tx.store.index.select(Feedback, episode=new.id), new)


def _grouped(feedback: Iterable[Feedback]) -> Iterable[list[Feedback]]:
    """Return the feedback in groups, one for each memory in each injection."""
    groups: dict[tuple[str, str], list[Feedback]] = {}
    for each in feedback:
        groups.setdefault((each.memory, each.occasion), []).append(each)
    return groups.values()
