"""How far a memory can be believed, worked out from its events. Nothing here is stored."""

from collections.abc import Sequence
from datetime import datetime

from gitmem.records.event import Event
from gitmem.records.memory import WITHDRAWN, Memory

# Days in which confidence halves. How things are done outlasts how they happen to be.
HALF_LIVES = {
    "fact": 180,
    "convention": 365,
    "decision": 730,
    "warning": 180,
    "bugfix": 270,
    "procedure": 120,
}
UNCONFIRMED_AT_MOST = 0.9


def is_agent(actor: str) -> bool:
    return actor.startswith("agent:")


def usual_confidence(actor: str) -> float:
    return 0.6 if is_agent(actor) else 0.8


def confidence(memory: Memory, events: Sequence[Event], now: str) -> float:
    """`events` are those in effect. A confirmation restores it, and a new witness raises it."""
    if memory.status in WITHDRAWN or has_lapsed(memory, now):
        return 0
    value = usual_confidence(memory.created_by) if memory.confidence is None else memory.confidence
    if memory.status == "confirmed" and not last_confirmation(events):  # as imported, or by hand
        value = 1
    since = memory.created or now
    witnesses = {_witness(event) for event in events[:1]}
    for event in events:
        if _confirms(event):
            value, since = 1, event.at or since
        elif event.op == "memory.reinforce" and event.at:
            faded = _faded(value, memory.type, since, event.at)
            stated = event.confidence or 0
            joint = 1 - (1 - faded) * (1 - stated / 2) if _witness(event) not in witnesses else 0
            witnesses.add(_witness(event))
            value, since = max(faded, min(max(joint, stated), UNCONFIRMED_AT_MOST)), event.at
    return _faded(value, memory.type, since, now)


def has_lapsed(memory: Memory, now: str) -> bool:
    return bool(memory.expires) and memory.expires <= now


def expiry_ahead(memory: Memory, now: str) -> str:
    """Empty once it has passed, since whoever vouches for the memory now outdates it."""
    return "" if has_lapsed(memory, now) else memory.expires


def last_confirmation(events: Sequence[Event]) -> Event | None:
    return next(filter(_confirms, reversed(events)), None)


def is_confirmed(memory: Memory, events: Sequence[Event]) -> bool:
    """A merge with a clone where it was disputed leaves a confirmed memory `conflicted`."""
    return memory.status == "confirmed" or (
        memory.status == "conflicted" and bool(last_confirmation(events))
    )


def was_reworded(memory: Memory, events: Sequence[Event]) -> bool:
    """Since it was confirmed, and by no command, each of which would have left an event."""
    vouched = last_confirmation(events)
    if not vouched or not vouched.text or vouched.text == memory.text:
        return False
    return not any("text" in event.fields for event in events if event.version >= vouched.version)


def open_disputes(events: Sequence[Event]) -> list[Event]:
    """A confirmation answers those that it has seen, and not one made meanwhile elsewhere."""
    answered = {name for event in events if _confirms(event) for name in event.related}
    return [event for event in events if event.op == "memory.dispute" and event.id not in answered]


def _confirms(event: Event) -> bool:
    by_edit = event.to_status == "confirmed" and event.op in ("edit", "conflict.resolve")
    return event.op == "memory.confirm" or by_edit


def _witness(event: Event) -> tuple[str, str]:
    return event.actor, event.session or event.identity


def _faded(value: float, type: str, since: str, now: str) -> float:
    days = (datetime.fromisoformat(now) - datetime.fromisoformat(since)).total_seconds() / 86400
    return float(value * 0.5 ** (max(days, 0) / HALF_LIVES[type]))
