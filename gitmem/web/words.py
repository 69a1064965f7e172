"""Small values in words and colours."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from gitmem.records import times
from gitmem.records.base import count, shorten
from gitmem.records.task import Task
from gitmem.records.trace import Trace

_TONES = {
    "good": "done confirmed verified succeeded passed signed fresh proven accepted resolved helped"
    " helpful ok ready shown add",
    "busy": "active running moved used explicit",
    "wary": "paused waiting blocked partial reported outdated proposed changed conflicted draft"
    " escalated warning interrupted queued corrected unreviewed bugfix",
    "bad": "failed missing retracted dead rejected declined hurt harmful error dead-end delete",
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words.split()}
_AGES = ((86400, "day"), (3600, "hour"), (60, "minute"))


def tone(word: str) -> str:
    return _TONE_OF.get(word, "plain")


def ago(timestamp: str) -> str:
    """A date, once it is more than a month away."""
    try:
        seconds = (datetime.now(UTC) - datetime.fromisoformat(timestamp)).total_seconds()
    except (ValueError, TypeError):
        return timestamp
    if abs(seconds) > 31 * 86400:
        return timestamp[:10]
    spans = (count(int(abs(seconds) // unit), name) for unit, name in _AGES if abs(seconds) >= unit)
    span = next(spans, "")
    return "just now" if not span else f"{span} ago" if seconds > 0 else f"in {span}"


def number(value: float) -> str:
    return f"{value:,}"


def brief(text: str, width: int = 160) -> str:
    return shorten(" ".join(text[: 4 * width].split()), width)


def plain(value: object) -> str:
    """Any field's value."""
    if isinstance(value, list | tuple) and all(isinstance(member, str) for member in value):
        return ", ".join(value)
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, indent=2, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def who(actor: str) -> str:
    return actor.removeprefix("agent:")


def holder(task: Task) -> str:
    if not task.claim or task.finished:
        return task.assignee
    return who(task.claim.actor) + ("" if task.live_claim(times.now()) else " (claim expired)")


def gist(trace: Trace) -> str:
    return brief(trace.command or trace.text or ", ".join(trace.paths) or plain(trace.input), 240)


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (tone, ago, number, brief, plain, who, holder, gist, count)
}
