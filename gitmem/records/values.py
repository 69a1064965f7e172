"""Readers that turn a raw YAML or JSON value into a field's type, or raise ValueError.

YAML arrives as strings, lists and mappings only. The schema decides what a string means, so
`no`, `0123` and `12e4567` stay what the author typed.
"""

import re
from collections.abc import Callable
from datetime import datetime

from gitmem.git.ids import FULL_ID
from gitmem.records.ids import ID_PATTERN
from gitmem.text import times

CHOICES: set[str] = set()  # every fixed value that some field takes
_LEADING_BLANK_LINES = re.compile(r"(?:[ \t]*\n)*")
_NUMBER = re.compile(r"[Pp+]?([0-9]{1,18})(?:\.0+)?")
_OBJECT_ID = re.compile(FULL_ID)
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d:\d\d\.\d{3}Z", re.ASCII)  # as it is stored


def text(raw: object) -> str:
    if isinstance(raw, str):
        return raw
    if isinstance(raw, int | float) and not isinstance(raw, bool):
        return str(raw)
    raise ValueError(f"expected text, found {_describe(raw)}")


def line(raw: object) -> str:
    """Read text as one line, with a space for each line break."""
    value = (raw if type(raw) is str else text(raw)).strip()
    if value.isprintable():
        return value
    return " ".join(part.strip() for part in value.splitlines() if part.strip())


def prose(raw: object) -> str:
    """Read text of several lines. Indentation is kept; blank edges and CRs before LF are not."""
    value = text(raw)
    if "\r" in value:
        value = "\n".join(part.rstrip("\r") for part in value.split("\n"))
    return _LEADING_BLANK_LINES.sub("", value, count=1).rstrip()


def number(low: int = 0, high: int = 2**53) -> Callable[[object], int]:
    """Return a reader for a whole number in this range. It also takes `P1` and `1.0`."""

    def read(raw: object) -> int:
        if type(raw) is int and low <= raw <= high:
            return raw
        match = _NUMBER.fullmatch(line(raw))
        if not match or not low <= int(match[1]) <= high:
            span = f"from {low} to {high}" if high < 2**53 else f"of {low} or more"
            raise ValueError(f"{_describe(raw)} is not a whole number {span}")
        return int(match[1])

    return read


def fraction(raw: object) -> float:
    """Read a number from 0 to 1, or a percentage."""
    match = re.fullmatch(r"([0-9]{1,3}(?:[.,][0-9]*)?|\.[0-9]+) ?(%?)", line(raw))
    if match:
        value = float(match[1].replace(",", "."))
        if match[2]:
            value /= 100
        if value <= 1:
            return value
    raise ValueError(f"{_describe(raw)} is not a number from 0 to 1")


def choice(*options: str) -> Callable[[object], str]:
    """Return a reader for one of these words, in any case."""
    CHOICES.update(options)

    def read(raw: object) -> str:
        value = line(raw).lower()
        if value not in options:
            raise ValueError(f"{_describe(raw)} is not one of {', '.join(options)}")
        return value

    return read


def timestamp(raw: object) -> str:
    """Read an ISO 8601 time, and return it in the stored form."""
    try:
        if type(raw) is str and _STAMP.fullmatch(raw) and datetime.fromisoformat(raw):
            return raw
        return times.stamp(datetime.fromisoformat(line(raw).upper().removesuffix(" UTC")))
    except (ValueError, OverflowError):
        raise ValueError(
            f"{_describe(raw)} is not an ISO 8601 time such as 2026-03-01T09:30:00Z"
        ) from None


def time_ahead(raw: object, now: str) -> str:
    """Read a time, or a duration from `now`, and return its first moment as a timestamp."""
    return times.span_of(line(raw), now, ahead=True)[0]


def duration(raw: object) -> str:
    """Read a duration such as `30m` or `2w`, and return it in the stored form."""
    return times.stored_duration(line(raw))


def record_id(raw: object) -> str:
    value = line(raw).lower()
    if not ID_PATTERN.fullmatch(value):
        raise ValueError(f"{_describe(raw)} is not a full record id such as t-3f9k2x7q4mz")
    return value


def object_id(raw: object) -> str:
    value = line(raw).lower()
    if not _OBJECT_ID.fullmatch(value):
        raise ValueError(f"{_describe(raw)} is not a full git object id")
    return value


def set_of(read: Callable[[object], str]) -> Callable[[object], tuple[str, ...]]:
    """Return a reader for a list without repeats. People also write one as `a, b`."""

    def read_set(raw: object) -> tuple[str, ...]:
        members = raw if isinstance(raw, list | tuple) else text(raw).split(",")
        present = (member for member in members if member is not None and text(member).strip())
        return tuple(dict.fromkeys(map(read, present)))

    return read_set


def anything(raw: object) -> object:
    """Return a value that has no schema, in the form in which it is read back from YAML."""
    if isinstance(raw, dict):
        return {str(key): anything(value) for key, value in raw.items()}
    if isinstance(raw, list | tuple):
        return [anything(value) for value in raw]
    if isinstance(raw, bool):
        return str(raw).lower()
    return None if raw is None else str(raw)


def _describe(raw: object) -> str:
    if isinstance(raw, dict):
        return "a mapping"
    if isinstance(raw, list | tuple):
        return "a list"
    shown = repr(raw)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."
