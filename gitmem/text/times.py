"""Timestamps, and the one syntax in which people write times and durations.

A timestamp is a UTC string of one width, so timestamps sort as text.
"""

import re
from datetime import UTC, datetime, timedelta

DURATIONS = "30m, 2h, 7d or 2w"
TIMES = "2026-03-01, 2026-03-01T09:30Z or yesterday"

_DAY = 86400
_YEAR = 365 * _DAY
_UNITS = {  # the largest first, which is their order in a duration such as 1h30m
    "y|yrs?|years?": _YEAR,
    "mo|months?": 30 * _DAY,
    "w|wks?|weeks?": 7 * _DAY,
    "d|days?": _DAY,
    "h|hrs?|hours?": 3600,
    "m|mins?|minutes?": 60,
    "s|secs?|seconds?": 1,
}
_AMOUNT = r"[0-9]{1,9}(?:\.[0-9]{1,9})?|an?(?= )"
_STORED_UNITS = {"d": _DAY, "h": 3600, "m": 60, "s": 1}  # all that format 1 has
_STORED_DURATION = r"([0-9]{1,9}) ?([dhms]?)"
_NAMED_DAYS = {"yesterday": -1, "tomorrow": 1}
_FURTHEST = 100 * _YEAR  # beyond which `123456d` is likelier to be a mistyped commit


def now() -> str:
    return stamp(datetime.now(UTC))


def stamp(moment: datetime) -> str:
    """Return a moment as a timestamp. One without a zone is taken to be in UTC."""
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def from_epoch(seconds: float) -> str:
    return stamp(datetime.fromtimestamp(seconds, UTC))


def later(timestamp: str, seconds: float) -> str:
    """Return the timestamp so many seconds later.

    It stops at the ends of the calendar, which people write for "never" and "unknown".
    """
    try:
        return stamp(datetime.fromisoformat(timestamp) + timedelta(seconds=seconds))
    except OverflowError:
        return stamp(datetime.max if seconds > 0 else datetime.min)


def seconds_in(duration: str) -> int:
    """Read a duration of up to a year, such as `90s`, `1h30m`, `2 weeks` or bare seconds."""
    text = _tidied(duration)
    if plain := re.fullmatch(_STORED_DURATION, text):  # which spares hooks the long pattern
        seconds: float | None = int(plain[1]) * _STORED_UNITS[plain[2] or "s"]
    else:
        seconds = _length_of(text)
    if seconds is None:
        raise _not_understood(duration, "a duration")
    if not 1 <= seconds <= _YEAR:
        raise _not_understood(duration, "a duration from 1s to 1y,")
    return round(seconds)


def stored_duration(duration: str) -> str:
    """Return a duration as every version of gitmem can read it: `2w` becomes `14d`."""
    seconds = seconds_in(duration)
    if re.fullmatch(_STORED_DURATION, duration.lower()):
        return duration
    unit, size = next(each for each in _STORED_UNITS.items() if seconds % each[1] == 0)
    return f"{seconds // size}{unit}"


def span_of(time: str, present: str = "", *, ahead: bool = False) -> tuple[str, str]:
    """Read a time, and return the first and last moments of the day, minute or second it names.

    It is in UTC unless it has a zone. A duration counts back from the `present`, or with `ahead`
    forwards, unless `ago` or `in` says which way.
    """
    text, present = _tidied(time), present or now()
    if text == "now":
        return present, present
    if text == "today":
        return span_of(present[:10])[0], present
    if text in _NAMED_DAYS:
        text = later(present, _NAMED_DAYS[text] * _DAY)[:10]
    if span := _on_the_calendar(text):
        return span
    if text.startswith("in "):
        text, ahead = text.removeprefix("in "), True
    elif text.endswith(" ago"):
        text, ahead = text.removesuffix(" ago"), False
    seconds = _length_of(text)
    if seconds is None or seconds > _FURTHEST:
        raise _not_understood(time, f"a time such as {TIMES}, or a duration")
    moment = later(present, seconds if ahead else -seconds)
    return moment, moment


def _tidied(text: str) -> str:
    return " ".join(text.lower().split())


def _length_of(text: str) -> float | None:
    """Return the seconds in some amounts with their units, or None if the text is not that."""
    pattern = "".join(f"(?:({_AMOUNT}) ?(?:{names}) ?)?" for names in _UNITS)
    if not text or not (found := re.fullmatch(pattern, text)):
        return None
    amounts = (1 if each in ("a", "an") else float(each or 0) for each in found.groups())
    return sum(amount * size for amount, size in zip(amounts, _UNITS.values(), strict=True))


def _on_the_calendar(text: str) -> tuple[str, str] | None:
    """Return the span of an ISO 8601 date or time, or None if the text is not one."""
    if not re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        return None
    try:
        first = stamp(datetime.fromisoformat(text.upper().removesuffix(" UTC")))
    except (ValueError, OverflowError):
        return None
    if "." in text:
        return first, first
    seconds = 1 if re.search(r"[t ]..:..:", text) else 60
    return first, later(first, (_DAY if len(text) == 10 else seconds) - 0.001)


def _not_understood(text: str, wanted: str) -> ValueError:
    return ValueError(f"{text[:60]!r} is not {wanted} such as {DURATIONS}")
