"""Following a fact through edits of its file.

Its id comes from its words, so that every clone gives it the same one whatever it imported
before. A new wording is therefore a new memory, which supersedes the old.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

from gitmem.index.queries import Index
from gitmem.records.base import Record
from gitmem.records.event import Event, in_effect
from gitmem.records.memory import BELIEVED, Memory
from gitmem.store.transaction import Transaction

_ALIKE = 0.6
_MOST_COMPARED = 100_000  # pairs in one file; past that it was replaced, not edited


def was_replaced_by_import(memory: Record, events: Sequence[Event]) -> bool:
    moves = [event for event in in_effect([*events]) if event.to_status]
    return memory.status == "superseded" and any(
        event.op == "import" and event.invalidated_by for event in moves[-1:]
    )


def objection(tx: Transaction, old: Memory) -> str:
    """Why an edit of its file must not replace it, if someone here has had a say on it."""
    events = in_effect(tx.store.index.events(old.id))
    stated = [event.to_status for event in events if event.digest and event.to_status]
    is_moved = old.status not in ("active", *stated[-1:])
    if is_moved or any("text" in event.fields and event.op != "import" for event in events):
        return f"rewords {old.id}, which was {old.status if is_moved else 'edited'} here"
    return ""


def predecessors(
    index: Index, facts: Sequence[tuple[str, Memory]]
) -> tuple[dict[str, Memory], list[Memory]]:
    """For each file's key and fact: the memory that it rewords. Also those that are just gone."""
    by_file = defaultdict(list)
    for key, memory in facts:
        by_file[key].append(memory)
    found: dict[str, Memory] = {}
    gone: list[Memory] = []
    for key, stated in by_file.items():
        stored = index.select(Memory, external_id=slice(f"{key}#", f"{key}#~"))
        events = index.events_of(m.id for m in stored if m.status == "superseded")
        held = {m.id: m for m in stored if not was_replaced_by_import(m, events.get(m.id, []))}
        new = [memory for memory in stated if memory.id not in held]
        old = {name: held[name] for name in sorted(held.keys() - {m.id for m in stated})}
        pairs = (
            [(a, b) for a in new for b in old.values()]
            if len(new) * len(old) <= _MOST_COMPARED
            else []
        )
        for score, name, other in sorted(
            (-_likeness(a.text, b.text), a.id, b.id) for a, b in pairs
        ):
            if -score >= _ALIKE and name not in found and other in old:
                found[name] = old.pop(other)
        gone += [memory for memory in old.values() if memory.status in BELIEVED]
    return found, gone


def _likeness(one: str, other: str) -> float:
    """Without a heading that both have, which would make any two short rules alike."""
    (head, _, rest), (other_head, _, other_rest) = one.partition(": "), other.partition(": ")
    if head == other_head and rest and other_rest:
        one, other = rest, other_rest
    first, second = (_units(text) for text in (one, other))
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    shorter = min(len(first), len(second))
    if matcher.quick_ratio() < _ALIKE / 2:
        return 0
    shared = sum(block.size for block in matcher.get_matching_blocks())
    is_extended = shared == shorter >= 3
    is_reordered = matcher.quick_ratio() >= 0.9
    return max(matcher.ratio(), _ALIKE * (is_extended or is_reordered))


def _units(text: str) -> list[str]:
    """Words, or characters in a script that has no spaces."""
    return re.findall(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+", text.casefold())[:400]
